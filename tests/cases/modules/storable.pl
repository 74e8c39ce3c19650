# Storable writes perl's format, keeps shared references, and survives every cut.
use strict;
use warnings;
use Storable qw(nfreeze thaw dclone);

$Storable::canonical = 1;
my $shared = [1, 'two', undef, -300];
my $data   = bless { left => $shared, right => $shared, "\x{100}" => \2.5 }, 'Node';
$data->{self} = $data;
my $frozen = nfreeze $data;
print unpack('H*', $frozen), "\n";
for my $copy (thaw($frozen), dclone $data) {
    print ref $copy, $copy->{left} == $copy->{right} && $copy->{self} == $copy ? ' shared' : ' split', "\n";
}
print scalar(grep eval { thaw substr $frozen, 0, $_ }, 0 .. length($frozen) - 1), " cuts accepted\n";
