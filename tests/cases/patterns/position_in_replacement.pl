# A global match in the replacement starts where the substitution has got to.
$_ = "aabbb";
s/./my $letter = $&; scalar(() = m{$letter}g)/ge;
print "$_\n";
