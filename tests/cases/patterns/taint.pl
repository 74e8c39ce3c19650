# Under -T, each pattern operator passes on the taint of its subject, pattern and replacement as perlsec describes.
no warnings;
use Scalar::Util 'tainted';
exec $^X, '-T', $0 or die $! unless ${^TAINT};
my $dirt = substr $ENV{PATH}, 0, 0;
sub marks { join '', map { tainted($_) ? 'T' : '-' } @_ }
package Text { use overload '""' => sub { ${ $_[0] } } }

my @operations = (
    '@r = scalar $s =~ /$p/',  '@r = scalar $s =~ /$p/g', '@r = $s =~ /$p/',       '@r = $s =~ /$p/g',
    '@r = $s =~ s/$p/x/',      '@r = $s =~ s/$p/x/g',     '@r = $s =~ s/$p/$n/',   '@r = $s =~ s/$p/$n/g',
    '@r = $s =~ s/$p/lc $n/e', '@r = $s =~ s/$p/$n/r',    '@r = $s =~ s/${p}z/$n/', '@r = $s =~ s/${p}z/$n/r',
    '@r = split /z$p|b/, $s, 2', '@r = scalar split /$p/, $s', '$q = qr/$p/; @r = ($q); @r = (@r, "$q")',
    '$q = qr/$p/; $s =~ /a$q/', '$s =~ /$p/; "x" =~ /(x)/',
    '$s =~ /$p(?{ $r[0] = $_ })/', '$s =~ s/$p/$r[0] = $1/e',
    '@r = $s =~ tr/a//',       '@r = $s =~ tr/a/b/',      '@r = $s =~ tr/a/b/r',
);
for my $operation (@operations) {
    printf '%-42s', $operation;
    for my $source (qw(none subject pattern replacement kept locale)) {
        my ($s, $p, $n, $q, @r) = ('abab', '(?<n>\B\w)', 'x');
        $s .= $dirt if $source =~ /subject|kept/;
        $p .= $dirt if $source eq 'pattern';
        $n .= $dirt if $source eq 'replacement';
        my $pragma = { kept => 'use re "taint";', locale => 'use locale;' }->{$source};
        print ' ', eval qq{$pragma 'z' =~ /(z)/; $operation; my \$one = \$1; join '/', marks(\@r), marks(\$s), marks(\$one)} // $@;
    }
    print "\n";
}

'abc' =~ /(?<n>b)$dirt/p;
for my $variable (qw($& $` $' $+ $^N ${^MATCH} ${^PREMATCH} $+{n} $-{n}[0] ${^CAPTURE}[0] $-[0] $+[0] ${\$1} ${1} $2)) {
    print "$variable ", marks(my $copy = eval $variable), "\n";
}

for my $pattern ('(a)', '(.)', '([a-c])', '(a)\b', '(?i)(a)', '([[:alpha:]])', '([^\d])', '(?u)(\w)', '(\p{L})', '(\h?)') {
    use locale;
    my ($got) = 'a' =~ /$pattern/;
    print "locale $pattern ", marks($got), "\n";
}
{
    use locale;
    my ($s, $empty) = ('a', '');
    print 'case ', (map marks(my $copy = eval), 'lc $s', 'uc $s', 'lcfirst $s', 'ucfirst $s', 'CORE::fc $s', '"\U$s"', 'lc $empty'), "\n";
}

sub IsA { "0041\n" }
my $block = qr/(?{ 1 })/;
for my $code ('/(?{ 1 })$dirt/', '/$block$dirt/', 'my $p = "(?{ 1 })$dirt"; /$p/', 'my $p = "(?{ 1 })$dirt"; split $p',
    'my $p = "(?{ 1 })$dirt"; /(??{ $p })/', 'my $p = bless \"(?{ 1 })$dirt", "Text"; /$p/', 'my @p = ("(?{ 1 })", $dirt); /@p/',
    '/\p{IsA}/; /\p{IsA}$dirt/', '/[\P{main::IsA}]$dirt/', '/\p{IsAlpha}$dirt/', 'my $q = qr/\p{IsB}$dirt/; eval q{sub IsB { 41 }}; /$q/') {
    use re 'eval';
    local $_ = 'A';
    print "$code: ", eval "$code; 'ran'" // $@ =~ s/ at \(eval.*//sr, "\n";
}
