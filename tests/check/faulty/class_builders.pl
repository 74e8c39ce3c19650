use v5.36;

package Engine {
    use Moo;    ## no check (missing-module)
    has power => (is => 'ro', default => 90, predicate => 1);
    sub start ($self) { $self }
    sub parts ($self) { [] }
}

package Named {
    use Moo::Role;    ## no check (missing-module)
    has name => (is => 'rw');
    sub greeting ($self) { 'hello ' . $self->name }
}

package Car {
    use Moo;                                  ## no check (missing-module)
    use MooX::StrictConstructor;              ## no check (missing-module)
    with 'Named';
    has engine => (is => 'lazy', handles => { ignite => 'start', pieces => 'parts' });
    has spare  => (is => 'ro',   isa     => 'Engine', init_arg => 'reserve');
    has others => (is => 'ro',   isa     => 'ArrayRef[Engine]');
    has seats  => (is => 'ro',   default => sub { {} });
    sub _build_engine ($self) { Engine->new }
}

my $car = Car->new(name => 'mini', reserve => Engine->new);
say $car->greeting, $car->engine->has_power, $car->ignite->power, $car->spare->power;
$car->greting;                             # fault
$car->engine->strat;                       # fault
$car->ignite->powre;                       # fault
$car->spare->powr;                         # fault
$_->stat for @{ $car->others };            # fault
say $car->pieces->{first};                 # fault
say $car->seats->[0];                      # fault
Car->new(nmae => 'mini');                  # fault
Car->new({ spare => Engine->new });        # fault
Engine->new(anything => 1);

package Client {
    use Mojo::Base -base;    ## no check (missing-module)
    has engine => sub { Engine->new };
    has [qw(host port)];
}
Client->new->host('here')->port(80)->engine->start;
Client->new->host('here')->prot(80);       # fault
Client->new->engine->sart;                 # fault

package Record {
    use parent -norequire, 'Class::Accessor';
    __PACKAGE__->follow_best_practice;
    __PACKAGE__->mk_ro_accessors(qw(title year));
}
Record->new({ title => 'it' })->get_title;
Record->new({ title => 'it' })->set_title('no');    # fault
