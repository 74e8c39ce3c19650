use v5.36;

package Child {
    use if 1, 'Moo';
    my $attempt = sub { extends 'No::Such::Parent' };
    eval { $attempt->() } or say 'it has no parent';
}
