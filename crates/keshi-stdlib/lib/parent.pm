package parent;
our $VERSION = '0.244';

sub import {
    my (undef, @classes) = @_;
    if (@classes && $classes[0] eq '-norequire') {
        shift @classes;
    }
    else {
        require(s{::|'}{/}gr . '.pm') for @classes;
    }
    push @{ caller() . '::ISA' }, @classes;
}

1;
