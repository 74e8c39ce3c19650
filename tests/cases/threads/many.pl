# Many threads at once, each with hot code of its own.
use v5.36;
use threads;
use threads::shared;

my ($arrived, $total) :shared = (0, 0);
my $count = 100;
my @threads = map {
    threads->create(sub ($number) {
        { lock $arrived; $arrived++; cond_broadcast $arrived if $arrived == $count; cond_wait $arrived until $arrived == $count }
        my $sum = 0;
        $sum += $_ % 7 + ("n$_" =~ /(\d)$/)[0] for 1 .. 3000;
        lock $total;
        $total += $sum + $number;
    }, $_);
} 1 .. $count;
$_->join for @threads;
say "$total ", scalar threads->list;
