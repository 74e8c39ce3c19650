# An object that a condition gets from a sub lasts through an `if`, and ends before the block of a loop.
$|=1; sub DESTROY{print "D"} sub f{bless[1]} sub n{bless[0]} sub p{my $x=[];print @_}
for my $c (split /\n/, <<'X') { my $i=0; eval "sub { $c; p('.') }->(); 1" or die $@; print "  $c\n" }
while (f()) { p(1); last if ++$i>1 }
until (!f()) { p(1); last if ++$i>1 }
while (defined f()) { p(1); last if ++$i>1 }
while (f()->[0]) { p(1); last if ++$i>1 }
while (n()->[0]) { p(1) }
p(1) while f() && $i++<2
if (f()) { p(1) }
if (f()) { p(1); p(2) }
if (f()) { my $x; p(1); p(2) }
if (f()->[0]) { p(1) }
if (f()->[0]) { p(1); p(2) }
if (n()->[0]) { } else { p(1); p(2) }
if (n()->[0]) { } elsif (p(0)) { p(1); p(2) }
if (f()) { for (1,2) { p($_) } }
if (f()) { if (p(0)) { p(1); p(2) } }
if (!f()) { } else { p(1); p(2) }
if (defined f()) { p(1); p(2) }
if (f() && p(0)) { p(1); p(2) }
if (main->f) { p(1); p(2) }
p(1) if f()
f() and p(1)
f() or p(1)
f() ? p(1) : p(2)
$i = !f()
$i = ref f()
$i = f() == 0
p(ref f())
p(length(f()) > 0)
p(substr f(), 0, 1)
p(f()->[0])
p(defined f())
X
my ($held, $live) = (0, 0);
package Guard { sub new { $live++; bless [] } sub DESTROY { $live-- } }
sub plain { [ Guard->new ] }
for (1 .. 5000) {
    if (Guard->new)      { my @scope; $held += $live; $held += $live }
    if (plain())         { my @scope; $held += $live; $held += $live }
    if (defined plain()) { my @scope; $held += $live; $held += $live; next }
}
print "$held $live\n";
