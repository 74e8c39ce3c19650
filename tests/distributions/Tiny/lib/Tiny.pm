package Tiny;
our $VERSION = '1.5';
require XSLoader;
XSLoader::load(__PACKAGE__, $VERSION);
1;
