# An object that overloads one kind of dereferencing is a plain container of its own kind, and the other way round.
use strict;
use warnings;

package Callable {
    use overload '&{}' => sub { my $self = shift; sub { $self->{base} + shift } }, '@{}' => sub { [sort keys %{ $_[0] }] };
}

package Veiled {
    use overload '%{}' => sub { +{ base => 'veiled' } };
}

package Listed {
    use overload '%{}' => sub { +{ @{ $_[0] } } };
}

my $object = bless { base => 1 }, 'Callable';
my $sum    = 0;
for (1 .. 1000) { $object->{base}++; $sum += $object->(1) + $object->{base} }
print "$sum @$object $object->[0]\n";
print bless($object, 'Veiled')->{base},   "\n";
print bless($object, 'Callable')->{base}, "\n";
my $pairs = bless [a => 1], 'Listed';
push @$pairs, b => 2;
print "$pairs->[3] $pairs->{b}\n";
