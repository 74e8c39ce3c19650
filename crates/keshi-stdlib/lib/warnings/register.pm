package warnings::register;
our $VERSION = '1.06';
require warnings;

sub import {
    shift;
    my $package = caller;
    warnings::register_categories($package, map "${package}::$_", @_);
}

1;
