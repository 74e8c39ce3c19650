# A hot loop with several variables, whose first steps jump forward.
use v5.40;

my ($sum, $last) = 0;
for my ($left, $middle, $right) (1 .. 300_001) {
    $sum += $left * 2 - ($middle // 0);
    $last = $right // 'none';
}
say "$sum $last";

my @numbers = map $_ % 7, 1 .. 100_000;
for my ($index, $number) (indexed @numbers) { $sum -= $index * $number }
say $sum;
