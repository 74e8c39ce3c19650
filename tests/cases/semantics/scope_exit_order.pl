# Variables are freed, `local`s undone and `defer` blocks run in one reversed order, however the scope is left.
use v5.40;
use feature 'defer';
no warnings;
our $level = 0;

package Guard { sub DESTROY { print "$_[0][0]$main::level " } }
sub guard ($name) { bless [$name], 'Guard' }
sub tail { print 'tail' }

my %ways = (
    end    => '1',
    scalar => 'return $level',
    list   => 'return ($level, $c->[0], 3 .. 4)',
    items  => 'return $level, $a->[0]',
    empty  => 'return',
    die    => 'die "stop\n"',
    last   => 'last OUT',
    goto   => 'goto AFTER',
    tail   => 'goto &tail',
    far    => 'sub { last OUT }->()',
);
my %shapes = (
    sub    => 'STATEMENTS',
    block  => 'OUT: { STATEMENTS } AFTER: print "after "',
    nested => 'my $z = guard("z"); local $level = 7; { OUT: for my $i (1) { "x" =~ /x/; if ($i) { STATEMENTS } } AFTER: 5 }',
    eval   => 'my $z = guard("z"); OUT: { print scalar eval { STATEMENTS }, " " } AFTER: 5',
    try    => 'my $z = guard("z"); OUT: { try { STATEMENTS } catch ($e) { print "caught " } finally { print "finally " } } AFTER: 5',
);
my $statements = 'my $a = guard("a"); local $level = 1; my $b = guard("b"); defer { print "defer$level " }'
    . 'local $level = 2; my $c = guard("c"); { my $d = guard("d"); WAY }';
for my $shape (sort keys %shapes) {
    for my $way (sort keys %ways) {
        next if $shape eq 'sub' && $way =~ /last|goto|far/ or $shape =~ /eval|try/ && $way eq 'tail';
        my $code = eval 'sub {' . $shapes{$shape} =~ s/STATEMENTS/$statements/r =~ s/WAY/$ways{$way}/r . '}' or die $@;
        print "$shape $way: ";
        my @result = eval { $code->() };
        say "=> @result[0 .. ($way =~ /scalar|list|items/ ? $#result : -1)]";
    }
}

# A signature's variables are older than the body's `local`s.
sub signed ($one = guard('parameter')) { local $level = 3; return }
signed();
say '';

# A `try` that a jump has left does not catch what a later `defer` throws.
sub returns {
    my $one = guard('one');
    defer { die "from defer\n" }
    try { return 1 } catch ($error) { print 'wrongly caught ' }
}
eval { returns() };
print $@;
eval {
    for (1) {
        defer { die "from defer\n" }
        try { last } catch ($error) { print 'wrongly caught ' }
    }
};
print $@;
