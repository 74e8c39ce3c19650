my ($first, $second) = (0, 5);
$first ||= undef $second ||= undef;
print defined $first || defined $second ? "defined\n" : "undefined\n";
print eval { undef &&= 1; 1 } ? "lived\n" : $@;
print eval { (undef)++; 1 } ? "lived\n" : $@ =~ s/ at .*//r;
