use v5.36;
use POSIX qw(sys_wait_h :errno_h);
use Const::Fast;    ## no check (missing-module)
use Some::Types -all;    ## no check (missing-module)

const my $limits => { low => 1 };
const my $double => sub { 2 * shift };
say $double->($limits->{low}), WIFEXITED(0), EINTR;
say pack TEMPLATE, 1;
say Any->{id};
complain <<END;
  This is no code.
END

package Pair {
    sub new ($class) { bless {}, $class }
    sub items ($self) { @$self }
    overload->import('@{}' => sub { [] });
}
