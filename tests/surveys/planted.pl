# How many faults planted in real modules the checker finds:  keshi planted.pl FAULTS-OF-EACH-KIND DIRECTORY...
use v5.36;
use File::Find 'find';
use File::Path 'make_path';
use File::Temp 'tempdir';

# Each kind gives a line with one fault in it, or nothing. `$subs` says whether each of the file's subs declares its
# arguments, by a signature or a prototype.
my %KINDS = (
    'swap ->[ and ->{' => sub ($line, $subs) {
        $line =~ s/(\$\w+)->\{'?\w+'?\}/$1\->[0]/ || $line =~ s/(\$\w+)->\[\d+\]/$1\->{key}/ ? $line : ();
    },
    'misspell a sub' => sub ($line, $subs) {
        $line =~ /(?<![\w>:\$&@%"'-])(?<!sub )(?<!-> )(\w{4,})\(/ && $subs->{$1} ? $line =~ s/\b($1)\(/$1x(/r : ();
    },
    'misspell a method of $self' => sub ($line, $subs) { $line =~ s/(\$self->[a-z_]\w{3,})/$1x/ ? $line : () },
    'misspell another method'    => sub ($line, $subs) { $line =~ s/(\b(?!self)\w+->[a-z_]\w{3,})/$1x/ ? $line : () },
    'drop a declared argument'   => sub ($line, $subs) { drop_argument($line, $subs, 'declared') },
    'drop an argument from @_'   => sub ($line, $subs) { drop_argument($line, $subs, 'plain') },
);

sub drop_argument ($line, $subs, $sort) {
    return unless $line =~ /(?<![\w>:\$&])(?<!sub )(?<!-> )(\w+)\([^()@]*,[^(),@]+\)/ && ($subs->{$1} // '') eq $sort;
    return $line =~ s/\b($1\([^()]*),[^(),]+\)/$1)/r;
}

my ($wanted, @roots) = @ARGV;
my %candidates;
for my $root (@roots) {
    my @files;
    find({ no_chdir => 1, wanted => sub { push @files, $_ if /\.pm\z/ } }, "$root/");
    for my $file (sort @files) {
        my @lines = do { local @ARGV = $file; <> };
        my %subs  = map { /^\s*sub (\w+)\s*(\()?/ ? ($1 => $2 ? 'declared' : 'plain') : () } @lines;
        for my $index (keys @lines) {
            local $_ = $lines[$index];
            last if /^__(END|DATA)__/;
            # Quotes and comments may hold text that only looks like code.
            next if /^=\w/ .. /^=cut/ or /["#]|\bq[qw]?\W/ or !/[;{]\s*$/;
            for my $kind (keys %KINDS) {
                push @{ $candidates{$kind} }, map { [$root, $file, \@lines, $index, $_] } $KINDS{$kind}->("$_", \%subs);
            }
        }
    }
}

my $scratch = tempdir(CLEANUP => 1);
srand 1;
for my $kind (sort keys %KINDS) {
    my $found = 0;
    for (1 .. $wanted) {
        my ($root, $file, $lines, $index, $faulty) = @{ splice @{ $candidates{$kind} }, rand @{ $candidates{$kind} }, 1 };
        my $copy = $scratch . substr $file, length $root;
        make_path($copy =~ s{/[^/]*\z}{}r);
        open my $output, '>', $copy or die "Can't write $copy: $!\n";
        print $output map { $_ == $index ? $faulty : $lines->[$_] } keys @$lines;
        close $output or die "Can't write $copy: $!\n";
        open my $findings, '-|', $^X, '--check', '--format=json', $copy or die "Can't run $^X: $!\n";
        my $line = $index + 1;
        if (grep {/"line":$line\b/} <$findings>) { $found++ }
        elsif ($ENV{SHOW_MISSES})                { print "$file:$line: $faulty" }
        unlink $copy;
    }
    printf "%-28s %3.0f%% of %d\n", $kind, 100 * $found / $wanted, $wanted;
}
