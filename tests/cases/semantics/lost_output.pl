# Output that cannot be written is reported by print, by close, and when a handle closes by itself.
use strict;
use warnings;
$| = 1;
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at \S+ line.*//sr, "\n" };
sub full { open my $out, '>', '/dev/full' or die $!; $out }
sub verdict { print "$_[0]: ", $_[1] ? 'ok' : 'failed', "\n" }

my $out = full();
verdict 'a little', print {$out} 'x';
verdict 'close', close $out;
$out = full();
verdict 'a lot', print {$out} 'x' x 20_000;
verdict 'a little more', print {$out} 'x';
undef $out;
print "freed\n";

system "$^X -e '\$| = 1; exit(print(1) ? 0 : \$! + 0)' >&-";
print 'closed at the start: ', $? >> 8, "\n";

sub pass_on { open $_[0], $_[1], $_[2] }
my ($name, $scratch);
verdict 'undef passed on', pass_on $scratch, '+>', undef;
verdict 'undefined variable passed on', pass_on $scratch, '+>', $name;
verdict 'undef as a choice', open $scratch, '+>', defined $name ? $name : undef;
