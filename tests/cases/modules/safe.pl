# A compartment has its own names, and refuses masked ops before any of its code runs.
use strict;
use warnings;
use Safe;

our ($secret, $shared) = qw(hidden seen);
my $box = Safe->new;
$box->share('$shared');
sub attempt { my @results = $box->reval(shift); print $@ =~ /^(.*?) at / ? $1 : join('|', map $_ // 'undef', @results), "\n" }
attempt $_ for '1 + 2, __PACKAGE__', '$shared, $secret, $main::secret, ${"::secret"}, scalar %ENV', '$made = "a1" =~ /(\d)/ && $1',
    '$made = 5; unlink "none"', 'sub later { `true` }', 'BEGIN { open F, "none" }', 'my $f = sub { sub { -e "none" } }',
    'eval "1"', 'require strict', '"a" =~ /(?{ chdir "none" })/', 'die "stop"';
print ${ $box->varglob('made') }, "\n";
$box->deny('add');
attempt '$made + 1';
