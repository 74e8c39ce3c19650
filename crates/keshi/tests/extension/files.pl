# What the tests of handles and of layers share: one scratch file. It gives the file's name and three subs.
use strict;
use warnings;
use File::Temp 'tempdir';

my $path = tempdir(CLEANUP => 1) . '/file';
sub contents { open my $file, '<', $path or die $!; local $/; scalar <$file> }
sub layers   { join ' ', PerlIO::get_layers($_[0]) }

sub opened {
    my ($mode, $text) = @_;
    open my $file, '>', $path or die $!;
    print $file $text // '';
    close $file;
    open $file, $mode, $path or return undef;
    $file;
}

[$path, \&contents, \&layers, \&opened]
