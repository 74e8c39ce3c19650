# Time::Piece and Unicode::Collate.
use strict;
use warnings;
use Time::Piece;
use Unicode::Collate;

for (['2020-02-30 10:11:12 +0130', '%Y-%m-%d %T %z'], ['12 feb 1997', '%d %b %Y'], ['2020 060', '%Y %j'], ['x', '%Y']) {
    print eval { Time::Piece->strptime(@$_)->datetime } // 'refused', "\n";
}
my @words = ('b', 'A', "\x{e4}", 'a-c', 'ab', "\x{4e00}", "\x{ac01}");
for my $options ([], [variable => 'non-ignorable', upper_before_lower => 1]) {
    my $collator = Unicode::Collate->new(@$options);
    printf "%vx %s\n", $_, $collator->viewSortKey($_) for $collator->sort(@words);
}
