# Builds NAME.xs from this directory in another, and runs NAME.t on it. The same command checks a test against perl.
#
#     keshi run.pl NAME DIRECTORY
use strict;
use warnings;
use Config;
use ExtUtils::ParseXS;
use File::Path 'make_path';

my ($name, $directory) = @ARGV;
my $module = ucfirst $name;
my $target = "$directory/auto/Keshi/Test/$module";
make_path $target;
my ($typemap) = grep -f, map "$_/ExtUtils/typemap", @INC;
my $is_cpp    = do { local (@ARGV, $/) = "$name.xs"; <> =~ /\A.. C\+\+/ };
ExtUtils::ParseXS->new->process_file(filename => "$name.xs", output => "$directory/$name.c", typemap => $typemap);
system($is_cpp ? 'c++' : 'cc', qw(-Wall -Wextra -Werror -O1 -shared -fPIC -fwrapv -D_GNU_SOURCE),
       "-isystem$Config{archlibexp}/CORE" x ($Config{archname} !~ /keshi/) || "-I$Config{archlibexp}/CORE",
       "$directory/$name.c", '-o', "$target/$module.so") == 0 or die "$name.xs did not compile\n";
exec $^X, "-I$directory", "$name.t";
