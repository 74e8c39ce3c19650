# Unicode::Normalize on each character that has a part in it, and on mixtures of them.
use Unicode::Normalize ':all';
use Digest::MD5;
no warnings;

my $seed = 1;
sub below { $seed = $seed * 48271 % 2147483647; $seed % shift }
sub digest { my $sum = Digest::MD5->new; utf8::encode(my $text = join '|', map $_ // 'undef', @_); $sum->add($text)->hexdigest }

my @codes = (0 .. 0x33ff, 0xac00 .. 0xac40, 0xd800, 0xf900 .. 0xffff, 0x1d100 .. 0x1d4ff, 0x2f800 .. 0x2fa20, 0xe0100, 0x110000);
for my $name (qw(getCanon getCompat getCombinClass isExclusion isSingleton isNonStDecomp isComp2nd isComp_Ex isNFD_NO isNFKD_NO isNFKC_NO)) {
    print "$name ", digest(map &$name($_), @codes), "\n";
}
my @parts = map chr, 0x61, 0x65, 0x20, 0xe9, 0xa0, 0x301, 0x323, 0x327, 0x344, 0x1e69, 0x212b, 0xfb01, 0x958, 0x9c7, 0x9be, 0x1100, 0x1161, 0x11a8, 0xac00;
my @texts = map { join '', map $parts[ below(scalar @parts) ], 1 .. below(6) } 1 .. 4000;
for my $name (qw(NFD NFC NFKD NFKC FCC decompose reorder splitOnLastStarter checkNFD checkNFC checkNFKD checkNFKC checkFCD checkFCC)) {
    print "$name ", digest(map &$name($_), @texts), "\n";
}
print join(' ', map 0 + utf8::is_utf8($_), NFC('a'), NFD(''), NFKC("\xe9"), splitOnLastStarter('ab')), "\n";
