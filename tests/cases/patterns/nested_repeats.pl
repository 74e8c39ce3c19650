# Nested repeats that fail end quickly whatever else the pattern has, and code runs as often as the paths reach it.
use strict;
use warnings;

my $words = 'hello world ' x 8 . '!';
my $calls = 0;
my $inner = qr/(?:\w+\s*)*$/;
my %patterns = (
    'code at the end'   => qr/^(?:\w+\s*)*$(?{ $calls++ })/,
    'code in the loop'  => qr/^(?:\w+\s*(?{ $calls++ }))*$/,
    'lazy, with a verb' => qr/^(?:\w+?\s*)+?$(*COMMIT)/,
    'a mark'            => qr/^(?:(*:word)\w+\s*)*$/,
    'a reference'       => qr/^(?:\w+\s*)*([?;])\1/,
    'a missing text'    => qr/^(?:(\w+)\s*\1?)*END/,
    'passes of one end' => qr/^(.)(?:\w|[a-z]|l| )*\1$/,
    'a call'            => qr/^((?:\w+\s*)*)$(?1)/,
    'a condition'       => qr/^(<)?(?:\w+\s*)*$(?(1)>)/,
    'a look-ahead'      => qr/^(?=(?:\w+\s*)*$)(.)\1/,
    'a postponed part'  => qr/^(??{ $inner })/,
);
print "$_: ", ($words =~ $patterns{$_} ? 'yes' : 'no'), "\n" for sort keys %patterns;

(my $line = qq{say "$words}) =~ s/"(?:[^"\\]+|\\.)*"(*SKIP)(*FAIL)|world/there/g;
print "$line\n";

# A failure that depended on a capture says nothing about the same place with another.
print +('a' x 12 . 'b' . 'a' x 3) =~ /^(a+)(?:a|aa)*b\1$/ ? "$1\n" : "no\n";

for my $length (3, 6, 12) {
    my @counts = (0, 0);
    ('a' x $length) =~ /^(?:a|aa)*$(?{ $counts[0]++ })(*FAIL)/;
    ('a' x $length) =~ /a+a+a+(?{ $counts[1]++ })(*FAIL)/;
    print "@counts\n";
}

# The program is kept, and the closures are new.
my @counters = map { my $count = 10 * $_; [ qr/a(?{ $count++ })/, sub { $count } ] } 1 .. 2;
'ba' =~ /b$_->[0]/ for @counters, $counters[0];
print join(' ', map { $_->[1]->() } @counters), "\n";

sub count_in {
    my ($text, @seen) = @_;
    my $count = 0;
    $text =~ /(\w)(?{ $count++; push @seen, $1; count_in('z') if $1 eq 'b' })/ for 1 .. 2;
    return sub { "$count@seen" };
}
print join(',', map { $_->() } map { count_in($_) } qw(a b c)), "\n";
