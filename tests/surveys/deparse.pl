# How many of the modules under some directories deparse to text that compiles:  keshi deparse.pl DIRECTORY...
use v5.36;
use File::Find 'find';
use File::Temp 'tempdir';

my $scratch = tempdir(CLEANUP => 1);

# Runs this interpreter with its standard output in a file, and gives its wait status.
sub run ($output, @arguments) {
    my $child = fork // die "Can't fork: $!\n";
    if (!$child) {
        open STDIN, '<', '/dev/null' and open STDOUT, '>', $output and open STDERR, '>', "$scratch/errors" or exit 126;
        alarm 60;
        exec $^X, @arguments or exit 127;
    }
    waitpid $child, 0;
    return $?;
}

my @files;
find({ no_chdir => 1, wanted => sub { push @files, $_ if /\.pm\z/ } }, map {"$_/"} @ARGV);
my ($compiled, $again, $crashed) = (0, 0, 0);
for my $file (sort @files) {
    my $status = run("$scratch/text.pm", '-MO=Deparse', $file);
    next if $status && run('/dev/null', '-c', $file);
    $compiled++;
    $status ||= run('/dev/null', '-c', "$scratch/text.pm");
    $again++, next unless $status;
    $crashed++ if $status & 127;
    open my $errors, '<', "$scratch/errors" or die "Can't read the errors: $!\n";
    print "$file: ", scalar(<$errors>) // "status $status\n";
}
printf "%d files, %d compile, %d (%.1f%%) compile once deparsed, %d crashed\n",
    scalar @files, $compiled, $again, 100 * $again / $compiled, $crashed;
