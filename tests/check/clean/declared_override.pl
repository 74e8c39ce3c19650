use v5.36;
use subs 'dump';
sub dump ($value) { "<$value>" }
say dump(1);
