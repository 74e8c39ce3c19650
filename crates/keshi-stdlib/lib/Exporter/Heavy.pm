package Exporter::Heavy;
require Exporter;
our $VERSION = $Exporter::VERSION;

sub heavy_export {
    my ($source, $target, @requests) = @_;
    my @names = @requests ? _expand($source, @requests) : @{"${source}::EXPORT"};
    _check_failures($source, @names) if ${"${source}::"}{EXPORT_FAIL};
    warn "Importing into $target from $source: ", join ', ', sort @names if $Exporter::Verbose;
    local $SIG{__WARN__} = \&Exporter::_blame_caller if !$SIG{__WARN__};
    for my $symbol (@names) {
        my ($sigil, $name) = $symbol =~ tr/0-9A-Za-z_//c && $symbol =~ /^(\W)(.*)/s ? ($1, $2) : ('&', $symbol);
        my $from = "${source}::$name";
        *{"${target}::$name"} = $sigil eq '&' ? \&$from : $sigil eq '$' ? \$$from : $sigil eq '@' ? \@$from
            : $sigil eq '%' ? \%$from : $sigil eq '*' ? *$from : _croak("Can't export symbol: $symbol");
    }
}

# Turns tags, patterns, negations and version checks into a list of names that may be exported.
sub _expand {
    my ($source, @requests) = @_;
    my $default = \@{"${source}::EXPORT"};
    my $known   = $Exporter::Cache{$source} ||= {};
    my $refresh = sub { @$known{ map { $_, s/^&//r } @$default, @{"${source}::EXPORT_OK"} } = () };
    my (@names, @errors, $failed);
    unshift @requests, ':DEFAULT' if substr($requests[0], 0, 1) eq '!';
    for my $request (@requests) {
        my $remove = $request =~ s/^!//;
        my @chosen = $request;
        if ($request =~ /^:(.*)/s) {
            my $list = $1 eq 'DEFAULT' ? $default : ${"${source}::EXPORT_TAGS"}{$1};
            $failed = 1, _carp("\"$1\" is not defined in %${source}::EXPORT_TAGS") if !$list;
            @chosen = @{ $list || [] };
        }
        elsif ($request =~ m{^/(.*)/\z}s) {
            my $pattern = $1;
            $refresh->();
            @chosen = grep /$pattern/, keys %$known;
        }
        elsif ($request =~ /^\d/ && !exists $known->{$request}) {
            $source->VERSION($request);
            return           if @requests == 2 && !$requests[1];
            return @$default if @requests == 1;
            next;
        }
        if ($remove) {
            my %removed = map { $_ => 1 } @chosen;
            @names = grep !$removed{$_}, @names;
        }
        else {
            push @names, @chosen;
        }
    }
    my %seen;
    @names = grep !$seen{$_}++, @names;
    my @unknown = grep !exists $known->{$_} && !exists $known->{s/^&//r}, @names;
    $refresh->() if @unknown;
    @errors = map "\"$_\" is not exported by the $source module\n", grep !exists $known->{s/^&//r}, @unknown;
    _croak(@errors, "Can't continue after import errors") if @errors || $failed;
    @names;
}

sub _check_failures {
    my ($source, @names) = @_;
    my %restricted = map { s/^&//r => 1 } @{"${source}::EXPORT_FAIL"};
    my @suspects   = grep $restricted{s/^&//r}, @names or return;
    my @failed     = $source->export_fail(@suspects)   or return;
    _carp("\"$_\" is not implemented by the $source module on this architecture") for @failed;
    _croak("Can't continue after import errors");
}

sub heavy_export_to_level {
    my ($source, $level, undef, @requests) = @_;
    $source->export(scalar caller $level, @requests);
}

sub _add_tags {
    my ($package, $list, @words) = @_;
    my $tags = \%{"${package}::EXPORT_TAGS"};
    push @{"${package}::$list"}, map $tags->{$_} ? @{ $tags->{$_} } : $_, @words ? @words : keys %$tags;
    my @strays = grep !$tags->{$_}, @words;
    _carp(join(', ', @strays) . " are not tags of $package") if @strays && $^W;
}

sub heavy_export_tags     { _add_tags(scalar caller, 'EXPORT',    @_) }
sub heavy_export_ok_tags  { _add_tags(scalar caller, 'EXPORT_OK', @_) }
sub heavy_require_version { (ref $_[0] || $_[0])->VERSION($_[1]) }

sub _carp  { require Carp; Carp::carp(@_) }
sub _croak { require Carp; Carp::croak(@_) }

1;
