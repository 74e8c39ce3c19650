# When an operand is made, aliased or folded.
use v5.40;
no warnings;
sub show { say join ' ', map { $_ // 'undef' } @_ }

# An element exists before the right side of its update is worked out.
my (@list, %seen, $deep);
$list[2] += @list;
$list[4] -= $list[-1];
$list[5] .= do { $#list };
$seen{$_} += keys %seen for qw(a b);
$seen{c} .= exists $seen{c};
$deep->{list}[1] += $deep->{list}->@*;
show @list, @seen{qw(a b c)}, $deep->{list}->@*;

# A repeated list is made of aliases.
my ($number, @pair) = (1, 1, 2);
my @sparse;
$_++ for ($number) x 2;
$_ *= 2 for (@pair) x 2;
show $number, @pair, scalar(grep { $_ } ($sparse[3]) x 2), scalar @sparse;
show map { "$_;" } ('a', $number + 1) x 2;

# A list of scalars limits a `split` that has no limit, or a constant one of zero.
use constant NONE => 0;
my ($first, $second, $none) = (undef, undef, 0);
show scalar(() = split /:/, 'a:b:c'), scalar((undef) = split /:/, 'a:b:c');
show scalar(eval "(\$first, \$second) = split /:/, 'a::::', $_"), $second for '0', '2 - 2', 'NONE', '$none', '-1';

# In a returned list, the empty arm of a choice adds nothing even in scalar context.
for my $list ('"a", $_[0] ? 1 : ()', '"a", "b", $_[0] ? () : 1, $_[0] > 1 ? 2 : ()', '"a", $_[0] ? 1 : $_[0] ? 2 : ()', '"a", ()') {
    for my $code (map { eval "sub { $_ }" } "($list)", "return $list", "eval { return $list }", "my \$copy = ($list)") {
        show map { scalar $code->($_) } 0 .. 2;
    }
}

# Arguments are aliases in a repeated list, and behind a literal that decides nothing.
sub bump { $_++ for @_ }
my ($counted, @counted) = (0, 0, 10);
bump(($counted) x 2, (@counted) x 3, 1 && $counted, '' || @counted);
show $counted, @counted;
for my $list ('1 && $made[4]', '0 || $made[2]', '"a" && @made[1, 3]', '0 && $made[4]', '$counted && $made[4]') {
    my @made;
    eval "grep 1, ($list); 1" or die $@;
    show scalar @made;
}
