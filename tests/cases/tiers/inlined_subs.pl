# Small subs behave alike when hot callers take them in: odd arguments, redefinition, warnings and call levels.
use warnings;
use feature 'signatures';
$SIG{__WARN__} = sub { print "warned in ", (caller 1)[3], ": $_[0]" };
package Point { sub x { $_[0]{x} } sub y { my $self = shift; $self->{y} = shift if @_; return $self->{y} } }
package Child { our @ISA = 'Point' }
package Tied { sub TIEHASH { bless [] } sub FETCH { "tied from " . (caller 1)[3] } }
my $offset = 1;
sub mean ($one, $two) { ($one + $two) / 2 + $offset }
sub second { my ($list) = @_; return 0 unless defined $list; $list->[1] }
sub depth { my $n = shift; return $n if $n < 1; 1 + depth($n - 1) }

sub use_all {
    my ($point, $number, $list) = @_;
    join ' ', map $_ // 'undef', $point->x, scalar $point->y, mean($number, 3), second($list), depth(3);
}
my $point = bless { x => 'a', y => 2 }, 'Point';
use_all($point, $_, [1, 2]) for 1 .. 30_000;
tie my %tied, 'Tied';
print use_all(@$_), "\n" for [$point, 2, [5, 6]], [bless({ y => "b", x => 7 }, 'Child'), '4 apples', undef],
    [bless(\%tied, 'Point'), undef, []], [bless({}, 'Point'), 9223372036854775807, [1, undef]];
$offset = 0.25;
{ no warnings; *Point::x = sub { 'new x' }; eval 'sub second { "new second" }' }
print use_all($point, 1, []), "\n";

# A variable that is now an integer and now a float keeps every digit.
for my $start (0, 9007199254740993) {
    my ($sum, $same) = ($start, 0);
    for my $step (1 .. 20_000) {
        $same++ if $sum > 9007199254740992;
        $sum = $step % 2 ? $sum - 0.5 : $start;
    }
    print "$sum $same\n";
}
