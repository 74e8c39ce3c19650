# Whether ten times the work takes about ten times as long:  keshi growth.pl [NAME...]
use v5.36;
no strict;
no warnings;

sub compile ($code) { eval $code; die $@ if $@ }
sub each_of ($count, $template) { join '', map { $template =~ s/N/$_/gr } 1 .. $count }
sub Counted::DESTROY { }

my %WORK = (
    statements => sub ($n) { compile "\$x++;\n" x $n },
    'one line' => sub ($n) { compile '$x = "a";' x $n },
    heredocs   => sub ($n) { compile "\$x = <<A;\ntext\nA\n" x $n },
    subs       => sub ($n) { compile each_of $n, "sub s${n}_N { N }" },
    lexicals   => sub ($n) { compile each_of $n, 'my $vN = N;' },
    captures   => sub ($n) { compile each_of($n, 'my $vN;') . 'sub {' . each_of($n, '$vN++;') . '}->()' },
    labels     => sub ($n) { compile each_of $n, 'goto LN; LN: $x++;' },
    elsif      => sub ($n) { compile 'if (0) {}' . 'elsif ($y) { 1 }' x $n },
    operators  => sub ($n) { compile join ' + ', ('$y') x ($n / 5) },
    nesting    => sub ($n) { compile 'if ($$) { my $y;' x ($n / 20) . '}' x ($n / 20) },
    packages   => sub ($n) { @{"P${n}_${_}::ISA"} = 'Counted', "P${n}_$_"->can('x') for 1 .. $n / 5 },

    'hash keys' => sub ($n) { my %h = map { $_ => 1 } 1 .. $n; while (my $key = each %h) { delete $h{$key} } },
    'first key' => sub ($n) { my %h = map { $_ => 1 } 1 .. $n; keys %h, delete $h{ each %h } while %h },
    'key churn' => sub ($n) { my %h; $h{$_} = 1, delete $h{ $_ - 1000 } for 1 .. $n },
    queue       => sub ($n) { my @a; unshift @a, $_ for 1 .. $n; push @a, shift @a for 1 .. $n; splice @a, 0, 2 while @a },
    destructors => sub ($n) { my @a = map { bless [], 'Counted' } 1 .. $n; shift @a while @a },
    'weak refs' => sub ($n) { my @a = ([]) x $n; my $kept = $a[0]; builtin::weaken($_) for @a; shift @a while @a },
    local       => sub ($n) { sub ($left) { local $x = 1; $left and __SUB__->($left - 1) }->($n) },
    smartmatch  => sub ($n) { my $deep; $deep = [$deep] for 1 .. $n; compile 'use feature "smartmatch"; sub deep { 1 ~~ $_[0] }'; deep($deep) },

    append           => sub ($n) { my $s; $s .= "\x{100}", $s = $s . 'abc' for 1 .. $n },
    'append, length' => sub ($n) { my $s = "\x{100}"; $s .= 'a', $x = length $s for 1 .. $n },
    'append, match'  => sub ($n) { my $s; $s .= 'abcdefgh', $s =~ /^a/ for 1 .. $n },
    'UTF-8 substr'   => sub ($n) { my $s = "\x{100}a" x $n; $x = substr $s, $_, 1 for 0 .. $n, map -$_, 1 .. $n },
    'UTF-8 match'    => sub ($n) { my $s = "\x{100}a" x $n; $x = pos($s) + $-[0] while $s =~ /a/g },
    'UTF-8 chop'     => sub ($n) { my $s = "w\x{100}" x $n; chop $s while length $s },
    'eat the front'  => sub ($n) { my $s = "w\x{100}rd " x $n; substr $s, 0, 5, '' while length $s },
    's/^//'          => sub ($n) { my $s = 'word ' x $n; 1 while $s =~ s/^\w+ // },
    's///g'          => sub ($n) { my $s = "ab\x{100} " x $n; $s =~ s/b/xx/g; $s =~ s/(x)/uc $1/ge },
    split            => sub ($n) { my $s = "ab\x{100} " x $n; @x = (split(/ /, $s), split //, $s) },
    'memory file'    => sub ($n) { open my $f, '+>', \my $s; print $f "line\n" for 1 .. $n; seek $f, 0, 0; @x = <$f> },
);

printf "%-16s %10s %10s\n", 'seconds for', 20_000, 200_000;
for my $name (@ARGV ? @ARGV : sort keys %WORK) {
    require Time::HiRes;
    my @seconds = map { my $start = Time::HiRes::time(); $WORK{$name}->($_); Time::HiRes::time() - $start } 20_000, 200_000;
    printf "%-16s %10.4f %10.4f\n", $name, @seconds;
}
