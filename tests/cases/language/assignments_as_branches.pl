# The last assignment takes the whole conditional as its target, and the list assignment in it as a scalar.
for my $given ([1, 2], undef) {
    my $status = $given;
    ($status) ? @$status = () : $status = [];
    print scalar(@$status), ' ', ref $status, "\n";
}
