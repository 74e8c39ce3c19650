# Valid code that is seldom written.
use strict;
use warnings;
my ($i, $skip) = (0, 1);
for ($i++ if $skip; $i < 3; $i++ unless 0) { print "pass $i\n" }
open INIT, '>&', STDOUT or die $!;
print INIT "a handle may be named like a block\n";
close INIT or die $!;
OUTER: for (1, 2) { for (1, 2) { print "inner\n"; next(OUTER) } }
sub Some::describe { print "a method of ", *{$_[0]}{NAME}, "\n" }
Some::describe STDOUT;
my %h = (key => ['x']);
print 'x' =~ /^$h{key}[0]$/ ? "element\n" : "class\n";
my @list = qw(a b);
print 'b' =~ /$list[@list-1]/ && 'b' =~ /$list[abs 1]/ ? "indexes\n" : "classes\n";
print <<OUTER;
before @{[ <<INNER ]}after
inside
INNER
OUTER
my $text = 'abcdef';
&CORE::substr($text, 0, 3) = 'x';
print "$text\n";
sub first { &CORE::shift() }
print first('shifted'), "\n";
use feature 'switch';
given ($text) { $_ .= ' changed' }
print "$text\n";
{
    local $^P = 0x100;
    print eval('__FILE__') =~ s/\d+//r, "\n";
}
