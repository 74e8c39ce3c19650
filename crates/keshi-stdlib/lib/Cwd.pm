package Cwd;
our $VERSION = '3.95';
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT    = qw(cwd getcwd fastcwd fastgetcwd);
our @EXPORT_OK = qw(chdir abs_path fast_abs_path realpath fast_realpath);
require XSLoader;
XSLoader::load('Cwd');

*$_ = \&getcwd       for qw(cwd fastcwd fastgetcwd _perl_getcwd);
*$_ = \&bsd_realpath for qw(abs_path realpath _perl_abs_path);
*fast_realpath = \&fast_abs_path;

# Unlike abs_path, this wants the last part to exist too.
sub fast_abs_path {
    my $path = @_ ? shift : '.';
    return bsd_realpath($path) if -e $path;
    require Errno;
    $! = Errno::ENOENT();
    undef;
}

# Like the built-in, but keeps $ENV{PWD} up to date.
sub chdir {
    my $directory = @_ ? shift : $ENV{HOME} // '';
    CORE::chdir $directory or return 0;
    $ENV{PWD} = !ref $directory && $directory =~ m{^/} ? $directory =~ s{//+}{/}gr : getcwd();
    1;
}

1;
