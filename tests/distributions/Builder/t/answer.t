use Test::More tests => 1;
use Builder;
like Builder::answer(1), qr/^3 from /;
