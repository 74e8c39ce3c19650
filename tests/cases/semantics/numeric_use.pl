# What a scalar remembers of having been used as a number, and which strings count as integers.
use v5.40;
no warnings;
use Scalar::Util ();
sub show { say join ' ', @_ }

# After any numeric use, `++` no longer steps a word.
for my $use ('$s + 0', 'int $s', 'abs $s', '$s | 1', '"a" x $s', 'sprintf "%s %e", 1, $s', 'chr $s', 'sin $s',
    '($s ? $s : 0) + 1', '(0 || $s) * 2', 'sprintf "%s", $s', 'length $s', '$s | "a"', '-$s', '$s x 2') {
    my $s = 'ab1';
    my $result = eval $use;
    show $use, ++$s;
}
my (@words, %words, $deep) = ('ab1') x 3;
our @global = ('ab1', 'ab1');
($words{key}, $deep->{list}[0]) = @words;
my ($index, $sum) = 1;
$sum += $words[$index] + $words[-1] + $words{key} + $deep->{list}[0] + $global[1];
show map { ++$_ } @words, $words{key}, $deep->{list}[0], @global;

# So the warning comes once for each string.
{
    use warnings;
    my ($count, @list) = (0, 'one', 'two');
    local $SIG{__WARN__} = sub { $count++ };
    $sum = $list[0] + $list[1] for 1 .. 3;
    show $count;
}

# A word is still negated as text, and long digits are stepped as text.
for my $text ('abc', '-abc', '+x', '12abc', '10', 'inf') {
    my $copy = $text;
    $sum = $copy + 0;
    show -$copy;
}
show map { my $copy = $_; ++$copy } '18446744073709551615', '99999999999999999999';

# An exponent can spell an integer, and a decimal point alone cannot.
for my $text ('4.6e+18', '1e15', '1e19', '1e20', '-4.6e18', '1000000000000000.0', '1e16x') {
    my @copies = ($text) x 4;
    show $copies[0] + 1, $copies[1] * 1, -$copies[2], abs $copies[3];
}
my ($zero, $three) = ('0.', '3.0');
show $zero + 9223372036854775807, $three**35, map { my $copy = $_; $copy % 1000 } '9223372036854775807', '9223372036854775807 apples';

# A large integer that has been used as a float is added to a whole float in floating point.
for my $use ('0', '$n + 0.5', '$n < 0.5', '$n < 5', 'sqrt abs $n', 'sprintf "%g", $n', 'sprintf "%d", $n', '$n * $n', '$n**0') {
    my $run = eval "sub (\$n) { my \$r = $use; my \$copy = \$n; \$n + sqrt(\$::one), \$copy * sqrt(\$::one), \$n + 1, \$n }";
    our $one = 1;
    show $use, map { $run->($_) } 4611686018427387904, 4611686018427387905, 9223372036854775807;
}

# Past the integers, a difference is rounded once, and `%` rounds in its own way.
my ($lowest, $large) = (-9223372036854775807 - 1, 7085774586302733229);
printf "%.0f %.0f\n", $lowest - $large, -3 * ($large - 2000000000000000001);
show int($lowest + 0.5), int($lowest), int(-9e18);
for my $left (1e100, -1e100, 2**64, 1.5, -7.5, 9**9**9) {
    show map { eval { $left % $_ } // 'refused' } 0.4, 0.5, 6.5, -6.5, 7, 1e30, -1e30, 9**9**9;
}

# Digits that overflow are the largest integer, until they have been used as a number.
for my $text ('1e1001', '-1e1001', ' inf', '-inf', '1.#INF', 'nan1') {
    my ($printed, $packed) = ($text, $text);
    show sprintf('%x', $printed), sprintf('%x', $printed), eval { unpack 'H*', pack 'N', $packed } // 'refused';
}

# `use integer` leaves `**` alone.
show map { use integer; $_->[0]**$_->[1] } [2, 50], [3, 35], [-7, 21], [10, 15], [2, -1];

# Other systems' names for infinity and NaN.
for my $name (qw(1.#INF -1#inf00 1.#INFINITY 1.#QNAN -1.#IND00 1.#INFx -1.#x 2.#INF 1.0#INF qnan snanq nanqq ind inf0)) {
    show $name, "$name" + 0, Scalar::Util::looks_like_number("$name") ? 'clean' : 'unclean';
}
