# A reference to a literal is the same each time, and an empty arm in a returned do block adds nothing.
my @references = map { \'text' } 1, 2;
print $references[0] == $references[1] ? "same\n" : "different\n";
print eval { ${ $references[0] } = 1 } // $@ =~ s/ at .*//r;
print \!0 == \(1 == 1) ? "one true\n" : "several\n";
sub last_of { return 'first', do { $_[0] ? 'second' : () } }
print scalar(last_of($_)), "\n" for 0, 1;
