# Numerals, undef and large numbers give the same at an instruction that has met them many times as at a new one.
no warnings;
my @values = (undef, 0, 7, -7, 2.5, -2.5, 0.5, '12', '7.5', '-3', '1e3', '123456789012345678', ~0, ~0 >> 1, 1e15, 4e15, 1e20, 9**9**9, !!1);
my %operators = map { $_ => eval "sub { my (\$x, \$y) = \@_; eval { \$x $_ \$y } // 'none' }" } qw(+ - * / % ** & ^ << >> < == <=> eq lt cmp);
for my $name (sort keys %operators) {
    my $operator = $operators{$name};
    $operator->("$_.5", '3') for 1 .. 3;
    for my $left (@values) {
        print "$left $name: ", join(' ', map { $operator->($left, $_) } @values), "\n";
    }
}
