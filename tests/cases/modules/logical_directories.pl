# Cwd::chdir keeps $ENV{PWD} as a shell does, and abs_path follows links one part at a time.
use strict;
use warnings;
use Cwd qw(abs_path fast_abs_path);

my $top = abs_path($ENV{TMPDIR});
mkdir "$top/$_" or die $! for qw(real real/inner);
symlink 'real/inner', "$top/link" or die $!;
symlink 'loop',       "$top/loop" or die $!;
open my $file, '>', "$top/real/file" or die $!;
sub shown { ($_[0] // 'undef') =~ s/^\Q$top\E/TOP/r }

for my $step ($top, 'link', '.', '../inner') {
    Cwd::chdir($step);
    print shown($ENV{PWD}), ' is ', shown(Cwd::getcwd()), "\n";
}
print "$_: ", shown(abs_path("$top/$_")), ' ', shown(fast_abs_path("$top/$_/.")), "\n" for qw(link link/.. new new/ loop);
print shown(abs_path("$top/$_")), "\n" for qw(real/file/ real/file/..);
