# Operators that hand on a scalar itself, to a sub and to a loop, and arrays that change under map and grep.
use strict;
no warnings;
our ($g, $x, $y, $none, @a, %h);
sub mark { $_ .= '!' for @_ }
sub Marker::mark { shift; $_ .= '!' for @_ }
for my $list (
    '$x || $y', '$none || $y', '$x && $y', '$none // $y', '$x // $y', '$none || $h{absent} || $h{k}', '$h{k} || $y',
    '$x && $a[0] || $y', '$x ? $y : 0', '$none ? 0 : $a[1]', '$x ? @a : ()', '$x ? ($x, $h{k}) : ()', 'do { $x }',
    'do { 1; $x }', 'do { @a }', 'do { $x || $y }', '$none ? 0 : do { $x }', 'eval { $x }', 'grep { 1 } $x, @a', 'sort $y, $x', 'reverse $x, @a',
    '($x, $y)[1]', '(@a)[0, 0]', 'values %h', '%h', '($x) x 2', 'map { $_ } $x', 'scalar($x || $y)', '$x = "new"',
    '(sort { $b cmp $a } @a)[0]', '$none || @a', 'values @a', '@h{qw(k)}',
) {
    print "$list:";
    for my $use ('mark(%s)', 'Marker->mark(%s)', '$_ .= "!" for %s', 'my ($x, $y) = qw(x y); mark(%s); $g = "$x$y"') {
        ($g, $x, $y, $none, @a) = ('', 'x', 'y', undef, 'p', 'q');
        %h = (k => 'v');
        eval sprintf $use, $list;
        print ' ', $@ ? 'dies' : join '', $g, $x, $y, @a, %h;
    }
    print "\n";
}

sub Node::replace { $_[0] = 'replaced' }
my %tree = (left => bless [], 'Node');
my @nodes = bless [], 'Node';
$tree{left}->replace, $nodes[0]->replace;
print "$tree{left} $nodes[0]\n";

for my $change ('push @a, 9', 'shift @a', 'pop @a', 'unshift @a, 0', '@a = reverse @a', 'splice @a, 1, 1', '$#a = 0', '$a[5] = 1') {
    @a = 1 .. 4;
    my @held = \(@a);
    my $code = eval "sub { $change }";
    print "$change: ", join(',', map { $code->() if $_ == 1; $_ } @a), " / @a\n";
}

# An element that has been used as a number counts as one.
my %row = (n => '7', s => '7');
my @row = ('7', '7');
my $sum = $row{n} + $row[0];
print join(' ', map { $_ | '8' } @row{qw(n s)}, @row), "\n";

# An operator's method gets the operand itself, which lazy objects replace.
package Lazy { use overload '""' => sub { $_[0] = $_[0]->() }, '@{}' => sub { $_[0] = [ $_[0]->() ] }, fallback => 1 }
my ($text, $list, %later) = map { bless(sub { 'now' . $x }, 'Lazy') } 1, 2;
$later{k} = $text;
my $seen = "$text" . $later{k} . $list->[0];
print join(' ', $seen, map { ref || 'plain' } $text, $later{k}, $list), "\n";

# A block keeps its own pragmas.
@Heir::ISA = 'Node';
print grep(defined, do { no strict 'refs'; @{'Heir::ISA'} }), "\n";
