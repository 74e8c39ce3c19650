package bytes;
our $VERSION   = '1.09';
our $hint_bits = 0x8;

sub import   { $^H |= $hint_bits }
sub unimport { $^H &= ~$hint_bits }

BEGIN { $^H |= 0x8 }

sub length (_)    { CORE::length $_[0] }
sub chr (_)       { CORE::chr $_[0] }
sub ord (_)       { CORE::ord $_[0] }
sub index ($$;$)  { @_ > 2 ? CORE::index($_[0], $_[1], $_[2])  : CORE::index($_[0], $_[1]) }
sub rindex ($$;$) { @_ > 2 ? CORE::rindex($_[0], $_[1], $_[2]) : CORE::rindex($_[0], $_[1]) }

sub substr ($$;$$) {
    return CORE::substr $_[0], $_[1] if @_ < 3;
    @_ == 3 ? CORE::substr($_[0], $_[1], $_[2]) : CORE::substr($_[0], $_[1], $_[2], $_[3]);
}

1;
