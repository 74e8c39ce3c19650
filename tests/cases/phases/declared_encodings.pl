# Source text is held to its declared encoding line by line, comments included, and an eval string all at once.
use strict;
use warnings;
my ($wide, $broken) = ("\xc3\xa9", "\xe9");
for my $source (
    "use v5.42;\n# $wide\n'$wide';\n1",
    "{ use v5.42;\n}\nlength '$wide'",
    "{ use v5.42;\n} length '$wide'",
    "use v5.42;\n1;\n__END__\n$wide",
    "use v5.42;\neval qq{1;\\n'\\xe9'} // die \$@",
    "use utf8;\n# $broken\n1",
    "use utf8;\n1;\n__END__\n$broken",
    "use utf8;\nmy \$a\xe2\x93\x90",
    "use utf8;\nmy \$a\xc2\xb7b",
    'my $' . 'n' x 1019 . ' = 1',
    'my $' . 'n' x 1020 . ' = 1',
) {
    my $file = "$ENV{TMPDIR}/source.pl";
    open my $out, '>:raw', $file or die $!;
    print {$out} $source, "\n";
    close $out or die $!;
    local $SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ \(.*//sr, "\n" };
    print do($file) // $@ =~ s/(?:;| at (?:\(eval \d+\)|\S+)( line \d+)).*/$1 \/\/ ''/ger =~ s/\n\z//r, "\n";
}
