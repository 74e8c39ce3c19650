# `local` on a glob or a stash entry changes what aliases and compiled code see, and a handle hides a class.
use IO::File ();
use warnings;
no warnings 'once';
$SIG{__WARN__} = sub { print "warning: ", $_[0] =~ s/ at .*//sr, "\n" };

our (@first, @second, $first);
*second = *first;
@first = 'outer';
{
    local *first = ['inner'];
    $first = 'set inside';
    print "@second\n";
}
print "@second, $first\n";

sub greet { 'hello' }
sub LIMIT () { 3 }
{
    local *greet = sub ($) { 'bye' };
    local *LIMIT = sub () { 4 };
    print greet(), "\n";
}
{
    local $main::{greet} = sub { 'through the stash' };
    print greet(), "\n";
}
print greet(), "\n";

my $glob = \*target;
$$glob = \'assigned through a reference';
print "$main::target\n", \$main::{target} == $glob ? "same glob\n" : "another glob\n";

sub Feed::getline { "the class\n" }
sub fetch { print Feed->getline }
fetch();
open *{'Feed'}, '<', \"the handle\n" or die;
fetch();
undef *{'Feed'};
fetch();
