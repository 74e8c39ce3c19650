# A handler from sigaction gets each queued signal, and can end a read that SA_RESTART would go on with.
use strict;
use warnings;
use POSIX qw(:signal_h);
my ($count, $set) = (0, POSIX::SigSet->new(POSIX::SIGRTMIN()));
sigaction(POSIX::SIGRTMIN(), POSIX::SigAction->new(sub { $count++ }));
sigprocmask(SIG_BLOCK, $set);
kill RTMIN => $$ for 1 .. 5;
sigprocmask(SIG_UNBLOCK, $set);
print "handled: $count\n";

sigaction(SIGALRM, POSIX::SigAction->new(sub { die "timeout\n" }, POSIX::SigSet->new, SA_RESTART));
pipe my $in, my $out or die $!;
alarm 1;
eval { sysread $in, my $byte, 1 };
print $@;
