# Sums, extremes and unique numbers keep their kinds where integers, floats and strings mix.
use warnings;
use List::Util qw(sum product min max uniqnum uniqint zip mesh_shortest);
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ in .*//sr, "\n" };

my $most = 9223372036854775807;
for my $list ([1, 2, 3], [$most, 1, -1], [1, 2.5, 3], ['1', 2, '3e0'], [2, '2.0', 2.0], [1, 'x', 2], [1, '', 2], [$most - 1, $most], [4e9, 4e9, 2], [0.5, 1, undef]) {
    print join(' ', sum(@$list), product(@$list), min(@$list) // 'undef', max(@$list)), "\n";
}
print join(' ', uniqnum 1, 1.0, '1e0', 0.5, '0.50', -0.0, 0, 2**63, 9223372036854775808, 1e30, '1e30', 9**9**9, -9**9**9, 9**9**9, 'nan', 'NaN'), "\n";
print join(' ', uniqint 1, 1.5, -1.5, -1, 1e19, 10000000000000000000), "\n";
my @long = (undef, "b", "c");
print join(' ', map { join '-', map $_ // 'undef', @$_ } zip [1, 2], \@long), "\n";
print join(' ', map $_ // 'undef', mesh_shortest [1, 2], \@long), "\n";
printf "%vx\n", builtin::trim($_) for " \x85\xa0a b\xa0", "\x{2003} \x{100}\x{2003}\x{85}", "\x{145}", " \x{120} ", " \n", '';
