# What Keshi builds on the spans of a re::engine::Custom matcher, and what it refuses.
use v5.36;
use utf8;
use re::engine::Custom ();
require './check.pl';

my @compiled;

# Looks for the pattern as plain text. Group 1 is its first character, and group 2 never takes part.
sub plain ($pattern, $modifiers) {
    push @compiled, "$pattern/$modifiers";
    return sub ($subject, $from) {
        my $at = index $subject, $pattern, $from;
        return if $at < 0;
        return { spans => [[$at, $at + length $pattern], [$at, $at + 1], undef], names => { key => 1, none => 2 } };
    };
}

my $object;
'native' =~ /(nat)/;
{
    use re::engine::Custom \&plain;
    {
        check(scalar('žža.bž' =~ /a.b/), 1);
        check("$`|$&|$'|$1|@-|$+[0]|$#+|$+{key}|@{[ keys %+ ]}", 'žž|a.b|ž|a|2 2|5|2|a|key');
    }
    check($1, 'nat');
    check(scalar('axb' =~ /a.b/), '');
    check(join(',', map $_ // 'undef', '(x (x' =~ /(x/g), '(,undef,(,undef');
    my ($text, @places) = 'é++é++';
    push @places, pos $text while $text =~ /++/g;
    check("@places", '3 6');
    check($text =~ s/++/<$1>/gr, 'é<+>é<+>');
    check($text =~ s/++/length $`/ger, 'é1é4');
    check(join('|', map $_ // '', split /*./, 'a*.b'), 'a|*||b');
    check(join('|', split ' ', ' a b'), 'a|b');
    @compiled = ();
    'x' =~ /<$_>/ix for qw(a b a);
    check("@compiled", '<a>/ix <b>/ix');
    $object = qr/[+/;
    check(scalar('[+[+' =~ /$object$object/), 1);
    no re::engine::Custom;
    check(scalar('axb' =~ /a.b/), 1);
}
check(scalar('1[+' =~ $object), 1);
check(join(',', '1[+2 3[+' =~ /(\d)$object(\d)/), '1,2');

{
    use re::engine::Custom sub (@) { sub ($, $from) { { spans => [[$from, $from]] } } };
    check(scalar(() = 'abc' =~ /x/g), 4);
    check('aé' =~ s/x/-/gr, '-a-é-');
    check(join('|', split /x/, 'abc'), 'a|b|c');
}

my $result;
sub fault ($given) {
    use re::engine::Custom sub (@) { sub (@) { $result // die "thrown\n" } };
    $result = $given;
    eval { 'abc' =~ /x/ } ? 'no fault' : $@;
}
check(fault(undef), "thrown\n");
check_like(fault(1),                                       qr/must return a hash reference/);
check_like(fault({}),                                      qr/must return spans/);
check_like(fault({ spans => [] }),                         qr/without that of the whole match/);
check_like(fault({ spans => [[0]] }),                      qr/two integer offsets/);
check_like(fault({ spans => [[0, 'x']] }),                 qr/two integer offsets/);
check_like(fault({ spans => [[0, 4]] }),                   qr/outside the subject/);
check_like(fault({ spans => [[0, 1], [-1, 1]] }),          qr/outside the subject/);
check_like(fault({ spans => [[2, 1]] }),                   qr/before its start/);
check_like(fault({ spans => [[0, 1]], names => { a => 1 } }), qr/not the number of a group/);
check_like(eval 'use re::engine::Custom sub { 1 }; /x/; 1' // $@, qr/must return a code reference/);
check_like(eval 'use re::engine::Custom {}; 1' // $@,             qr/needs one code reference/);
