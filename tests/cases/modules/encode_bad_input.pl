# What Encode says of text that an encoding cannot take, and what it puts in its place.
use strict;
use warnings;
use Encode qw(decode encode FB_CROAK FB_HTMLCREF FB_PERLQQ FB_QUIET FB_XMLCREF);

sub attempt {
    my ($convert, $encoding, $text) = @_;
    for my $check (FB_CROAK, FB_QUIET, FB_PERLQQ, FB_HTMLCREF, FB_XMLCREF) {
        my $source = $text;
        my $result = eval { $convert->($encoding, $source, $check) };
        print "$encoding $check: ", defined $result ? $result =~ s/([^ -~])/sprintf '<%x>', ord $1/ger : $@ =~ s/ at .*//sr, "\n";
    }
}
attempt \&decode, @$_
    for [ 'UTF-8', "a\xe9b" ], [ 'UTF-16BE', "\xd8\0\0a" ], [ 'UTF-16BE', "\xdc\0\0a" ], [ 'UTF-16LE', "a\0b" ],
    [ 'UCS-2BE', "\xd8\0" ], [ 'UTF-32BE', "\0\x11\0\0" ], [ 'UTF-32BE', "\0\0\xff\xff" ], [ 'euc-jp', "a\xa4" ];
attempt \&encode, @$_ for [ 'UTF-8', "\x{d800}" ], [ 'UCS-2BE', "\x{1f600}a" ], [ 'UTF-32LE', "\x{d800}" ];
