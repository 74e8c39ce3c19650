# A code block in a pattern's text reads and changes the numbers of a hot sub.
use strict;
use re 'eval';

sub scan {
    my ($block, $count, $scale) = (shift, 1, 0.5);
    $count += 2;
    'aa' =~ /(?:a$block)+/;
    return $count + 1 + $scale * 2;
}
my $total = 0;
$total += scan($_ % 1000 ? '' : '(?{ $count++; $scale = "7" })') for 1 .. 20_000;
print "$total\n";
