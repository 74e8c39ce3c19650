# A repeated list fills a new array, and hot code takes arrays of any shape apart.
use strict;
use warnings;

sub show { print join(',', map { $_ // 'undef' } @_), "\n" }

my @zeros = (0) x 3;
$zeros[1]++;
my ($count, $shared) = (2, []);
my $pairs = [ ('a', $count) x $count ];
my @same = ($shared) x 2;
my @none = (1) x 0;
my @text = 'ab' x 2;
show(@zeros, @$pairs, $same[0] == $same[1], scalar @none, @text, @{ [ qw(x y) x 2 ] }, scalar @{ [ () x 5 ] });

sub parts { my ($left, $right) = @{ $_[0] }; ($left // '-') . ($right // '-') }
my (@gap, @aliased);
$gap[1] = 'b';
@aliased = qw(c d);
my $alias = \$aliased[0];
my @results;
@results = map { parts($_) } [ 1, 2, 3 ], ['a'], [], \@gap, \@aliased for 1 .. 5000;
show(@results);

show(unpack 'n2 v s> s< N V l> l< n*', pack 'C*', map { 255 - $_ } 0 .. 30);
show(map { $_->[0] cmp $_->[1] } [qw(a b)], [qw(ba ab)], [ '', 'a' ], [ "\xe9", "\x{100}" ], [ 'z', "\x{100}" ]);
