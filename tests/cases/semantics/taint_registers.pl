exec $^X, '-T', $0 or die $! unless ${^TAINT};

# A temporary is not an assignment, though a variable once had its register.
{ my ($first, $second, $third) = (1, 2, 3) }
eval { local $0, eval '1' };
print "[$@]\n";

# One site's captures are tainted only by the pattern that it last ran.
use Scalar::Util 'tainted';
for my $pattern ('(a)' . substr($^X, 0, 0), '(.)', '(a)') {
    'a' =~ $pattern;
    print tainted($1) ? "tainted\n" : "clean\n";
}
for my $subject ($^X, 'clean') {
    use re 'taint';
    $subject =~ /(.)/;
    print tainted($1) ? "tainted\n" : "clean\n";
}
