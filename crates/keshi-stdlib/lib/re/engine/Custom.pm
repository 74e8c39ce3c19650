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

__END__

=head1 NAME

re::engine::Custom - a regex engine written in Perl, for one scope

=head1 SYNOPSIS

    use re::engine::Custom sub ($pattern, $modifiers) {
        return sub ($subject, $from) {
            my $at = index $subject, $pattern, $from;
            return $at < 0 ? () : { spans => [[$at, $at + length $pattern]] };
        };
    };

=head1 DESCRIPTION

The outer sub is called once for each pattern in the scope, and returns the matcher. The matcher returns nothing, or the
first match at or after a character offset: C<spans> has the start and end of the match and of each group, and the
optional C<names> maps names to group numbers. Keshi supplies captures, C</g>, C<s///> and C<split> from those.

C<no re::engine::Custom> ends it. A module becomes an engine by calling C<import> from its own.

=head1 SEE ALSO

F<docs/regex-engines.md> in Keshi's manual.

=cut
