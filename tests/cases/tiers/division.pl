# Hot integer division and modulus are exact for each sign and size of dividend, and each kind of divisor.
use strict;
use warnings;

my @dividends = (0, 1, 6, 7, 8, 4294967290, 4294967295, 4294967296, 4611686018427387904, 9223372036854775807);
push @dividends, map { -$_ - 1 } @dividends;

for my $divisor (1, 2, 3, 7, 64, 1000, 2147483647, 4294967291, 4294967296, 4294967297, 9223372036854775807) {
    my $constant = eval "sub { my (\$n) = \@_; \$n % $divisor }";
    my $variable = sub { my ($n, $d) = @_; $n % $d };
    my $whole    = sub { use integer; my ($n, $d) = @_; $n / $d . '+' . $n % $d };
    my @results;
    for (1 .. 400) {
        @results = map { join ':', $constant->($_), $variable->($_, $divisor), $whole->($_, $divisor) } @dividends;
    }
    print "$divisor: @results\n";
}
