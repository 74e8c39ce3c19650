# Config's summary has perl's sections and names, and its lists of signals agree in length.
use strict;
use warnings;
use Config;

print join(' ', Config::myconfig() =~ /^ +([\w ]+?) ?[:=]/mg), "\n";
print join(' ', map scalar(split ' ', $Config{$_}), qw(sig_name sig_num)), " $Config{sig_size}\n";
print "$_=", $Config{$_} // 'undef', "\n" for qw(d_setresuid d_vfork i_wchar clocktype uidformat longdblinfbytes);
