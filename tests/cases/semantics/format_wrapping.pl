# A ^ field takes text off its own variable only, in bytes and in characters, with pictures that change.
use strict;
use warnings;
binmode STDOUT, ':utf8';

for my $word ('cafe', "caf\xe9", "caf\x{101}") {
    my $text = "$word au-lait and a_very_long_word_indeed " x 3;
    for my $width (5, 12, 5) {
        my $copy = $text;
        local $^A = '';
        formline "> ^" . '<' x $width . "|~~\n", $copy;
        print $^A, length($text), ' ', length($copy), "\n";
    }
}
my $long = 'some words ' x 100_000;
formline "^<<<<<<<<<<<<<<<<<<<<<<~~\n", $long;
print length $^A, "\n";
$^A = '';
formline "@##.## \@0## ^### @<<<<<... @<<<<<<<<... @|||| @>>>\nplain  \n", -1.005, -7, undef, 'abcdefghijkl', "ab\ncd", 'a', 'b';
print $^A;
