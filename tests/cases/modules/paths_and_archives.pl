# File::Spec's native half, gzipped archives, SDBM files, and layers that slurp.
use strict;
use warnings;
use Archive::Tar;
use Digest::MD5 'md5_hex';
use English;
use Fcntl;
use File::Spec::Functions qw(canonpath catdir catfile);
use PerlIO::via::QuotedPrint;
use SDBM_File;

print join('|', map canonpath($_), '', qw(/ // . ./ ./a/./b// /../../a /.. ../a/../b a/. /./.)), "\n";
print join('|', catdir(), catdir(''), catdir('a', '', 'b'), catfile('./x'), catfile('', 'x'), File::Spec->catfile(qw(a/ b c))), "\n";

my $tar = Archive::Tar->new;
$tar->add_data('a/b.txt', 'contents');
$tar->write(my $archive = "$ENV{TMPDIR}/a.tgz", COMPRESS_GZIP);
print Archive::Tar->new($archive)->get_content('a/b.txt'), "\n";

tie my %stored, 'SDBM_File', "$ENV{TMPDIR}/db", O_RDWR | O_CREAT, 0666 or die $!;
$stored{"key \xe9$_"} = 'v' x ($_ % 50) for 1 .. 400;
delete $stored{"key \xe97"};
print md5_hex(map "$_=$stored{$_}", keys %stored), ' ', -s "$ENV{TMPDIR}/db.pag", "\n";
print eval { $stored{long} = 'x' x 2000 } ? "stored\n" : "refused\n";

open my $file, '+>', "$ENV{TMPDIR}/quoted" or die;
print $file "caf=E9\n";
seek $file, 0, 0;
binmode $file, ':via(QuotedPrint)';
printf "%vx\n", do { local $RS; <$file> };

sub arguments { "@ARG" }
print arguments(1, 2), "[$FORMAT_LINE_BREAK_CHARACTERS]\n";
