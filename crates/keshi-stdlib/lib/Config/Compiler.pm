package Config::Compiler;

# How C extensions are built. Where there is no `cc`, a distribution that looks for it takes its pure-Perl route.
sub values {
    my $flags     = '-D_GNU_SOURCE -fwrapv -fno-strict-aliasing -pipe -I/usr/local/include';
    my $libraries = '-lpthread -ldl -lm -lc';
    my $macros;
    my $macro = sub { $macros //= { (Config::Native::macros() // '') =~ /^#define (\w+) (.*)/mg } };
    (
        cc => 'cc', ld => 'cc', cpp => 'cpp', cpprun => 'cc -E', cppstdin => 'cc -E', ccname => 'gcc', optimize => '-O2',
        cccdlflags => '-fPIC', ccdlflags => '-Wl,-E', lddlflags => '-shared -L/usr/local/lib',
        ccwarnflags => '-Wall -Wextra', ccstdflags => '-std=gnu99', usrinc => '/usr/include',
        incpth => sub { join ' ', grep -d, qw(/usr/local/include /usr/include/x86_64-linux-gnu /usr/include) },
        locincpth => '/usr/local/include', loclibpth => '/usr/local/lib', plibpth => '', libc => '',
        rm_try => 'rm -f try try.[cho] a.out',
        map({ ($_, $flags) } qw(ccflags cppflags ccflags_nolargefiles)),
        map({ ($_, '-L/usr/local/lib') } qw(ldflags ldflags_nolargefiles)),
        map({ ($_, $libraries) } qw(libs perllibs libs_nolargefiles)),
        map({ ($_, $libraries =~ s/-l//gr) } qw(libswanted libswanted_nolargefiles)),
        map({ ($_, sub { $Config::Config{libpth} }) } qw(glibpth libspath)),
        gccversion => sub { ($macro->()->{__VERSION__} // '') =~ tr/"//dr },
        cppsymbols => sub {
            my $defined = $macro->();
            join ' ', map "$_=$defined->{$_}", grep $defined->{$_} =~ /^\d+\z/, sort keys %$defined;
        },
    );
}

1;
