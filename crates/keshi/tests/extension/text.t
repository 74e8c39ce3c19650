# Characters, UTF-8 and C strings in the C API.
package Keshi::Test::Text;
use strict;
use warnings;
BEGIN { (require './check.pl')->(__PACKAGE__) }

use constant { ALLOW_ANY => 0x201d, CHECK_ONLY => 0x8000, DIE => 0x10000, STRICT => 0xaa0, WARN => 0x1540 };

sub wide { utf8::upgrade(my $text = shift); $text }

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

yields('1 61 1 0|1 e9 2 0|1 20ac 3 0|1 1f600 4 0|1 d800 3 0',
       map { decode($_, 0) } 'a', "\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x98\x80", "\xed\xa0\x80");
yields('1 fffd 1 4|1 fffd 1 8|1 fffd 1 10|1 fffd 2 2000|1 fffd 2 9',
       map { decode($_, ALLOW_ANY) } "\x80", "\xc3", "\xc3a", "\xc0\x80", "\xff\x81");
yields('0 fffd 3 20|0 fffd 3 800|0 fffd 4 200',
       map { decode($_, STRICT) } "\xed\xa0\x80", "\xef\xbf\xbe", "\xf4\x90\x80\x80");
yields('0 fffd 2 8|Malformed UTF-8 character: \xe2\x82 (too short; 2 bytes available, need 3) in subroutine '
     . 'entry HERE',
       decode("\xe2\x82", 0));
yields('0 fffd 1 10|Malformed UTF-8 character: \xe2\x61\x62 (unexpected non-continuation byte 0x61, immediately '
     . 'after start byte 0xe2; need 3 bytes, got 1) in subroutine entry HERE',
       decode("\xe2ab", 0));
yields('0 fffd 2 2000|Malformed UTF-8 character: \xc0\x80 (overlong; instead use \x00 to represent U+00) in '
     . 'subroutine entry HERE',
       decode("\xc0\x80", 0));
yields('1 d800 3 20|UTF-16 surrogate U+D800 in subroutine entry HERE', decode("\xed\xa0\x80", WARN));
yields('Malformed UTF-8 character (fatal)|Malformed UTF-8 character: (empty string) in subroutine entry HERE',
       failure(sub { decode('', DIE) }));
yields('0 -1|e9 2|fffd 1',
       decode_old("\x80", CHECK_ONLY), decode_old("\xc3\xa9", 1), do { no warnings; decode_old("\x80", 1) });
yields('32|51|8192|44', map { @$_{qw(flag_bit warn_categories)} } @{ messages("\xf0\x8d\xa0\x80", STRICT) });
for my $code (0, 0x7f, 0x80, 0x7ff, 0x800, 0xffff, 0x10000, 0x200000, 0x4000000, 1 << 31, 1 << 36, ~0 >> 1) {
    utf8::encode(my $bytes = chr $code);
    yields("$bytes|" . length $bytes, encode($code, 0));
}
yields('refused|3|Unicode non-character U+FFFE is not recommended for open interchange HERE', encode(0xfffe, 0x22));
yields('1 at 10 of 10; 11101; 1|0 at 12 of 11; 00001; 1', map { check($_) } 'abcdefghij', "abcdefghij\xc3\xa9\xe2\x82");
yields('1 at 3 of 1; 00001; 3|1 at 3 of 1; 01001; 3|0 at 0 of 0; 00010; 0|0 at 0 of 0; 00000; 0',
       map { check($_) } "\xed\xa0\x80", "\xef\xbf\xbe", "\xf4\x90", "\xc1\xbf");
yields('3 0|6 2|3 0|3 0|3 0|0 -2',
       map { hop("a\xc3\xa9\xe2\x82\xac", @$_) } [0, 2], [0, 5], [2, 1], [6, -1], [5, -1], [3, -4]);
yields("a\x{c3}\x{83}\x{c2}\x{a9}|a\x{e9}|3|\x{c3}\x{84}\x{c2}\x{80}|wide|2",
       convert("a\xc3\xa9"), convert("\xc4\x80"));
yields('1|0|1|-2|0|-1', map { compare(@$_) } ["\xdf", 'SS'], ["\xdf", 's'], ["\xb5", "\x{3bc}"], ['s', wide('ss')]);

yields('"a\"\\\\\n\0\0001\351"|<abcd>...|"abcd"...',
       pretty("a\"\\\n\0\x001\xe9", 0, 3), pretty('abcdefghij', 4, 6), pretty('abcdefghij', 9, 0xb));
yields('\304\200\303\251\1|\x{100}\351\1|\x{100}\x{e9}\1|\x{100}\x{e9}\x{01}|\xc4\x80\xc3\xa9\x01',
       map { pretty("\x{100}\xe9\x01", 0, $_) } 0, 0x200, 0x600, 0x1200, 0x10000);
yields('a\n\x{100}\\\|\x{61}\x{a}\x{100}|\x{100}...',
       display("a\n\x{100}\\", 0, 7), display("a\n\x{100}", 0, 0), display("\x{100}\x{101}", 3, 7));
yields('1 4|0 6|-1 -1|-1 -1', map { search('abcabc', $_) } 'bc', '', 'x', 'abcabcd');
yields('ab 2|a,b 4|a\\\ 3|full', map { delimited(@$_) } ['ab,c', 2], ['a\\,b,c', 9], ['a\\\\,b', 9], ['abc', 2]);
yields('1499500', table_sum(1000));
yields('17 i_add subroutine entry|-1 i_add subroutine entry', names('CLD'), names('nope'));
yields('-1|3|1', do { my $text = "\x{100}bc"; move_position($text, 3, 1), move_position($text, 2, 1), pos $text });
yields('-1|2|-1',
       do { my $text = 'abc'; move_position($text, -1, 0), move_position($text, 0, 0), move_position($text, 0, 0) });
yields('1|2|0|abc 3', hints(), counted('abc'));
