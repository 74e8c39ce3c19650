package XSLoader;
our $VERSION = '0.32';

# `load` belongs to the interpreter: native modules are compiled into it.
sub bootstrap_inherit { goto &load }

1;
