package O;
our $VERSION = '1.03';
use B ();

our $BEGIN_output;
my (@requests, $real_output);

# `-q` holds back what the program prints while it is compiled; `-qq` drops "syntax OK" too.
sub import {
    my (undef, @options) = @_;
    my $quiet   = @options && $options[0] =~ /^-qq?\z/ ? shift @options : '';
    my $backend = shift @options // die "use O: name a back end, as in -MO=Deparse\n";
    if ($quiet && !$real_output) {
        open $real_output, '>&', \*STDOUT or die "use O: can't duplicate STDOUT: $!\n";
        close STDOUT;
        open STDOUT, '>', \$BEGIN_output;
    }
    # Its native half needs XSLoader, which the program that is compiled may replace.
    require B::Deparse if $backend eq 'Deparse';
    B::minus_c();
    B::save_BEGINs();
    push @requests, [$quiet, $backend, @options];
    eval 'CHECK { _run(@{ pop @requests }) } 1' or die $@;
}

sub _run {
    my ($quiet, $backend, @options) = @_;
    if ($real_output) {
        close STDOUT;
        open STDOUT, '>&', $real_output or die "use O: can't restore STDOUT: $!\n";
        undef $real_output;
    }
    # A program that failed to compile has nothing to show.
    return unless ${ B::main_cv() };
    eval { require("B/$backend.pm" =~ s{::}{/}gr) } or die "Loading compiler backend 'B::$backend' failed: $@";
    my $compile = "B::$backend"->can('compile') // die "B::$backend has no sub named compile\n";
    my $action  = $compile->(@options);
    die $action unless ref $action eq 'CODE';
    our $savebackslash = $\;
    local ($\, $", $,) = (undef, ' ', '');
    $action->();
    close STDERR if $quiet eq '-qq';
}

1;
