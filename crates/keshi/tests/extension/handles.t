# Handles in the C API.
package Keshi::Test::Handles;
use strict;
use warnings;
BEGIN { (require './check.pl')->(__PACKAGE__) }

my $path;
BEGIN { ($path, *contents, *layers, *opened) = @{ require './files.pl' } }

# C and Perl share a buffer and a position.
my $file = opened('<', "one\ntwo\nthree\nfour\n");
my $held = input_of($file);
yields("one\n|tw|6|6|o\n|116", scalar <$file>, c_read($held, 2), tell $file, c($held, 'tell'), scalar <$file>,
    c($held, 'getc'));
yields("84|Three\n|2|xyfour\n", c($held, 'ungetc', 'T'), scalar <$file>, c($held, 'unread', 'xy'), scalar <$file>);
yields('0|-1|1|0', c($held, 'eof'), c($held, 'getc'), c($held, 'eof'), c($held, 'error'));
yields("0|0|two\n|0|0|three\n", c($held, 'seek', 4), c($held, 'eof'), scalar <$file>,
    c($held, 'getpos', my $saved = ''), c($held, 'seek', 0, 1), scalar <$file>);
yields("0|thr|0|one\n", c($held, 'setpos', $saved), c_read($held, 3), c($held, 'rewind'), scalar <$file>);
yields("tw 4 15 19|o\n", snoop($held, 2), scalar <$file>);
yields('1|1|undef|0', c($held, 'fileno') == fileno $file, $held == input_of($file), output_of($file) || undef,
    c($held, 'write', 'x'));
yields('0|0|1|unix perlio utf8|1|0', c($held, 'utf8'), c($held, 'layers', ':utf8'), c($held, 'utf8'), layers($file),
    c($held, 'binmode'), c($held, 'utf8'));
yields('-1|Unknown PerlIO layer "none" HERE', c($held, 'layers', ':none'));

$file = opened('>');
$held = output_of($file);
print $file 'a';
yields('2|2|1|5', c($held, 'write', "b\0"), c($held, 'puts', 'cd'), c($held, 'putc', 'e'), c($held, 'printf', 'f'));
print $file 'g';
yields("|0|ab\0cde007 fg", contents(), c($held, 'flush'), contents());
yields("|1|0|0", c_read($held, 1), c($held, 'error'), c($held, 'clearerr'), c($held, 'error'));
$file = opened('>');
yields("0|1||2|ab\n", map({ c(output_of($file), @$_) } ['linebuf'], ['puts', 'a']), contents(),
    c(output_of($file), 'puts', "b\n"), contents());

open $file, '+<', \(my $memory = 'in memory');
yields('in |-1|3|in MEMory', c_read(input_of($file), 3), c(input_of($file), 'fileno'),
    c(output_of($file), 'puts', 'MEM'), $memory);
open $file, '>', \$memory;
c(output_of($file), 'dump', 42);
yields('1', scalar $memory =~ /^SV = .*^  IV = 42$/ms);

# Records.
$file = opened('<', "one\ntwo\n\xc3\xa9");
my $line = 'old';
yields("1|one\n", c_gets($line, input_of($file), 0), $line);
yields("1|ontwo\n", c_gets($line, input_of($file), 2), $line);
binmode $file, ':utf8';
yields("1|\xe9", c_gets($line, input_of($file), 0), $line);
yields('||< 100 0 0', c_gets($line, input_of($file), 0), $line, fields($file));

# Handles that C opens.
$held = c_open('path', $path, 'w');
yields('3|0|new', c($held, 'puts', 'new'), c($held, 'close'), contents());
yields('0|1', c_open('path', "$path.none", 'r'), !!$!{ENOENT});
$held = c_open('path', $path, 'a+');
yields('2|0|newer|0', c($held, 'puts', 'er'), c($held, 'rewind'), c_read($held, 9), c($held, 'close'));
$held = c_open('path', $path, 'r');
my $copy = c_open('copy', '', '', $held);
yields('1|ne|0|0', c($copy, 'fileno') != c($held, 'fileno'), c_read($copy, 2), c($copy, 'close'), c($held, 'close'));
$held = c_open('temporary');
yields('4|0|gone|0', c($held, 'puts', 'gone'), c($held, 'rewind'), c_read($held, 9), c($held, 'close'));
open $file, '<', $path;
$held = c_open('number', fileno $file, 'r');
yields('newer|0|1', c_read($held, 9), c($held, 'close'), seek $file, 0, 0);
$held = c_open('pipe', 'echo piped; exit 3', 'r');
yields("piped\n|768|0", c_read($held, 99), c($held, 'pclose'), $?);
yields('1|2', c_open('stdout') == output_of(\*STDOUT), c(c_open('log'), 'fileno'));

# They become Perl's, and the pointer stays good.
$held = c_open('path', $path, 'w+');
$file = as_handle($held);
print $file 'a';
yields('Keshi::Test::Handles|1|1', ref $file, $held == input_of($file), c($held, 'puts', 'b'));
undef $file;
yields('ab', contents());
yields('undef', as_handle(0));
$file = \do { local *HANDLE };
assign($file, $held = c_open('path', $path, 'r+'), $held);
yields('a|1|b', getc $file, $held == input_of($file), c_read($held, 1));
print $file 'c';
assign($file, 0, 0);
undef $file;
yields('1|0|abcd', c($held, 'puts', 'd'), c($held, 'close'), contents());
$file = \do { local *HANDLE };
assign($file, c_open('path', $path, 'r'), 0);
yields('abcd|1', scalar <$file>, close $file);

# I/O objects and globs.
yields('> 110 0 0|a 110 0 0|+ 110 0 0', map fields(opened($_)), qw(> >> +<));
$file = opened('<', "a\nb\n");
adjust($file, 41);
yields("a\n|42|< 100 42 1", scalar <$file>, $., fields($file));
yields('1|  000 0 1|', close_glob($file), fields($file), close_glob($file));
opendir my $directory, '.';
yields('0 001 0 0', fields($directory));
yields("1|a\n|1|b", open_glob(\*NAMED, "<$path"), scalar <NAMED>, open_glob(\*NAMED, '<', \'b'), scalar <NAMED>);
yields('1|1|1', map input_of($_) == input_of(\*NAMED), *NAMED, *NAMED{IO}, __PACKAGE__ . '::NAMED');
yields("Bad filehandle: none HERE|Bad filehandle: yields HERE|"
      . "Can't use an undefined value as filehandle reference HERE",
    map { my $bad = $_; placed_failure(sub { input_of($bad) }) } 'none', \*yields, undef);
yields('STDOUT|NAMED|main::STDERR', globs(\*STDERR), select STDOUT);

# The C library's streams.
$file = opened('>');
print $file 'a';
yields('1', c_fputs($file, 'b') == fileno $file);
print $file 'c';
c_fputs($file, 'd');
yields('4|1|abcd', tell $file, close $file, contents());
$file = opened('<', "ab\ncd\n");
yields("a|98|\n|99|d\n", getc $file, c_fgetc($file), scalar <$file>, c_fgetc($file), scalar <$file>);
$file = c_fopen($path, 'from C');
print $file ', Perl';
c_fputs($file, ', C');
yields('1|from C, Perl, C', close $file, contents());
