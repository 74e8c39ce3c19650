# DB::sub, DB::lsub and DB::goto see each kind of call, and leave its results, its arguments and `caller` alone.
$ENV{PERL5DB} = <<'END' =~ tr/\n/ /r;
BEGIN { package DB; $^P |= 0x80; sub DB {}
sub sub { print "sub ", ref $sub ? "reference" : $sub, "\n" if $::on; &$sub }
sub lsub :lvalue { print "lsub $sub\n" if $::on; &$sub }
sub goto { print "goto $sub\n" if $::on } }
END
system $^X, '-d', '-e', <<'END';
use warnings;
package Thing { use overload '+' => \&add; sub add { 7 } sub DESTROY {} sub name { (caller 0)[2, 3] } }
sub slot :lvalue { $::slot }
sub last_step { join ' ', (caller 0)[2, 3], @_ }
sub first_step { goto &last_step }
sub change { $_[0] = 'changed' }
sub shares { &change }
sub by_size { $a <=> $b }
sub deep { $_[0] ? deep($_[0] - 1) : 0 }
$::on = 1;
slot() = 3;
print "$::slot\n";
print first_step(1, 2), "\n";
shares(my $x);
print "$x\n";
{ my $thing = bless [], 'Thing'; print $thing + 1, ' ', $thing->name, "\n" }
print sort(by_size 2, 1), "\n";
print utf8::is_utf8("\x{100}"), "\n";
sub { print "anonymous\n" }->();
$::on = 0;
$SIG{__WARN__} = sub { print @_ };
deep(120);
END
