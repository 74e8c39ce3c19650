package subs;
our $VERSION = '1.04';

sub import {
    shift;
    my $package = caller;
    *{"${package}::$_"} = \&{"${package}::$_"} for @_;
}

1;
