use strict;
use warnings;
use feature 'refaliasing';
no warnings 'experimental::refaliasing';

package Bare { use strict }
print "stash: ", join(',', keys %Bare::), "\n";

{
    local ${^HOOK}{require__before} = sub { my $name = shift; print "before $name\n"; sub { print "after $name\n" } };
    local @INC = (sub { $_[1] eq 'Made.pm' ? \'print "loading\n"; 1' : () });
    require Made;
}

my ($old, $first, $second) = (1);
my $reference = \$old;
($reference, $$reference) = (2, 3);
print "$reference $old\n";
($old ? $first : $second) = localtime 0;
print length $first, "\n";

my @cells;
\@cells[0, 1] = \($first, $second);
$cells[1] = 'shared';
print "$second\n";

package Ends { our $NEGATIVE_INDICES = 1; sub TIEARRAY { bless [] } sub FETCH { "index $_[1]" } }
tie my @ends, 'Ends';
print "$ends[-2]\n";

sub jumps { goto OUT }
OUT: eval { my @sorted = sort jumps 1, 2 };
print $@ =~ s/ at .*//sr, "\n";
for my $code ('my $x if 0', 'package Old 01', 'jumps() = 1') {
    eval $code;
    print $@ =~ s/ at .*//sr, "\n";
}
