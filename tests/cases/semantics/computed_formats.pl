# `%n` and a pointer reach their variables through a format that is no literal.
my $f="ab%n%s%n"; my ($n,%h,@a); $h{k}=0; $a[0]=0; our $g; for (1..3000) { my $s=sprintf $f,$n,"xyz",$h{k}; } print "$n $h{k}\n"; printf $f,$a[0],"q",$g; print " $a[0] $g\n";
my $t=0; for my $i (1..3000) { my $k=0; my $s=sprintf $f,$k,$i,$n; $t+=$k } print "$t\n";
use constant T=>"p"; my $s="hello"; $s.="!"; my $q=pack T,$s; substr($s,0,1)="J"; print unpack("p",$q),"\n";
