package re::engine::Linear;
our $VERSION = '1.00';

require XSLoader;
XSLoader::load();

my $engine = _register();

sub import {
    $^H{regcomp} = $engine;
    return;
}

sub unimport {
    delete $^H{regcomp} if ($^H{regcomp} // 0) == $engine;
    return;
}

1;
