package utf8;
our $VERSION   = '1.29';
our $hint_bits = 0x800000;

# What `use source::encoding "ascii"` sets.
my $ascii_only = 0x10;

sub import   { $^H = $^H & ~$ascii_only | $hint_bits }
sub unimport { $^H &= ~$hint_bits }

1;
