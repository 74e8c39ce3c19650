package Sub::Util;
our $VERSION = '1.70';
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT_OK = qw(prototype set_prototype set_subname subname);
require List::Util;

sub prototype { CORE::prototype $_[0] }

1;
