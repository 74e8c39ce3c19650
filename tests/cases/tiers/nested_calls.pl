# Calls whose arguments come from other calls, and returns of what a call returned, once they are machine code.
use v5.36;

package Noisy {
    our @log;
    sub new ($class, $name) { bless { name => $name }, $class }
    sub DESTROY ($self)     { push @log, "gone $self->{name}" }
}

my $kind = 'number';
sub source ($n) {
    return $n              if $kind eq 'number';
    return "text$n"        if $kind eq 'text';
    return Noisy->new($n)  if $kind eq 'object';
    return ($n, $n + 0.5)  if $kind eq 'two';
    die "no $n\n"          if $kind eq 'error';
    return;
}
sub count { scalar @_ }
sub first { my $value = shift; ref $value || $value }
sub bump  { $_[0]++; \$_[0] }
sub relay ($n) { return source($n) }
sub nothing    { return }

sub counted ($n) { my @seen = (count(source($n)), push @Noisy::log, 'same statement'); $seen[0] }
sub leading ($n) { first(relay($n), 'none') }
sub aliased ($n) { my $copy = $n; $copy = $copy + ${ bump($copy, source($n)) }; $copy }
sub many ($n) {
    my ($p, $q, $r, $s, $t) = (first($n), first($n), first($n), first($n), scalar source($n));
    return $p + $q + $r + $s;
}

for my $next (qw(number text object two empty error number)) {
    $kind = $next;
    my @last;
    for my $n (1 .. 3000) {
        @Noisy::log = ();
        @last = eval { (counted($n), leading($n), aliased($n), many($n), scalar(() = relay($n)), count(nothing())) };
        push @last, scalar(nothing()) // 'undef', $@ =~ s/\n//r;
    }
    say "$kind: @last | ", join ', ', @Noisy::log;
}

# A float result is left to the interpreter from the size at which it prints unlike an integer.
sub scale ($x, $y) { $x * $y }
scale(0.5, $_) for 1 .. 3000;
say join ' ', map { scale(0.5, $_) } 2e15 - 2, 2e15, -2e15 + 2, -2e15, 4e18, 9**9**9, -9**9**9, 9**9**9 / 9**9**9;
