# Threads share descriptors, and each has its own buffers, layers and place in a directory.
use v5.36;
use threads;

my $file = "$ENV{TMPDIR}/shared";
open my $out, '>:encoding(UTF-16LE)', $file or die;
print $out 'a';
async { print $out 'b'; close $out or die }->join;
print $out 'c';
close $out or die;
say -s $file;

open my $memory, '<', \"one\ntwo\nthree\n" or die;
<$memory>;
async { print scalar <$memory>; say $. }->join;
print scalar <$memory>;

# The reader sees the end only once every thread has closed the writer.
pipe my $reader, my $writer or die;
my $thread = async { close $writer; join '', <$reader> };
print $writer "through a pipe\n";
close $writer;
print $thread->join;

# A descriptor that is passed by its number stays open for its first owner.
use Thread::Queue;
my $numbers = Thread::Queue->new;
$thread = async { open my $same, '>&=', $numbers->dequeue or die; print $same 'x'; close $same };
open $out, '>', $file or die;
$numbers->enqueue(fileno $out);
$thread->join;
print $out 'y';
say close($out) ? -s $file : "lost: $!";

mkdir "$ENV{TMPDIR}/names";
for (1 .. 5) { open my $new, '>', "$ENV{TMPDIR}/names/$_" or die }
opendir my $directory, "$ENV{TMPDIR}/names" or die;
readdir $directory for 1, 2;
say async { rewinddir $directory; scalar(() = readdir $directory) }->join;

our $item = 'formatted';
format STDOUT =
@<<<<<<<<<|
$item
.
async { local ($,, $\) = ('-', "!\n"); print 1, 2; write }->join;
{ local $\ = "?\n"; async { print 'inherited' }->join }
