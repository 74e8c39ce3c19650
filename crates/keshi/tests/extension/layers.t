# Layers that are written in C.
package Keshi::Test::Layers;
use strict;
use warnings;
BEGIN { (require './check.pl')->(__PACKAGE__) }

my $path;
BEGIN { ($path, *contents, *layers, *opened) = @{ require './files.pl' } }

# Reading.
my $file = opened('<:flip', "one\nTwo\nthree\nfour\n");
yields("unix perlio flip()|1|ONE\n|4|116|wO\n", layers($file), fileno $file > 2, scalar <$file>, tell $file,
    c_getc($file), "\l${\scalar <$file>}");
yields("1|REE\n|1|ONE\n", seek($file, 2, 1), scalar <$file>, seek($file, 0, 0), scalar <$file>);
yields("1|unix perlio|0|Two\n", binmode($file, ':pop'), layers($file), living(), scalar <$file>);
yields("1|THREE\n|1|four\n|1", binmode($file, ':flip'), scalar <$file>, binmode($file), scalar <$file>, eof $file);
$file = opened('<:flip', "abc\n" x 9000);
my $start;
yields('5|1|1|1|0', read($file, $start, 5), $start . join('', <$file>) eq "ABC\n" x 9000, eof $file, close $file,
    living());
$file = opened('<:crlf:flip:encoding(UTF-8)', "a\xc3\xa9\r\nb");
yields("unix perlio crlf flip() encoding(utf-8-strict) utf8|A\xe9\n|B", layers($file), <$file>);
$file = opened('<:flip:flip', "Ab\nCd\n");
yields("2|Ab\n|1|cD\n", living(), scalar <$file>, binmode($file, ':pop'), scalar <$file>);
open $file, '<:flip', \"memory\n";
yields("scalar flip()|MEMORY\n|-1", layers($file), <$file>, fileno $file);
my $child = open $file, '-|:flip', 'echo piped; exit 2';
yields("1|PIPED\n||512", $child > 1, <$file>, close $file, $?);

# Writing.
$file = opened('>:flip(end)');
print $file 'One';
yields('unix perlio flip(end)||3|1|oNE', layers($file), contents(), tell $file, !!$file->flush, contents());
yields('1|oNEend|0', close $file, contents(), living());
$file = opened('>>:flip(end)', 'old');
print $file 'x' x 20000;
undef $file;
yields('1|0', contents() eq 'old' . 'X' x 20000 . 'end', living());
$file = opened('>:flip(end)');
print $file 'a';
open $file, '<', $path;
yields('Aend', <$file>);
$file = opened('+<:flip', "ab\ncd\nef\n");
yields("AB\n|1|1|ab\nXY\nef\n", scalar <$file>, print($file 'xy'), close $file, contents());
$file = opened('>:flip:utf8');
print $file "\xe9a";
open my $copy, '>&', $file;
print $copy "\xe9b";
yields("unix perlio flip() utf8|1|1|\xc3\xa9A\xc3\xa9B", layers($copy), close $copy, close $file, contents());

# A child neither repeats nor loses what is buffered, and a handle that is still open at the end is closed.
our $lasting = opened('>:flip(end)');
print $lasting 'a';
sub Farewell::DESTROY { print $lasting 'c' }
if (!($child = fork)) {
    our $object = bless [], 'Farewell';
    print $lasting 'b';
    exit;
}
waitpid $child, 0;
yields('ABCend', contents());
close $lasting;

# Failures.
$file = opened('<:flip', 'no!');
yields("Can't flip that HERE|1", placed_failure(sub { <$file> }), close $file);
$file = opened('>:flip');
yields("Can't flip that HERE|1|1|A", placed_failure(sub { print $file '!' }), print($file 'a'), close $file, contents());
yields("Can't push that HERE|undef", placed_failure(sub { opened('<:flip(die)') }), opened('<:flip(fail)'));
$file = opened('<:flip(leave)', 'ab');
yields('unix perlio|undef|unix perlio|ab', layers($file), binmode($file, ':flip(fail)'), layers($file), <$file>);
yields('undef|1|undef|1', open($file, '<:flip', "$path.none") || undef, !!$!{ENOENT},
    open($file, '<:tally', "$path.none") || undef, !!$!{ENOENT});
open $file, '>:flip', '/dev/full';
yields('1||1', print($file 'a'), close $file, !!$!{ENOSPC});
yields('PerlIO::Layer|undef', ref PerlIO::Layer->find('flip'), PerlIO::Layer->find('flop'));

# A layer without a buffer, which opens its own files.
$file = opened('<:tally', "ab\ncd\n");
yields("ab\n|103||c|1|unix perlio tally|d\n", scalar <$file>, tally($file), eof $file, getc $file, binmode($file),
    layers($file), <$file>);
$file = opened('+>:crlf:tally', 'old contents');
yields("1|102|1|a\r\n", print($file "a\n"), tally($file), close $file, contents());
$file = opened('>:crlf:tally');
yields("1|1|1|a\n", binmode($file), print($file "a\n"), close $file, contents());
open my $saved, '>&', \*STDERR;
open STDERR, '>:tally', $path;
system 'echo child >&2';
my $number = fileno STDERR;
open STDERR, '>&', $saved;
yields("2|child\n", $number, contents());

# Pushing from C, and changing the layer below.
$file = opened('<', "ab\ncd\n\xc3\xa9");
yields("flip|AB\n|cd\n|undef", c_push($file, 'flip'), scalar <$file>, c_pop($file), scalar <$file>,
    c_push($file, 'flop'));
yields("\xe9", mark_utf8($file), <$file>);
$file = opened('>:small');
yields('unix perlio|1|abcd', layers($file), print($file 'abcdef'), contents());
