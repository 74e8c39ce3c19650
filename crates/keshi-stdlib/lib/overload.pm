package overload;
our $VERSION = '1.40';
use warnings::register;

our %ops = (
    with_assign       => '+ - * / % ** << >> x .',
    assign            => '+= -= *= /= %= **= <<= >>= x= .=',
    num_comparison    => '< <= >  >= == !=',
    '3way_comparison' => '<=> cmp',
    str_comparison    => 'lt le gt ge eq ne',
    binary            => '& &= | |= ^ ^= &. &.= |. |.= ^. ^.=',
    unary             => 'neg ! ~ ~.',
    mutators          => '++ --',
    func              => 'atan2 cos sin exp abs log sqrt int',
    conversion        => 'bool "" 0+ qr',
    iterators         => '<>',
    filetest          => '-X',
    dereferencing     => '${} @{} %{} &{} *{}',
    matching          => '~~',
    special           => 'nomethod fallback =',
);
my %is_operator = map { $_ => 1 } map split(' '), values %ops;
my %constant_bit = (integer => 0x1000, float => 0x2000, binary => 0x4000, q => 0x8000, qr => 0x10000);

# The table is made of methods: "(+" handles +, and "((" marks the package. Where the method is `nil`, the scalar
# of the same name holds the value: the fallback for "()", or else the name of a method to call.
sub nil { }

sub OVERLOAD {
    my ($package, %handler) = @_;
    *{"${package}::(("} = \&nil;
    for my $operator (keys %handler) {
        my $handler = $handler{$operator};
        warnings::warnif("overload arg '$operator' is invalid") if !$is_operator{$operator};
        my $slot = $package . '::(' . ($operator eq 'fallback' ? ')' : $operator);
        if ($operator eq 'fallback' || !ref $handler) {
            $$slot   = $handler;
            $handler = \&nil;
        }
        *$slot = \&$handler;
    }
}

sub import {
    shift;
    OVERLOAD(scalar caller, @_);
}

sub unimport {
    shift;
    my $package = caller;
    *{"${package}::(("} = \&nil;
    for my $operator (@_) {
        warnings::warnif("overload arg '$operator' is invalid") if !$is_operator{$operator};
        delete ${"${package}::"}{ $operator eq 'fallback' ? '()' : "($operator" };
    }
}

# The glob of a method, found without AUTOLOAD or an overridden `can`.
sub mycan {
    my ($package, $name) = @_;
    local ($@, $!);
    require mro;
    for my $class (@{ mro::get_linear_isa($package) }) {
        return \*{"${class}::$name"} if defined &{"${class}::$name"};
    }
    undef;
}

sub Overloaded {
    my $package = ref $_[0] || $_[0];
    mycan($package, '()') || mycan($package, '((');
}

sub Method {
    my ($subject, $operator) = @_;
    my $package = ref $subject ? builtin::blessed($subject) // return undef : $subject;
    my $glob    = mycan($package, "($operator") or return undef;
    builtin::refaddr(*$glob{CODE}) == builtin::refaddr(\&nil) ? $package->can(${*$glob}) : *$glob{CODE};
}

sub OverloadedStringify {
    my $package = ref $_[0] || $_[0];
    Method($package, $_) and return Method($package, $_) for '""', '0+', 'bool', 'nomethod';
    undef;
}

sub AddrRef {
    BEGIN { $^H |= 0x1000000 }
    "$_[0]";
}
*StrVal = \&AddrRef;

sub constant {
    while (@_) {
        return warnings::warnif('Odd number of arguments for overload::constant') if @_ == 1;
        my ($kind, $handler) = splice @_, 0, 2;
        if (!$constant_bit{$kind}) {
            warnings::warnif("'$kind' is not an overloadable type");
        }
        elsif ((builtin::reftype($handler) // '') ne 'CODE') {
            warnings::warnif("'" . ($handler // 'undef') . "' is not a code reference");
        }
        else {
            $^H{$kind} = $handler;
            $^H |= $constant_bit{$kind};
        }
    }
}

sub remove_constant {
    while (my ($kind) = splice @_, 0, 2) {
        delete $^H{$kind};
        $^H &= ~$constant_bit{$kind};
    }
}

1;
