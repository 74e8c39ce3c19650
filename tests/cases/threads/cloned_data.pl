# A thread gets its own copy of every kind of value, with the same shape.
use v5.40;
use threads;
use Scalar::Util qw(dualvar weaken isweak readonly);
use Hash::Util qw(lock_keys);
use Hash::Util::FieldHash qw(fieldhash);
use feature 'class';
no warnings 'experimental::class';

class Point { field $x :param :reader = 3; field @log; method note ($what) { push @log, $what; "@log" } }
package Counter { sub TIESCALAR { bless [0] } sub FETCH { ++$_[0][0] } }
package Money { use overload '""' => sub { "\$$_[0]{amount}" }, '@{}' => sub { [ $_[0]{amount} ] }; }

my $ring = { name => 'ring' };
$ring->{self} = $ring;
weaken(my $weak = $ring);
my @sparse; $sparse[3] = 'x';
my $alias = \$sparse[3];
tie my $ticks, 'Counter';
my ($dual, $version, $wide) = (dualvar(5, 'five'), v1.2.3, "\x{263a}");
my %locked = (a => 1); lock_keys(%locked, qw(a b));
fieldhash my %colour; $colour{$ring} = 'gold';
my $text = 'abcabc'; $text =~ /b/g;
my $hits = 0;
my $pattern = qr/(?<letter>\p{Lu})(?{ $hits++ })/;
my $point = Point->new; $point->note('made');
my $money = bless { amount => 7 }, 'Money';
my $part = \substr $text, 0, 2;
my $deep; $deep = [$deep] for 1 .. 1000;
sub serial { state $n = 10; $n++ }
serial();
our @parents; *other_name = \@parents;

sub describe {
    say join ' ', $ring->{self} == $ring, $weak == $ring, isweak $weak, exists $sparse[1] ? 'full' : 'sparse';
    $$alias .= 'y';
    say join ' ', $sparse[3], $ticks, $ticks, $dual + 1, $dual, ref \$version, ord $wide, pos $text, $colour{$ring};
    say eval { $locked{c} = 1 } // $@ =~ s/ at .*//sr;
    say 'aB' =~ $pattern ? "$+{letter} $hits" : 'no match';
    say join ' ', $point->x, $point->note('seen'), Point->new(x => 4)->x, $money, @$money, serial();
    $$part = 'X';
    my ($depth, $at) = (0, $deep);
    ($at, $depth) = ($at->[0], $depth + 1) while $at;
    push @parents, 1;
    no warnings 'once';
    say join ' ', $text, $depth, scalar @main::other_name, eval '$hits';
}
threads->create(\&describe)->join;
threads->create(sub { threads->create(\&describe)->join })->join;
describe();
