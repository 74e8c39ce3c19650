# What split, tr and study give in scalar context, in both encodings.
use strict;
use warnings;

for my $text ('', ' ', ',', ',a,,b,,', " a\tb  c ", "\x{100} b,\x{2003}c", 'ab ' x 43, 'a' x 64 . ' b') {
    print join(' ', scalar(split ' ', $text), scalar(split /,/, $text), scalar(split //, $text)), "\n";
}
for my $change (
    sub { tr/a-z//cd }, sub { tr/a-z/_/cs }, sub { tr/a-z//c }, sub { tr/a-z//s }, sub { tr/a-z/A-Z/ },
    sub { tr/b//d }, sub { tr/ba-c/1-4/ }, sub { tr/ab/x/ds }, sub { tr/\xe9/\x{101}/ },
    sub { tr/\x{101}\x{100}-\x{102}/wxyz/ },
) {
    for my $text ("aabab  \xe9\xe9c the quick brown fox", "aab\x{100}\x{101}\x{102}--\xe9c") {
        local $_ = $text;
        my $count = $change->();
        printf "%d %vx\n", $count, $_;
    }
}
print join(',', map { study($_) ? 1 : 0 } 'a', '', "\x{100}", 12, []), "\n";
