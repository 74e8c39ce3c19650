# Integers give an integer in code that has grown hot on floats. Data::Dumper quotes a float, and zero shows its sign.
use strict;
use warnings;
use Data::Dumper;
$Data::Dumper::Terse  = 1;
$Data::Dumper::Indent = 0;

sub product { $_[0] * $_[1] }

sub results {
    my ($left, $right) = @_;
    my $product = $left * $right;
    return $left + $right, $left - $right, $product, -$left, abs $right, product($left, $right), sprintf '%g', $product * 1.5;
}

sub sum_of_squares {
    my $sum = 0;
    for my $item (@_) {
        my $copy = $sum;
        $sum = $copy + $item * $item;
    }
    return $sum;
}

# Each round makes more guards fail, so the later ones run code that was compiled again.
for my $round (1 .. 4) {
    for my $pass (1 .. 20_000) {
        my @operands = $pass % 16 || $round == 1 ? (1.5, 2.5) : (2, 3);
        my @ignored = (results(@operands), sum_of_squares(@operands));
    }
    print Dumper([results(0, -3), results(7, 2), sum_of_squares(3, 4), sum_of_squares(0.5, 4)]), "\n";
}
