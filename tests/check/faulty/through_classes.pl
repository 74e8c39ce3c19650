use v5.36;
package Engine {
    sub new ($class, %options) { my $self = bless {}, $class; $self->{log} = []; return $self }
    sub start ($self, $speed) { $self->{log}{last} = $speed; return $self }    # fault
    sub restart ($self)       { $self->strat(1) }                              # fault
    sub stop ($self)          { $self->[0] }                                   # fault
}
package Car {
    use parent -norequire, 'Engine';
    sub new    { my $class = shift; my $self = $class->SUPER::new(@_); return $self }
    sub engine { Engine->new }
}
package Point {
    use Moo;
    has x => (is => 'ro', predicate => 1);
}
package Counter {
    use Mojo::Base -base, -signatures;
    has count => 0;
    sub add ($self, $step) { $self->count($self->count + $step) }
}
my $car = Car->new;
$car->start;                # fault
$car->start(1)->honk;       # fault
$car->engine->start(1, 2);    # fault
Car->nwe;                   # fault
Car::drive();               # fault
my $point = Point->new(x => 1);
say $point->x, $point->has_x;
say $point->y;           # fault
Counter->new->add;       # fault
Counter->new->cuont;     # fault
sub run ($machine) { $machine->start(1) }
run($car);
run({});       # fault
run(undef);    # fault
run($point);    # fault
sub describe ($thing) { $thing->strat(1) if $thing isa Engine }    # fault
