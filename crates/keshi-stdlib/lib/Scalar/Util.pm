package Scalar::Util;
our $VERSION = '1.70';
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT_OK = qw(
    blessed dualvar isdual isvstring isweak looks_like_number openhandle readonly refaddr reftype set_prototype tainted
    unweaken weaken
);
require List::Util;

sub set_prototype (&$) {
    my ($code, $prototype) = @_;
    Sub::Util::set_prototype($prototype, $code);
}

1;
