# Prints the 200 MB of web server log on which the one-liners are timed.
use v5.36;

srand 1;
my @statuses = ((200) x 7, 304, 404, 500);
for (1 .. 2_000_000) {
    printf qq{10.%d.%d.%d - user%d [10/Oct/2025:%02d:%02d:%02d +0000] "GET /page/%d/index.html HTTP/1.1" %d %d\n},
        (map { rand $_ } 256, 256, 256, 10_000, 24, 60, 60, 100_000), $statuses[rand @statuses], rand 100_000;
}
