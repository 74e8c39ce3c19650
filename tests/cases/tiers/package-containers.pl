# Hot code follows a package's arrays and hashes when they are localised, replaced, tied or undefined.
our (@list, %table);
sub work { my $i = shift; $list[1] = $i; $list[0] += 2; $table{sum} += $list[-1]; $table{last} = $i; $list[0] + $table{sum} + @list }
sub run { my $total = 0; $total += work($_) for 1 .. 3000; print "$_[0]: $total @list[0, 1] $table{sum}\n" }

run 'plain';
{ local @list = (5, 6, 7); local %table; run 'local' }
my @other = (1 .. 4);
*list = \@other;
run 'aliased';
print "@other\n";
undef *list;
undef *table;
run 'undefined';

package Counting {
    my $calls;
    sub TIEARRAY { bless [0, 0] } sub FETCHSIZE { 2 } sub UNTIE { print "$calls calls\n" }
    sub FETCH { $calls++; $_[0][$_[1]] } sub STORE { $calls++; $_[0][$_[1]] = $_[2] }
}
tie @list, 'Counting';
run 'tied';
untie @list;

my $lines = join '', map "$_ " x ($_ % 7) . "\t" x ($_ % 70) . "end\n", 1 .. 500;
open my $in, '<', \$lines or die;
my ($sum, @kept);
while ($line = <$in>) {
    push @kept, $line if $. % 250 == 0;
    chomp $line;
    @list = split ' ', $line, $. % 5 - 1;
    $sum += @list * length $list[-1];
}
print $sum, defined $line ? ' more ' : ' done ', map y/\t//dr, @kept;
