# An argument stands for its element, even in a sub that only reads it, and whatever the index.
use warnings;
$SIG{__WARN__} = sub { print 'warning: ', $_[0] =~ s/ at .*//r };

my (@list, %table);
our $global;
sub change { $_++ for $list[0], $table{key}, $global }
sub after_step   { $list[0]++; $_[0] }
sub after_call   { change(); shift }
sub in_loop      { my $seen = ''; for (1 .. 2) { $seen .= $_[0]; change() } $seen }
sub from_the_end { change(); $_[-1] }
for my $round (1 .. 3) {
    ($list[0], $table{key}, $global) = (1, 1, 1);
    print join(' ', after_step(@list), after_step($list[0]), after_call(values %table), after_call($global)), "\n";
    print join(' ', in_loop($table{key}), in_loop(grep 1, @list), from_the_end(0, @list)), "\n";
}

sub at   { my $index = shift; ($_[$index] // 'none') . ",$#_" }
sub text { no warnings; my $index = 1; "<$_[$index]$_[-1]>" }
sub deep { $_[-1]{made} = 1; scalar keys %{ $_[-1] } }
print at($_, 'a', undef, 'c'), "\n" for -4, -3, -1, 0, 1, 3, 2.5, '2', undef;
print text('a', undef, undef), "\n";
my $made;
print deep(1, $made), ref $made, "\n";
