# No jump leaves a field initialiser or an `ADJUST` block.
use feature 'class';
no warnings;
sub jump { next }
class Last { ADJUST { last } }
class Field { field $x = main::jump(); }
class Goto { ADJUST { print join('|', map { (caller $_)[2] // '-' } 0 .. 2), "\n"; goto OUT } }
for my $class (qw(Last Field Goto)) {
    eval { $class->new };
    print "$class: $@";
}
OUT: print "end\n";
