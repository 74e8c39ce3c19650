# An extension in C++.
package Keshi::Test::Classes;
use strict;
use warnings;
BEGIN { (require './check.pl')->(__PACKAGE__) }

my $shelf = ShelfPtr::make();
$shelf->add($_) for qw(first second);
yields 'second|1', $shelf->title(1), ShelfPtr::living();
yields 'No title 2', failure sub { $shelf->title(2) };
undef $shelf;
yields 0, ShelfPtr::living();
