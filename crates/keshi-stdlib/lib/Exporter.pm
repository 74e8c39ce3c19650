package Exporter;
our $VERSION     = '5.79';
our $ExportLevel = 0;
our $Verbose ||= 0;
our %Cache;

# Plain lists of subs are handled here; anything else goes to Exporter::Heavy.
sub import {
    my $source = shift;
    my $target = caller $ExportLevel;
    if ($source eq 'Exporter' && @_ && $_[0] eq 'import') {
        *{"${target}::import"} = \&import;
        return;
    }
    my $names = @_ ? \@_ : \@{"${source}::EXPORT"};
    my $known = $Cache{$source} ||= {};
    if (!%$known) {
        @$known{ @{"${source}::EXPORT"}, @{"${source}::EXPORT_OK"} } = ();
    }
    my $heavy = $Verbose || ${"${source}::"}{EXPORT_FAIL} && @{"${source}::EXPORT_FAIL"};
    for my $name (@$names) {
        $heavy = 1, last if !exists $known->{$name} || $name =~ tr/0-9A-Za-z_//c;
    }
    return export($source, $target, @_) if $heavy;
    local $SIG{__WARN__} = \&_blame_caller if !$SIG{__WARN__};
    *{"${target}::$_"} = \&{"${source}::$_"} for @$names;
}

sub _blame_caller {
    require Carp;
    Carp::carp($_[0] =~ s/ at \S*Exporter\S*\.pm line \d+.*\n//r);
}

sub export_fail { shift; @_ }

sub export          { _load_heavy(); goto &Exporter::Heavy::heavy_export }
sub export_to_level { _load_heavy(); goto &Exporter::Heavy::heavy_export_to_level }
sub export_tags     { _load_heavy(); goto &Exporter::Heavy::heavy_export_tags }
sub export_ok_tags  { _load_heavy(); goto &Exporter::Heavy::heavy_export_ok_tags }
sub require_version { _load_heavy(); goto &Exporter::Heavy::heavy_require_version }

sub _load_heavy { local ($@, $!); require Exporter::Heavy }

1;
