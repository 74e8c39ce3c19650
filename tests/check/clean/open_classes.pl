use v5.36;
package Auto {
    our $AUTOLOAD;
    sub new ($class) { bless {}, $class }
    sub AUTOLOAD { $AUTOLOAD }
}
package Template {
    sub new ($class, %fields) { bless { items => [], %fields }, $class }
    sub run ($self)  { $self->step }
    sub item ($self) { $self->{items}{a} }
}
package Concrete {
    our @ISA = 'Template';
    sub step ($self) { 1 }
}
package Generated {
    sub new ($class) { bless {}, $class }
    eval "sub get_$_ { 1 }" for qw(left right);
}
package Changing {
    sub new ($class)    { bless { data => [] }, $class }
    sub index ($self)   { $self->{data} = { a => 1 }; $self }
    sub lookup ($self)  { $self->{data}{a} }
    sub promote ($self) { bless $self, 'Concrete' }
}
package Callable {
    use overload '&{}' => sub { sub { 1 } }, '+' => sub { 1 };
    sub new ($class) { bless [], $class }
}
package Maker {
    sub accessors ($class, @names) { no strict 'refs'; *{"${class}::get_$_"} = sub { 1 } for @names }
}
package Made {
    sub new ($class) { bless {}, $class }
    Maker::accessors(__PACKAGE__, 'size');
}
say Auto->new->anything, Concrete->new->run, Template->new(items => { a => 1 })->item, Generated->new->get_left;
my $changing = Changing->new;
say $changing->index->lookup;
$changing->promote;
say $changing->step;
say Callable->new->(), Callable->new + 'word', Made->new->get_size;
