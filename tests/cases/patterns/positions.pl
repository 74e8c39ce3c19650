# `pos` and `\G` are where perl has them: in a replacement's subs, in split, in a lookahead, and through stand-ins.
use re 'regmust';

sub here { pos }
$_ = 'abc';
s/./here()/ge;
print "$_\n";

$_ = 'abcdefg';
print join('|', split /(?<=\G..)/), "\n";
pos = 1;
print join('|', split /(?<=\G..)/), "\n";

$_ = 'aaabb';
pos = 1;
print /(?=a+\G)(..)/g ? "$1\n" : "none\n";

my %hash;
sub { $_[0] = 'hello'; $_[0] =~ /l/g; print pos $hash{new}, "\n"; $_[0] =~ /\G(.)/ and print "$1\n" }->($hash{new});

my $object = bless [], "\x{100}\x{100}";
$object =~ /./g;
bless $object, 'Plain';
print pos $object, "\n";

print join('|', regmust $_), "\n" for qr/here .* there/x, qr/\d\dxy\w*z/, qr/a|b/;
