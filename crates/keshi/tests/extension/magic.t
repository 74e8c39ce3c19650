# Magic in the C API.
package Keshi::Test::Magic;
use strict;
use warnings;
no warnings 'once';
use Config;
BEGIN { (require './check.pl')->(__PACKAGE__) }
require Tie::Array;
require Tie::Hash;
require Tie::Scalar;

our (@calls, $fatal);
sub calls { join ',', splice @calls }

my $scalar = 1;
attach(\$scalar, 'scalar');
my $copy = $scalar;
$scalar = 2;
yields 'get,set', calls();
$scalar++; $scalar .= 'a'; $copy = "<$scalar>"; $copy = \$scalar;
yields 'get,set,get,set,get|scalar|undef', calls(), attached(\$scalar, 'scalar'), attached(\$scalar, 'free');
for my $call (qw(get set)) { local $fatal = $call; yields "Fatal $call", failure sub { $scalar = $scalar . '' } }
calls();
tie $scalar, 'Tie::StdScalar';
$scalar = 5;
yields 'set|5', calls(), ${ tied $scalar };
untie $scalar;
$scalar = 6;
detach(\$scalar, 'scalar');
$scalar++;
yields 'set|7', calls(), $scalar;

for my $make (sub { \my $x }, sub { [] }, sub { +{} }, sub { my $x; sub { $x } }, sub { \do { local *HANDLE } }) {
    { my $variable = $make->(); attach($variable, 'free', noted('data')); yields '|', calls(), freed() }
    yields 'free|data', calls(), freed();
}
BEGIN { @calls = () }
{ BEGIN { $^H |= 0x20000; attach(\%^H, 'free') } { BEGIN { push @calls, 'inner' } } BEGIN { push @calls, 'last' } }
my $compiled;
BEGIN { $compiled = calls() }
yields 'inner,last,free', $compiled;

attach_uvar(\my $user);
$user = 'new';
yields '42|42=new', $user + 0, calls();

our ($global, $own, @global) = (1, 2, 3);
attach(\$global, 'scalar');
{ local $global = 2; yields 'get1,set1,set|scalar', calls(), attached(\$global, 'scalar') }
yields 'set2|1', calls(), $global + 0;
calls();
attach(\$own, 'local');
{ local $own = 3; yields 'local|undef', calls(), attached(\$own, 'local') }
yields 'set2|2', calls(), $own;
attach(\@global, 'container');
{ local @global; calls(); push @global, 1; yields 'set', calls() }
yields 'set2|3', calls(), @global;

my @array = (1, 2);
my $element = \$array[0];
attach(\@array, 'container');
$array[0] = 3; $_++ for @array;
yields '|4|1|3', calls(), $$element, $element == \$array[0], $array[-1];
push @array, 5, 6; $array[5] = 7;
yields 'set,set,set', calls();
yields '7|4|set,set', pop @array, shift @array, calls();
yields '5|6|set', splice(@array, 1, 2, 8), calls();
unshift @array, 0; $#array = 2;
yields 'set,set|0|3|8', calls(), @array;
@array = (1, 2);
yields 'clear,set,set', calls();
yields '1|1|3|set,set,clear', use_array(\@array), calls();
{ local $fatal = 'set'; yields 'Fatal set|1', failure(sub { push @array, 1 }), @array }
push @array, 2;
yields 'set,set', calls();
detach(\@array, 'container');
attach(\@array, 'len');
yields '1|0|len,len', scalar @array, $#array + 0, calls();

my %hash = (a => 1);
attach(\%hash, 'container');
%hash = (b => 2);
$hash{c} = 3;
yields 'clear|2|b|c', calls(), scalar keys %hash, sort keys %hash;

attach_uvar(\my %short);
$short{apple} = 1;
yields '1|1||store,fetch,exists,exists', $short{ant} + 0, exists $short{axe}, exists $short{bee}, calls();
yields 'a|1|a|1|', each %short, %short, calls();
yields '1|0|delete', delete $short{any}, scalar %short, calls();
yields '1|1|1|store,fetch,fetch', use_hash(\%short), calls();
{ local $fatal = 'store'; yields 'Fatal store|s', failure(sub { $short{x} = 1 }), keys %short }
calls();

tie_to(\my %tied, my $behind = bless {}, 'Tie::StdHash');
attach(\%tied, 'copy');
$tied{key} = 1;
$copy = $tied{key};
# Perl gets such an element twice.
yields 'copy key,set,copy key,get|1|1|1', calls() =~ s/get,get/get/r, $copy, $behind->{key}, tied %tied == $behind;
tie_to(\%tied, undef);
yields '0|undef', scalar keys %tied, tied %tied;
attach(\my @tied, 'copy');
tie @tied, 'Tie::StdArray';
$tied[2] = 1;
yields 'copy 2,set|3', calls(), scalar @tied;
tie_to(\my $tied, bless \(my $inside = 4), 'Tie::StdScalar');
$tied++;
yields 5, $inside;

attach(\*GLOB, 'set');
*GLOB = [];
yields 'set', calls();

exit if $Config{archname} !~ /keshi/;

# What Keshi cannot call.
my $refusal = 'An extension tried to put %s, which Keshi does not offer to C';
yields sprintf($refusal, 'get magic on a glob'),    failure sub { attach(\*GLOB, 'scalar') };
yields sprintf($refusal, 'uvar magic on a stash'),  failure sub { attach_uvar(\%Tie::) };
yields sprintf($refusal, 'clear magic on a stash'), failure sub { attach(\%Tie::, 'container') };
