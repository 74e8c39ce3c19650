package Carp;
our $VERSION = '1.54';
require Exporter;
our @ISA         = 'Exporter';
our @EXPORT      = qw(confess croak carp);
our @EXPORT_OK   = qw(cluck verbose longmess shortmess);
our @EXPORT_FAIL = 'verbose';

our ($MaxEvalLen, $MaxArgLen, $MaxArgNums, $Verbose, $CarpLevel, $RefArgFormatter) = (0, 64, 8, 0, 0, undef);
our (%Internal, %CarpInternal);
$Internal{$_}++     for qw(Exporter Exporter::Heavy);
$CarpInternal{$_}++ for qw(Carp warnings);

BEGIN { ${^WARNING_BITS} = "\0" x 21 }

# Whether a trace notices an override of `caller` that leaves @DB::args alone.
sub CALLER_OVERRIDE_CHECK_OK () { 1 }

sub export_fail {
    shift;
    $Verbose = shift if $_[0] eq 'verbose';
    @_;
}

sub croak   { die shortmess(@_) }
sub confess { die longmess(@_) }
sub carp    { warn shortmess(@_) }
sub cluck   { warn longmess(@_) }

sub shortmess {
    local ($!, $^E);
    my $override = _override();
    local @CARP_NOT = scalar($override ? $override->() : CORE::caller);
    shortmess_heavy(@_);
}

sub longmess {
    local ($!, $^E);
    my $override = _override();
    my $package  = $override ? $override->() : CORE::caller;
    local $CarpLevel = $CarpLevel + !($Internal{$package} || $CarpInternal{$package});
    longmess_heavy(@_);
}

sub shortmess_heavy {
    return longmess_heavy(@_) if $Verbose;
    return @_                 if ref $_[0];
    my $level = short_error_loc();
    $level ? ret_summary($level, @_) : longmess_heavy(@_);
}

sub longmess_heavy {
    return wantarray ? @_ : $_[0] if ref $_[0];
    ret_backtrace(long_error_loc(), @_);
}

sub _override { $CORE::GLOBAL::{caller} && defined &{'CORE::GLOBAL::caller'} && \&{'CORE::GLOBAL::caller'} }

# `caller` as seen from the calling sub, through any override. With a second argument it fills @DB::args.
sub _caller {
    my $override = _override();
    my @frame    = @_ > 1 ? do { package DB; $override ? $override->($_[0] + 1) : CORE::caller($_[0] + 1) }
      : $override ? $override->($_[0] + 1) : CORE::caller($_[0] + 1);
    wantarray ? @frame : $frame[0];
}

# Both of these give a level for `caller` in the sub that calls them.
sub long_error_loc {
    for my $hidden (\%Internal, {}) {
        my $skip = $CarpLevel;
        for (my $level = 1; my @frame = _caller($level); $level++) {
            return $level - 1 if !($CarpInternal{ $frame[0] } || $skip-- > 0 || $hidden->{ $frame[0] });
        }
    }
    1;
}

sub short_error_loc {
    my ($skip, %trusted) = $CarpLevel;
    my $callee = _caller(1);
    for (my $level = 2; my @frame = _caller($level); $level++) {
        (my $called, $callee) = ($callee, $frame[0]);
        next if $Internal{$callee} || $CarpInternal{$callee} || $CarpInternal{$called};
        next if trusts($called, $callee, \%trusted) || trusts($callee, $called, \%trusted);
        return $level - 1 if $skip-- <= 0;
    }
    0;
}

sub trusts {
    my ($package, $other, $cache) = @_;
    $cache->{$package} ||= do {
        my ($found, @pending) = ({}, $package);
        while (@pending) {
            my $next = pop @pending;
            push @pending, trusts_directly($next) if !$found->{$next}++;
        }
        $found;
    };
    $cache->{$package}{$other};
}

sub trusts_directly {
    my $stash = \%{"$_[0]::"};
    for my $name (qw(CARP_NOT ISA)) {
        my $list = ref \$stash->{$name} eq 'GLOB' && *{ $stash->{$name} }{ARRAY} if exists $stash->{$name};
        return @$list if $list && @$list;
    }
    return;
}

sub _input_position {
    my $handle = ${^LAST_FH};
    return '' if !$handle || !*$handle{IO} || !$.;
    sprintf ', <%s> %s %d', *$handle{NAME}, $/ eq "\n" ? 'line' : 'chunk', $.;
}

sub _thread {
    my $id = $INC{'threads.pm'} && 'threads'->can('tid') && 'threads'->tid;
    $id ? " thread $id" : '';
}

sub ret_summary {
    my ($level, @message) = @_;
    my (undef, $file, $line) = _caller($level + 1);
    join('', @message) . " at $file line $line" . _thread() . ".\n";
}

sub ret_backtrace {
    my ($level, @message) = @_;
    my (undef, $file, $line) = _caller(++$level);
    my $text = join('', @message) . " at $file line $line" . _thread() . _input_position() . ".\n";
    while (my %frame = caller_info(++$level)) {
        $text .= "\t$frame{sub_name} called at $frame{file} line $frame{line}" . _thread() . "\n";
    }
    $text;
}

sub caller_info {
    my %frame;

    # Nothing else has a reference to %frame, so finding this one afterwards shows that `caller` left the array alone.
    local @DB::args = \%frame;
    @frame{qw(pack file line sub has_args wantarray evaltext is_require)} = _caller($_[0] + 1, 1);
    return if !defined $frame{file};
    my $name = get_subname(\%frame);
    if ($frame{has_args} && @DB::args == 1 && builtin::refaddr($DB::args[0]) == \%frame) {
        $name .= '(** Incomplete caller override detected' . _override_name() . '; @DB::args were not set **)';
    }
    elsif ($frame{has_args}) {
        my $shown = $MaxArgNums && @DB::args > $MaxArgNums ? $MaxArgNums : @DB::args;
        my $more  = @DB::args > $shown;
        my @copy  = map { local $@; my $copy; eval { $copy = $_; 1 } ? $copy : '** argument not available anymore **' }
          @DB::args[0 .. $shown - 1];
        $name .= '(' . join(', ', map(format_arg($_), @copy), $more ? '...' : ()) . ')';
    }
    $frame{sub_name} = $name;
    wantarray ? %frame : \%frame;
}

# The override is named only in a program that has loaded B.
sub _override_name {
    my $override = $::{'B::'} && defined &{'B::svref_2object'} && _override() or return '';
    my $glob     = &{'B::svref_2object'}($override)->GV;
    my $name     = $glob->STASH->NAME . '::' . $glob->NAME;
    $name eq 'CORE::GLOBAL::caller' ? '' : " in &$name";
}

sub get_subname {
    my $frame = shift;
    my $text  = $frame->{evaltext};
    return $frame->{sub} eq '(eval)' ? 'eval {...}' : $frame->{sub} // '__ANON__::__ANON__' if !defined $text;
    return "require $text" if $frame->{is_require};
    "eval '" . str_len_trim($text =~ s/([\\'])/\\$1/gr, $MaxEvalLen) . "'";
}

sub str_len_trim {
    my ($text, $limit) = @_;
    $limit > 2 && length $text > $limit ? substr($text, 0, $limit - 3) . '...' : $text;
}

our $in_formatter;

sub format_arg {
    my $value = shift;
    return 'undef' if !defined $value;
    if (ref $value) {
        if (!$in_formatter) {
            local $in_formatter = 1;
            local ($@, $SIG{__DIE__});
            return $value->CARP_TRACE if builtin::blessed($value) && eval { $value->can('CARP_TRACE') };
            return $value if $RefArgFormatter && eval { $value = $RefArgFormatter->($value); 1 };
        }
        BEGIN { $^H |= 0x1000000 }
        return "$value";
    }
    return $value if $value =~ /\A-?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?\z/;
    my ($text, $dots) = _shorten($value);
    '"' . _printable($text =~ s/(["\\\$\@])/\\$1/gr) . "\"$dots";
}

sub _shorten   { $MaxArgLen > 2 && length $_[0] > $MaxArgLen ? (substr($_[0], 0, $MaxArgLen - 3), '...') : ($_[0], '') }
sub _printable { $_[0] =~ s/([^ -~])/sprintf '\x{%x}', ord $1/ger }

sub Regexp::CARP_TRACE {
    my ($pattern, $flags) = re::regexp_pattern($_[0]);
    return format_arg($_[0]) if !defined $pattern;
    my ($text, $dots) = _shorten(_printable($pattern));
    "qr($text)$dots$flags";
}

1;
