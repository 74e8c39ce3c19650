use v5.38;
use experimental 'class';

class Point {
    field $x :param :reader = 0;
    field $y :param(height) = 0;
    method sum { $x + $y }
}

class Point3D :isa(Point) {
    field $z :param = 0;
}

say Point3D->new(x => 1, height => 2, z => 3)->sum;
Point3D->new(y => 2);    # fault
Point->new(z => 2);      # fault
Point3D->new->summ;      # fault
