# An undefined variable becomes a container where an element is wanted. Any other undefined value dies there.
our ($global, @list);
sub nothing {undef}
for my $source ('$global', '$list[0]', 'nothing()', 'main->nothing', 'shift(@list)', 'do { $list[0] }', 'do { 1; $global }', 'scalar($global)') {
    print "$source:";
    for my $use ('my $r = %s->{a}', 'my $r = exists %s->[0]', 'my @r = @{+%s}[0]', 'my $r = $#{+%s}', 'sub {}->(@{+%s})') {
        ($global, @list) = ();
        print ' ', eval(sprintf "$use; 1", $source) ? $global || $list[0] ? 'made' : 'empty' : $@ =~ /undefined value/ ? 'dies' : $@;
    }
    print "\n";
}
