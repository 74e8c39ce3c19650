# An encoding layer drops a character that the end of the file cuts short.
use Encode;
for (['UTF-16LE', "a\0b"], ['UTF-8', "a\xe2\x98"], ['UTF-32BE', "\0\0\0a\0"], ['shiftjis', "a\x82"]) {
    open my $file, "<:encoding($_->[0])", \$_->[1] or die $!;
    printf "%vx\n", scalar <$file>;
}
