# Walking the heap finds what has leaked, and nothing else.
package Keshi::Test::Heap;
use strict;
use warnings;
BEGIN { (require './check.pl')->(__PACKAGE__) }

# The first run fills caches.
sub growth {
    my ($code, $before, $after) = @_;
    for (1, 2) { $before = living(); $code->(); $after = living() }
    $after - $before;
}

# Memory that held strings is used again for objects, both before the first walk and after it.
sub churn { { my @texts = map "\xff" x 100 . $_, 1 .. 5000; undef @texts } [map [], 1 .. $_[0]] }
churn(3000);
yields '0|0|1', disagreements(), growth(sub { }), is_freed_at_once();
my ($before, $kept) = living();
$kept = churn(20_000);
undef $kept;
yields '1|0', abs(living() - $before) < 100, growth(sub { churn(1000) });

yields 0, growth(sub { my %all = (list => [1, \2], code => sub { $kept }); $all{text} = "@{$all{list}}" });
yields '0|0|0', map { my $type = $_; growth(sub { make($type, 0) }) } 0 .. 2;
yields '1|1|1', map { my $type = $_; growth(sub { make($type, 1) }) } 0 .. 2;
yields '1|1', growth(sub { my $self; $self = \$self }), growth(sub { my $list = []; push @$list, $list }) > 0;

# Passing a variable to the walker makes nothing new.
sub passing { my ($before, $plain) = (0, 1); $before = living(); $plain = living($plain); living() - $before }
yields 0, (passing(), passing())[1];

{ my @lost = (bless([], 'Marked'), bless({}, 'Marked'), bless(\my $scalar, 'Marked')); push @{$lost[0]}, @lost }
yields 3, marked();

# The walk goes on from an arena that has been emptied.
my @many = map bless([], 'Marked'), 1 .. 5000;
sub meddle { @many = (); $kept = [map "\xff" x 100 . $_, 1 .. 10_000]; churn(10_000) }
yields '1|3|0', interrupted() <= 4, marked(), disagreements();

yields '|1|1', has_own_loop(), replace_loop(), has_own_loop();
