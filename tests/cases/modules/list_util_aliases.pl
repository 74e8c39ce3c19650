# List::Util's selecting functions return their arguments themselves, and sum stays exact while it can.
use strict;
use warnings;
use List::Util qw(first max min minstr pairfirst product shuffle sum uniq);
use Scalar::Util qw(looks_like_number tainted);

my @numbers = (3, 1, 2, 1);
$_ += 10 for first { $_ == 2 } @numbers;
$_ *= 2  for max @numbers;
${ \min @numbers } = 0;
print "@numbers\n";
$_++ for shuffle @numbers;
$_ .= '!' for uniq @numbers;
$_ = 'least' for minstr @numbers;
print "@numbers\n";

print join(' ', sum(9007199254740993, 2, -2), sum(9007199254740993, 2, 0.5), product(0, 9**9**9), product(4294967296, 4294967296)), "\n";
print defined(scalar pairfirst { 0 } 1, 2) ? 'defined' : 'undef', "\n";
print join(',', map(looks_like_number($_) ? 1 : 0, !!0, !!1, v49, '1 '), tainted(1)), "\n";

my @fields = split /,/, '3,10';
my $total  = sum @fields;
print join(',', map Scalar::Util::isdual($_) ? 1 : 0, @fields), "\n";
