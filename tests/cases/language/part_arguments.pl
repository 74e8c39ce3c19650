# substr, vec and pos are passed to a sub as the parts that they name.
use strict;
sub set    { $_[0] = $_[1] }
sub method { ${ \$_[1] } = $_[2] }
sub look   { my ($value) = @_; $value // 'undef' }

my ($text, %fields) = ('abcdef', known => 'xyz');
set(substr($text, 1, 2), 'LONG');
main->method(substr($text, -1), '!');
set(vec($text, 0, 8), 65);
set(pos($text), 3);
set(substr($fields{known}, 1), '');
print "$text ", pos $text, " $fields{known}\n";

print look(substr($fields{missing}, 0, 1)), '|', look(substr('literal', 1, 2)), '|', look(substr($text, 99)), "\n";
print join(',', sort keys %fields), "\n";
for my $constant ('fixed') {
    print look(substr $constant, 1), ' ', eval { set(substr($constant, 1), 'x'); 1 } ? 'changed' : 'refused', "\n";
}
'word' =~ /(\w+)/;
print look(substr $1, 1), "\n";
