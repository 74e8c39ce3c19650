# Decimal strings and floats convert exactly, near powers of ten too; hashes of every small size keep their keys.
my ($seed, $sum) = (7, 0);
sub random { $seed = $seed * 48271 % 2147483647; $seed % shift }
for (1 .. 5000) {
    my $number = (1 + random(1e9)) / (1 + random(1e6)) * 10**(random(24) - 10);
    my $text   = random(10**random(8)) . '.' . random(10**random(8));
    print "$number differs\n" if "$number" ne sprintf '%.15g', $number;
    print "$text differs\n" if $text != "${text}e0";
}
print join(' ', map { my $power = 10**$_; map $power * $_, 1 - 4e-16, 1 - 9e-16, 1 + 2e-16 } -5, -4, -1, 0, 3, 13, 14), "\n";
print join(' ', map $_ + 0, qw(1. 007 0.10 999999999999999 1.2.3 .5)), "\n";

my (%hash, @model);
for my $step (1 .. 20_000) {
    my $index = random(1 + $step % 70);
    my $key   = "\xe9" x ($index % 3) . $index;
    utf8::upgrade($key) if random(2);
    print "$index is wrong\n" if ($hash{$key} // 0) != ($model[$index] // 0);
    random(5) < 2 ? ($hash{$key} = $model[$index] = $step) : (delete $hash{$key}, undef $model[$index]);
    $sum += keys %hash;
}
print "$sum\n";
