# Age is the version of Unicode that added a character, and Present_In takes in the earlier versions too.
use Unicode::UCD ();

for my $property (qw(Age=1.1 IsAge=3.2 Age=V3_0 In=3.2 Present_In:10.0 Age=1.5)) {
    my $pattern = eval { no warnings; my $class = qr/\p{$property}/; 'a' =~ $class; $class };
    my @found = $pattern ? grep { chr =~ $pattern } 0x41, 0x1f6, 0x220, 0x221, 0x378, 0x20bf, 0x32ff : ();
    print "$property: ", $pattern ? sprintf('%vX', pack 'W*', @found) : 'unknown', "\n";
}
