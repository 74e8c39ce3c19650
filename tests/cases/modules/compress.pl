# zlib and bzip2 write the same bytes as perl's, and refuse cut data.
use strict;
use warnings;
use Digest::MD5 'md5_hex';
use Digest::SHA qw(sha256_hex hmac_sha1_hex);
use IO::Compress::Bzip2 'bzip2';
use IO::Compress::Gzip 'gzip';
use IO::Uncompress::AnyUncompress 'anyuncompress';

my $text = join ' ', map $_ * $_, 1 .. 5000;
gzip \$text, \my $gzipped, Minimal => 1;
bzip2 \$text, \my $bzipped;
for my $packed ($gzipped, $bzipped) {
    anyuncompress \$packed, \my $plain;
    print md5_hex($packed), ' ', sha256_hex($plain), "\n";
    my $cut = substr $packed, 0, 1000;
    print anyuncompress(\$cut, \$plain, Strict => 1, Transparent => 0) ? "accepted\n" : "refused\n";
}
gzip \'a short start ', \$gzipped;
gzip \'and more', \$gzipped, Merge => 1;
anyuncompress \$gzipped, \my $merged;
print substr($merged, -20), ' ', hmac_sha1_hex($merged, 'key'), "\n";
