package constant;
our $VERSION = '1.33';
our %declared;
use warnings::register;

my %in_main = map { $_ => 1 } qw(STDIN STDOUT STDERR ARGV ARGVOUT ENV INC SIG);
my %keyword = map { $_ => 1 } qw(BEGIN UNITCHECK CHECK INIT END DESTROY AUTOLOAD);

sub import {
    shift;
    return if !@_;
    my $package = caller;
    return _define($package, @_) if !ref $_[0];
    _croak("Invalid reference type '" . ref($_[0]) . "' not 'HASH'") if ref $_[0] ne 'HASH';
    _define($package, $_, $_[0]{$_}) for keys %{ $_[0] };
}

sub _define {
    my ($package, $name, @values) = @_;
    _croak("Can't use undef as constant name") if !defined $name;
    if ($name =~ tr/0-9A-Za-z_//c || $name lt 'A' || $in_main{$name} || $keyword{$name} || index($name, '__') == 0) {
        ($package, $name) = ($1, $2) if $name =~ /(.*)(?:::|')(.+)/s;
        _check_name($package, $name);
    }
    $declared{"${package}::$name"}++;
    if (!@values) {
        *{"${package}::$name"} = sub () { };
        return;
    }
    my $value = $values[0];
    Internals::SvREADONLY($value, 1);
    my ($stash, $short_form) = (\%{"${package}::"}, @values == 1 ? \$value : \@values);
    if (exists $stash->{$name}) {
        local $constant::{_constant} = $short_form;
        *{"${package}::$name"} = \&{'_constant'};
    }
    else {
        $stash->{$name} = $short_form;
    }
}

sub _check_name {
    my ($package, $name) = @_;
    _croak("Constant name '$name' is invalid")             if $name =~ /^[01]?\z/;
    _croak("Constant name '$name' begins with '__'")       if $name =~ /^__/;
    _croak("Constant name '$name' has invalid characters") if $name !~ /^[^\W0-9]\w*\z/;
    _croak("Constant name '$name' is forced into main::")  if $in_main{$name} && $package ne 'main';
    warnings::warnif("Constant name '$name' is a Perl keyword")             if $keyword{$name};
    warnings::warnif("Constant name '$name' is forced into package main::") if $in_main{$name};
}

sub _croak { require Carp; Carp::croak(@_) }

1;
