package Carp::Heavy;

# Everything is in Carp; this file is for programs that load it by name.
require Carp;
our $VERSION = $Carp::VERSION;

1;
