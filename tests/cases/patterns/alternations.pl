# A large alternation tries its branches in order, in either encoding and under /i, before and after it is hot.
use strict;
use warnings;

my $filler = join '|', map { "q$_" } 1 .. 14;
my @cases = (
    [ "for|foreach|fore|$filler",                 'a foreach' ],
    [ "\\b(?:for|foreach|fore|$filler)\\b",       'fort foreach fore' ],
    [ "(?:foreach|for|for|$filler)e",             'foreach' ],
    [ "ab(\\d)|ab(\\w)|a(.)|$filler",             'ab1 abc a-' ],
    [ "(?:ab|$filler|)c",                         'abc c' ],
    [ "ab|\\d+|abc|$filler",                      'abc 12 q12' ],
    [ "(?iu)strasse|kilo|first|$filler",          "STRA\xdfE Kilo" ],
    [ "(?i)strasse|kilo|first|$filler",           "\x{17f}tra\x{1e9e}e \x{212a}ilo \x{fb01}r\x{fb06}" ],
    [ "(?iaa)strasse|kilo|$filler",               "\x{212a}ilo KILO" ],
    [ "(?iu)stras|$filler",                       "stra\xdf" ],
    [ "(?i)\x{434}\x{430}|\xe9t\xe9|$filler",     "\x{414}\x{410} \xc9T\xc9" ],
    [ "\x{100}|\xe9|ab|$filler",                  "\xe9 ab" ],
    [ "^(?:ab|a|bc|$filler)+\$",                  'abcq10a' ],
    [ "(?i)kiss first",                           "\x{212a}i\xdf \x{fb01}r\x{fb06}" ],
    [ "(?iu)(\\w+)=\\1",                          "Ma\xdfe=MASSE \x{416}a=\x{436}A" ],
);
for my $case (@cases) {
    my ($pattern, $text) = (qr/$case->[0]/, $case->[1]);
    my %results;
    for (1 .. 50) {
        my @found;
        push @found, "$-[0]-$+[0]/$#-" while $text =~ /$pattern/g;
        $results{"@found"} = 1;
    }
    print join(' or ', sort keys %results), "\n";
}
