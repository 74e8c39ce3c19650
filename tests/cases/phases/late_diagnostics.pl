# Some warnings and errors wait for the end of the block or sub, and name the line of a statement.
use strict;
use warnings;
use feature qw(signatures refaliasing);
for my $source (
    "print 1,\nword,\n2; BEGIN { print qq{still compiling\\n} }",
    "if (\$0) {\nlater(1);\n}\nif (\$0) {\nlater(2);\nlater(3);\n}\nsub later :prototype(\$) {}",
    "my \@a = 1; my \$x = 1 +\n\@a[0]; (\@a[1]) = 1; if (0) { \$x = \@a[2] }",
    "my \$x = 1; 'a' . 'b'; 2 + 2; 'x' x 40; qq{a\$x}; 1 < \$x < 2; 1",
    "my \$x = 1; if (!\$x eq 'a')\n{ } !\$x == !\$x",
    'sub counted ($x) { $_[0]; push @_, 1; &counted; goto &counted }',
    'use warnings FATAL => "syntax"; my $x =+ 1; $x =+ 2',
    'close(stdin) if 0; open my $in, "<", \"" ; 1',
    'no warnings; \(my %h) = {}',
    'sub wants_code :prototype(&) {} wants_code \my @a',
    'use feature "try"; try {} catch (my $e) {}',
    "First:\ndie",
    'Some:absent()',
    "1;\n<<<<<<< ours\n2;\n=======\n3;\n>>>>>>> theirs\n",
) {
    local $SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/\(eval \d+\) //gr };
    eval "$source; 1" or print $@ =~ s/\(eval \d+\) //gr;
    print "--\n";
}
