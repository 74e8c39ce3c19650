# m//, s///, split, qr and tr in each of their forms.
use strict;
use warnings;
$SIG{__WARN__} = sub { print "warning: $_[0]" };
sub show { print join('|', map $_ // 'undef', @_), "\n" }

show 'ab' =~ /(a)(x)?(b)/;
show 'ab' =~ /b/, scalar(() = 'ab' =~ /x/), 'a1b22' =~ /\d+/g, 'a=1,b=2' =~ /(\w)=(\d)/g, 'ab' =~ /x*/g;
'one two' =~ /(?<first>\w+) (?<second>t(w))/;
show $`, $&, $', $+, $^N, "@-", "@+", @{^CAPTURE}, $+{first}, sort(keys %+), $-{second}[0];
show 'two' =~ //, 'x two' =~ /${\''}/;
my $count = 0;
$count++ while 'aaa' =~ /a/g;
show $count, map scalar(m?a?), 1 .. 2 for 'a';
show map { my $part = $_; scalar 'a' =~ /$part/o } qw(a b);

for my $text ('abc', "\x{100}bc") {
    show map sprintf('%vx', $_), $text =~ s/x*/-/gr, $text =~ s/(.)(.)/$2$1/r, $text =~ s/\b|c/\xe9/gr, $text =~ s/b/ord $&/er;
}
$_ = 'a b c';
show s/x//, s/ /_/g, $_, s/(\w)_/'uc "' . $1 . '"'/gee, $_, $1;
$_ = 'aXb';
s/(\w)(y)?/$2/;
s{(\w)}{ my $letter = $1; $letter =~ s/(.)/<$1>/; $letter }ge;
show $_, eval { for my $constant ('a') { $constant =~ s/b/c/ } 1 }, $@;
$_ = 'ab' x 1000;
$count = 0;
$count += length $1 while s/^(ab?)//;
show $count, $_;

show split(/,/, 'a,,b,,'), '/', split(/,/, 'a,,b,,', -1), '/', split(/,/, ',a,b,c', 3), '/', split /,/, '';
show split(' ', " a\tb  c "), '/', split(/ /, ' a  b'), '/', split(' ', ' a b ', -1), '/', split ' ', ' a b c', 2;
show split(//, 'abc', -1), '/', split(/(-)|,/, 'a-b,c'), '/', split(/^/, "a\nb\n"), '/', scalar split /\b/, 'a b';

show qr/a/, qr/b/xi, qr/c/aa, qr/\x{100}/, qr/d # e/x, ref qr//, re::regexp_pattern(qr/f/msn);
my $inner = qr/b/i;
show 'aB' =~ /^a$inner$/, 'AB' =~ /a$inner/ || 0, eval { my $open = '('; 'a' =~ /$open/ }, $@;
{ use re '/xi'; show 'AB' =~ /a b/, qr/c/ }
{ use re 'eval'; my $seen; my $code = '(?{ $seen = $1 })'; 'z' =~ /(z)$code/; show $seen }

$_ = 'hello  world';
show tr/a-z//, tr/a-y/b-z/r, tr/a-z//cdr, tr/a-zA-Z//sr, tr/a-k/X/dr, tr/a-z/_/csr, tr/lo/01/, $_;
show map sprintf('%vx', $_), "a\x{100}\x{101}" =~ tr/\x{100}-\x{101}a/xy\x{200}/r, "a\x{100}" =~ tr/a/?/cr;
