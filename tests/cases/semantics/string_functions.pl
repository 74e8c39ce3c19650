# The functions of strings and numbers, at their edges.
use strict;
use warnings;
$SIG{__WARN__} = sub { print "warning: $_[0]" };
sub show { print join('|', map defined() ? s/([^ -~])/sprintf '<%x>', ord $1/ger : 'undef', @_), "\n" }

my $text = "ab\x{100}abc";
show index($text, 'b', 2), index($text, '', 99), index('abc', "\x{100}"), rindex($text, 'ab'), rindex($text, 'ab', 2);
show substr($text, -2), substr($text, 2, -3), substr($text, -9, 4), substr($text, 6), my $outside = substr $text, 7;
show substr($text, 0, 2, "\xe9"), $text, scalar reverse $text;
my $part = \substr $text, -3, 2;
$$part = $_, show $text, $$part for 'wxyz', '';
my $bits;
vec($bits, 5, 4) = 27;
vec($bits, 1, 32) = 0x41424344;
show $bits, vec($bits, 2, 16), vec($bits, 99, 8), eval { vec($bits, 0, 3) }, $@;

show uc "\xe9a", ucfirst "\x{1c6}a", lc "\x{130}", uc "\x{fb00}", lcfirst 'AB', quotemeta "a.\xe9", quotemeta "\x{100}-";
{ use feature qw(unicode_strings fc); show uc "\xe9\xff\xdf", fc "\xdf", quotemeta "\xe9\xd7" }
{ use bytes; show uc "\x{101}a", chr 300, index "\x{100}a", 'a' }
show chr 65, chr 256, chr -1, hex '0x1_f', hex 'g', oct '0b101', oct '0o17', oct ' 0x10', oct '789', hex '1' x 17;

my @lines = ("a\n", "b\n\n", 'c');
show chomp(@lines), @lines, chop(@lines), @lines;
{ local $/ = ''; my $paragraph = "p\n\n"; show chomp $paragraph; $/ = 'xy'; chomp(my $end = 'axy'); show $end }
show join('-'), join('-', 1), join(', ', 1.5, 'a', 2), reverse 1 .. 3;

show srand 42;
show map(int rand 1000, 1 .. 4), exp 0, atan2(0, 1), eval { log 0 }, $@;

$text = "\xe9ab";
pos($text) = 2;
show utf8::upgrade($text), utf8::is_utf8($text), pos $text;
utf8::encode($text);
show $text, utf8::decode($text), $text, utf8::downgrade($text), utf8::is_utf8($text);
