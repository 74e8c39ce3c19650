# An operator that assigns to `vec` works out its operands once.
use warnings;
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at .*//r };

my ($bits, $at) = (undef, 0);
vec($bits, $at++, 4) += 17;
vec($bits, $at++, 4)--;
vec($bits, $at, 16) |= 0x1234;
vec($bits, $at, 16) .= 1;
my $copy = $bits;
print vec($bits, 0, 8)++, " $at ", unpack('H*', $bits), ' ', unpack('H*', $copy), "\n";
utf8::upgrade($bits);
vec($bits, 1, 32) *= 2;
print unpack('H*', $bits), ' ', 0 + utf8::is_utf8($bits), "\n";
print eval { vec($bits, -1, 8)++; 1 } // $@ =~ s/ at .*//r;
print eval { vec($bits, 1, 3) += 1; 1 } // $@ =~ s/ at .*//r;
my ($stepped, %held);
vec($stepped, 0, 8)++;
vec($held{key}, 0, 8) |= 1;
