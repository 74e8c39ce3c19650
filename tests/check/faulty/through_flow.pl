use v5.36;
use Scalar::Util qw(blessed);
sub branches ($flag) {
    my $list = $flag ? [1] : [2];
    return $list->{first};    # fault
}
sub narrowed ($thing) {
    return $thing->{size} if ref $thing eq 'ARRAY';    # fault
    return $thing->size unless defined $thing;         # fault
}
sub used_both_ways ($row) {
    say $row->{id};
    say $row->[0];    # fault
}
sub in_a_loop {
    my $total = 0;
    $total += $_ for 1 .. 3;
    return @$total;    # fault
}
sub captured {
    my $seen = {};
    return sub { push @$seen, @_ };    # fault
}
sub make_counter { my $count = 0; return sub { ++$count } }
sub find_user ($id) { return unless $id; return { id => $id, roles => [] } }
my $counter = make_counter();
say $counter->[0];                  # fault
say find_user(1)->[0];              # fault
say find_user(1)->{roles}{admin};    # fault
my @users = ({ name => 'a', tags => [] }, { name => 'b', tags => ['x'] });
for my $user (@users) {
    say $user->{tags}{x};    # fault
}
say $_->[0] for @users;    # fault
my %actions = (start => sub { 1 }, name => 'demo');
$actions{name}->();       # fault
say $actions{start}[0];    # fault
my $add = sub ($x, $y) { $x + $y };
say $add->(1);             # fault
say $add->('one', 2);      # fault
my @queue;
push @queue, [1, 2];
my $next = shift @queue;
say $next->{id};    # fault
my %copy = { a => 1 };    # fault
my $text = "size: " . @queue;
say $$text{size};    # fault
say $totl;           # fault
use constant LIMITS => [1, 2];
say LIMITS->{low};    # fault
say 1 + LIMTS;        # fault
my $scalar = \'text';
say @$scalar;    # fault
