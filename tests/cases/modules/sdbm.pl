# SDBM_File: pages that split, the order of keys, filters and refusals.
use SDBM_File;
use Fcntl;
use Digest::MD5 'md5_hex';

sub show { print join(', ', map $_ // 'undef', @_), "\n" }
sub attempt { eval { $_[0]->(); 1 } or print $@ =~ s/ at .*//sr, "\n" }

my $name = "$ENV{TMPDIR}/db";
my $db = tie my %h, 'SDBM_File', $name, O_RDWR | O_CREAT, 0600 or die $!;
show $db->STORE(1, 2), $db->EXISTS(1), $db->EXISTS(2), $db->FETCH(1), $db->FETCH(2), $db->DELETE(1), $db->DELETE(1), $db->FIRSTKEY;
$h{"k\xe9y $_"} = 'v' x ($_ % 90) for 1 .. 5000;
delete $h{"k\xe9y " . 3 * $_} for 1 .. 1000;
$h{"k\xe9y " . 7 * $_} = $_ for 1 .. 900;
$h{''} = '';
show scalar keys %h, md5_hex(join ',', %h), -s "$name.pag", -s "$name.dir";
attempt sub { $h{long} = 'x' x SDBM_File::PAIRMAX };
attempt sub { my $value = $h{"\x{100}"} };

show $db->filter_store_key(sub { $_ = "<$_>" }), $db->filter_fetch_value(sub { $_ = defined ? "[$_]" : 'none' });
$_ = 'topic';
$h{a} = 1;
show $h{a}, $h{b}, $_;
$db->filter_store_key(sub { my $value = $h{a} });
attempt sub { my $value = $h{a} };
show ref $db->filter_store_key(undef), $h{'<a>'};
undef $db;
untie %h;

tie %h, 'SDBM_File', $name, O_RDONLY, 0 or die $!;
show scalar keys %h, $h{"k\xe9y 14"}, delete $h{"k\xe9y 14"};
attempt sub { $h{a} = 1 };
untie %h;
show tie(%h, 'SDBM_File', "$name.none", O_RDONLY, 0), $!{ENOENT} ? 'missing' : $!;
