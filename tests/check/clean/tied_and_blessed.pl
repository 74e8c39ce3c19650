use v5.36;
package Counter;
use Symbol;

sub new ($class) {
    my $handle = gensym;
    tie *$handle, $class, { count => 0 };
    return bless $handle, $class;
}
sub TIEHANDLE ($class, $state) { bless $state, $class }
sub READLINE ($self)           { $self->{count}++ }
sub GETC ($self)               { $self->{count} }
sub TELL ($self)               { $self->{count} }
sub EOF ($self, @)             { $self->{count} > 3 }
sub CLOSE ($self)              { $self->{count} = 0 }
sub state_of ($self)           { tied $$self }
