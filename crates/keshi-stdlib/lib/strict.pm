package strict;
our $VERSION = '1.14';

# The low bits record an explicit choice, which a later `use VERSION` respects.
sub all_bits          () { 0x602 }
sub all_explicit_bits () { 0xe0 }

sub bits {
    my %bit    = (refs => 0x22, subs => 0x240, vars => 0x480);
    my $direct = caller eq 'strict';
    if (my @unknown = grep !$bit{$_}, @_) {
        require Carp;
        Carp::croak("Unknown 'strict' tag(s) '@unknown'");
    }
    my $bits = 0;
    $bits |= $bit{$_} for @_;
    $direct ? $bits : $bits & 0x602;
}

sub import {
    shift;
    $^H |= @_ ? bits(@_) : 0x6e2;
}

sub unimport {
    shift;
    my $bits = @_ ? bits(@_) : 0x6e2;
    $^H = $^H & ~$bits | $bits & 0xe0;
}

1;
