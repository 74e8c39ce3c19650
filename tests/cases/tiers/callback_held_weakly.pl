# A closure that is called through a weak reference frees its owner.
my ($owner,$callback);
sub make { my ($text, $list) = ("v$_[0]", [7]); sub { $owner = $_[0]; my $alive = defined $callback ? 'alive' : 'gone'; my $other = [ 1, 2 ]; $alive . $list->[0] } }
my %seen;
for my $i (1 .. 4000) {
    $owner = { callback => make($i) };
    $callback = $owner->{callback};
    builtin::weaken($callback);
    my $first = $callback->($owner);
    my $second = $callback->(0);
    $seen{$second}++;
}
print "$_ $seen{$_}\n" for sort keys %seen;
