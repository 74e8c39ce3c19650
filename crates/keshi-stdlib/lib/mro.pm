package mro;
our $VERSION = '1.30';
require XSLoader;
XSLoader::load('mro');

sub import { set_mro(scalar caller, $_[1] || 'dfs') }

1;
