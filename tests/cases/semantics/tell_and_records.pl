# tell, $. and each kind of record agree in a file and in a scalar, across buffers and through :crlf.
use strict;
use warnings;

my $name = "$ENV{TMPDIR}/records";
my $text = join '', map { "line $_ " . 'x' x ($_ * 37 % 101) . ($_ % 3 ? "\r\n" : "\n\n\n") } 1 .. 400;
open my $out, '>', $name or die $!;
print $out 'ab';
print $out $text x 3;
print tell($out), "\n";
print $out 'end';
print tell($out), "\n";
close $out;
my $all = 'ab' . $text x 3 . 'end';

for my $source ($name, \$all) {
    for my $layer (':raw', ':crlf', ':utf8') {
        for my $separator ("\n", '', "\r\n", 'xxx ', 'xxxxxxxxxxxxxxxxxxxxx', \100, \20_000, undef) {
            open my $in, "<$layer", $source or die $!;
            local $/ = $separator;
            my ($sum, $length) = (0, 0);
            getc $in;
            while (<$in>) {
                $sum += tell $in;
                $length += length() * $.;
            }
            print "$layer $. $sum $length\n";
        }
    }
    open my $in, '<', $source or die $!;
    die if eof $in;
    <$in>;
    seek $in, 0, 2;
    local $/;
    print defined <$in> ? "empty\n" : "nothing\n";
}

open my $both, '+<', \(my $buffer = 'abcdef') or die $!;
seek $both, 4, 0;
print $both 'XYZ';
seek $both, 9, 0;
print $both '!';
print $buffer =~ tr/\0/0/r, "\n";

# More than is read in one step, after a first line, and from a pipe.
open $out, '>', $name or die $!;
print $out $text x 20;
close $out;
for my $source (['<', $name], ['-|', 'cat', $name]) {
    open my $in, $source->[0], $source->[1], @$source[2 .. $#$source] or die $!;
    my $first = <$in>;
    read $in, my $part, 200_000;
    my $position = tell $in;
    my $rest = do { local $/; <$in> };
    print "$position ", tell($in), ' ', $first . $part . $rest eq $text x 20 ? "same\n" : "different\n";
}

# Text that an encoding refuses is still escaped once the buffer is in use.
open $out, '>:encoding(UTF-8)', $name or die $!;
{ no warnings; print $out $_ for "a\n", "\xe9", "\x{101}", "\x{d800}", "\x{fffe}", "\x{1f600}" }
close $out;
open my $in, '<', $name or die $!;
print unpack('H*', join '', <$in>), "\n";
