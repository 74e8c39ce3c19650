# POSIX's signal sets, and numbers and comparisons at the start of long strings.
use POSIX;

my $set = POSIX::SigSet->new(1);
for my $code (
    map({ "\$set->$_" } qw{addset(-1) delset(-1) ismember(-1) addset(0) addset(65) addset(32) ismember(0) ismember(1) delset(1) ismember(1) fillset ismember(32) ismember(64) emptyset}),
    map({ "POSIX::SigSet::$_" } 'new(undef, 0)', 'addset(1, 1)', 'addset()'),
    'sigprocmask(0, 1)', 'sigprocmask(0, undef)', 'sigprocmask(0, $set, 1)', 'sigprocmask(99, $set)', 'sigpending(1)', 'sigpending($set)', 'sigsuspend(1)',
    'POSIX::abs(1, 2)', 'POSIX::strstr("abc", "c")',
) {
    $! = 0;
    my $result = eval $code;
    print "$code: ", $@ ? $@ =~ s/ at .*//sr : $result // 'undef ' . ($! + 0), "\n";
}
print join(' ', strtod($_), strtol($_), strtoul($_, 16)), "\n" for '', '  ', ' 12.5e1 and more', "0x1f\0 7", "7 a\0bc", '- 1', "\t\n-3z y", 'x' x 3000;
my $long = 'a' x 2047;
print join(' ', map strcoll($long . $_->[0], $long . $_->[1]) <=> 0, ['a', 'b'], ['ab', 'a'], ['', ''], ["\0a", "\0b"], ['a', 'aa']), "\n";
for my $zone ('UTC0', 'EST5EDT,M3.2.0,M11.1.0') {
    local $ENV{TZ} = $zone;
    tzset;
    print strftime($_, 0, 30, 2, 8, 2, 120), ' | ', strftime($_, 61, 30, 1, 32, 6, 120), "\n" for '%F %T %j %a', '%H %z %Z %s', '%%%d %';
}
