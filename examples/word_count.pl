# Prints the five commonest words of its input files.
use v5.36;

my %count;
while (my $line = <>) {
    $count{lc $_}++ for $line =~ /\w+/g;
}
my @ranked = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
printf "%5d  %s\n", $count{$_}, $_ for splice @ranked, 0, 5;
