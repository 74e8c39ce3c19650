# Times patterns that make a plain backtracking matcher run away, on subjects ten times as long each time.
use v5.36;
use Time::HiRes 'time';

my @lengths = (10_000, 100_000, 1_000_000);
printf "%-22s%12d%12d%12d\n", 'seconds for length', @lengths;
for my $pattern ('^(a+)+$', '^(\w+\s?)*$', '(a|aa)*b', '(a|aa)*\d', '.*a.*a.*\d', '(?=a*!)a*+\d') {
    printf '%-22s', $pattern;
    for my $length (@lengths) {
        my ($subject, $start) = ('a' x $length . '!', time);
        die "$pattern matched" if $subject =~ $pattern;
        printf '%12.4f', time - $start;
    }
    print "\n";
}
