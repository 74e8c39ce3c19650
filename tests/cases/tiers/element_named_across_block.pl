# A warning names an element whose index was worked out before a block ran.
use warnings;
my %seen;
$SIG{__WARN__} = sub { $seen{ $_[0] }++ };
my @list = map $_ % 5 ? $_ : undef, 0 .. 19;
sub f { my $i = shift; $list[ $i % 20 ] + do { my $z = $i + 2; $z } }
f($_ < 2000 ? 1 : $_) for 1 .. 4000;
print "$seen{$_} $_" for sort keys %seen;
