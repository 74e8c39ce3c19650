# Each kind of format field pads, truncates, chops and overflows as perlform says.
use strict;
use warnings;
no warnings qw(uninitialized syntax);
sub show {
    my ($picture, @values) = @_;
    local $^A = '';
    formline $picture, @values;
    print map({ '[' . s/\n/|/gr . '] ' } $picture, $^A, map $_ // 'undef', @values), "\n";
}
show "$_\n", "when in the\ncourse of events" for '@<<<<<<<...', '^<<<<<<<...', '^>>>>>>>>>>>>>>x', '^||||||x', '@*', '^*';
show '^<<<<<<<<~~' . "\n", "one\rtwo three-four five";
show $_, 'ab' for '@<<<<', '@<<<< ', '@<<<<.', '@>>>>', '@||||', '@';
show '@##.## @0# ^### @.# @#', -99.995, 7, undef, 0.25, 99.5;
show "~ @<\n~ @<\n", '', 'x';

my $item;
format LOOP =
@<< @<<
$item, $_
.
$~ = 'LOOP';
for $item (qw(a b)) { write for 1, 2 }

format EARLY =
@<<
return
.
$~ = 'EARLY';
print defined(write) ? "written\n" : "returned\n";
