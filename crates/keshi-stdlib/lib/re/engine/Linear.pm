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

__END__

=head1 NAME

re::engine::Linear - only patterns that match in linear time

=head1 SYNOPSIS

    use re::engine::Linear;
    my $pattern = eval { qr/$from_a_stranger/ } or die "Not a safe pattern: $@";

=head1 DESCRIPTION

Patterns in the scope are Perl's, but one that cannot be matched in time linear in its subject is refused when it is
compiled. That includes back-references, recursion and code.

=head1 SEE ALSO

F<docs/regex-engines.md> in Keshi's manual.

=cut
