# Numerals, casts, times, versions and sorting in the C API.
package Keshi::Test::Numbers;
use strict;
use warnings;
BEGIN { (require './check.pl')->(__PACKAGE__) }

require POSIX;

yields('1 0|9 12|5 1|5 0|4 0|1 0', map { number($_, 0) } '0', ' -12 ', '1.5', '.5', '1e3', '0 but true');
yields('0 0|0 0|0 0|0 0|0 0|0 0|0 0', map { number($_, 0) } '', '.', '-', '1e', '1x', '0x10', 'infx');
yields('1 18446744073709551615|2 0', map { number($_, 0) } '18446744073709551615', '18446744073709551616');
yields('1c 0|14 0|24 0|24 0', map { number($_, 0) } '-Inf', 'infinity', 'NaN', 'nan(0x1f)');
yields('41 1|41 1|54 0', map { number($_, 0x10) } '1x', '1e', 'infx');
yields('1f 4 0 0|ff 3 0 0|3 3 0 0|f 2 0 0',
       map { in_base(@$_) } [16, '0x1f', 0], [16, 'f_f', 1], [2, 'b11', 0], [8, '17x', 0]);
yields('1 1 0 0|Illegal octal digit \'9\' ignored HERE', in_base(8, '19', 0));
yields('0 1 0 0', in_base(16, '0x1', 2 | 8));
yields('ffffffffffffffff 17 4 1.96765e+19|Integer overflow in hexadecimal number HERE',
       do { no warnings 'portable'; in_base(16, '1' x 17, 0) });
yields('1 1 0 1|0 1 12 2|0 0 0 3|0 0 0 20', map { whole($_) } '0', '12x', '012', '18446744073709551616');
yields('-150|0|0.5|Inf|1e+80|0', map { to_float($_) } ' -1.5e2x', '0x10', '.5', 'inf', '1' . '0' x 80, 'x');
yields('-1 18446744073709551615 -1 4294967295|0 0 0 0', map { casts($_) } -1.5, 'nan');
yields('4294967296 4294967296 -1 4294967295|-1 18446744073709551615 -1 4294967295', casts(2**32), casts(1e30));

$ENV{TZ} = 'EST5EDT,M3.2.0,M11.1.0';
POSIX::tzset();
yields("2001-03-02 02:31:01 061 Fri||\x{100}2000",
       date('%F %T %j %a', 61, 30, 1, 101, 0), date('', 0, 1, 1, 100, 0), date("\x{100}%Y", 0, 1, 1, 100, 0));
yields('No such file or directory|C|.|February', error_text(2), locale_facts());
yields('1.2.3|v1.2.3|1.002003|0|1.1|v1.2.0|1.002000|1', versions('1.2.3', '1.002003', 0), versions(1.1, '1.2', 1));
yields('Invalid version format (non-numeric data)', eval { versions('x', 1, 0) } // $@ =~ s/ at .*//sr);
srand 7;
yields(join('|', rand, rand), random_pair(7));
yields('0|1.5|1.2|1.1|2|3', sorted(3, 1.5, 2, 1.2, 0, 1.1));

package Reversed { use overload '<=>' => sub { $_[1] <=> ${ $_[0] } } }
yields('11100 -1|01010 0|00100 2|00111 1',
       map { relations(@$_) } [1, 2], ['2.0', 2], [1, 'nan'], [bless(\(my $one = 1), 'Reversed'), 2]);
yields('1.22.333 1  x|1.20.3 1 .', vstring('v1.22.333 x'), vstring('1.2_0.3.'));
