# A property's sub is looked for in the pattern's package, up to the first match, and its faults name it.
use warnings;
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at .*//sr, "\n" };
sub try { print eval { $_[0]->() ? 'yes' : 'no' } // $@ =~ s/ at \S+ line.*//sr, "\n" }

my $early = qr/\p{InGreek}/;
eval 'sub InGreek { "61\n" }';
try sub { 'a' =~ $early };

try sub { 'a' =~ /\p{IsHuge}/ };
try sub { 'a' =~ /\p{IsBackwards}/ };
try sub { 'a' =~ /\p{IsLoop}/ };
try sub { 'a' =~ /\p{IsDying}/ };
try sub { package Other; 'a' =~ /\p{IsLetterA}/ };
sub IsHuge      { "0\t80000000000000000 # too much" }
sub IsBackwards { '62 61' }
sub IsLoop      { '+main::IsLoop' }
sub IsDying     { die 'no luck' }
sub IsLetterA   { '61' }

for my $pattern ('(?[\p{IsMissing}])', '\p{a::b c}', '\p{gc=/L*/}', '\p{gc=/(?u)L/}', '\p{gc=/L}', '\p{Hyphen}') {
    try sub { '-' =~ /$pattern/ };
}
try sub { "\x{110000}" =~ /^\p{Unassigned}/ };
try sub { "\x{110000}" =~ /^\p{Lu}/ };
