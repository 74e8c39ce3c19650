package warnings;
our $VERSION = '1.78';

# A mask has two bits for each category: enabled, then fatal.
our (%Offsets, %Bits, %DeadBits, %NoOp);
our $BYTES    = 21;
our $LAST_BIT = 0;
our $NONE     = "\0" x $BYTES;
our $DEFAULT  = "\x10\x01\0\0\0\x50\x04\0\0\0\0\0\x01\x40\x05\x45\x55\x15\x55\x55\x01";

for (
    qw(all closure deprecated exiting glob io closed exec layer newline pipe unopened misc numeric once overflow pack
    portable recursion redefine regexp severe debugging inplace internal malloc signal substr syntax ambiguous bareword
    digit parenthesis precedence printf prototype qw reserved semicolon taint threads uninitialized unpack untie utf8
    void imprecision illegalproto deprecated::unicode_property_name non_unicode nonchar surrogate experimental
    experimental::regex_sets syscalls experimental::re_strict experimental::refaliasing locale missing redundant
    experimental::declared_refs deprecated::dot_in_inc shadow experimental::private_use experimental::uniprop_wildcards
    experimental::vlb experimental::try experimental::args_array_with_signatures experimental::builtin
    experimental::defer experimental::extra_paired_delimiters scalar deprecated::version_downgrade
    deprecated::delimiter_will_be_paired experimental::class deprecated::subsequent_use_version
    experimental::keyword_all experimental::keyword_any experimental::enhanced_xx
    experimental::signature_named_parameters missing_import)
    )
{
    vec($Bits{$_} = $NONE, $LAST_BIT, 1) = vec($DeadBits{$_} = $NONE, $LAST_BIT + 1, 1) = 1;
    $Offsets{$_} = $LAST_BIT;
    $LAST_BIT += 2;
}

# The categories that contain others.
for (
    [all          => '555555555555555555555555555555555555555555'],
    [deprecated   => '100000000000000000000000010000040000450000'],
    [experimental => '000000000000000000000000004501415515105500'],
    [io           => '005455000000000000000000001000000000000000'],
    [severe       => '000000000054050000000000000000000000000000'],
    [syntax       => '000000000000005555150040000000000000000000'],
    [utf8         => '000000000000000000000001540000000000000000'],
    )
{
    my ($name, $digits) = @$_;
    $Bits{$name}     = pack 'H*', $digits;
    $DeadBits{$name} = pack 'H*', $digits =~ tr/145/28a/r;
}

# Retired categories, which programs may still name.
$NoOp{"deprecated::$_"}   = 1 for qw(goto_construct missing_import_called_with_args smartmatch);
$NoOp{"experimental::$_"} = 1
    for qw(alpha_assertions bitwise const_attr for_list isa lexical_subs postderef script_run signatures smartmatch);

sub Croaker {
    require Carp;
    delete local $Carp::CarpInternal{warnings};
    Carp::croak(@_);
}

# A category registered after a mask was made follows that mask's "all".
sub _expand_bits {
    my $mask  = shift;
    my $bytes = ($LAST_BIT + 7) >> 3;
    return substr $mask, 0, $bytes if length $mask >= $bytes;
    $mask . chr(0x55 * vec $mask, 0, 2) x ($bytes - length $mask);
}

sub _bits {
    my ($mask, @words) = @_;
    my $severity = '';
    $mask = _expand_bits($mask);
    for my $word (@words) {
        if ($word eq 'FATAL' || $word eq 'NONFATAL') { $severity = $word; next }
        my $off  = substr($word, 0, 1) eq '-';
        my $name = $off ? substr $word, 1 : $word;
        next if $NoOp{$name};
        Croaker("Unknown warnings category '$name'") if !$Bits{$name};
        if ($off) { $mask = ~(~$mask | $Bits{$name} | $DeadBits{$name}); next }
        $mask |= $Bits{$name};
        $mask |= $DeadBits{$name}            if $severity eq 'FATAL';
        $mask = ~(~$mask | $DeadBits{$name}) if $severity eq 'NONFATAL';
    }
    $mask;
}

sub bits { _bits('', @_ ? @_ : 'all') }

sub import {
    shift;
    push @_, 'all' if !@_ || @_ == 1 && ($_[0] eq 'FATAL' || $_[0] eq 'NONFATAL');
    ${^WARNING_BITS} = _bits(${^WARNING_BITS} // ($^W ? $Bits{all} : $DEFAULT), @_);
}

sub unimport {
    shift;
    my @off = map "-$_", grep $_ ne 'FATAL', @_;
    ${^WARNING_BITS} = _bits(${^WARNING_BITS} // ($^W ? $Bits{all} : $DEFAULT), @off ? @off : '-all');
}

sub register_categories {
    for my $name (@_) {
        next if $Bits{$name};
        $Offsets{$name} = $LAST_BIT;
        vec($_, $LAST_BIT,     1) = 1 for $Bits{$name},     $Bits{all};
        vec($_, $LAST_BIT + 1, 1) = 1 for $DeadBits{$name}, $DeadBits{all};
        $LAST_BIT += 2;
        $_ = _expand_bits($_) for $Bits{all}, $DeadBits{all};
    }
}

# Whether the category is enabled, and whether fatal, where the public function's caller was called from.
sub _state {
    my ($level, @subject) = @_;
    my $class    = ref $subject[0];
    my $category = $class || (@subject ? $subject[0] : caller 1);
    Croaker('not an object') if $class && !builtin::blessed($subject[0]);
    my $offset = $Offsets{$category} // return $NoOp{$category} ? () : Croaker(
        @subject ? "Unknown warnings category '$category'" : "package '$category' not registered for warnings");
    if (defined $level) {
        $level += 2;
    }
    elsif ($class) {
        for ($level = 2; do { package DB; () = caller $level }; $level++) {
            last if !@DB::args || index($DB::args[0] // '', "$class=") != 0;
            
        }
    }
    else {
        local ($@, $!);
        require Carp;
        $level = _error_loc();
    }
    my @frame = caller $level;
    my $mask  = !@frame ? $NONE : $frame[9] // ($^W ? $Bits{all} : $DEFAULT);
    $offset = 0 if $offset >= 8 * length $mask;
    (vec($mask, $offset, 1), vec($mask, $offset + 1, 1), @frame[1, 2]);
}

sub _error_loc { goto &Carp::short_error_loc }

sub _usage {
    my ($count, $least, $most, $parameters) = @_;
    Croaker('Usage: ' . (caller 1)[3] . "($parameters)") if $count < $least || $count > $most;
}

sub _issue {
    my ($message, $fatal, $file, $line) = @_;
    require Carp;
    local $Carp::CarpInternal{warnings} = 1;
    return $fatal ? Carp::croak($message) : Carp::carp($message) if !defined $file;
    $message .= " at $file line $line" . Carp::_input_position() . ".\n";
    $fatal ? die $message : CORE::warn $message;
}

sub enabled       { _usage(0 + @_, 0, 1, '[category]'); (_state(undef, @_))[0] // 0 }
sub fatal_enabled { _usage(0 + @_, 0, 1, '[category]'); (_state(undef, @_))[1] // 0 }

sub warn {
    _usage(0 + @_, 1, 2, "[category,] 'message'");
    _issue(pop, (_state(undef, @_))[1]);
}

sub warnif {
    _usage(0 + @_, 1, 2, "[category,] 'message'");
    my $message = pop;
    my ($enabled, $fatal) = _state(undef, @_);
    _issue($message, $fatal) if $enabled || $fatal;
}

sub enabled_at_level       { _usage(0 + @_, 2, 2, 'category, level'); (_state(@_[1, 0]))[0] // 0 }
sub fatal_enabled_at_level { _usage(0 + @_, 2, 2, 'category, level'); (_state(@_[1, 0]))[1] // 0 }

sub warn_at_level {
    _usage(0 + @_, 3, 3, "category, level, 'message'");
    _issue($_[2], (_state(@_[1, 0]))[1 .. 3]);
}

sub warnif_at_level {
    _usage(0 + @_, 3, 3, "category, level, 'message'");
    my ($enabled, $fatal, @place) = _state(@_[1, 0]);
    _issue($_[2], $fatal, @place) if $enabled || $fatal;
}

1;
