# Formats, errors and warnings in the C API.
package Keshi::Test::Formats;
use strict;
use warnings;
require XSLoader;
XSLoader::load(__PACKAGE__);

my ($count, @warned);
$SIG{__WARN__} = sub { push @warned, $_[0] =~ s/ at \S+ line \d+\.\n\z/ HERE/r };

# Compares the results, followed by any warnings, with what perl gives.
sub yields {
    my ($expected, @results) = @_;
    my $got = join '|', @results, splice @warned;
    my $line = (caller)[2];
    print $got eq $expected ? 'ok ' : 'not ok ', ++$count, " - line $line\n";
    printf "# got %vx\n", $got if $got ne $expected;
}

require Encode;
sub failure { eval { $_[0]->(); 1 } ? 'lived' : $@ =~ s/ at \S+ line \d+\.\n\z/ HERE/r }

for my $flags ('', qw(5 -5 05 + .0 .3 6.3 06.3 +05), ' ', '#', '#06', '#.3') {
    my @cases = map { my $pattern = "%${flags}l$_"; map { [$pattern, $_] } 0, 42, -300 } qw(d u x X o b);
    yields(join('|', map { sprintf $_->[0], $_->[1] } @cases), map { append('', $_->[0], 'l', $_->[1]) } @cases);
}
for my $pattern (qw(%e %f %g %G %a %.0f %10.3f %-10g %+g %.200f)) {
    my @numbers = (0, 1.5, -2.5, 1e100, 1e-5, 9**9**9, -9**9**9);
    yields(join('|', map { sprintf $pattern, $_ } @numbers), map { append('', $pattern, 'n', $_) } @numbers);
}
