# Patterns that are legal but doubtful earn perl's warnings, and their sound neighbours earn none.
use warnings;
no warnings qw(experimental::re_strict experimental::enhanced_xx);
$SIG{__WARN__} = sub { print '  ', $_[0] =~ s/ at \S+ line.*//sr, "\n" };
sub each_of { my $compile = shift; for (@_) { print "$_\n"; eval { $compile->(); 1 } or warn $@ } }

each_of sub { qr/$_/ }, split ' ', <<'END';
    [[:alpha]] [[:Alpha:]] [[alpha:]] [[;space;]] [x:lower:]] [[^:word:]] [:blank] [[:al_pha:]] [][[:alpha:]] [[:qq]] [a-z:;]
    (?=a){2} ^{2} (\b){2} x|(?=a){2} (?:^|$)* ()+ (a|)* .{ (a){ a*{ ^{ \x{80000000}
END
each_of sub { use re 'strict'; qr/$_/ }, split ' ', <<'END';
    [A-z] [a-f] [\x41-Z] [\x41] [\x09] [\x01] [\N{U+01}-\x05] [\x{660}-\x{6F0}] [\x{660}-\x{669}] (?) .{
END
each_of sub { qr/$_/xx }, '[a#]', "[a\n]", '[a\#]';
each_of sub { use feature 'enhanced_xx'; print '  ', join('', 'abc#' =~ /$_/gxx), "\n" },
    "[a # b\n c]", "[a#b\n]", "[a # b # c\n]", "[a # ]\n]", "[a # ']'\n]", "[a\n-\nc]";
