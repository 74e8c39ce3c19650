# print and readline go by what was last assigned to $\ and $/, not by what those names are aliases of.
for $\ ('!') { print 'loop' }
print "\n";
{ local $\ = "?\n"; print 'local'; for $\ ('!') { print 'both' } }
{ local *\ = \'#'; print "glob\n" }
open my $in, '<', \"a:b\nc:d\n";
for $/ (':') { print scalar <$in> }
{ local $/ = ':'; print scalar(<$in>), "\n" }
for $, ('-') { print 1, 2, "\n" }
