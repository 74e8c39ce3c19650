package Time::HiRes;
our $XS_VERSION = '1.9780';

# Perl's module runs one string eval as it loads, which shows in the numbers of later ones.
our $VERSION = eval $XS_VERSION;
require Exporter;
our @ISA = 'Exporter';

my @present = map "d_$_", qw(usleep ualarm gettimeofday getitimer setitimer nanosleep clock_gettime clock_getres clock
    clock_nanosleep hires_stat futimens utimensat hires_utime);
our @EXPORT_OK = (
    qw(alarm clock clock_getres clock_gettime clock_nanosleep getitimer gettimeofday lstat nanosleep setitimer sleep stat
    time tv_interval ualarm usleep utime CLOCKS_PER_SEC CLOCK_BOOTTIME CLOCK_HIGHRES CLOCK_MONOTONIC
    CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC_RAW CLOCK_PROCESS_CPUTIME_ID CLOCK_REALTIME CLOCK_REALTIME_COARSE
    CLOCK_SOFTTIME CLOCK_THREAD_CPUTIME_ID CLOCK_TIMEOFDAY ITIMER_PROF ITIMER_REAL ITIMER_REALPROF ITIMER_VIRTUAL
    TIMER_ABSTIME CLOCK_MONOTONIC_FAST CLOCK_MONOTONIC_PRECISE CLOCK_PROF CLOCK_REALTIME_FAST CLOCK_REALTIME_PRECISE
    CLOCK_REALTIME_RAW CLOCK_SECOND CLOCK_UPTIME CLOCK_UPTIME_COARSE CLOCK_UPTIME_FAST CLOCK_UPTIME_PRECISE
    CLOCK_UPTIME_RAW CLOCK_VIRTUAL), @present
);
*$_ = sub () { 1 } for @present;
require XSLoader;
XSLoader::load('Time::HiRes');

sub AUTOLOAD {
    my $name = our $AUTOLOAD =~ s/.*:://r;
    my (undef, $file, $line) = caller;
    die "Your vendor has not defined Time::HiRes macro $name, used at $file line $line\n" if grep $_ eq $name, @EXPORT_OK;
    die "$name is not a valid Time::HiRes macro at $file line $line\n";
}

sub tv_interval {
    my ($start, $end) = @_;
    $end //= [gettimeofday()];
    $end->[0] - $start->[0] + ($end->[1] - $start->[1]) / 1_000_000;
}

1;
