package Config::Install;

# The part of %Config that build tools read. Every kind of installation goes to Keshi's own site directory.
sub values {
    my $site      = Config::Native::site_directory() // '';
    my $directory = $^X =~ s{/[^/]*\z}{}r;
    my @found     = grep !ref && $_ ne "$site/lib", @INC;
    my $holding   = sub { (map { my $file = $_; grep -f "$_/$file", @found } @_)[0] };

    # Every Makefile depends on Config.pm in archlib, and warns unless it is the one that was loaded.
    my $archlib;
    my $headers = sub {
        $archlib //= Config::Native::write_archlib(scalar $holding->(qw(CORE/config.h IO/Handle.pm))) // '';
        $INC{'Config.pm'} = "$archlib/Config.pm" if length $archlib;
        $archlib;
    };

    # An installer that finds no writable site directory installs where Keshi would not look.
    my $made = sub {
        my $path = "$site/$_[0]";
        sub {
            if (length $site && !${^TAINT}) { mkdir substr $path, 0, $+[0] while $path =~ m{[^/]+}g }
            $path;
        };
    };

    my %read = (
        privlib => sub { $holding->(qw(ExtUtils/typemap File/Basename.pm)) // '' },
        prefix => sub { $directory =~ s{/[^/]*\z}{}r || '/' },
        archlib => $headers, bin => $directory, scriptdir => $directory, siteprefix => $site, sitelib => "$site/lib", sitearch => "$site/lib",
        sitebin => "$site/bin", sitescript => "$site/bin", installprefix => $site,
        map { ($_, '', "site$_", '', "vendor$_", '') } qw(man1dir man3dir html1dir html3dir),
    );
    (
        map({ ($_, $read{$_} // '', "${_}exp", $read{$_} // '') } keys %read, map "vendor$_", qw(lib arch bin script prefix)),
        map({ ("install$_", $made->('lib')) } qw(privlib archlib sitelib sitearch)),
        map({ ("install$_", $made->('bin')) } qw(bin script sitebin sitescript)),
        map({ ("install$_", '', "installsite$_", '', "installvendor$_", '') } qw(man1dir man3dir html1dir html3dir)),
        map({ ("installvendor$_", '') } qw(lib arch bin script)),
        sitelib_stem => "$site/lib", installstyle => 'lib', usevendorprefix => undef, userelocatableinc => undef, man1ext => 1, man3ext => '3pm',
        installusrbinperl => undef, versiononly => undef, libperl => 'libperl.a', dlsrc => 'dl_dlopen.xs',
        map({ ($_, $_) } qw(bzip2 cmp cut date egrep expr find gzip less more nm nroff perl ranlib tar uname uniq zip)),
        eunicefix => ':', full_ar => 'ar', lns => 'ln -s', make_set_make => '#', cf_by => '', cf_email => '', perladmin => '',
    );
}

1;
