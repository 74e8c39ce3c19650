use v5.36;
my ($text, @list) = @ARGV;
$text =~ /a(b/;                       # fault
$text =~ s/[z-a]//;                   # fault
$text =~ '(';                         # fault
@list = split /*/, $text;             # fault
printf "%s and %s\n", $text;          # fault
say sprintf '%d%', 5;                 # fault
say sprintf '%s', 1, 2;               # fault
say pack 'N y', 1, 2;                 # fault
say unpack '(A2', $text;              # fault

$text =~ /a # (
    b/x;
$text =~ /\p{IsVowel}\N{GREEK SMALL LETTER PI}($text/;
printf "%s and %s\n", @list;
printf "%2\$s %*3\$d %%\n", 1, 2, 3;
say unpack '(n/a* w)2 x[N] @0 .', $text;
{ no warnings 'redundant'; say sprintf '%s', 1, 2 }
{ use re '/x'; $text =~ /a # (/ }
