package source::encoding;
our $VERSION = '0.01';

our $ascii_hint_bits = 0x10;

sub import {
    my (undef, $encoding) = @_;
    unimport();
    if    ($encoding eq 'utf8')  { require utf8; utf8->import }
    elsif ($encoding eq 'ascii') { $^H |= $ascii_hint_bits }
    else                         { die "Bad argument for source::encoding: '$encoding'" }
    return;
}

sub unimport {
    $^H &= ~$ascii_hint_bits;
    require utf8;
    utf8->unimport;
}

1;
