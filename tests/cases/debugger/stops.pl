# Which statements the debugger stops at, and on which lines a breakpoint can be set.
chdir $ENV{TMPDIR};
open my $file, '>', 'traced.pl' or die $!;
print $file <<'END';
use feature 'try', 'signatures';
my $i = 0;
while ($i < 2) {
    $i++;
}
for (my $j = 0; $j < 2; $j++) {
    $i++;
}
$i++ for 1, 2;
if ($i == 0) {
    1;
} elsif ($i == 1) {
    2;
} else {
    $i++;
}
my @a = grep { $_ } 1, 2;
sub f ($x, $y = 2) {
    return $x;
}
f(1);
{
    $i++;
}
my $r = eval {
    1;
};
push @{$h{list}}, ${$h{scalar}} = "@{[ 1 ]}";
eval "1;\n2";
try {
    die;
} catch ($e) {
    $i++;
}
sub e {}
e();
print "\n@{$h{list}} ${$h{scalar}}\n";
print "\n", join(' ', grep { ${'::_<traced.pl'}[$_] != 0 } 2 .. 37), "\n";
__END__
not code
END
close $file;
$ENV{PERL5DB} = 'sub DB::DB { my (undef, $f, $l) = caller; print $f =~ /eval/ ? "$f:$l " : "$l " if $l < 37 }';
system $^X, '-d', 'traced.pl';
