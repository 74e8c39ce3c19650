# print reads a package variable only after the calls that follow it in its list.
our $state = 'before';
sub change { $state = 'after'; '!' }
print $state, change(), "\n";
eval { die "failed\n" };
sub retry { eval { 1 }; "retried\n" }
print $@, retry();
'abc' =~ /(b)/;
sub match { 'xyz' =~ /(y)/; $1 }
print $1, match(), "\n";
