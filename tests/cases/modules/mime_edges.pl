# Base64 and quoted-printable, on text that is made to fall on every edge of a line.
use MIME::Base64 qw(encode_base64 decode_base64 encoded_base64_length decoded_base64_length);
use MIME::QuotedPrint;
use Digest::MD5;

my $seed = 1;
sub below { $seed = $seed * 48271 % 2147483647; $seed % shift }
sub text { my @parts = @_; join '', map $parts[ below(scalar @parts) ], 1 .. below(40) }

my %sum = map { $_, Digest::MD5->new } qw(encode_base64 decode_base64 lengths encode_qp decode_qp);
for (1 .. 3000) {
    my $plain = text('a', 'b' x 7, 'c' x 36, ' ', "\t", "\n", '=', "\xe9", "\x7f", '~', "\r\n");
    for my $ending ("\n", "\r\n", '', '<end of line>') {
        my $encoded = encode_base64($plain, $ending);
        $sum{encode_base64}->add($encoded, 0);
        $sum{decode_base64}->add(decode_base64($encoded), 0);
        $sum{lengths}->add(encoded_base64_length($plain, $ending), ' ', decoded_base64_length($encoded), ' ');
        $sum{encode_qp}->add(encode_qp($plain, $ending, $_), 0) for 0, 1;
    }
    $sum{decode_base64}->add(decode_base64(text('QUJD' x 9, 'Zm9v', 'x', '+/', '9', "\n", "\r\n", ' ', '-', "\xff") . text('', '', '=', 'A')), 0);
    $sum{decode_qp}->add(decode_qp(text('a', 'text' x 3, ' ', "\t", "\n", "\r\n", "\r", '=', '=41', '=e9', '=20', '=0D', '4', "=\n")), 0);
}
print "$_ ", $sum{$_}->hexdigest, "\n" for sort keys %sum;
