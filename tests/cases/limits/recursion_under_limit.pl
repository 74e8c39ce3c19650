# Under a limit on memory, deep recursion and long lists can still use much of it.
my $code = 'sub down { $_[0] ? 1 + down($_[0] - 1) : 0 } sub count { scalar @_ } print down(300_000), " ", count((1) x 5_000_000), "\n"';
for my $limit (qw(-d -v)) {
    open my $child, '-|', 'sh', '-c', "ulimit $limit 900000; exec \"\$0\" -e \"\$1\" 2>&1", $^X, $code or die "cannot run sh: $!";
    my $output = do { local $/; <$child> };
    close $child;
    print "$limit: status $?: $output";
}
