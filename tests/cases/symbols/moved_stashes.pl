# A stash that is aliased, moved, deleted or undefined keeps or loses its name as in perl.
use mro;
sub show { print join(' ', map { $_ // 'undef' } @_), "\n" }

sub Cat::noise { 'mew' }
sub Animal::noise { 'grunt' }
@Cat::ISA = 'Animal';
@Kitten::ISA = 'Feline';
my $cat = bless [], 'Cat';
*{'Feline::'} = delete $::{'Cat::'};
show ref $cat, Kitten->noise, @{ mro::get_linear_isa('Kitten') };
show map { Kitten->isa($_) ? 1 : 0 } qw(Cat Feline Animal);
show sort @{ mro::get_isarev('Animal') };

eval 'package Gone; sub name { (caller 0)[3] } sub make { bless [] } $::glob = \*marker; 1' or die $@;
my ($name, $make, $object) = (Gone->can('name'), Gone->can('make'), Gone->make);
delete $::{'Gone::'};
show $$::glob, $object->name, ref $make->();
undef $object;
show $$::glob, $name->(), eval { $make->() } // $@ =~ s/ at .*//sr;

my $orphan = bless [], 'Wiped';
undef %{'Wiped::'};
show ref $orphan, eval { $orphan->any } // $@ =~ s/ at .*//sr;
my $again = bless [], 'Wiped';
show ref $orphan;

show map { ref bless [], $_ } "Old'Style", 'Old::Style', 'main::Spelled', 'Spelled';
show defined ${'Absent::VERSION'} ? 1 : 0, exists $::{'Absent::'} ? 1 : 0;

@Egg::ISA = 'Hen';
show eval { push @Hen::ISA, 'Egg' } // $@ =~ s/ in package.*//sr;
@Hen::ISA = ();
