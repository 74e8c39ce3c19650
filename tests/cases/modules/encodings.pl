# Table-driven encodings, and layers that run Perl code.
use strict;
use warnings;
use Encode qw(encode decode);

my $text = "a\x{e9}\x{301c}\x{65e5}\x{3b1}";
for my $name (qw(shiftjis cp932 euc-kr big5 cp437 cp37 MacGreek iso-2022-jp UTF-16)) {
    my $bytes = encode($name, $text);
    printf "%s %s %vx\n", $name, unpack('H*', $bytes), decode($name, $bytes);
}

open my $out, '>:encoding(iso-2022-jp)', \my $file or die;
print $out "\x{65e5}\x{672c}\n" for 1 .. 2;
close $out;
open my $in, '<:encoding(iso-2022-jp)', \$file or die;
printf "%s %vx\n", unpack('H*', $file), join '', <$in>;

package PerlIO::via::Upper {
    sub PUSHED { bless {}, shift }
    sub FILL   { my $line = readline $_[1]; defined $line ? uc $line : undef }
    sub WRITE  { print { $_[2] } uc $_[1]; length $_[1] }
    sub FLUSH  { 0 }
}
close $in;
open $in, '<:via(Upper)', \"one\ntwo\n" or die;
print "$.: $_" while <$in>;
binmode STDOUT, ':via(Upper)';
print "loud\n";
binmode STDOUT, ':pop';
print "quiet\n";
