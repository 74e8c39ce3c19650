package overloading;
our $VERSION = '0.03';

# With the bit of $^H set, $^H{overloading} lists the operators turned off; without the entry, all are.
my $disabled = 0x1000000;

sub _checked {
    my %known = map { $_ => 1 } split ' ', '() ${} @{} %{} *{} &{} ++ -- bool 0+ "" ! = abs neg <> int < <= > >= == != '
        . 'lt le gt ge eq ne nomethod + += - -= * *= / /= % %= ** **= << <<= >> >>= & &= &. &.= | |= |. |.= ^ ^= ^. ^.= '
        . '<=> cmp ~ ~. atan2 cos sin exp log sqrt x x= . .= ~~ -X qr';
    $known{$_} or require(Carp), Carp::croak("'$_' is not a valid overload arg") for @_;
    @_;
}

sub import {
    shift;
    my %enabled = map { $_ => 1 } _checked(@_);
    if (@_ && defined $^H{overloading}) {
        $^H{overloading} = join ' ', grep !$enabled{$_}, split ' ', $^H{overloading};
        return if length $^H{overloading};
    }
    delete $^H{overloading};
    $^H &= ~$disabled;
}

sub unimport {
    shift;
    if (!@_) {
        delete $^H{overloading};
    }
    elsif (defined $^H{overloading} || !($^H & $disabled)) {
        $^H{overloading} = join ' ', $^H{overloading} // (), _checked(@_);
    }
    $^H |= $disabled;
}

1;
