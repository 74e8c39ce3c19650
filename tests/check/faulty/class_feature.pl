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

class Line {
    field $start = Point->new;
    field $end;
    field $label :param = [];
    field @stops;
    ADJUST { $end = Point->new; push @stops, Point->new }
    method relabel { $label->{text} }

    method total {
        $start->summ;            # fault
        $end->summ;              # fault
        $_->summ for @stops;     # fault
    }
}
