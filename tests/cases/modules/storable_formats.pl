# Storable reads its older formats, says what is wrong with bad data, and keeps ties and the one undef.
use strict;
use warnings;
use Storable qw(dclone nfreeze thaw);

my %image = (
    'format 1' => "\x03\x02\0\0\0\x02\x08\x85X\x0a\x02hiXb\x03OldX",
    'format 0' => "\x01AAAA\x02\0\0\0\x02iBBBB\x08\x85XiCCCC\x0a\x02hiXb\x03OldX",
);
for my $name (sort keys %image) {
    my $list = thaw $image{$name};
    print "$name: ", ref $list, " @$list\n";
}
for my $bad ("\x05\x0b\xff", "\x07\x00\x05", "\x05", "\x05\x0b\x11\x80\xff\xff\xff\xff") {
    print eval { thaw $bad; 1 } ? 'read' : $@ =~ s/ at .*//sr, "\n";
}

sub Echo::TIEHASH { bless [], 'Echo' }
sub Echo::FETCH   { print "fetch $_[1]\n"; uc $_[1] }
tie my %echo, 'Echo';
my $copy = dclone \$echo{word};
print "cloned\n";
print "$$copy\n";

print dclone([ \undef ])->[0] == \undef ? 'the same undef' : 'another undef', "\n";
print unpack('H*', nfreeze [ 2**53 * 4, -0.0 ]), "\n";
