use Test::More tests => 1;
use Tiny;
like Tiny::answer(1), qr/^3 from /;
