# Runs of numbers, digits and checksums in pack and unpack, and a starred group at the end of the data.
use strict;
use warnings;

my $data = join '', map chr($_ * 73 % 256), 1 .. 700;
for my $code (qw(c C W s> S< n v l> L N V q> Q< j), '(s l)>', '(n S)<') {
    my @numbers = unpack "$code*", $data;
    print "$code @numbers[0, 1, -1] ", unpack('%32C*', pack "$code*", @numbers), "\n";
    print join(' ', map unpack("%$_$code*", $data), 8, 32, 64), "\n" if $code !~ /\(/;
}
for my $code (qw(b B h H)) {
    for my $count (0, 1, 7, 9, 17) {
        my $digits = unpack "$code$count", $data;
        print "$code$count $digits ", unpack('H*', pack "$code$count $code*", $digits, $digits), "\n";
    }
}
print join(' ', map unpack("%32$_", $data), qw(b3 B3 b77 B77 b*)), "\n";
print unpack('H*', pack 'w*', 0, 127, 128, 16_384, ~0), "\n";
for my $length (0 .. 4, 45, 46, 100) {
    my $coded = pack 'u', substr $data, 0, $length;
    print $coded, length(unpack('u', $coded) // ''), "\n";
}
print join('|', unpack 'a4 (A2)*', 'abcd'), "\n";
