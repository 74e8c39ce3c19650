package utf8;
our $VERSION   = '1.29';
our $hint_bits = 0x800000;

sub import   { $^H |= $hint_bits }
sub unimport { $^H &= ~$hint_bits }

1;
