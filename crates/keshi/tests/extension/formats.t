# Formats, errors and warnings in the C API.
package Keshi::Test::Formats;
use strict;
use warnings;
BEGIN { (require './check.pl')->(__PACKAGE__) }

require Encode;

for my $flags ('', qw(5 -5 05 + .0 .3 6.3 06.3 +05), ' ', '#', '#06', '#.3') {
    my @cases = map { my $pattern = "%${flags}l$_"; map { [$pattern, $_] } 0, 42, -300 } qw(d u x X o b);
    yields(join('|', map { sprintf $_->[0], $_->[1] } @cases), map { append('', $_->[0], 'l', $_->[1]) } @cases);
}
for my $pattern (qw(%e %f %g %G %a %.0f %10.3f %-10g %+g %.200f)) {
    my @numbers = (0, 1.5, -2.5, 1e100, 1e-5, 9**9**9, -9**9**9);
    yields(join('|', map { sprintf $pattern, $_ } @numbers), map { append('', $pattern, 'n', $_) } @numbers);
}
yields('-300|4294966996|65236|-44|1.5',
       map({ append('', $_, 'i', -300) } qw(%d %u %hu %hhd)), append('', '%Lg', 'L', 1.5));
yields('   ab|ab   |a|<(null)>', map({ append('', $_, 's', 'ab') } qw(%5s %-5s %.1s)), append('', '<%s>', 's', undef));
yields('text  |te|5% %y', append('', '%*s', '*', -6), append('', '%.*s', '*', 2), append(5, '%% %y', 'i', 0));
yields("\x{100}<\x{e9}>|\x{100}\x{e9}",
       append("\x{100}", '<%s>', 's', "\xe9"), append("\x{100}", '%s', 's', "\xc3\xa9"));
yields("\x{e9}\x{100}|\x{e9}\x{100}\x{e9}",
       append("\xe9", '%c', 'i', 0x100), append("\xe9", "%-p\xe9", 'v', "\x{100}"));
yields('ab|"a\"\n"|A::B',
       append('', '%-2p', 'v', 'abc'), append('', '%5p', 'v', "a\"\n"), append('', '%6p', 'h', 'A::B'));
yields("\x{e9}\x{100}.|49.46.50.50.46.51.51.51",
       append("\xe9", '%d%lu%4p.', 'u', "\x{100}"), append('', '%vd', 'v', '1.22.333'));
yields('262', length append('', '%5p', 'v', 'y' x 1000));
yields("\x{100} 001", with_scalars('%2$s %1$03d', 1, "\x{100}"));

yields("<\x{100} HERE|<x\n", placed_failure(sub { report('c', "\x{100}") }), placed_failure(sub { report('c', "x\n") }));
yields("again\n", placed_failure(sub { $@ = "again\n"; report('e', '') }));
yields('Modification of a read-only value attempted HERE', placed_failure(sub { report('m', '') }));
yields('Usage: Keshi::Test::Formats::report(how, text) HERE', placed_failure(sub { report() }));
yields('<1 HERE|<2 HERE|<3 HERE', report('w', 1), report('k', 2), report('d', 3));
yields('<1 HERE', do { no warnings; report('w', 1), report('k', 2), report('d', 3) });
yields('<fatal HERE', placed_failure(sub { use warnings FATAL => 'misc'; report('k', 'fatal') }));

yields('<|1|2|x  ', repacked('nA3', 'a C2 a*', 258, 'x'));
yields("1-2-\x{100}", joined('-', 1, 2, "\x{100}"));
yields("\x{20ac}", recoded("\xa4", Encode::find_encoding('latin9')));
