# At the end an object goes before those that it holds, with no reference left to it.
package Part {
    sub new { my ($class, $name, @rest) = @_; bless { name => $name, @rest }, $class }
    sub DESTROY {
        my $self = shift;
        print "$self->{name}: inner ", $self->{inner} ? 'kept' : 'none', ', global ', $::whole ? 'set' : 'unset', "\n";
    }
}
our $whole = Part->new('outer', inner => Part->new('inner'));
