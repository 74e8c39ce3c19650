# Patterns and tr take part in overloading: of `qr` from code blocks, and of their own constant text.
package Letter { use overload qr => sub { qr/x/ }, fallback => 1 }
my $letter = bless [], 'Letter';
print "$_: ", /^(??{ $letter })$/ ? "yes\n" : "no\n" for qw(x y);

my $text = 'abcABC';
{
    BEGIN { overload::constant(q => sub { print "$_[2]: $_[0] is $_[1]\n"; uc $_[1] }) }
    $text =~ tr/a-c/x-z/;
}
print "$text\n";

my ($count, $vowel) = (0, qr/o/);
for ('ooaoao' =~ $vowel; $' =~ $vowel && $count++ < 10;) { }
print "$count\n";
