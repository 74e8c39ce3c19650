package Config;
our $VERSION   = '5.044000';
our @EXPORT    = '%Config';
our @EXPORT_OK = qw(
    myconfig config_sh config_vars config_re compile_date local_patches bincompat_options non_bincompat_options
    header_files
);
our %Config;

sub import {
    shift;
    my $package = caller;
    for my $name (@_ ? @_ : @EXPORT) {
        if ($name eq '%Config') { *{"${package}::Config"} = \%Config; next }
        die "\"$name\" is not exported by the Config module\n" if !grep $_ eq $name, @EXPORT_OK;
        *{"${package}::$name"} = \&$name;
    }
}

# The values asked for most. Any other key loads the rest.
my %value = (
    archname => 'x86_64-linux-keshi', version => '5.44.0', osname => 'linux', path_sep => ':', perlpath => $^X,
    useithreads => 'define', usethreads => 'define', d_fork => 'define', d_pseudofork => undef, useperlio => 'define',
    usedl => 'define', dlext => 'so', so => 'so', exe_ext => '', _exe => '', ivsize => 8, uvsize => 8, nvsize => 8,
    ptrsize => 8, intsize => 4, longsize => 8, byteorder => 12345678, inc_version_list => '', taint_support => 'define',
    libpth => sub { join ' ', grep -d, map { ("$_/x86_64-linux-gnu", "${_}64", $_) } qw(/usr/local/lib /usr/lib /lib) },
);
my $complete;

sub _all {
    return \%value if $complete++;
    local ($@, $!, $_);
    _define_natives();
    require Config::Platform;
    %value = (Config::Platform::values(), %value);
    \%value;
}

# A value that looks at the machine, runs a program or writes files is a sub until it is first read.
sub _settle {
    local ($@, $!, $?, $_);
    $value{ $_[0] } = $value{ $_[0] }->();
}

my @pending;

sub FETCH {
    my $found = exists $value{ $_[1] } ? $value{ $_[1] } : _all()->{ $_[1] };
    ref $found ? _settle($_[1]) : $found;
}

sub TIEHASH  { bless \%value }
sub EXISTS   { exists $value{ $_[1] } || exists _all()->{ $_[1] } }
sub FIRSTKEY { @pending = sort keys %{ _all() }; &NEXTKEY }
sub NEXTKEY  { shift @pending }
sub STORE    { die "%Config::Config is read-only\n" }
*DELETE = *CLEAR = \&STORE;
sub DESTROY { }
tie %Config, 'Config';

sub _line     { "$_[0]='" . ($Config{ $_[0] } // 'undef') . "'" }
sub config_sh { join '', map _line($_) . "\n", keys %Config }
sub config_re { my $pattern = shift; map _line($_), grep /^(?:$pattern)\z/, keys %Config }

sub config_vars {
    for my $query (@_) {
        my ($bare, $name, $inline) = $query =~ /^(:?)(.*?)(:?)\z/s;
        my @lines = $name =~ /\W/ ? eval { config_re($name) } : exists $Config{$name} ? _line($name) : "$name='UNKNOWN'";
        print "$name: not found\n" if !@lines;
        print $bare ? s/^\w+=//r : $_, $inline ? ' ' : ";\n" for @lines;
    }
}

sub myconfig {
    my @sections = (
        Platform => 'osname osvers archname uname config_args hint useposix d_sigaction useithreads usemultiplicity
            use64bitint use64bitall uselongdouble usemymalloc default_inc_excludes_dot',
        Compiler => 'cc ccflags optimize cppflags ccversion gccversion gccosandvers intsize longsize ptrsize doublesize
            byteorder doublekind d_longlong longlongsize d_longdbl longdblsize longdblkind ivtype ivsize nvtype nvsize
            Off_t lseeksize alignbytes prototype',
        'Linker and Libraries' => 'ld ldflags libpth libs perllibs libc so useshrplib libperl gnulibc_version',
        'Dynamic Linking'      => 'dlsrc dlext d_dlsymun ccdlflags cccdlflags lddlflags',
    );
    my %key  = (uname => 'myuname', Off_t => 'lseektype');
    my $text = "Summary of my perl5 (revision 5 version 44 subversion 0) configuration:\n   \n";
    while (my ($title, $names) = splice @sections, 0, 2) {
        $text .= "  $title:\n";
        for (split ' ', $names) {
            my $quote = /^(?:cc|ld|uname|optimize|Off_t)\z|(?:flags|args|version|andvers|type)\z/ ? "'" : '';
            $text .= "    $_" . (/^(?:cc|ld)flags/ ? ' ' : '') . "=$quote" . ($Config{ $key{$_} // $_ } // 'undef') . "$quote\n";
        }
    }
    "$text\n";
}

sub bincompat_options     { qw(HAS_TIMES MULTIPLICITY PERLIO_LAYERS USE_64_BIT_ALL USE_64_BIT_INT USE_LARGE_FILES USE_PERLIO) }
sub non_bincompat_options { qw(PERL_COPY_ON_WRITE PERL_PRESERVE_IVUV) }
sub header_files          { _all(); sort { $a cmp $b } Config::Native::headers() }

# Keshi has no patches, and its builds carry no date.
sub local_patches { }
sub compile_date  { }

1;
