# Calls in both directions, exceptions, scopes, a module's own data, overloading and taint in the C API.
package Keshi::Test::Calls;
use strict;
use warnings;
BEGIN { (require './check.pl')->(__PACKAGE__) }
use constant { VOID => 1, SCALAR => 2, LIST => 3, DISCARD => 4, EVAL => 8, KEEP => 32, METHOD => 128 };

sub Base::greet { "hello $_[1]" }
@Derived::ISA = 'Base';
package Number { use overload '0+' => sub { (Keshi::Test::Calls::many(50))[-1] }, '+' => sub { "sum with $_[1]" } }

sub wanted { wantarray ? ('list', @_) : 'scalar' }
yields 'list|1|2|scalar', call(\&wanted, LIST, 1, 2), call('wanted', SCALAR), call(\&wanted, LIST | DISCARD);
call(sub { $_[0] = 'changed' }, VOID | DISCARD, my $argument);
yields 'changed|hello you', $argument, call('greet', SCALAR | METHOD, 'Derived', 'you');
yields "undef|thrown\n", call(sub { die "thrown\n" }, SCALAR | EVAL), "$@";
yields '1|', call(sub { 1 }, SCALAR | EVAL), "$@";
$@ = 'kept';
yields "kept|\t(in cleanup) late\n", call(sub { die "late\n" }, LIST | EVAL | KEEP), "$@";
yields 'Undefined subroutine &Keshi::Test::Calls::missing called', failure sub { call('missing', VOID) };
yields "1|2|undef|no\n", evaluate('1, 2', LIST), evaluate('die "no\n"', SCALAR), "$@";

my @contexts;
context(), push @contexts, $::context;
my $scalar = other_context(1, 2);
yields '0 1 0|7 2 2', @contexts, $::context;
yields '100000|99999', scalar(() = many(100_000)), scalar many(100_000);
yields '1|2|49', push_around(bless [], 'Number');
yields '42|5|6', ANSWER, NOTHING, map $_->(), map make_sub($_), 5, 6;
yields 'Usage: Keshi::Test::Calls::many(count)', failure sub { many() };

my $exception = [];
eval { throw($exception) };
yields "$exception|text", "$@", failure sub { throw('text') };
$::global = 'outer';
guarded(my $object = noted('returned'), sub { yields 'inner|1|0', $::global, state() });
yields 'outer|0|1|returned', $::global, state(), freed();
yields 'deep', failure sub {
    guarded($object = noted('a'), sub {
        local $::global = 'between';
        my $between = noted('b');
        guarded($object = noted('c'), sub { throw('deep') });
    });
};
yields 'outer|0|3|a,b,c', $::global, state(), join ',', sort split /,/, freed();
yields 'again|0|4', failure(sub { catch_and_throw(sub { die 'again' }) }), state();
open my $fields, '<', \"a:b:c\nd";
with_separator(':', sub { yields 'a:', scalar <$fields> });
yields "b:c\n", scalar <$fields>;

sub descend { my $depth = shift; $depth ? 1 + (call(\&descend, SCALAR, $depth - 1))[0] : 0 }
yields 90, descend(90);
$_ = 'topic';
yields '14|topic', sum_of(sub { $_ * $_ }, 1 .. 3), $_;
yields 'inside|topic', failure(sub { sum_of(sub { die 'inside' }, 1) }), $_;

sub asker { where() }
yields __LINE__ - 1 . '|Keshi::Test::Calls|Keshi::Test::Calls::asker|' . __LINE__, asker();
yields '0|1|Base|1|1|undef', map classify(bless([], 'Derived'), @$_), [qw(Base greet)], [qw(Derived other)];
yields '1|sum with 2|0', overloads(bless([], 'Number'), 2), overloads([], 2);
load('Scalar::Util', 'blessed');
yields 1, defined &blessed || defined &main::blessed;
$! = 2;
yields '2|13', fail_with(13), $! + 0;

sub child {
    my ($switch, $program) = @_;
    open my $output, '-|', $^X, $switch, map("-I$_", @INC), '-e', "package ${\__PACKAGE__}; require XSLoader; XSLoader::load(); $program";
    scalar(join '', <$output>), close($output) ? 0 : $? >> 8;
}
yields 'freed outer|3', child '-w', q{
    sub Loud::DESTROY { print 'freed ' } END { print $::global } $::global = 'outer';
    guarded(my $none, sub { my $loud = bless [], 'Loud'; exit 3 }) };
yields '100|0', child '-T', q{
    use Scalar::Util 'tainted'; my $text = $^X; print 0 + tainted(length_of($text)); print 0 + tainted(length_of('a'));
    trust($text); print 0 + tainted($text) };
