# A call whose first tests are compiled into its caller is made once, however it ends.
use strict;
use warnings;
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at .*//sr, "\n" };

package Doomed { sub DESTROY { print "destroyed $_[0]{name}\n" } }
package Counted { our $reads = 0; sub TIESCALAR { bless [] } sub FETCH { $reads++; 3 } }

my (%known, $computed);
sub square {
    my $n = shift;
    return $known{$n} if exists $known{$n};
    $computed++;
    my $sum = 0;
    for my $step (1 .. $n) { $sum += $n }
    return $n % 3 ? $known{$n} = $sum : "$sum:@_:" . (caller 0)[3];
}
my $length = 0;
$length += length square($_ % 9, 'rest') for 1 .. 9000;
print "$length $computed ", square(6, 'x', 'y'), "\n";

tie my $tied, 'Counted';
print square($_), "\n" for (4) x 2, $tied, '2', 2.0, undef;
print "reads $Counted::reads\n";

sub name_of {
    my ($self, $is_quiet) = @_;
    return if $is_quiet;
    for my $once (1) { $self->{asked}++ }
    return $self->{name}, scalar @_;
}
my ($thing, @names) = bless { name => 'thing' }, 'Doomed';
push @names, name_of($thing, $_ % 2) for 1 .. 8000;
print scalar(@names), " $thing->{asked}\n";
for my $n (1 .. 8000) {
    my $name = name_of($n < 7999 ? $thing : bless({ name => $n }, 'Doomed'), $n % 2);
    print "after $n\n" if $n >= 7998;
}

sub leaves { my $depth = shift; return 1 if $depth < 1; leaves($depth - 1) + leaves($depth % 30 ? 0 : -1) }
leaves(20) for 1 .. 500;
print "$_: ", leaves($_), "\n" for 96 .. 102;
