# A goto to a label of a block around it leaves the scopes in between, and goto &sub hands on aliases.
use strict;
sub Guard::DESTROY { print "freed $_[0][0]\n" }
our $level = 'outer';
my $pass = 0;
AGAIN: print "pass $pass at $level\n";
for my $inner (1 .. 2) {
    local $level = 'inner';
    my $guard = bless [$pass], 'Guard';
    my @list = (1, 2, $pass++ < 2 ? goto AGAIN : 3);
    eval { goto +('LEFT', 'RIGHT')[ $pass & 1 ] };
}
LEFT:  print "left\n";
RIGHT: print "right at $level\n";

sub double { $_[0] *= 2; return scalar @_ }
sub relay  { shift; goto &double }
sub twice  { goto &relay }
sub either { my $to = shift; goto $to; HERE: return 'here' }
my ($number, @array) = (21, 4);
print twice('skipped', $number, 0), " $number\n";
print either(\&double, $array[0]), " @array ", either('HERE'), "\n";
eval { twice(1, 2) };
print $@ =~ s/ at .*//r;
eval { either('NOWHERE') };
print $@ =~ s/ at .*//r;
