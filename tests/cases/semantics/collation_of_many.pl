# Comparing under a locale gives the same order for strings that have been compared before, and after it changes.
use POSIX qw(setlocale LC_ALL);
use locale;

my @words = ('', 'a', 'B', 'b', "a\0b", "a\0", "\xe9", "\xff", "\xffa", "\x{100}", "\x{101}a", "\x{100}b", "a\x{400}");
for my $locale ('C', 'C.UTF-8', 'C') {
    setlocale(LC_ALL, $locale);
    for my $left (@words) {
        utf8::upgrade(my $wide = $left);
        print join(' ', map { ($left cmp $_) . ($wide cmp $_) } @words), "\n";
    }
}
