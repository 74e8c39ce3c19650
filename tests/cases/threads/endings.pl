# How threads and the program end: `die`, `exit`, `END`, destructors and the warning about active threads.
use threads ();
use v5.36;
$| = 1;
sub run ($code) {
    open my $child, '-|', $^X, '-Mthreads', '-e', 'open STDERR, ">&STDOUT"; $| = 1; ' . $code or die;
    print <$child>;
    close $child;
    say '[', $? >> 8, ']';
}
run 'my $t = async { die "oops" }; $t->join; print "error: ", $t->error';
run 'my $t = do { no warnings; async { die { code => 7 } } }; $t->join; print $t->error->{code}, $t->error->{code}, "\n"';
run 'threads->create("missing")->join; print "alive\n"';
run 'use Carp; sub f { croak "bad" } async { $SIG{__WARN__} = sub { print $_[0] =~ /^(.*)/, "\n" }; f() }->join';
run 'async { threads->exit; print "not here\n" }->join; print "alive\n"';
run 'async { exit 3 }; sleep 10; print "not here\n"';
run 'threads->create({ exit => "thread_only" }, sub { exit 3 })->join; print "alive\n"';
run 'END { print "end ", threads->tid, "\n" } async { eval q{END { print "own end\n" }} }->join; print "joined\n"';
run 'my $t = async { 1 }; threads->yield until $t->is_joinable; async { sleep 10 }; async { sleep 10 }->detach';
run 'sub DESTROY { print threads->tid, " ${^GLOBAL_PHASE}\n" } our $o = bless []; async { 1 }->join; print "joined\n"';
run 'sub CLONE_SKIP { 1 } sub DESTROY { print "gone\n" } my $o = bless {}; async { print ref $o, "\n" }->join';
run 'sub CLONE { print "$_[0] cloned\n" } @Heir::ISA = "main"; async { 1 }->join' =~ s/\$_\[0\] //r;
run 'no warnings; print threads->create({ stack => 1 << 46 }, sub { 1 }) // "undef", "\n"';
run 'my $t = async { 1 }; $t->join; eval { $t->$_ }, print $@ for qw(join detach)';
