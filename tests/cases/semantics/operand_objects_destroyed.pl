# An object that a call gives to an operator lasts to the end of the statement, and no longer.
sub DESTROY { print "destroyed\n" }
sub object { bless [] }

sub run {
    my $result = object() == object();
    print "compared\n";
    print "equal\n" if object() == object();
    print "tested\n";
    $result = object() + 1, print "same statement\n";
    print "added\n";
}
run();
