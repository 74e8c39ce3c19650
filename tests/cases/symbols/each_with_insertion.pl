# `each` warns when keys are added under it, and a key has the encoding in which it was last stored.
my $warned;
$SIG{__WARN__} = sub { $warned = 1 if $_[0] =~ /^Use of each\(\) on hash after insertion/ };
my %table = map { $_ => 1 } 'a' .. 'f';
my $steps = 0;
while (my ($key) = each %table) {
    $table{"$key+"} = 1 if $steps++ < 2;
}
print $warned ? "warned\n" : "silent\n";

my $key = "\xe9";
my %seen = ($key => 1);
utf8::upgrade($key);
$seen{$key} = 2;
print map { utf8::is_utf8($_) ? "characters\n" : "bytes\n" } keys %seen;
