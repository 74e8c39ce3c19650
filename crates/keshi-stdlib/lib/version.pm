package version;
our $VERSION = '0.9934';
our $CLASS   = 'version';
use warnings::register;
use version::regex;

# The class itself belongs to the interpreter.
*$_ = \${"version::regex::$_"}
    for qw(LAX STRICT LAX_DECIMAL_VERSION LAX_DOTTED_DECIMAL_VERSION STRICT_DECIMAL_VERSION STRICT_DOTTED_DECIMAL_VERSION);
*is_lax    = \&version::regex::is_lax;
*is_strict = \&version::regex::is_strict;

sub import {
    my ($class, @names) = @_;
    my $package = caller;
    ${"${class}::VERSION"} //= $VERSION;
    for my $name (@names ? @names : qw(qv UNIVERSAL::VERSION)) {
        if ($name eq 'qv' || $name eq 'declare') {
            *{"${package}::$name"} = sub { $class->$name(shift) } if !defined &{"${package}::$name"};
        }
        elsif ($name eq 'is_lax' || $name eq 'is_strict') {
            *{"${package}::$name"} = \&$name if !defined &{"${package}::$name"};
        }
        elsif ($name eq 'VERSION') {
            *{"${package}::VERSION"} = \&UNIVERSAL::VERSION;
        }
    }
}

1;
