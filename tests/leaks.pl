# Whether loops that keep making code and data reach a level. Only a debug build counts its live blocks.
use v5.36;
no warnings;
no strict;
use re 'eval';

my %PASSES = (
    'string eval' => sub ($n) { eval "my \$x = $n; sub { +{ key$n => \$x } }->()" },
    'syntax error' => sub ($n) { eval "my \$x = ; $n foo(" },
    closure       => sub ($n) { sub { $n++; sub {$n} }->()->() },
    exception     => sub ($n) { eval { die { n => [$n] } }; eval { my @sorted = sort { die $n } 1, 2 } },
    pattern       => sub ($n) { 'a1b' =~ /a$n(b|c)+/; 'a' =~ /${\ "(?{ $n })"}a/ },
    'hot sub'     => sub ($n) { eval "sub hot { \$_[0] + $n } my \$sum; \$sum += hot(\$_) for 1 .. 6000" unless $n % 20 },
    package       => sub ($n) { eval "package Brief$n; our \@ISA = 'main'; sub get { our \$v } get()"; delete $::{"Brief${n}::"} },
    'method name' => sub ($n) { main->can("method$n") },
    environment   => sub ($n) { local $ENV{REQUEST} = "$n" x 20 },
    handle        => sub ($n) { open my $text, '<', \"$n\n"; <$text> },
);
# Caches and the JIT hold a little more or less from one moment to the next.
my ($WARMING, $MEASURED, $SLACK, $MOST_LOST) = (4000, 8000, 1000, 10);

# Blocks of memory, and pages of machine code.
sub held () {
    open my $maps, '<', '/proc/self/maps' or die "Can't read the memory map: $!\n";
    my $count = Internals::live_blocks();
    /^(\w+)-(\w+) r-xp 0+ 00:00 0\s*$/ and $count += (hex($2) - hex($1)) / 4096 while <$maps>;
    return $count;
}

my $leaks = 0;
for my $name (sort keys %PASSES) {
    $PASSES{$name}->($_) for 1 .. $WARMING;
    my ($before, $lost) = (held(), Internals::lost_objects());
    $PASSES{$name}->($WARMING + $_) for 1 .. $MEASURED;
    my $growth = held() - $before;
    say "$name: $growth more after $MEASURED passes" and $leaks++ if $growth > $SLACK;
    $lost = Internals::lost_objects() - $lost;
    say "$name: $lost objects that nothing leads to" and $leaks++ if $lost > $MOST_LOST;
}
exit $leaks;
