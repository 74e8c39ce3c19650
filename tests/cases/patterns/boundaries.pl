# The boundaries of clusters, words, sentences and lines, however far away the character that decides is.
use strict;
use warnings;

my @texts = (
    "It isn't 3.5, e.g. here. \"Really?\" (Yes.)  No\r\nmore",
    "a \t\xa0b \x{301}c\n \x{301}",
    "\x{1f1e9}\x{1f1ea}\x{1f1eb}\x{1f1f7}\x{1f1ee} \x{1f468}\x{200d}\x{1f469}\x{1f3fb}",
    "\x{915}\x{94d}\x{937}\x{93f} \x{1100}\x{1161}\x{11a8}\x{ac00} \x{5d0}\"\x{5d1}-x",
    "\x{4e00}\x{201c}\x{4e8c}\x{201d}\x{4e09}\x{3002}\x{30ab}\x{30fc} \xab a \xbb \$(1,5)% -3 -a .5 a/b",
    'End.' . ' ' x 600 . 'not yet. ' . '1 ' x 300 . 'more (' . ' ' x 600 . 'x',
);
for my $text (@texts) {
    for my $kind (qw(gcb wb sb lb)) {
        my @lengths = map length, split /\b{$kind}/, $text;
        my $others  = () = $text =~ /\B{$kind}/g;
        print "$kind: ", (@lengths > 60 ? scalar @lengths : "@lengths"), " / $others\n";
    }
    print scalar(() = $text =~ /\X/g), "\n";
}
