# A large file is read whole, in one piece or after a line, by slurping and by sysread.
use v5.36;

my $path = "$ENV{TMPDIR}/large";
open my $out, '>', $path or die $!;
print $out "line $_ \xc3\xa9\r\n" for 1 .. 200_000;
close $out;

for my $layer (':raw', ':utf8', ':crlf') {
    for my $skipped (0, 1) {
        open my $in, "<$layer", $path or die $!;
        <$in> if $skipped;
        local $/;
        my $text = <$in>;
        say join ' ', $layer, length $text, unpack('%32W*', $text), $., eof $in, defined <$in> ? 'more' : 'end';
    }
}

open my $in, '<', $path or die $!;
seek $in, 1000, 0;
say length do { local $/; <$in> }, ' ', tell $in;
sysseek $in, 0, 0;
my $buffer = 'kept';
say sysread($in, $buffer, 5, 6), ' ', unpack 'H*', $buffer;
say sysread($in, $buffer, 50_000_000), ' ', length $buffer, ' ', unpack '%32C*', $buffer;
say sysread($in, $buffer, 50_000_000), ' ', length $buffer;
