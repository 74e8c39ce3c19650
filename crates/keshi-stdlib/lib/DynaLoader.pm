package DynaLoader;
our $VERSION = '1.57';
our (@dl_modules, @dl_shared_objects, @dl_librefs, @dl_require_symbols, @dl_resolve_using);
our ($dl_dlext, $dl_so, $dlsrc) = qw(so so dl_dlopen.xs);
our $dl_debug //= $ENV{PERL_DL_DEBUG} || 0;
require XSLoader;
require Config;
boot_DynaLoader('DynaLoader');

our @dl_library_path = (split(' ', $Config::Config{libpth}), split /:/, $ENV{LD_LIBRARY_PATH} // '');

sub bootstrap {
    if (!$_[0]) {
        require Carp;
        Carp::confess('Usage: DynaLoader::bootstrap(module)');
    }
    goto &_bootstrap;
}
*bootstrap_inherit = \&bootstrap;

sub dl_load_flags { 0 }
sub dl_expandspec { -f $_[0] ? $_[0] : undef }
sub croak         { require Carp; Carp::croak(@_) }

# Runs the .bs file that lies beside a shared object.
sub _run_settings {
    my $file = shift;
    local $@;
    do($file =~ m{^/} ? $file : "./$file");
    warn "$file: $@\n" if $@;
}

sub dl_findfile {
    my (@directories, @found);
    for my $wanted (@_) {
        my $is_path = $wanted =~ m{/};
        if    ($is_path && -f $wanted)  { push @found, $wanted }
        elsif ($wanted =~ /^-L(.*)/s)   { push @directories, $1 }
        elsif ($is_path && -d $wanted)  { push @directories, $wanted }
        else {
            my @names = $wanted =~ /^-l(.*)/s ? ("lib$1.so", "lib$1.a")
                : ($wanted =~ /\.so\z/ ? () : "$wanted.so", $is_path ? () : "lib$wanted.so", $wanted);
            my @files = grep -f, map { my $directory = $_; map "$directory/$_", @names } @directories, @dl_library_path;
            push @found, $files[0] if @files;
        }
    }
    wantarray ? @found : $found[0];
}

sub dl_find_symbol_anywhere {
    for my $library (@dl_librefs) {
        my $address = dl_find_symbol($library, $_[0], 1);
        return $address if $address;
    }
    undef;
}

1;
