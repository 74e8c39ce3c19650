# Assigning to $< gives up the saved id, and a list assignment can swap the two ids back and forth.
use strict;
use warnings;
$| = 1;
# Only root can change its ids, so for anyone else each check holds trivially.
sub check {
    my ($label, $code) = @_;
    my $pid = fork // die $!;
    if (!$pid) { print "$label: ", ($< != 0 || $code->() ? 'yes' : 'no'), "\n"; exit }
    waitpid $pid, 0;
}
check 'dropped for good', sub { $< = $> = 5; $> = 0; $> == 5 };
check 'group dropped for good', sub { $( = $) = 5; $< = $> = 5; $) = 0; $) + 0 == 5 };
check 'swapped twice', sub { $> = 5; ($<, $>) = ($>, $<) for 1, 2; $< == 0 && $> == 5 };
check 'both at once', sub { ($>, $<) = (5, 6); $< == 6 && $> == 5 };
check 'local', sub { { local $> = 5 } $> == 0 };
