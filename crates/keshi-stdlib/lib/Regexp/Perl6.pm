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

__END__

=head1 NAME

Regexp::Perl6 - patterns in Perl 6 (Raku) syntax

=head1 SYNOPSIS

    use Regexp::Perl6 number => q{\d+ [ '.' \d+ ]?};
    print $+{number} if 'pi is 3.14' =~ / is \s+ <number> /;

=head1 DESCRIPTION

In the scope, C<m//>, C<s///>, C<split> and C<qr//> take Perl 6 syntax, and run on the built-in matcher. Numbered
captures fill C<$1> onward, and named ones C<%+>.

The arguments declare rules for the scope: pairs of a name and a pattern, or strings of C<token>, C<rule> and C<regex>
declarations.

=head1 SEE ALSO

F<docs/regex-engines.md> in Keshi's manual.

=cut
