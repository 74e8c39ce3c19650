# A lexical sub that is declared ahead has its body from the start of that block.
for my $c (1,2) { my sub a; my $n=$c; my sub b {a()} print b(),"\n"; sub a {"n$n"} my @l; { local $_=3; my $k; print a(),"\n" } }
sub outer { my $x=shift; my sub f; print f(2),"\n"; if (0) { sub f { $x*$_[0] } } } outer(3); outer(4);
{ my sub e; my sub o { $_[0] ? e($_[0]-1) : 0 } print o(5),"\n"; sub e { $_[0] ? o($_[0]-1) : 1 } }
{ my sub q1; { my $in=7; sub q1 {$in} print q1(),"\n"; } }
