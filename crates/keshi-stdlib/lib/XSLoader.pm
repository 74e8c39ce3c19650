package XSLoader;
our $VERSION = '0.32';

# `load` belongs to the interpreter.
sub bootstrap_inherit { goto &DynaLoader::_bootstrap }

1;
