# Scalars, references, arrays, hashes and globs in the C API.
package Keshi::Test::Values;
use strict;
use warnings;
BEGIN { (require './check.pl')->(__PACKAGE__) }

package Stored { sub TIEHASH { bless {} } sub STORE { $_[0]{ $_[1] } = "<$_[2]>" } sub FETCH { $_[0]{ $_[1] } }
                 sub FIRSTKEY { keys %{ $_[0] }; each %{ $_[0] } } sub NEXTKEY { each %{ $_[0] } } }
package Shown { use overload '""' => sub { "\x{263a}" }, '0+' => sub { 8 }, bool => sub { 0 } }

yields 'undef|I|IU|N|P|P8|R|INPB', map describe($_), undef, 1, ~0, 0.5, 'a', "\x{100}", [], !0;
yields '0|1|2|-1', identify(undef), identify(!1), identify(!0), identify(my $truth = !0);
yields '12|0|12|12|1', convert(12);
yields '-2.5|0|-2|-2.5|1', convert(-2.5);
yields 'twelve bytes|0|0|0|1|Argument "twelve bytes" isn\'t numeric in subroutine entry HERE', convert('twelve bytes');
yields "\x{263a}|0|8|8|0", convert(bless [], 'Shown');
'a5' =~ /(\d)/;
yields '5|0|5|5|1', convert($1);
yields 'one=1|two=2.5|three=3', map "$_=" . ($_ + 0), dualvars();

my $array = [];
my $other = $array;
yields 0 + $array . '|2|ARRAY', referent($array);

my ($buffer, $same) = map chr 48, 1, 2;
yields 0, $buffer + 0;
$buffer = substr "0 $same", 0, 1;
fill($buffer);
yields '7|7|0|0', $buffer, $buffer + 0, $same, chr 48;
my $long = 'x' x 2000;
shout(my $copy = $long);
yields 'xx|XX', map substr($_, -2), $long, $copy;
yields 'Modification of a read-only value attempted', failure sub { shout('constant') };

my $calls = 0;
yields 'abcde!|5', build(sub { $calls++ }, 5), $calls;
edit(my $edited = 'abcd');
yields "--cdab\xe9", $edited;
give_buffers(my $first, my $second);
$second .= '!';
yields 'used|replaced!', $first, $second;
my $counter = new_counter();
yields '10|31|62', map count($counter, $_), 1 .. 3;
keep(1234);
my @churn = map "text $_", 1 .. 100;
yields 1234, kept();
keep(noted('kept'));
yields '', freed();
keep(undef);
yields 'kept', freed();

my $reference = noted('old');
repoint($reference, noted('new'), sub { });
yields 'old|new', freed(), $reference->[0];
free_then_set(my $emptied = noted('first'));
yields 'first|HASH', freed(), ref $emptied;
my ($marked, $unmarked) = 'BOMtext';
skip_start($marked, sub { $unmarked = "$marked" });
yields 'text|BOMtext', $unmarked, $marked;
repoint(my $changed = [], { a => 1 }, sub { });
yields 'HASH|1', ref $changed, $changed->{a};
yields 'ARRAY|5', map { ref, @$_ } upgraded();
my $weak = $reference;
yields 1, weaken($weak);
undef $reference;
yields 'undef|new', $weak, freed();
set(my $target = noted('replaced'), 2);
yields 'replaced|2', freed(), $target;
step(my $up = 'Az', my $down = 0.5);
yields 'Ba|-0.5', $up, $down;
yields '2|1', recode(my $narrow = "\xe9");
yields 'Wide character in subroutine entry', failure sub { recode(my $wide = "\x{100}") };

my @items = qw(a b c);
rearrange(\@items);
yields 'c|made|undef|b|3', @items;
@items = 1 .. 300;
my $seen;
reverse_directly(\@items, sub { $seen = $items[0]; push @items, 'last' });
yields '300|1|last', $seen, @items[ -2, -1 ];
yields '0|1|4|9', @{ squares(4) };

yields "a=1|\xe9=2|\x{100}=3", sort(+entries({ a => 1, "\xe9" => 2, "\x{100}" => 3 }));
tie my %tied, 'Stored';
put(\%tied, key => 'value');
yields 'key=<value>', entries(\%tied);
put(\%ENV, FROM_C => 'set');
yields "set\n", scalar `echo \$FROM_C`;
my %growing = (first => 'still here');
yields 'still here', fetch_across_growth(\%growing, sub { @growing{ 1 .. 5 } = () });
yields '1|still here|0', map take(\%growing, 'first'), 1, 2;
Internals::SvREADONLY(%growing, 1);
yields "Attempt to access disallowed key 'new' in a restricted hash", failure sub { put(\%growing, new => 1) };
yields '1|1', private_container(sub { });

our ($known, @known);
yields 'Keshi::Test::Values|*Keshi::Test::Values::known', variables('known'), variables('unknown');
yields '4|known', $known, @known;
my $anonymous = sub { $calls++; (caller 0)[3] };
&rename($anonymous, 'named');
yields 'Elsewhere::named', $anonymous->();
yields '1|3|3|4', match(qr/(b+)/, 'abbc'), match('(C)', "\x{100}bc"), match('(z)', 'a');
