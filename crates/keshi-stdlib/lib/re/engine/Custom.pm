package re::engine::Custom;
our $VERSION = '1.00';

require XSLoader;
XSLoader::load();

# The number of each compile sub's engine, by the sub's address. An engine keeps its sub alive.
my %engines;

sub import {
    my (undef, @compile) = @_;
    return unless @compile;
    if (@compile > 1 || (builtin::reftype($compile[0]) // '') ne 'CODE') {
        require Carp;
        Carp::croak('re::engine::Custom needs one code reference, the sub that compiles a pattern');
    }
    $^H{ +__PACKAGE__ } = $^H{regcomp} = $engines{ builtin::refaddr($compile[0]) } //= _register($compile[0]);
    return;
}

sub unimport {
    my $engine = delete $^H{ +__PACKAGE__ };
    delete $^H{regcomp} if $engine && ($^H{regcomp} // 0) == $engine;
    return;
}

1;
