# How Data::Dumper spells patterns, globs and used numbers, what it names on a second Dump, and its layout fields.
use strict;
use warnings;
use Data::Dumper;
$Data::Dumper::Indent = 0;

my ($used, $padded) = ('42', '042');
my $total = $used + $padded;
for my $in_perl (0, 1) {
    my $dumper = Data::Dumper->new([ $used, $padded, qr'a$b/$', "\xe9", \*{ Symbol() } ])->Useperl($in_perl);
    print scalar $dumper->Useqq('8bit')->Dump =~ s/\xe9/E/r, "\n", scalar $dumper->Dump, "\n";
}
sub Symbol { no strict 'refs'; \*{'Outer::1'} }

my $nested = \\[ [1] ];
print Dumper($nested, $$$nested->[0]), "\n";

my $tabbed = Data::Dumper->new([ { key => [1] } ])->Indent(1);
$tabbed->{xpad} = "\t";
print $tabbed->Dump;
