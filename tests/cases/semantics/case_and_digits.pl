# Case changes give the same twice over, and floats round to their leading digits as C rounds them.
use v5.36;

for my $text ("Stra\xdfe \xe9\xd7\xf7", "\xb5\xff\xdf", "\x{130}\x{149}\x{390} Hello, World", "\x{3b1}\x{345}\x{301}", "\x{fb03}\x{10400}\x{1c6}") {
    for (1, 2) {
        say join ' ', map sprintf('%vx', $_), lc $text, uc $text, fc $text, ucfirst $text, lcfirst $text;
    }
}
for my $number (0.5, 2.5, 125, 135, 1250.5, 999_999.5, 9.9999995e-5, 1e15, 2**63, 123_456_789_012_345_678, 1e-7, 1e22, 1e-300) {
    say join ' ', $number * 1.5, map sprintf($_, $number), qw(%.0e %.1e %e %.17e %g %.2g %.17g %.0f %.22f);
}
say join '|', map { sprintf($_, 0), sprintf($_, 42) } split / /, "%5d %-5d %05d %+05d %.0d %5.3d %05.3d %#o %#.0o %#5.3o %#06x %#-6b %03s";
