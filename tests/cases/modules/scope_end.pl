# A tied field hash hears of the end of a scope that is being compiled.
use strict;
use warnings;
use Hash::Util::FieldHash 'fieldhash';
use Tie::Hash;

my %waiting;
BEGIN {
    @Watcher::ISA = 'Tie::StdHash';
    sub Watcher::DELETE { print 'end of ', delete $_[0]{ $_[1] }, "\n" }
    fieldhash %waiting;
    tie %waiting, 'Watcher';
}
{
    BEGIN { $^H |= 0x20000; $waiting{ \%^H } = 'block' }
    BEGIN { print "inside\n" }
}
BEGIN { print "outside\n" }
