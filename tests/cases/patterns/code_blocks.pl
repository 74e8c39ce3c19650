# Code in a pattern runs as often as in perl, and sees the subject, its callers and the captures as it does there.
use warnings;
use re 'eval';
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at .*//sr, "\n" };

for my $pattern ('^a<>b<>$', 'a<>c', 'a<>b', '\w<>x', '\w<>[xy]', '^a<>.<>$', '\w+<>[xy]', '\w\w<>\w\w', '(.*)<>[xy]', '.+<>.+^') {
    for my $opening ('?', '*') {
        my @places;
        my $code = $pattern =~ s/<>/($opening\{ push \@places, pos })/gr;
        eval "'abc' =~ /$code/; 1" or die $@;
        print "$pattern $opening: @places\n" if $opening eq '?' || $pattern !~ /\^\z/;
    }
}

my $subject = 'hello';
pos $subject = 1;
$subject =~ /l(?{ print 'inside: ', pos $subject, \$_ == \$subject ? " same\n" : " copy\n" })/;
print 'after: ', pos $subject, "\n";

sub who { (caller 1)[3] // 'nobody' }
my $object = qr/(?{ print who(), "\n" })/;
'' =~ $object;
'' =~ /(?{ print who(), "\n" })/;

for my $pattern (qr/(a)/, qr/(b)/, '(a)', '(b)') {
    'a' =~ $pattern;
    print $1 // 'undef', "\n";
}

my $nothing;
'a' =~ /(??{ $nothing })/;

package Joining {
    use overload '""' => sub { $_[0][0] }, '.' => sub { bless [ $_[2] ? "$_[1]|$_[0][0]" : "$_[0][0]|$_[1]" ] };
}
my $joining = bless ['b'], 'Joining';
print qr/a${joining}c/, "\n";

print "$_: ", /^(?|(a)(?-1)|(b)(?-1))$/ ? "yes\n" : "no\n" for qw(aa bb ba);

sub once { 'a' =~ m?a? }
once();
print once() ? "again\n" : "spent\n";
