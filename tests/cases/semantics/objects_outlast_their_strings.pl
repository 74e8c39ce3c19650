# An object that a sub returns lives to the end of the statement, even once it has been made into a string.
use strict;
use warnings;
package Scratch {
    use overload '""' => sub {'name'}, fallback => 1;
    sub DESTROY { print 'removed ' }
}
sub scratch { bless [], 'Scratch' }
sub use_it { my $name = shift; print "using $name " }
for my $name ('scratch() . "/x"', '"@{[ 1 ]}" . scratch()', 'join("/", scratch(), "x")', 'sprintf("%s/x", scratch())') {
    eval "use_it($name); 1" or die $@;
    print "\n";
}
