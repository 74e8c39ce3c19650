# %n assigns to a variable that machine code had known to hold a string.
sub f { my $format = shift; my $x = "a$_[0]"; my $s = sprintf $format, 'abc', $x; length $x }
my %seen; $seen{ f('%s%n', 1) }++ for 1 .. 3000;
print "$_ $seen{$_}\n" for sort keys %seen;
