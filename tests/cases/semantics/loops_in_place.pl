# Loops and searches that go through an array without copying it still alias its elements, and see it change.
use strict;
use warnings;
use builtin 'indexed';
use List::Util qw(first any all reduce reductions);

my @items = qw(a b c);
for my ($index, $item) (indexed @items) {
    push @items, 'd' if $index == 0;
    $item .= $index++;
}
print "@items\n";
$_ .= '!' for reverse @items;
my @references = map { \$_ } @items;
for my $item (reverse @items) { print \$item == pop @references ? 'same ' : 'other ' }
for (reverse @items) { print "$_\n"; last }
our @sparse;
$sparse[2] = 1;
for (reverse @sparse) { print eval { $_ //= 0 } // 'gap', "\n" }

my @numbers = 1 .. 6;
for my ($one, $two, $three, $four) (reverse @numbers) { print join(',', map { $_ // '-' } $one, $two, $three, $four), "\n" }
print first { ($_ *= 2) > 7 } @numbers;
print " @numbers\n";
my @kept;
any { push @kept, \$_; 0 } @numbers;
${ $kept[1] } = 'changed';
print "@numbers\n";
@numbers = 1 .. 5;
my $calls = 0;
all { push @numbers, 0 if ++$calls == 1; $_ } @numbers and print "$calls calls\n";
print first { my $outer = $_; any { $_ == $outer + 4 } @numbers } @numbers;
eval { first { die "stopped at $_\n" if $_ == 3 } @numbers };
print " $@@numbers\n";
print join(' ', reductions { $a + $b++ } @numbers), " / @numbers / ", (reduce { "$b$a" } @numbers), "\n";
print scalar(first { !defined } @sparse[ 0 .. 3 ]) // 'undef', "\n";

print join(',', map { my @seen; push @seen, $_ for $_->[0] .. $_->[1]; "[@seen]" } [qw(ay bb)], [qw(zz a)], [qw(08 11)], [ '', 'a' ]), "\n";
