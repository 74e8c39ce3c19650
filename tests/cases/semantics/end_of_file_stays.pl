# The end of a file stays until seek, clearerr or a readline that finds nothing, even if the file grows.
use strict;
use warnings;
use IO::File;

my $name = "$ENV{TMPDIR}/growing";
my %reach = (
    eof      => sub { getc $_[0] for 1 .. 2; eof $_[0] },
    read     => sub { read $_[0], my $text, 10 },
    getc     => sub { getc $_[0] for 1 .. 3 },
    line     => sub { scalar readline $_[0] },
    lines    => sub { () = readline $_[0] },
    slurp    => sub { local $/; scalar readline $_[0] },
    exactly  => sub { read $_[0], my $text, 2 },
);
my %then = (
    nothing  => sub { },
    seek     => sub { seek $_[0], 0, 1 },
    clearerr => sub { $_[0]->clearerr },
    binmode  => sub { binmode $_[0] },
    tell     => sub { my $at = tell $_[0] },
);
for my $layer (qw(:raw :crlf :encoding(UTF-8))) {
    for my $reach (sort keys %reach) {
        for my $then (sort keys %then) {
            open my $out, '>:unix', $name or die $!;
            print $out 'ab';
            open my $in, "<$layer", $name or die $!;
            $reach{$reach}->($in);
            print $out "cd\nef\n";
            $then{$then}->($in);
            my @seen = (eof($in) ? 'end' : 'more', scalar getc $in, scalar <$in>, scalar <$in>);
            print "$layer $reach $then: @{[ map { ($_ // 'undef') =~ s/\n/N/r } @seen ]}\n";
        }
    }
}
