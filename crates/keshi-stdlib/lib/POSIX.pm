package POSIX;
our $VERSION = '2.26';

# Programs count on these two coming with POSIX.
require Carp;
require Fcntl;
require XSLoader;
XSLoader::load('POSIX');

my sub load { local ($@, $!); require $_ for @_ }

# Most programs want a few native functions, so the long lists and the Perl half load on demand.
sub import {
    if (@_ > 1 && $_[0] eq 'POSIX' && !grep tr/0-9A-Za-z_//c || !defined &$_, @_[1 .. $#_]) {
        my $package = caller($Exporter::ExportLevel // 0);
        *{"${package}::$_"} = \&$_ for @_[1 .. $#_];
        return;
    }
    @_ = map /^\w+_h\z/ ? ":$_" : $_, @_;
    load_imports();
    goto &Exporter::import;
}

sub load_imports { load('POSIX/Exports.pm', 'Exporter.pm') }

sub AUTOLOAD {
    my ($package, $name) = our $AUTOLOAD =~ /(.*)::(.*)/s;
    return if $name eq 'DESTROY';
    my $wanted = $AUTOLOAD;
    load($package ne 'POSIX' ? 'POSIX/Classes.pm' : 'POSIX/Builtins.pm');
    goto &$wanted if defined &$wanted;
    @_ = $name;
    goto &constant;
}

# Says why there is no such constant.
sub constant {
    my $name = shift;
    load_imports();
    my (undef, $file, $line) = caller;
    die "$name is not a valid POSIX macro at $file line $line\n" if $name =~ /[a-z]/ || !grep $_ eq $name, @EXPORT, @EXPORT_OK;
    die "Your vendor has not defined POSIX macro $name, used at $file line $line\n";
}
*{"POSIX::${_}::AUTOLOAD"} = \&AUTOLOAD for qw(SigAction SigRt Termios);

# Programs test whether these exist before they call them.
sub sigaction { load('POSIX/Classes.pm') if !defined &_sigaction; &_sigaction }
sub POSIX::SigAction::new;
sub POSIX::Termios::new;

sub POSIX::SigRt::TIEHASH { bless {}, shift }
tie our %SIGRT, 'POSIX::SigRt';

sub usage { croak("Usage: POSIX::$_[0]") }
sub croak { local @CARP_NOT = map "POSIX::$_", qw(SigRt Termios); &Carp::croak }

1;
