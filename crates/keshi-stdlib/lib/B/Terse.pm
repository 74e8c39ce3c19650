package B::Terse;
our $VERSION = '1.09';
use B::Concise ();

sub compile {
    my ($order, @targets) = @_;
    B::Concise::compile('-terse', ($order // '') eq 'exec' ? '-exec' : '-basic', @targets);
}

sub indent { '    ' x ($_[0] // 0) }

# B::OP::terse.
sub _print_op { print indent($_[1]), B::Concise::_terse($_[0]), "\n" }

1;
