package B::C;

sub compile { die "B::C and B::CC are not needed with Keshi. To make one executable: keshi --compile -o app app.pl\n" }

1;
