# What a closure captured goes when its last call ends.
my ($callback, $log, %seen);
sub D::DESTROY { $log .= 'destroyed ' }
sub make { my $object = bless [7], 'D'; sub { $callback = 0 if $_[0]; $object->[0] } }
for (1 .. 3000) { $log = ''; $callback = make(); my $x = $callback->(0); my $y = $callback->(1); $log .= 'next '; $seen{$log}++ }
print "$_$seen{$_}\n" for sort keys %seen;
