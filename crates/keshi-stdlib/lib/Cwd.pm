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

my $knows_pwd;

# Trusts the $ENV{PWD} that was inherited only if it names this directory.
sub chdir_init {
    my ($here, $named) = map join(' ', (stat)[0, 1]), '.', $ENV{PWD} // '';
    $ENV{PWD} = getcwd() if !$here || $here ne $named;
    $knows_pwd = 1;
}

# Like the built-in, but keeps $ENV{PWD} up to date. As in a shell, that follows the names and not the links.
sub chdir {
    my $directory = @_ ? shift : '';
    $directory =~ s{//+}{/}g if !ref $directory;
    chdir_init() if !$knows_pwd;
    CORE::chdir $directory or return 0;
    if (ref $directory eq 'GLOB' || $directory =~ m{^/}) {
        $ENV{PWD} = ref $directory eq 'GLOB' ? getcwd() : "$directory";
        return 1;
    }
    my @parts = grep length, split m{/}, $ENV{PWD};
    $_ eq '..' ? pop @parts : push @parts, $_ for grep $_ ne '.', split m{/}, $directory;
    $ENV{PWD} = '/' . join '/', @parts;
    1;
}

1;
