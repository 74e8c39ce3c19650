# An object that a call gives to an operator lasts to the end of the statement, and no longer.
sub DESTROY { print "destroyed\n" }
sub object { bless [] }

sub run {
    my $result = object() == object();
    print "compared\n";
    print "equal\n" if object() == object();
    print "tested\n";
    $result = object() + 1, print "same statement\n";
    print "added\n";
}
run();

sub busy { print "busy\n"; print "still\n" }
my ($yes, @list, %table) = 1;
for my $test (
    'ref pop @list', 'delete($table{a}) != 1', '($yes ? object() : 0) != 1', '(object() || 1) != 1', 'do { object() } != 1',
    'eval { object() } != 1', 'length object()', 'object() =~ /ARRAY/', 'substr object(), 0, 1', '!$table{ +object() }',
    '(bless []) != 1',
) {
    eval "\@list = object() if \$test =~ /pop/; \$table{a} = object() if \$test =~ /delete/; ($test) and busy(); print qq{next\n}";
}
