# Loads a module, and returns its subs and its tables of exports. With no module, it returns the interpreter's subs.
my sub subs {
    my @subs;
    my @packages = 'main';
    while (defined(my $package = shift @packages)) {
        for my $name (keys %{"${package}::"}) {
            if ($name =~ /^(\w+)::\z/) {
                push @packages, $package eq 'main' ? $1 : "${package}::$1" if $1 ne 'main' && $1 ne 'CORE';
            }
            elsif ($name =~ /^\w+\z/ && exists &{"${package}::$name"}) {
                push @subs, "${package}::$name";
            }
        }
    }
    @subs;
}

sub {
    my ($module, $is_embedded, $has_native_half) = @_;
    my %before = map { $_ => 1 } $module ? subs() : ();
    if ($is_embedded) {
        require($module =~ s{::}{/}gr . '.pm');
        # Some tables are filled in by the first import.
        package Importer;
        eval { $module->import } if $has_native_half && !@{"${module}::EXPORT_OK"};
    }
    elsif ($module) {
        require XSLoader;
        %before = map { $_ => 1 } subs();
        XSLoader::load($module);
    }
    my @own = grep {
        my $package = s/::\w+\z//r;
        $package eq $module || !$before{$_} && $package ne 'Importer' && !$INC{ $package =~ s{::}{/}gr . '.pm' };
    } subs();
    my $tags = \%{"${module}::EXPORT_TAGS"};
    [
        [map [$_, prototype \&$_], @own],
        [@{"${module}::EXPORT"}], [@{"${module}::EXPORT_OK"}],
        [map [$_, $tags->{$_}], keys %$tags],
    ];
}
