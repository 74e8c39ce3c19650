# Whether the walk of the heap finds what each kind of holder keeps. Only a debug build counts its live objects.
use v5.44;
use feature 'class';
no warnings;
use B ();

class Point { field $tag :param; }
package Holding { sub TIESCALAR { bless [[]] } sub TIEHASH { bless [[]] } sub TIEHANDLE { bless [[]] } }
package Layer { sub PUSHED { bless [[]] } }

my %MAKERS = (
    'closure'     => sub { my @kept = ([]); sub { \@kept } },
    'state'       => sub { my $own; my $code = sub { state $kept = [$own] }; $code->(); $code },
    'constant'    => sub { eval 'sub { "@{[ qr/a/ ]}", \"literal", *{"name"} }' },
    'eval'        => sub { my $code = eval 'my @outer = ([]); sub { sub { @outer } }'; $code->(); $code },
    'instance'    => sub { Point->new(tag => []) },
    'tied scalar' => sub { tie my $tied, 'Holding'; \$tied },
    'tied hash'   => sub { tie my %tied, 'Holding'; \%tied },
    'tied handle' => sub { my $glob = \do { local *HANDLE }; tie *$glob, 'Holding'; $glob },
    'element'     => sub { tie my %tied, 'Holding'; \$tied{key} },
    'substr'      => sub { my $text = 'abc'; \substr $text, 1 },
    'vec'         => sub { my $bits = 'abc'; \vec $bits, 1, 8 },
    'pattern'     => sub { my @kept = ([]); qr/(?{ @kept })/ },
    'memory file' => sub { open my $file, '>', \my $text; $file },
    'layer'       => sub { open my $file, '<:via(Layer)', \'text'; $file },
    'B object'    => sub { B::svref_2object([[]]) },
    'native sub'  => sub { my $code = eval 'sub { 42 }'; B::svref_2object($code)->ROOT; $code },
);

sub growth ($make) {
    my @kept = map { $make->() } 1 .. 10;
    my $before = Internals::lost_objects();
    push @kept, $make->() for 1 .. 100;
    return Internals::lost_objects() - $before;
}

my @faults = map { my $lost = growth($MAKERS{$_}); $lost > 10 ? "$_: $lost objects were not found" : () } sort keys %MAKERS;
push @faults, 'a cycle was not seen as lost' if growth(sub { my @cycle; push @cycle, \@cycle; 0 }) < 100;
say for @faults;
exit @faults;
