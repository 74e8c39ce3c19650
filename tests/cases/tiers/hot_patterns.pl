# Patterns that have become machine code, and matches that their first character rules out.
use strict;
use warnings;
binmode STDOUT, ':utf8';

sub tokens {
    my ($text) = @_;
    my @tokens;
    while (1) {
        if    ($text =~ /\G\s+/gc)                  { next }
        elsif ($text =~ /\G(\d+)(?:\.(\d+))?/gc)    { push @tokens, "number $1 " . ($2 // 'whole') }
        elsif ($text =~ /\G"((?:[^"\\]|\\.)*)"/gc)  { push @tokens, "string $1" }
        elsif ($text =~ /\G(?i:(select|from))\b/gc) { push @tokens, "keyword $1" }
        elsif ($text =~ /\G(\w+?)(?=_|\b)_?/gc)     { push @tokens, "word $1" }
        elsif ($text =~ /\G(.)/gcs)                 { push @tokens, "other $1" }
        else                                        { return @tokens }
    }
}
tokens('Select a_b, 12.5 + 7 from "x\"y" fromage') for 1 .. 1000;
print join('|', tokens($_)), "\n"
    for 'Select a_b, 12.5 + 7 from "x\"y" fromage', '', "\x{17F}elect \x{100}b_c \"\x{263A}\" \x{661}", '"open', "\xE9 1";
print length((tokens('"' . 'ab\\"' x 5000 . '"'))[0]), "\n";

# The pattern changes under a match that has learned to give up early.
sub starts { my ($text, $pattern) = @_; $text =~ $pattern ? 'yes' : 'no' }
my ($digit, $letter) = (qr/^\d/, qr/[a-z]/);
starts('abc', $digit) for 1 .. 3000;
print join(' ', map { starts($_, $digit), starts($_, $letter) } 'abc', '1a', '', 7, '-a'), "\n";

# Lists of the wrong length, and elements that come and go.
sub parts { split /,/, $_[0] }
sub swap { my ($first, $second) = parts($_[0]); ($second // '-') . ($first // '-') }
swap('a,b') for 1 .. 3000;
print join(' ', map { swap($_) } 'a,b', 'a', '', 'a,b,c'), "\n";
my %tree;
$tree{ $_ % 1500 }{ $_ % 7 }[0] += $_ for 1 .. 6000;
print scalar(keys %tree), ' ', $tree{3}{3}[0], "\n";
