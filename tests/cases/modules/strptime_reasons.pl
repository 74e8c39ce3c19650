# Time::Piece->strptime warns of the reason before it refuses a text, and applies an offset.
use strict;
use warnings;
use Time::Piece;
$SIG{__WARN__} = sub { print '  ', $_[0] =~ s/ at \S+ line.*//sr, "\n" };

my @attempts = (
    '5 Sept 2024' => '%d %b %Y', '5 September 2024' => '%d %b %Y', '5 Foo' => '%d %b', '13:00' => '%I:%M',
    '1:00 XM' => '%I:%M %p', '10:00 -03' => '%H:%M %z', '10:00 0300' => '%H:%M %z', '10:00 +1500' => '%H:%M %z',
    '2024 060' => '%Y %j', '68' => '%y', '69' => '%y', '2024/01' => '%Y-%m',
);
while (my ($text, $format) = splice @attempts, 0, 2) {
    print "$text\n";
    my $time = eval { Time::Piece->strptime($text, $format) };
    print '  ', defined $time ? $time->datetime : 'refused', "\n";
}
