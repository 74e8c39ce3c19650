# Perl 6 patterns in Perl's operators. What they match is in ../perl6.
use v5.36;
require './check.pl';

my ($native, $six) = qr/(?i)x+/;
{
    use Regexp::Perl6;
    check(join(',', 'a' =~ /<word>**{1}/), 1);
    check($+{word}, 'a');
    check(join(',', 'k=12' =~ /$<key>=<.alpha> '=' (\d) (\d)/) . " $+{key} $#+", '1,2 k 2');
    check(join(',', "a\nb\n" =~ /^^ \w $$/g), 'a,b');
    check('a@b.c $1' =~ s/'a@b.c' \s <[$#']> (\d)/<$1>/r, '<1>');
    check(join('|', split /\s* ',' \s*/, 'a , b,c'), 'a|b|c');
    check(join('|', split /<digit>/, 'a1b'), 'a|b');
    check('size = 10, 20' =~ /:s $<key>=<.ident> '=' (\d+)+ % ',' / && "$+{key} $1", 'size 20');
    my ($text, $source) = ('a+ b', '\d ** 2');
    check(scalar('a+ b12' =~ /^ \Q$text\E $source $/), 1);
    check(scalar('1xX2' =~ /^ \d $native \d $/), 1);
    check(scalar('AB' =~ /a b/i), 1);
    use Regexp::Perl6 q{
        token number { \d+ [ '.' \d+ ]? }
        rule  list   { '(' [ <number> | <list> ] * % ',' ')' }
    };
    use Regexp::Perl6 pair => q{<number> ':' <number>};
    check(scalar('(1, (2.5, 3))' =~ /^ <list> $/), 1);
    check('x1:2.5' =~ /<pair>/ && $+{pair}, '1:2.5');
    check(scalar('abba' =~ /:my regex mirror { (\w) <.mirror>? $0 }; ^ <mirror> $/), 1);
    $six = qr/(<list>) # a comment/;
    check(join(',', '=(1)' =~ /('=') $six/), '=,(1)');
    no Regexp::Perl6;
    check(scalar('a b' =~ /a b/), 1);
}
check(join(',', 'f(1,(2))!' =~ /(\w)$six(!)/), 'f,(1,(2)),!');
check_like(eval 'use Regexp::Perl6; /<list>/; 1' // $@,           qr/No such rule <list>/);
check_like(eval 'use Regexp::Perl6 bad => "<[z..a]>"; 1' // $@, qr/Illegal range/);
check_like(eval 'use Regexp::Perl6; /a - b/; 1' // $@,          qr{marked by <-- HERE in m/a - <-- HERE  b/});
