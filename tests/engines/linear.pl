# Searches that would never end by plain backtracking, and what re::engine::Linear refuses.
use v5.36;
require './check.pl';

sub linear ($pattern) { use re::engine::Linear; eval { qr/$pattern/ } // $@ }

my $subject = 'a' x 50_000 . '!';
for my $pattern ('^(a+)+$', '^(\w+\s?)*$', '(a|aa)*\d', '(?:a?a?)*\d', '(?:a{1,3}){2,}\d', '.*a.*a.*\d', '(?=a*!)a*+\d') {
    check(scalar($subject =~ $pattern),         '');
    check(scalar($subject =~ linear($pattern)), '');
}
check("$subject aab1" =~ /(a|aa)+b(\d)/ && "$1 $2 $-[0]", 'a 1 50002');

for my $pattern ('(a)\1', '(a(?1)?)', '(?{ die })', 'a(*PRUNE)', '(a)?(?(1)b)', '(?=(a+))', '(?:a{999}){999}', '(?<=(?:a|a){99})') {
    check_like(linear($pattern), qr/cannot be matched in linear time.*<-- HERE/);
}
sub IsMine { die 'called' }
check_like(linear('\p{IsMine}'), qr/Can't find Unicode property/);

local $SIG{ALRM} = sub { die "alarm\n" };
alarm 1;
check(eval { ('a' x 200) =~ /^(a|aa)*\1\d/ } // $@, "alarm\n");
