# Corners of operands: a sigil before a space, what is not wholly a number, and slices as arguments.
use strict;
my $table = { key => 'value' };
print values % { $table }, ' ', keys % $table, "\n";

my ($large, $nothing) = 9223372036854775807;
print join(' ', $large + '0', $large + 'word', $large - $nothing, '1x' * $large, sprintf '%g', -$nothing), "\n";
my $label = 'ab1';
my $ignored = $label + 0;
print ++$label, "\n";
{ use integer; my $base = 1.5; print $base**2, "\n" }

sub nothing { }
my (%fields, @items);
nothing(@fields{qw(a b)}, @items[0, 2]);
print join(',', sort keys %fields), ' ', scalar @items, "\n";
print scalar(sub { sort @items }->()) // 'undef', "\n";

my $wide = "\x{263a}a" x 40;
for my $edit (sub { $wide .= "\x{e9}" }, sub { chop $wide }, sub { substr $wide, 0, 3, '' }, sub { substr $wide, 9, 1, "\x{100}\x{101}" }) {
    $edit->(), print length $wide, ':', ord substr($wide, 10), ' ' for 1 .. 3;
}
my %queue = map { $_ => 1 } 1 .. 50;
my $sum;
while (%queue) { keys %queue; my $key = each %queue; $sum += $key; delete $queue{$key}; $queue{100} = 1 if keys %queue == 25 and $key != 100 and !our $added++ }
print "$sum\n";

my (@slots, %flags);
$slots[2] &&= 1;
$flags{off} &&= 1;
($flags{on} = 1) and $flags{on} &&= 'again';
my $word = 'Az';
$ignored = $word >> 1;
print join(' ', scalar @slots, sort(keys %flags), $flags{on}, ++$word), "\n";
