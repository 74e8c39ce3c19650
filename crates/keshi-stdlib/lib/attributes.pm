package attributes;
our $VERSION     = '0.37';
our @EXPORT_OK   = qw(get reftype);
our %EXPORT_TAGS = (ALL => [@EXPORT_OK]);
require XSLoader;
XSLoader::load('attributes');

sub reftype ($) { builtin::reftype($_[0]) }
sub _croak      { require Carp; goto &Carp::croak }

my %warning_for = (
    lvalue    => 'lvalue attribute applied to already-defined subroutine',
    '-lvalue' => 'lvalue attribute removed from already-defined subroutine',
    const     => 'Useless use of attribute "const"',
);
sub import {
    if (@_ < 3 || !ref $_[2]) {
        require Exporter;
        goto &Exporter::import;
    }
    my (undef, $package, $target, @attributes) = @_;
    my $type    = uc reftype($target);
    my @custom  = _modify_attrs($target, @attributes);
    if ($type eq 'CODE' and my @warnings = grep $_, @warning_for{@custom}) {
        require warnings;
        warnings::warnif(misc => $_) for @warnings;
        @custom = grep !$warning_for{$_}, @custom;
    }
    my $handler = length $package && UNIVERSAL::can($package, "MODIFY_${type}_ATTRIBUTES");
    if (my @unknown = $handler && @custom ? $handler->($package, $target, @custom) : @custom) {
        _croak("Invalid $type attribute" . (@unknown > 1 ? 's' : '') . ': ' . join ' : ', @unknown);
    }
    my @reserved = grep /\A[[:lower:]]+(?:\z|\()/, @custom or return;
    require warnings;
    warnings::warnif(reserved => "$type package attribute" . (@reserved > 1 ? 's' : '')
            . ' may clash with future reserved word' . (@reserved > 1 ? 's' : '') . ': '
            . join ' : ', map s/\(.*//sr, @reserved);
}

sub get ($) {
    _croak('Usage: attributes::get $ref') if @_ != 1 || !ref $_[0];
    my $target  = shift;
    my $package = _guess_stash($target) // caller;
    my $handler = UNIVERSAL::can($package, 'FETCH_' . uc(reftype($target)) . '_ATTRIBUTES');
    (_fetch_attrs($target), $handler ? $handler->($package, $target) : ());
}

1;
