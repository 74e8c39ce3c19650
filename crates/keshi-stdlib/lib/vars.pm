package vars;
our $VERSION = '1.05';
use warnings::register;

sub import {
    shift;
    my $package = caller;
    for my $variable (@_) {
        my ($sigil, $name) = (substr($variable, 0, 1), substr $variable, 1);
        _croak("'$variable' is not a valid variable name") if !length $variable || index('$@%&*', $sigil) < 0;
        if ($name =~ tr/0-9A-Za-z_//c && $name =~ /\W/) {
            _croak("Can't declare individual elements of hash or array") if $name =~ /^\w+[[{].*[]}]$/;
            if (length $name == 1 && warnings::enabled()) {
                warnings::warn('No need to declare built-in vars');
            }
            elsif ($^H & 0x400 && $name =~ /[^\w:']/ && length $name > 1) {
                _croak("'$variable' is not a valid variable name under strict vars");
            }
        }
        $name = "${package}::$name" if index($name, '::') < 0;

        # Assigning from another package marks the slot as imported, which is what `strict vars` asks for.
        *$name = $sigil eq '$' ? \$$name : $sigil eq '@' ? \@$name : $sigil eq '%' ? \%$name
            : $sigil eq '&' ? \&$name : \*$name;
    }
}

sub _croak { require Carp; Carp::croak(@_) }

1;
