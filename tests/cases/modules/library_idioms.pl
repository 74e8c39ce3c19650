# What libraries count on: element addresses, names for anonymous subs, and dead code under strict.
use strict;
use warnings;
use Carp ();

my (@numbers, %addresses) = 1 .. 4;
sub address { 0 + \$_[0] }
$addresses{ address($_) }++ for @numbers;
print scalar(keys %addresses), " addresses\n";

print sub { local *__ANON__ = 'named'; (caller 0)[3] }->(), "\n";

use constant HAS_TERMINAL => 0;
if (HAS_TERMINAL) { print WINDOW_SIZE + 1 }
elsif (!HAS_TERMINAL) { print "no terminal\n" }
my $size = HAS_TERMINAL ? WINDOW_SIZE : 0;
$size = WINDOW_SIZE if HAS_TERMINAL;
print eval('if (!HAS_TERMINAL) { $size = WINDOW_SIZE } 1') ? "accepted\n" : "refused\n";

sub fill { @_[0, 1] = (1, 2) }
fill(my $filled, undef);
print "$ {filled}\n";

sub Keeper::TIEHANDLE { bless \$_[1], $_[0] }
sub Keeper::PRINT     { ${ $_[0] } .= $_[1] }
my $handle = \*STDIN;
tie *$handle, 'Keeper', my $kept;
print $handle 'kept';
print ref tied $$handle, " $kept\n";

@Scratch::items = @Scratch::items = 1;
undef $Scratch::{items};
print scalar(@Scratch::items), " items\n";

open my $file, '<', \"one\ntwo\n" or die;
print length do { local $/ = <$file> }, " bytes\n";

sub line { print 'line ', (caller)[2], "\n" }
if ($size) { }
line(
    'after a statement that could have gone on');

package Library { sub blame { (caller Carp::short_error_loc())[2] } sub enter { blame() } }
print Library::enter(), "\n";
