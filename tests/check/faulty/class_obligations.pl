use v5.36;

package Sized {
    use Moo::Role;    ## no check (missing-module)
    requires 'width', 'height';
}

package Lid { sub new ($class) { bless {}, $class } sub lift { 1 } }

package Box {
    use Moo;          ## no check (missing-module)
    with 'Sized';     # fault
    has width  => (is => 'lazy');                                                # fault
    has depth  => (is => 'ro', builder => 'measure');                            # fault
    has lid    => (is => 'ro', isa => 'Lid', handles => [qw(lift lower)]);       # fault
    has weight => (is => 'lazy');
    sub _build_widht { 1 }
}
