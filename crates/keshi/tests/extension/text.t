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
yields('1111|1111|0000|1111|0111|0111|0000|0011|0000|0000',
       map { @{ +{ classes($_) } }{qw(IDFIRST IDCONT)} } 0x5f, 0x31, 0xe9, 0x660, 0x2118);
yields('0|1|0|0|1|1', map { 0 + is_identifier($_) } '', 'a1', '1a', "\xe9", wide("\xe9"), "\x{100}1");

use constant { ALLOW_ANY => 0x201d, CHECK_ONLY => 0x8000, DIE => 0x10000, STRICT => 0xaa0, WARN => 0x1540 };
yields('1 61 1 0|1 e9 2 0|1 20ac 3 0|1 1f600 4 0|1 d800 3 0',
       map { decode($_, 0) } 'a', "\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x98\x80", "\xed\xa0\x80");
