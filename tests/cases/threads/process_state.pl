# Signals, `%ENV`, `fork`, `system`, the locale and `rand` in threads.
use v5.36;
use threads;
use threads::shared;
use POSIX qw(setlocale LC_ALL LC_CTYPE _exit);
$| = 1;

my $stage :shared = 0;
my $worker = async {
    local $SIG{USR1} = sub { die "stopped by $_[0]\n" };
    eval { $stage = 1; 1 while 1 };
    $@;
};
threads->yield until $stage;
eval { $worker->kill('USR2') };
print $@ =~ s/ at .*//r;
print $worker->kill('SIGUSR1')->join;

$SIG{ALRM} = sub { say 'alarm in ', threads->tid };
async { $SIG{ALRM} = 'IGNORE' }->join;
kill ALRM => $$;

$ENV{COLOUR} = 'red';
async { $ENV{COLOUR} = 'blue'; say $ENV{COLOUR}; system 'echo $COLOUR'; say `exit 3;` . ($? >> 8) }->join;
say $ENV{COLOUR};

async {
    my $child = fork // die;
    _exit 5 if !$child;
    waitpid $child, 0;
    say $? >> 8;
}->join;

setlocale LC_ALL, 'C.UTF-8';
async { say setlocale LC_ALL; say setlocale LC_CTYPE, 'C.UTF-8'; say setlocale(LC_ALL) =~ s/;LC_NUMERIC.*//r }->join;
async { setlocale LC_ALL, 'C' }->join;
say setlocale LC_ALL;

srand 1;
my %seen = map { async { rand }->join => 1 } 1 .. 4;
say scalar keys %seen;
printf "%.4f\n", rand;
