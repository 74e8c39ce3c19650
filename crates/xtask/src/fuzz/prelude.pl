use v5.40;
use feature 'defer';
use warnings;
no warnings qw(experimental::defer void);
binmode STDOUT, ':utf8';
our ($G, $WARMING, @NOTES);

# Empty, and tainted in the batches that run under -T.
our $T = substr $0, 0, 0;
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ tr/\n//dr, "\n" };

sub note    { push @NOTES, @_; return }
sub same    {@_}
sub copy    { my @copies = @_; @copies }
sub few     { my @copies = @_; splice @copies, 6; @copies }
sub change  { $_[0] = $_[1] }
sub append  { $_ = length($_ // '') > 100 ? '' : ($_ // '') . '!' for @_; return }
sub rematch { 'inner' =~ /(in)/; copy(@_) }
sub attempt { eval { my $result = $_[0]->(); ref $result || $result } // $@ =~ s/ at .*//sr }
sub tainted { builtin::is_tainted($_[0]) ? 'tainted' : 'clean' }
sub context { wantarray ? ('list', 2) : 'scalar' }
sub global  {$G}
sub fail    { die "failed: $_[0]\n" }
sub add ($left, $right) { $left + $right }
sub smaller { my ($left, $right) = @_; $left < $right ? $left : $right }
sub depth   { my $level = shift; $level ? 1 + depth($level - 1) : 0 }

# Once perl's `chop` has returned a wide character, the same op marks a byte as UTF-8, and the string is malformed.
sub chopped { utf8::is_utf8($_[0]) ? chop $_[0] : chop $_[0] }

# Keeps a string that is appended to itself in a loop from doubling without end.
sub brief :prototype($) { length($_[0] // '') > 100 ? '' : $_[0] }

package Point {
    sub new ($class, $x) { bless { x => $x }, $class }
    sub get   { $_[0]{x} }
    sub set   { my ($self, $x) = @_; $self->{x} = $x; return }
    sub twice { my $self = shift; $self->get * 2 }
    sub append { shift; main::append(@_) }
}

package Other {
    use parent -norequire, 'Point';
    sub get { shift->SUPER::get() + 1 }
}

package Guard {
    sub new     { bless { name => $_[1] } }
    sub DESTROY { main::note("gone $_[0]{name}") }
}

package Watched {
    sub TIESCALAR { bless [$_[1]] }
    sub FETCH     { main::note('fetch'); $_[0][0] }
    sub STORE     { main::note('store'); $_[0][0] = $_[1] }
}

package Table {
    sub TIEHASH { bless {} }
    sub FETCH   { $_[0]{ $_[1] } }
    sub STORE   { main::note("store $_[1]"); $_[0]{ $_[1] } = $_[2] }
    sub EXISTS  { exists $_[0]{ $_[1] } }
}

package Money {
    use overload
        '+'      => sub { Money->new($_[0][0] + $_[1]) },
        '-'      => sub { Money->new($_[2] ? $_[1] - $_[0][0] : $_[0][0] - $_[1]) },
        '""'     => sub {"$_[0][0]"},
        fallback => 1;
    sub new { bless [$_[1]] }
}

# The same few operators under each kind of fallback.
my %operators = (
    '-'   => sub { main::note('-', @_[ 1, 2 ]); bless [ $_[0][0] - $_[1] ], ref $_[0] },
    '+='  => sub { main::note('+=', @_[ 1, 2 ]); $_[0][0] += $_[1]; $_[0] },
    '<=>' => sub { main::note('<=>', @_[ 1, 2 ]); $_[0][0] <=> $_[1] },
    '""'  => sub { main::note('string'); $_[0][0] },
);
my $clone = sub { main::note('copy'); bless [ $_[0][0] ], ref $_[0] };
package Strict   { overload->import(%operators, fallback => 0) }
package Derived  { overload->import(%operators, '=' => $clone) }
package Lenient  { overload->import(%operators, fallback => 1) }
package Catching { overload->import(%operators, '=' => $clone, nomethod => sub { main::note("any $_[3]"); 7 }) }
# Calls a sub with the same types until it is hot, and then with values at the edges of each type.
sub exercise ($at, $stride, $body) {
    my @edges = (
        0, 1, -1, 7, 2147483648, -2147483649, 4611686018427387904, 9223372036854775807, -9223372036854775807 - 1,
        18446744073709551615, 0.5, -1.5, 1e-7, 123456.789, 1e100, 9**9**9, '', '0', '3', '-2.5', '1e3', 'abc', 'Az', '12abc',
        " 4\n", "\x{e9}a", "\x{263a}b", undef, !!1,
    );
    for my $pass (-$WARMING .. 11) {
        my @arguments = (2, 'b', $pass % 9, 1.5, 'ab1');
        if ($pass > 0) { $arguments[$_] = $edges[($at += $stride) % @edges] for $pass % 5, $pass % 2 }
        ($G, @NOTES) = 4;
        local $SIG{__WARN__} = sub { } if $pass < 0;
        my @results = eval { $body->(@arguments) };
        print join('|', map { $_ // 'undef' } @results, $@, @NOTES), "\n" if $pass >= 0;
    }
}
