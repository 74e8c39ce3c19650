package feature;
our $VERSION = '2.02';

# While these bits of $^H are not all set they name a bundle, and %^H is not consulted.
our $hint_shift   = 26;
our $hint_mask    = 0x3c000000;
our $hint_uni8bit = 0x800;
our @hint_bundles = qw(default 5.10 5.11 5.15 5.23 5.27 5.35 5.37 5.39 5.41);
our (%feature, %feature_bundle);

# Each feature's name, its key in %^H, and the first and last bundles that have it.
for (
    [apostrophe_as_package_separator => 'apos_as_name_sep', 0, 8],
    [bareword_filehandles => '', 0, 6], [bitwise => '', 5, 9], ['class'], [current_sub => '__SUB__', 3, 9],
    [declared_refs => 'myref'], ['defer'], ['enhanced_xx'], [evalbytes => '', 3, 9],
    [extra_paired_delimiters => 'more_delims'], [fc => '', 3, 9], [indirect => '', 0, 5], [isa => '', 6, 9],
    ['keyword_all'], ['keyword_any'], [module_true => '', 7, 9], [multidimensional => '', 0, 5],
    [postderef_qq => '', 4, 9], ['refaliasing'], [say => '', 1, 9], [signatures => '', 6, 9], [smartmatch => '', 0, 8],
    [state => '', 1, 9], [switch => '', 1, 5], [try => '', 8, 9], [unicode_eval => 'unieval', 3, 9],
    [unicode_strings => 'unicode', 2, 9],
    )
{
    my ($name, $key, $first, $last) = @$_;
    $feature{$name} = 'feature_' . ($key || $name);
    push @{ $feature_bundle{$_} }, $name for 'all', $last ? @hint_bundles[$first .. $last] : ();
}
$feature_bundle{"5.$_"} ||= $feature_bundle{ '5.' . ($_ - 1) } for 12 .. 44;
$feature_bundle{'5.9.5'} = $feature_bundle{'5.10'};

sub import {
    shift;
    croak('No features specified') if !@_;
    _change(1, @_);
}

sub unimport {
    shift;
    return _change(0, @_) if @_;
    $^H &= ~($hint_mask | $hint_uni8bit);
}

sub _change {
    my ($enable, @names) = @_;
    if (my $bundle = $hint_bundles[($^H & $hint_mask) >> $hint_shift]) {
        delete @^H{ values %feature };
        $^H |= $hint_mask;
        _change(1, ":$bundle");
    }
    for my $name (map substr($_, 0, 1) eq ':' ? _bundle(substr $_, 1) : $_, @names) {
        my $key = $feature{$name};
        if (!$key) {
            next if $name eq 'postderef' || $name eq 'lexical_subs' || $name eq 'array_base' && !$enable;
            croak("Feature \"$name\" is not supported by Perl 5.44.0");
        }
        if ($enable) { $^H{$key} = 1 } else { delete $^H{$key} }
        $^H = $enable ? $^H | $hint_uni8bit : $^H & ~$hint_uni8bit if $name eq 'unicode_strings';
    }
}

sub _bundle {
    my $name = shift;
    @{ $feature_bundle{$name} || $feature_bundle{ $name =~ s/^(\d+\.\d+)\.\d+\z/$1/r }
            || croak("Feature bundle \"$name\" is not supported by Perl 5.44.0") };
}

sub croak { require Carp; Carp::croak(@_) }

sub features_enabled {
    my ($hints, $hash) = (caller 1 + ($_[0] // 1))[8, 10];
    return if !defined $hints;
    my $bundle = $hint_bundles[($hints & $hint_mask) >> $hint_shift];
    $bundle ? @{ $feature_bundle{$bundle} } : grep $hash->{ $feature{$_} }, @{ $feature_bundle{all} };
}

sub feature_enabled {
    my ($name, $depth) = @_;
    croak("Unknown feature $name") if !$feature{$name};
    (grep $_ eq $name, features_enabled(1 + ($depth // 1))) ? 1 : 0;
}

sub feature_bundle {
    my $hints = (caller 1 + ($_[0] // 1))[8] // return;
    $hint_bundles[($hints & $hint_mask) >> $hint_shift];
}

1;
