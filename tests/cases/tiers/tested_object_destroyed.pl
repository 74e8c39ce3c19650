# An object that is only tested goes at the end of its statement.
my (%seen, $log);
sub D::DESTROY { $log .= 'destroyed in ' . ((caller 2)[3] // 'main') . ' ' }
sub object { bless [], 'D' }
sub note { $log .= 'next '; 1 }
sub f { my $r = do { ref object() }; note(); 1 }
for (1 .. 3000) { $log = ''; f(); $seen{$log}++ }
print "$_$seen{$_}\n" for sort keys %seen;
