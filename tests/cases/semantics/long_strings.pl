# Long strings give the right answers through the caches of their offsets and numbers, and when changed in place.
use strict;
use warnings;
my @characters = map { chr((97, 0xe9, 0x20ac, 0x1f600)[ $_ * $_ % 7 % 4 ] + $_ % 5) } 0 .. 2999;
my $text = join '', @characters;
my ($seed, $wrong) = (1, 0);
for my $step (1 .. 3000) {
    $seed = $seed * 48271 % 2147483647;
    my $at = $step % 3 ? $seed % @characters : $step % 2 ? $step % 100 : $#characters - $step % 100;
    $wrong++ if substr($text, $at, 1) ne $characters[$at] or index($text, $characters[$at], $at) != $at;
    next if $step % 7;
    my @new = ("\x{3b1}") x ($seed % 3);
    substr $text, $at, 1, join '', @new;
    splice @characters, $at, 1, @new;
}
print "$wrong wrong, ", (reverse($text) eq join '', reverse @characters) ? "reversed\n" : "not reversed\n";

my $narrow = "some plain text, caf\xe9 and more plain text";
utf8::upgrade(my $wide = $narrow);
print join(' ', $narrow eq $wide, $narrow cmp "$wide!", "$narrow\xff" cmp "$wide\x{100}", "$wide\xe9" cmp "$narrow\xe8"), "\n";

my @floats = split /,/, '2857.142857,1.5,0.25e1';
my $sum = 0;
$sum += $floats[0] + $floats[1] * $floats[2] for 1 .. 4;
$floats[1] .= '5';
substr $floats[0], 0, 1, '3';
my %seen = ($floats[2] => 1);
print "$sum @floats ", $floats[0] + $floats[1] + $floats[2], " $seen{'0.25e1'}\n";

my %bits = (set => 'abcd' x 2);
my $copy = $bits{set};
$bits{set} ^= '  ' for 1 .. 3;
$bits{set} |= '         ' for 1 .. 2;
$copy &= '___' for 1 .. 2;
my $own = 'ab' x 2;
$own ^= $own for 1;
print "[$bits{set}] $copy ", unpack('H*', $own . ~$copy), ' ', 'abc' x 5, "\n";
