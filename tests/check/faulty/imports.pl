use v5.36;
use List::Util qw(sum frist);           # fault
use POSIX qw(floor :no_such_h);         # fault
use Scalar::Util qw(blessed max);       # fault
use Fcntl qw(:flock O_RDONLY);
use Config qw(%Config config_vars);
use List::Utl;                          # fault
use Nowhere::At::All;

List::Util::nothing_like_it();          # fault
eval { require Optional::Extra };
require Other::Extra if @ARGV;
sub never_called { require Third::Extra }
