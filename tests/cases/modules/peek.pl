# Devel::Peek shows whether a scalar holds an integer, a float, bytes or characters.
use strict;
use warnings;
use Devel::Peek;

for my $value (7, 1.5, "caf\xe9\n", "\x{100}a", [ 1, 'two' ]) {
    open my $saved, '>&', \*STDERR or die $!;
    open STDERR, '>', "$ENV{TMPDIR}/dump" or die $!;
    Dump($value);
    open STDERR, '>&', $saved or die $!;
    open my $dump, '<', "$ENV{TMPDIR}/dump" or die $!;
    while (<$dump>) {
        print join(',', /\b([INPR]OK|UTF8)\b/g), "\n" if /^  FLAGS/;
        print s/0x\w+ //r if /^ *(?:IV|NV|PV|CUR|FILL|Elt No)\b/;
    }
}
