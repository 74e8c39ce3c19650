# An entry of a field hash goes as soon as its object does.
use strict;
use warnings;
use Hash::Util::FieldHash 'fieldhash';

sub Note::DESTROY { print "note freed\n" }
fieldhash my %note;
%note = ();
{
    my $object = [];
    $note{$object} = bless [], 'Note';
    print scalar(keys %note), "\n";
}
print "after\n", scalar(keys %note), "\n";
