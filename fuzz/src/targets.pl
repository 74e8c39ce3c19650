use v5.36;
use List::Util 'product';
use Storable ();

$SIG{__WARN__} = sub { };
# Stored data names classes, and no file is to be loaded for them.
@INC = grep {/embedded/} @INC;

# Large counts rightly take much time and memory.
sub is_vast ($text) { product(map { 0 + $_ || 1 } $text =~ /\d+/g) > 100_000 }

sub perl6 ($text) { use Regexp::Perl6; qr/$text/ }

# The first byte chooses the dialect and the encoding. What follows a NUL is the subject.
sub patterns ($input) {
    my $choice = ord substr $input, 0, 1, '';
    utf8::decode($input) if $choice & 2;
    my ($text, $subject) = split /\0/, $input, 2;
    return if is_vast($text);
    my $pattern = $choice & 1 ? perl6($text // '') : $choice & 4 ? qr/$text/xi : qr/$text/;
    # Back-references and recursion may take exponential time, so subjects are short.
    for (substr($subject // '', 0, 8), "aab\n1 \xe9", "a\x{17f}\x{263a}") {
        my @found = (/$pattern/g, split($pattern), s/$pattern/<$&>/gr, %+, @-, @+);
    }
}

sub templates ($input) {
    my $choice = ord substr $input, 0, 1, '';
    utf8::decode($input) if $choice & 4;
    my ($template, $data) = split /\0/, $input, 2;
    return if is_vast($template);
    my @values = (3, 'text', -2, 1.5, "\x{263a}", undef, '', 9**9**9, 255, '101');
    my @result = $choice & 1 ? sprintf($template, @values) : $choice & 2 ? pack($template, @values) : unpack($template, $data);
}

sub storable ($input) { Storable::freeze(Storable::dclone(Storable::thaw($input))) }
