# A parenthesised split gets its implicit limit, and updating an element uses the other operand as a number.
my ($first, $third);
print scalar(($first, undef, $third) = (split ' ', "4\n")), "\n";

my %totals = (a => 1);
my @texts;
for my $update (sub { $totals{a} *= $_[0] }, sub { my $text = 'ab1'; $totals{a} += $text; push @texts, ++$text },
    sub { my $text = 'ab1'; $totals{a} .= $text; push @texts, ++$text })
{
    $update->(2);
}
print "@texts $totals{a}\n";
