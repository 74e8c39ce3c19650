# POSIX and Fcntl declare what they load later or lack, and strftime moves a time that the zone does not have.
use strict;
use warnings;
use POSIX qw(O_RDONLY S_ISDIR strftime);
BEGIN { $SIG{__WARN__} = sub { print "warning: @_" } }
use Fcntl qw(O_RDONLY S_ISDIR);

print POSIX::getpid == $$ ? 'same pid' : 'other pid', "\n";
print join(',', map POSIX->can($_) ? 1 : 0, qw(getuid fopen sleep tolower EADV)), "\n";
for my $missing (sub { Fcntl::O_EXLOCK }, sub { POSIX::CLK_TCK }, sub { POSIX::stdin() }) {
    print eval { $missing->(); 1 } ? 'known' : $@ =~ s/ at .*//sr, "\n";
}

$ENV{TZ} = 'EST5EDT,M3.2.0,M11.1.0';
POSIX::tzset();
for my $daylight (-1, 0, 1) {
    print join(' | ', map strftime('%F %T', @$_, 0, 0, $daylight), [ 0, 30, 2, 10, 2, 124 ], [ 60, 59, 23, 31, 11, 116 ]), "\n";
}
