# How the modules that face the system convert their arguments, and what they leave in $!.
use v5.44;
use POSIX ();
use Time::HiRes ();

package Number { use overload '0+' => sub { $_[0][0] }, fallback => 1 }
$SIG{__WARN__} = sub ($message) { say 'warned: ', $message =~ s/ at .*//sr };

say POSIX::strftime('%F', 0, 0, 0, 4, 5, 106, undef, 'x');
print POSIX::asctime(1, 2, 3, 4, 5, 106, bless [3], 'Number');

POSIX::strtod('1e999');
$! = POSIX::EPERM;
say POSIX::sysconf(POSIX::_SC_TZNAME_MAX) // 'no limit', ' ', $! == POSIX::EPERM ? 'kept' : 'changed';
say POSIX::sysconf(-5) // 'unknown', ' ', $! == POSIX::EINVAL ? 'refused' : 'accepted';

for my $call (sub { &Time::HiRes::usleep() }, sub { &Time::HiRes::nanosleep() }, sub { Time::HiRes::sleep(bless [-2], 'Number') }) {
    eval { $call->() };
    say $@ =~ s/ at .*//sr;
}
