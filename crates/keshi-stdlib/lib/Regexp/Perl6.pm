package Regexp::Perl6;
our $VERSION = '1.00';

require XSLoader;
XSLoader::load();

# Each set of rules has an engine of its own.
my (%engine_of, %rules_of);

sub import {
    my (undef, @given) = @_;
    my $rules = $rules_of{ $^H{ +__PACKAGE__ } // '' } // '';
    while (defined(my $first = shift @given)) {
        if ($first =~ /\A[^\W\d][\w-]*\z/) {
            _croak("Regexp::Perl6: the rule $first needs a pattern") unless defined $given[0];
            $first = "regex $first { " . shift(@given) . "\n}";
        }
        $rules .= "$first\n";
    }
    my $engine = $engine_of{$rules} //= _register($rules);
    _croak($$engine) if ref $engine;
    $rules_of{$engine} = $rules;
    $^H{ +__PACKAGE__ } = $^H{regcomp} = $engine;
    return;
}

sub unimport {
    delete $^H{regcomp} if exists $rules_of{ $^H{regcomp} // '' };
    return;
}

sub _croak { require Carp; Carp::croak(@_) }

1;
