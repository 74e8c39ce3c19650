# split on white space, with every limit and with words across the edges of eight-byte blocks.
srand 1;
for my $length (0 .. 34) {
    for (1 .. 6) {
        my $text = join '', map { ('a', "\xe9", '!', "\x08", "\x0e", ' ', ' ', "\t", "\r", "\n", "\x89")[rand 11] } 1 .. $length;
        print join(' ', map { '[' . join(',', map unpack('H*', $_), split ' ', $text, $_) . ']' . (my @n = split ' ', $text, $_) } -1 .. 3), "\n";
    }
}
