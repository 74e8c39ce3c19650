package Maker;
our $VERSION = '1.5';
require XSLoader;
if (!eval { XSLoader::load(__PACKAGE__, $VERSION) }) {
    die $@ if $@ !~ /loadable object/;
    *answer = sub { $_[0] + 2 . ' from Perl' };
}
1;
