# Under -T the mark passes through operators, functions and native subs, and dangerous operations refuse it.
use strict;
no warnings;
use Scalar::Util qw(tainted dualvar);
use List::Util qw(first max maxstr sum uniq pairs reduce);
use POSIX ();
exec $^X, '-T', $0 or die $! unless ${^TAINT};
my $e = substr $0, 0, 0;
package Name { use overload '""' => sub { $_[0]{text} }, fallback => 1 }
package Keeper { sub TIESCALAR { bless [ $_[1] ] } sub FETCH { $_[0][0] } sub STORE { $_[0][0] = $_[1] } }
our ($t, $n, $c, %h, @a, $object, $tied);
sub reset_all {
    ($t, $n, $c) = ("absent$e", "3$e", 'clean');
    $c = 'clean';
    %h = (absent => 'value');
    @a = (0 .. 5);
    $object = bless { text => $t }, 'Name';
    tie $tied, 'Keeper', $t;
}
for my $code (split /\n/, <<'END') {
length $t
ord $t
-$t
~$n
$n++; $n
$t++; $t
$t x 2
$t cmp $c
$t eq $c
$t ? $c : $c
$t && $c
$h{$t}
$h{$t} . 'x'
$a[$n]
(keys %{{ $t => 1 }})[0]
sprintf '%s', $c, $t
sprintf '%s%s', $c, $t
join $t, 1, 2
scalar reverse $t
reverse $t, $c
sort $t, $c
split //, $c . $e, 2
unpack 'a a', $t
pack 'a3', $t
index $c, $t
substr $c, $n
vec $t, 0, 8
substr($c, 0, 1) .= $t; $c
my $r = \substr $t, 1; $$r
chomp(my @l = ("$c\n", "$t\n")); @l
"a$e" .. 'c'
(localtime $n)[0]
my $x = $t; $x = $c; $x
$c .= $t; $c
$h{absent} .= $t; $h{absent}
$a[0] += $n; $a[0]
$t and $c = "x$c"; $c
"$object"
$object . 'x'
$tied . 'x'
$tied = $c . $t; $tied
eval { die "$t\n" }; $@ =~ /^absent$/ ? $@ : 'other'
local $ENV{NEW} .= $t; $ENV{NEW}
first { 1 } $c, $t
first { 1 } $t, $c
sum 1, $n
maxstr "z$e", $c
uniq $c, $t
POSIX::floor($n)
POSIX::strftime("%Y$e", gmtime 0)
unlink $t
unlink $object
unlink $tied
unlink $h{$t}
my $x = $h{$t}; unlink $x
$t =~ /(\w+)/ and unlink $1
$t and unlink 'absent'
(my $x = $h{$t}) and unlink 'absent'
open my $fh, '>', $object
open my $fh, '<', $t
open my $fh, "+<$t"
sysopen my $fh, $t, POSIX::O_RDWR
mkdir $object
chdir $tied
umask $n
utime $n, $n, 'absent'
truncate $t, 0
require $t
require "strict.pm$e"; 1
do $t
eval $object; die $@
eval $tied; die $@
sprintf $t
sprintf $object
local $ENV{PATH} = '/bin'; `$t`
local $ENV{PATH} = '/bin'; system $object
local $ENV{PATH} = $t; system 'true'
local *ENV = {}; system 'true'
END
    reset_all();
    my @result = eval $code;
    print "$code: ", $@ ? $@ =~ s/ while .*//sr : join(' ', map { tainted($_) ? 'tainted' : 'clean' } @result), "\n";
}
