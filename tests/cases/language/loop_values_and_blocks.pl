# The values of loops, blocks as arguments, and things whose identity programs rely on.
use strict;
use warnings;
use List::Util 'first';

sub show { print join('|', scalar @_, map $_ // 'undef', @_), "\n" }
sub counts  { my $n = 2; while ($n > 0) { $n-- } }
sub shifts  { my @items = (1, 0); while (my $item = shift @items) { } }
sub visits  { for my $item (1, 2) { } }
sub escapes { while (1) { last } }
show $_->() for \&counts, \&shifts, \&visits, \&escapes;

sub run (&) { $_[0]->() }
show run { 'block' }, 'next argument';

sub position { first { $_ == $_[0] } 1 .. 5 }
show position(3);

sub is_literal_undef { \$_[0] == \undef }
show is_literal_undef(undef), is_literal_undef(my $variable);

sub visit { for (shift) { } }
my %table;
visit(\%table);
%table = (1, 2);
show %table;

sub Guard::DESTROY { show $@ }
sub fails { my $guard = bless [], 'Guard'; die "seen\n" }
eval { fails() };

package Number { use overload '""' => sub { 'text' }, '0+' => sub { 42 }, fallback => 1 }
my $number = bless [], 'Number';
no overloading '""';
show "$number" =~ /ARRAY/, 0 + $number;
