# A lazy object replaces itself in the variable that holds it, which machine code had known to hold a hash.
use strict;
use warnings;

package Lazy {
    use overload
        '""'  => sub { $_[0] = 'forced' },
        '@{}' => sub { $_[0] = [ 1, 2, 3 ] },
        fallback => 1;
}

my $total = 0;
for my $pass (1 .. 5000) {
    my $text = bless {}, 'Lazy';
    my $list = bless {}, 'Lazy';
    $total += $text->{absent} // 0;
    $total += $list->{absent} // 0;
    $total += length "<$text>";
    $total += $list->[2];
    $total += length(ref $text) + length ref $list;
}
print "$total\n";
