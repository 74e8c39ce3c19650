# Times benchmarks, and prints a line for each size:  PROGRAM [SECONDS [REPORT]]
package Cliffs {
    use strict;
    use Time::HiRes ();

    my ($budget, $path) = splice @ARGV;
    $budget //= 1;
    my $report;
    ($path ? open $report, '>>', $path : open $report, '>&', \*STDOUT) or die "can't open the report: $!";
    my ($CPU, $WALL) = (Time::HiRes::CLOCK_PROCESS_CPUTIME_ID(), Time::HiRes::CLOCK_MONOTONIC());
    my ($waits, $done, $passes, $batches, $spent, $best, $result, $cpu, $wall);

    sub text {
        my ($length, $letter) = @_;
        my $text = "la${letter}y dogs jump over the quick brown fox " x ($length / 30 + 1);
        return substr $text, 0, $length;
    }

    # The numbers of the first and the last pass of the next batch, or nothing when there have been enough.
    sub start {
        return if $spent > $budget && ($batches >= 2 || $spent > 0.2 && $done > 1 || $spent > 1);
        $wall = Time::HiRes::clock_gettime($WALL);
        $cpu = Time::HiRes::clock_gettime($CPU);
        return $done + 1, $done + $passes;
    }

    # Returns whether this was the first pass, which gives the result.
    sub stop {
        my $seconds = Time::HiRes::clock_gettime($CPU) - $cpu;
        my $length = $waits ? Time::HiRes::clock_gettime($WALL) - $wall : $seconds;
        my $each = $seconds / $passes;
        $spent += $length;
        $done += $passes;
        # A short batch could miss work that is done once in many passes.
        if ($length < $budget / 10) {
            $passes = $length < $budget / 100 ? $passes * 8 : 1 + int $passes * $budget / 6 / $length;
        }
        else {
            $batches++;
            $best = $each if !defined $best || $each < $best;
        }
        return $done == 1;
    }

    # The insides of an object are its own business.
    sub describe {
        my ($value, $depth) = @_;
        no overloading;
        my $kind = ref $value;
        return $kind if $depth > 4;
        return '[' . join(',', map { ref $_ ? describe($_, $depth + 1) : $_ // 'undef' } @$value) . ']' if $kind eq 'ARRAY';
        return '{' . describe([map { $_, $value->{$_} } sort keys %$value], $depth) . '}' if $kind eq 'HASH';
        return $kind eq 'SCALAR' || $kind eq 'REF' ? '\\' . describe([$$value], $depth) : $kind;
    }

    sub result { $result = describe($_[0], 0) =~ s/\(0x[0-9a-f]+\)/(0x)/gr }

    sub report {
        my ($figure, $text) = @_;
        utf8::encode($text);
        $text =~ tr/\n/\r/;
        syswrite $report, "$figure\t" . ($path ? $text : substr $text, 0, 100) . "\n";
    }

    sub measure {
        (my $code, $waits, my @sizes) = @_;
        my $error = $@;
        for my $size (@sizes) {
            ($done, $passes, $batches, $spent, $best, $result) = (0, 1, 0, 0, undef, '');
            if (!$code) { report('error', $error) }
            elsif (!eval { $code->($size); 1 }) { report('error', "$@") }
            elsif (!defined $best) { report('error', 'left the loop') }
            else { report(int(1e12 * $best) / 1e3, $result) }
        }
    }
}
use feature qw(say state);
