# Pads, contexts and statements in the C API.
package Keshi::Test::Pads;
use v5.36;
use feature qw(try class);
no warnings 'experimental::class';
use Config;
BEGIN { (require './check.pl')->(__PACKAGE__) }

sub seen  { join ',', sort(names(1)) }
sub value { ${ variable(1, shift) } }
sub set   { ${ variable(1, $_[0]) } = $_[1] }

yields '', seen();
my $first = 1;
our @shared;
yields '$first,@shared in Keshi::Test::Pads', seen();

# Perl gives a block no statement of its own unless it declares something.
sub scopes ($given, %rest) {
    state $count = 7;
    my @seen = seen();
    { my $inner = 2; push @seen, seen() =~ /inner/ + 0 }
    push @seen, seen() =~ /inner/ + 0;
    if ((my $tested = 3) > 1) { my $got = value('$tested'); push @seen, $got }
    for my $item (4) { my $got = value('$item'); push @seen, $got }
    for (my $index = 5; $index < 6; $index++) { my $got = value('$index'); push @seen, $got }
    my @left = 6;
    while (my $next = shift @left) { my $got = value('$next'); push @seen, $got }
    try { die "caught\n" } catch ($error) { push @seen, value('$error') =~ s/\n//r }
    my $given_too = do { value('$given') };
    my $reused = 0;
    for $reused (9) { my $got = value('$reused'); push @seen, $got }
    open my $lines, '<', \'10';
    while (my $line = <$lines>) { my $got = value('$line'); push @seen, $got }
    @seen, value('$count'), $given_too, seen() =~ /tested|item|index|next|error/ + 0;
}
yields '$count state,$given,%rest|1|0|3|4|5|6|caught|9|10|7|8|0', scopes(8);

class Point {
    field $x = 3;
    method shown ($y) { $x, map ${ Keshi::Test::Pads::variable(0, $_) }, '$x', '$y' }
}
yields '3|3|4', Point->new->shown(4);

sub itself {
    my ($number, $text, @array, %hash) = (1, 'a');
    variable(0, '$number') == \$number, variable(0, '$text') == \$text, variable(0, '@array') == \@array,
      variable(0, '%hash') == \%hash, is_in_running_pad(\$text), is_running(__SUB__);
}
yields '1|1|1|1|1|1|1', itself(), is_running(0);

sub nested ($depth) { $depth ? (nested($depth - 1), $depth) : (${ variable(2, '$depth') } = 'two', value('$depth')) }
yields 'two|0|1|two|3', nested(3);

# Hot enough for machine code, which takes these for integers and floats.
sub bump ($index) { ${ variable(1, '$sum') } += 1e6 if $index == 150_000; 1 }
sub total {
    my $sum = 0;
    for my $index (1 .. 200_000) { $sum += bump($index) }
    $sum;
}
yields '1200000|1200000', total(), total();

my $kept;
sub keep ($now) { $kept = variable(1, '$result') if $now; 5 }
sub stored ($now) { my $result = 1; $result = keep($now); $result + 1 }
stored(0) for 1 .. 100_000;
yields '6|5', stored(1), $$kept;

sub halves ($now) { my $half = 0.5; $half *= 3; set('$half', 'text') if $now; "$half" }
halves(0) for 1 .. 100_000;
yields 'text|1.5', halves(1), halves(0);

sub thrown { my $number = 1; eval { set('$number', 2); die }; $number + 1 }
sub listed { my $number = 1; my @all = (1, sub { ${ variable(1, '$number') } = 5; 2, 3 }->(), 4); @all, $number + 1 }
yields '3|1|2|3|4|6', thrown(), listed();

sub make { my ($held, $other, @list) = (noted('held'), 2); sub { my $own; "$held->[0]@list" } }
my $closure = make();
yields '$held outer,$own,@list outer', join ',', sort(names($closure));
my $new = ['new'];
rebind($closure, '$held', \$new);
rebind($closure, '@list', [1, 2]);
yields 'held|new1 2', freed(), $closure->();
$new = ['newer'];
yields 'newer1 2|1', $closure->(), variable($closure, '$held') == \$new;

sub aliased { my $own = 1; rebind(0, '$own', \$first); $own++ }
aliased();
yields 2, $first;

sub outer { (eval 'around(0)') == \&outer, around(0) }
yields '1|main|none', outer(), sub { $first && around(0) }->();
yields '$first outer,$local|12', eval 'my $local = 12; $first++; seen(), value(q{$local})';

{ use utf8; my $é = 1; yields 1, scalar grep $_ eq "\$\xe9", names(0) }

HERE: yields 'HERE', label();
yields 'undef|1|0', label(), warns_of_void(), do { no warnings 'void'; my $any; warns_of_void() };
my @hints;
{ use integer; BEGIN { push @hints, is_compiling_integer() } }
BEGIN { push @hints, is_compiling_integer() }
yields '1|0', @hints;

my @lvalue;
sub place : lvalue { push @lvalue, is_lvalue(); $first }
place() = 3;
my $copy = place();
yields '1|0', @lvalue;

exit if $Config{archname} !~ /keshi/;

# What Keshi cannot do as perl does.
yields 'An extension tried to replace $own in a pad. Keshi allows that only for a variable that exists now, and with '
     . 'one of the same kind', failure sub { rebind($closure, '$own', \$first) };
my @outcomes;
sub Peeking::DESTROY { my $copy = variable(1, '$number'); push @outcomes, $$copy, failure sub { $$copy++ } }
sub interrupted { my $number = 1; my $object = bless [], 'Peeking'; undef $object; $number }
yields '1|1|Modification of a read-only value attempted', interrupted(), @outcomes;
