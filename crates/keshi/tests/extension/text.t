# Characters, UTF-8 and C strings in the C API.
package Keshi::Test::Text;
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

sub wide { utf8::upgrade(my $text = shift); $text }
sub failure { eval { $_[0]->(); 1 } ? 'lived' : $@ =~ s/ at .*//sr }

my %properties = (ALPHANUMERIC => 'Alnum', WORDCHAR => 'Word',
                  map { uc, $_ } qw(Alpha Blank Cntrl Digit Graph Lower Print Punct Space Upper XDigit));
my @codes = (0 .. 0x17f, 0x1c5, 0x660, 0x2028, 0xfb00, 0xff21, 0x1f600);
for my $class (sort keys %properties) {
    my $pattern = qr/\p{XPosix$properties{$class}}/;
    my @expected = map { chr =~ $pattern ? ($_ < 128 ? '1111' : $_ < 256 ? '0111' : '0011') : '0000' } @codes;
    yields(join('|', @expected), map { +{ classes($_) }->{$class} } @codes);
}
yields(join('|', map { lc, uc, ucfirst, CORE::fc } map { wide(chr) } @codes), map { cases($_) } @codes);
