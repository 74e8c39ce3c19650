# `join` gives copies, which belong to the joiner's own packages and globs.
use v5.36;
use threads;

package Shape { sub area { $_[0]{side} ** 2 } sub DESTROY { print "gone in ", threads->tid, "\n" } }
our $setting = 'outer';
sub helper { "helper sees $setting" }

my ($shape, $closure, $pattern, $cycle, $glob, $undefined) = threads->create({ list => 1 }, sub ($side) {
    $setting = 'inner';
    my ($count, $cycle) = (5, []);
    push @$cycle, $cycle;
    (bless({ side => $side }, 'Shape'), sub { $count++ . ' ' . helper() }, qr/a+/i, $cycle, \*STDOUT, \undef);
}, 4)->join;
say $shape->area;
say $closure->() for 1, 2;
say 'xAAy' =~ /x($pattern)y/ ? "$1 $pattern" : 'no match';
say join ' ', $cycle->[0] == $cycle, $glob == \*STDOUT, $undefined == \undef;
undef $shape;

for my $context (qw(list scalar void)) {
    my @results = threads->create({ context => $context }, sub { (1, 2, wantarray // 'void') })->join;
    say "$context: ", join " ", grep defined, @results;
}

my $file = "$ENV{TMPDIR}/returned";
my $handle = async { open my $out, '>', $file or die; print $out "first\n"; $out }->join;
print $handle "second\n";
close $handle;
print do { local (@ARGV, $/) = $file; <> };
