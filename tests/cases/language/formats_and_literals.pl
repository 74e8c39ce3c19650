# Corners of sprintf, pack and literals: what is refused, what is warned of, and where reading goes on.
use warnings;
$SIG{__WARN__} = sub { print '  warning: ', $_[0] =~ s/ at \(eval.*//sr, "\n" };
for my $code (split /\n/, <<'END') {
sprintf '%v%d', 1
sprintf '%3000000000e', 1
pack 'U0C', 202
join ',', unpack 'C0U*', "\xc0\x20"
pack 'w', '1e25'
unpack 'H*', pack 'w', 1e25
pack '[(][)]'
pack '(' x 500
0x.3
0x1.0000_0000_0000_0p0
0x2.0000_0000_0000_0p0
ord "\x{4__1}"
ord "\N{U+4_1}"
ord "\x{8000_0000}"
utf8::upgrade(my $nothing) // 'undef'
my $text = 'a'; $text =~ s/a/1}/e
END
    print "$code\n";
    my $result = eval $code // $@ =~ s/ at \(eval.*//sr;
    print "  $result\n";
}
