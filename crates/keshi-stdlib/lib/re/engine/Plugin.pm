package re::engine::Plugin;
our $VERSION = '0.12';
our @ISA     = 'Regexp';

require XSLoader;
XSLoader::load();

# A scope's callbacks are found through %^H, which can only hold their index.
my @callbacks;
my $engine = _register();

sub import {
    my (undef, %given) = @_;
    for my $name (grep exists $given{$_}, qw(comp exec free)) {
        next if ref $given{$name} eq 'CODE';
        require Carp;
        Carp::croak("'$name' is not CODE");
    }
    push @callbacks, \%given;
    $^H{ +__PACKAGE__ } = $#callbacks;
    $^H{regcomp} = $engine;
    return;
}

sub unimport {
    delete $^H{regcomp} if ($^H{regcomp} // 0) == $engine;
    delete $^H{ +__PACKAGE__ };
    return;
}

sub pattern { _state($_[0])->{pattern} }
sub str     { _state($_[0])->{str} }
sub mod     { map { ($_ => 1) } split //, _state($_[0])->{modifiers} }
sub stash   { _property(stash  => @_) }
sub minlen  { _property(minlen => @_) }
sub gofs    { _property(gofs   => @_) }

sub _property {
    my ($name, $self, @value) = @_;
    return _state($self)->{$name} unless @value;
    _state($self)->{$name} = $value[0];
    return;
}

sub callbacks {
    my ($self, %given) = @_;
    _state($self)->{callbacks}{$_} = $given{$_} for grep exists $given{$_}, qw(exec free);
    return;
}

sub num_captures {
    my ($self, %given) = @_;
    _state($self)->{captures}{$_} = $given{$_} for keys %given;
    return;
}

# The native half calls the rest. It keeps the object that _compile returns for as long as the pattern lives.

sub _compile {
    my ($pattern, $modifiers) = @_;
    my $index = (caller 0)[10]{ +__PACKAGE__ };
    my $self  = bless { pattern => $pattern, modifiers => $modifiers, callbacks => { %{ $callbacks[$index] } } };
    $self->{callbacks}{comp}->($self) if $self->{callbacks}{comp};
    $self;
}

sub _execute {
    my ($self, $string) = @_;
    my $exec = $self->{callbacks}{exec};
    return 0 if !$exec || length $string < ($self->{minlen} // 0);
    local $self->{str} = $string;
    $exec->($self, $string);
}

sub _fetch {
    my ($self, $group) = @_;
    my $fetch = $self->{captures}{FETCH};
    $fetch ? $fetch->($self, $group) : undef;
}

sub _store {
    my ($self, $group, $value) = @_;
    my $store = $self->{captures}{STORE};
    $store->($self, $group, $value) if $store;
    return;
}

sub DESTROY {
    my $self = shift;
    $self->{callbacks}{free}->($self) if !re::is_regexp($self) && $self->{callbacks}{free};
}

1;

__END__

=head1 NAME

re::engine::Plugin - a regex engine made of callbacks

=head1 SYNOPSIS

    use re::engine::Plugin exec => sub ($regex, $subject) { $subject eq $regex->pattern };

=head1 DESCRIPTION

This has the interface of the CPAN module of the same name: the callbacks C<comp>, C<exec> and C<free>, and the methods
C<pattern>, C<str>, C<mod>, C<stash>, C<minlen>, C<gofs>, C<callbacks> and C<num_captures>. C<exec> says only whether a
string matches, so a match is always the whole string. L<re::engine::Custom> can give positions.

=head1 SEE ALSO

F<docs/regex-engines.md> in Keshi's manual.

=cut
