# Functions that machine code calls without a frame give the same when their arguments stop being the usual ones.
use strict;
use warnings;
use List::Util qw(max min);
use Scalar::Util qw(blessed refaddr);
binmode STDOUT, ':utf8';
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at .*//sr, "\n" };

package Loud { use overload '""' => sub { 'Loud Text' }, '0+' => sub { 70 }, fallback => 1 }
package Base { }
package Child { our @ISA = 'Base' }
package Doomed { sub DESTROY { print "destroyed\n" } }

sub heat {
    my ($name, $code, $usual, @others) = @_;
    $code->(@$usual) for 1 .. 3000;
    for my $arguments ($usual, @others) {
        my @results = eval { $code->(@$arguments) };
        print "$name: ", join('|', map { $_ // 'undef' } @results), $@ =~ s/ at .*//sr, "\n";
    }
}

my $loud = bless [], 'Loud';
heat chr => sub { chr $_[0] }, [65], [233], [0x263A], [-1], ['66'], [67.9], [undef], [$loud];
heat case => sub { my ($text) = @_; lc $text, uc $text, ucfirst $text, lcfirst $text },
    ['Ab c'], ['abc'], [''], ["\xE9a"], ["\x{100}a"], [12], [undef], [$loud];
heat index => sub { my ($text, $part, $from) = @_; index($text, $part, $from), rindex($text, $part, $from), rindex $text, $part },
    ['abcabc', 'bc', 2], ['abcabc', '', 9], ['abcabc', 'a', -4], ["\x{100}bcabc", 'bc', 2], ['abc', 'x', 1], [1231, 1, '1'];
heat vec => sub { my ($text, $index, $bits) = @_; vec $text, $index, $bits },
    ['abcd', 1, 16], ['abcd', 9, 8], ['abcd', -1, 8], ['abcd', 0, 3], ["\x{100}", 0, 8];
heat extremes => sub { my ($x, $y) = @_; min($x, $y, 5), scalar max($x, $y) },
    [1, 2], [2.5, -1], ['10', '9'], [undef, 1], [$loud, 3];
heat aliased => sub { my ($x, $y) = @_; $_++ for min($x, $y); $x, $y }, [1, 2], [4, 3];
heat chomp => sub { my ($line, $end) = @_; local $/ = $end; my $count = chomp $line; $count, $line },
    ["a\n", "\n"], ['a', "\n"], ["a\n\n", ''], ['axy', 'xy'], ['a', undef], [15, '5'];
heat unshift => sub { my @list = (1); my $count = unshift @list, $_[0]; $count, @list }, [2], ['x'], [undef];
heat bless => sub { my $object = bless {}, $_[0]; blessed $object, $object->isa('Base'), refaddr($object) > 0 },
    ['Child'], ['Base'], ['Doomed'], ['Doomed'], ['Loud'], [''];
heat isa => sub { my ($thing) = @_; UNIVERSAL::isa($thing, 'Base'), UNIVERSAL::isa($thing, 'ARRAY') },
    [bless {}, 'Child'], [[]], ['Child'], [undef];

my $child = bless {}, 'Child';
my $kinds = 0;
for my $pass (1 .. 4000) {
    @Child::ISA = () if $pass == 3001;
    $kinds++ if $child->isa('Base');
}
print "$kinds\n";

sub least { min($_[0], $_[1]) }
least($_, 7) for 1 .. 3000;
{ no warnings 'redefine', 'prototype'; *min = sub { 'replaced' } }
print least(1, 2), "\n";
