# `%n` stores a count in its variable, and `p` packs the address of a variable's own bytes.
use warnings;
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at .*//sr, "\n" };

my ($before, $after);
my $text = sprintf "ab%n\x{100}c%n", $before, $after;
print "$before $after\n";
eval { my $none = sprintf 'ab%n' } // warn $@;

my $buffer = 'some bytes';
my $pointer = pack 'p', $buffer;
print $pointer eq pack('P', $buffer) ? "same\n" : "moved\n";
print unpack('p', $pointer), "\n";
$pointer = pack 'p', uc $buffer;

print join('|', map { $_ // 'undef' } unpack('u', ''), unpack('u', "`\n")), "\n";
$text = sprintf '%*.*d';
