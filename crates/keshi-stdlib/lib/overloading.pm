package overloading;
our $VERSION = '0.03';

# With the bit of $^H set, $^H{overloading} is a bit vector of the operators turned off; without the entry, all are.
my $disabled = 0x1000000;

sub _mask {
    my @operators = split ' ', '() ${} @{} %{} *{} &{} ++ -- bool 0+ "" ! = abs neg <> int < <= > >= == != lt le gt ge '
        . 'eq ne nomethod + += - -= * *= / /= % %= ** **= << <<= >> >>= & &= &. &.= | |= |. |.= ^ ^= ^. ^.= <=> cmp '
        . '~ ~. atan2 cos sin exp log sqrt x x= . .= ~~ -X qr';
    my %number = map { $operators[$_] => $_ } 0 .. $#operators;
    my $mask   = '';
    for my $operator (@_) {
        my $number = $number{$operator} // do { require Carp; Carp::croak("'$operator' is not a valid overload") };
        vec($mask, $number, 1) = 1;
    }
    $mask;
}

sub import {
    shift;
    if (@_ && defined $^H{overloading}) {
        $^H{overloading} ^= $^H{overloading} & _mask(@_);
        return if $^H{overloading} =~ tr/\0//c;
    }
    elsif (@_) {
        _mask(@_);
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
        $^H{overloading} = ($^H{overloading} // '') | _mask(@_);
    }
    $^H |= $disabled;
}

1;
