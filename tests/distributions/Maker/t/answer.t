use Test::More tests => 1;
use Maker;
like Maker::answer(1), qr/^3 from /;
