package Carp::Heavy;
our $VERSION = '1.54';

# Everything is in Carp; this file is for programs that load it by name. A Carp before 1.12 needed its own.
require Carp;
die sprintf "Version mismatch between Carp %s (%s) and Carp::Heavy %s (%s).  Did you alter \@INC after Carp was loaded?\n",
    $Carp::VERSION // 'undef', $INC{'Carp.pm'}, $VERSION, __FILE__
    if ($Carp::VERSION // 0) < 1.12;

1;
