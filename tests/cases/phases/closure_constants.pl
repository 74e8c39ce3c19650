# Anonymous subs get their attributes once, as they are compiled, and some become constants.
use strict;
use warnings;
use feature 'state';
my @seen;
sub MODIFY_CODE_ATTRIBUTES   { push @seen, $_[1]; print "handler $_[2]\n"; () }
sub MODIFY_SCALAR_ATTRIBUTES { print "handler $_[2]\n"; () }
print "running\n";
for my $n (1, 2) {
    my ($plain, $closure) = (sub :Plain { 'plain' }, sub :Closure { $n });
    print $plain == $seen[0] ? 'same ' : 'other ', $closure->(), "\n";
    state $once :Once = $n;
    print "$once\n";
}
print eval { $seen[1]->() } // $@ =~ s/ at .*//sr, "\n";
for my $make (
    sub { my $x = 1; sub () { $x } },
    sub { my $x = 1; my $code = sub () { $x }; $x++; $code },
    sub { my $x = 1; my $code = sub () { 0; $x }; $x++; $code },
    sub { my $x = 1; my $code = sub () { return $x }; $x++; $code },
) {
    my $code = eval { $make->() };
    print $code ? $code->() : $@ =~ s/ at .*//sr, "\n";
}

# A string eval that can see the variable does not count as changing it.
BEGIN {
    my $text = 'seen';
    *beside_eval = sub () {$text};
    eval "sub other () { '$text' } 1" or die $@;
}
print beside_eval(), "\n";
