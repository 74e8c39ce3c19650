package Cwd;
our $VERSION = '3.95';
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT    = qw(cwd getcwd fastcwd fastgetcwd);
our @EXPORT_OK = qw(chdir abs_path fast_abs_path realpath fast_realpath);
require XSLoader;
XSLoader::load('Cwd');

*$_ = \&getcwd       for qw(cwd fastcwd fastgetcwd);
*$_ = \&bsd_realpath for qw(abs_path realpath fast_abs_path fast_realpath);

# Like the built-in, but keeps $ENV{PWD} up to date.
sub chdir {
    my $directory = @_ ? shift : $ENV{HOME} // '';
    CORE::chdir $directory or return 0;
    $ENV{PWD} = !ref $directory && $directory =~ m{^/} ? $directory =~ s{//+}{/}gr : getcwd();
    1;
}

1;
