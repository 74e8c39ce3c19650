# A method call sees each change to a sub of its name, however the change is made.
use strict;
no warnings;
sub Base::name { 'base' }
@Middle::ISA = 'Base';
@Leaf::ISA   = 'Middle';
my $object = bless [], 'Leaf';
sub ask { print join(' ', $object->name, Leaf->name, $object->can('extra') ? $object->extra : 'none'), "\n" }

ask;
{ local *Middle::name = sub { 'local' }; ask }
ask;
{ local *Base::extra = sub { 'extra' }; ask }
ask;
eval 'sub Leaf::name { "defined" }';
ask;
delete $Leaf::{name};
ask;
*Middle::name = *Elsewhere::other;
ask;
*Elsewhere::other = sub { 'through an alias' };
ask;
{ local *Elsewhere::other = sub { 'local alias' }; ask }
ask;
$Base::{extra} = \'constant';
ask;
undef *Middle::name;
ask;

no strict 'refs';
@{"Deep${_}::ISA"} = 'Deep' . ($_ - 1) for 1 .. 300;
sub Deep0::bottom { 'bottom' }
print Deep300->bottom, "\n";
eval { @Ring1::ISA = 'Ring2'; @Ring2::ISA = 'Ring3'; @Ring3::ISA = 'Ring1' };
print $@ =~ /^(Recursive inheritance detected)/, "\n";
