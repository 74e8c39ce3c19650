# Closing a pipe that STDIN has taken over does not wait for the child.
my $child = open my $pipe, '-|', $^X, '-e', 'sleep 1000' or die $!;
open STDIN, '<&=', $pipe or die $!;
alarm 20;
print close($pipe) ? "closed\n" : "failed\n";
kill 'KILL', $child;
