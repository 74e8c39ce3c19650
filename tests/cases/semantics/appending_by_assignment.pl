# A string that grows by "x = x . more" or ".=" gives the same results wherever it is kept, and leaves its copies alone.
use strict;
use warnings;
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at .*//sr, "\n" };
sub show { print join(' ', map { length() . ':' . substr $_, -8 } @_), "\n" }
package Text { use overload '""' => sub { 'text' }, fallback => 1 }
package Glue { use overload '.' => sub { $_[2] ? 'glued' . length $_[1] : 'other' } }

our $global;
my (%hash, @array, $lexical);
my ($reference, $key) = (\my $referent, 'key');
$_ = 'x' x 200 for $global, $hash{key}, $hash{deep}{er}, $array[1], $referent, $lexical;
my @before = ($global, $hash{key}, $array[1], $referent);
for my $step (1 .. 3) {
    $global         = "$global<$step>";
    $hash{$key}     = $hash{$key} . $step . "\x{e9}";
    $hash{deep}{er} = "$hash{deep}{er}-$step";
    $array[-1]      = $array[-1] . $step / 2;
    $$reference     = $$reference . $step;
}
show(@before, $global, $hash{deep}{er}, $array[1], $referent);
$hash{key} = $hash{key} . $hash{key};
$global = $global . $global;
print length $hash{key}, ' ', length $global, "\n";

my $alias = \$array[1];
$array[1] = $array[1] . $$alias . 'end';
show($$alias);
$hash{deep}{er} = $hash{deep}{er} . undef;
$hash{deep}{er} .= bless [], 'Text';
$lexical .= bless [], 'Text';
show($hash{deep}{er}, $lexical);
$hash{deep}{er} .= bless [], 'Glue';
$lexical .= bless [], 'Glue';
show($hash{deep}{er}, $lexical);
{ no warnings; $hash{new} = $hash{new} . 'first' }
eval { $array[1] = $array[1] . die "stopped\n" };
show($hash{new}, $array[1]);

$hash{scanned} = 'ab' x 100;
$hash{scanned} =~ /b/g;
print length($hash{scanned} .= 'more'), "\n";
$hash{scanned} = $hash{scanned} . 'again';
print pos $hash{scanned} // 'no position', "\n";
