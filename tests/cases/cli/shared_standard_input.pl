# `<>`, `open "-"` and a program on standard input all share the buffer of STDIN.
$| = 1;
sub run {
    my ($input, @arguments) = @_;
    # A child that reads nothing may have ended before it is written to.
    local $SIG{PIPE} = sub { };
    open my $child, '|-', $^X, @arguments or die;
    print $child $input;
    close $child;
    print "|\n";
}
run "a\nb\nc\n", '-e', $_ for
    'print scalar <STDIN>; print "-"; print while <>',
    'print scalar <>; print "-"; print <STDIN>',
    'open F, "-"; print scalar <F>; print close F; print <STDIN>',
    'open F, "-"; open F, "<", \"own\n"; print <F>, <STDIN>',
    'open O, ">-"; print "a"; print O "b"; print "c"; close O; print "d"';
run qq{print scalar <STDIN>; print scalar <DATA>; print \$.;\n__END__\na\nb\n};
run qq{BEGIN { \$x = <STDIN> }\nnot code\nprint \$x, <<A;\nb\nA\n\n=pod\n\n=cut\nprint __LINE__};
run qq{print "<\$_>"\n__END__\na\nb\n}, '-n';
run qq{junk\n#!perl -l\nprint <STDIN>\n__END__\nq}, '-x';
run '', '-T', '-e', 'my $x = 1; $_++ for do { $x }; print $x';

# The program starts while its input is still open.
pipe my $answers, my $answering or die;
my $pid = open(my $child, '|-') // die;
if (!$pid) { open STDOUT, '>&', $answering or die; exec $^X or die }
close $answering;
select((select($child), $| = 1)[0]);
alarm 30;
print $child qq{\$| = 1; print "ready\\n"; print "got ", scalar <STDIN>;\n__END__\n};
print scalar <$answers>;
print $child "more\n";
print scalar <$answers>;
