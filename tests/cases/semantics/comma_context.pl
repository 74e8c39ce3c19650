# A comma in a returned expression gives the caller's context to every item. Elsewhere, all but the last are void.
sub f { print defined wantarray ? wantarray ? "L" : "S" : "V"; 1 }
my @subs = (
    sub { return (f(), f()) },
    sub { f(), f() },
    sub { $_[0] ? (f(), f()) : 1 },
    sub { if ($_[0]) { f(), f() } },
    sub { do { f(), f() } },
    sub { eval { f(), f() } },
    sub { return ((f(), f()), f()) },
    sub { $_[0] and (f(), f()) },
    sub { return scalar(f(), f()) },
    sub { my $x = eval { return f(), f() }; 1 },
    sub { my $x = eval { f(), f() }; 1 },
    sub { my $x = do { f(), f() }; 1 },
    sub { eval "f(), f()" },
    sub { eval "return f(), f()" },
    sub { return (f(), f()) x 2 },
);
for my $sub (@subs) {
    my $one = $sub->(1);
    print " ";
    $sub->(1);
    print " ";
    my @all = $sub->(1);
    print "\n";
}

# A choice between lists is a list to assign to.
my ($a, $b);
for my $first (1, 0) {
    my $count = ($first ? ($a) : ($b)) = (7, 8, 9);
    print "$count $a ", $b // 'undef', "\n";
}

# A method may change its invocant in any way.
package Counter { sub step { $_[0]++ } sub rename { $_[0] =~ s/r$/d/ } }
my $class = 'Counter';
$class->rename;
print "$class\n";
