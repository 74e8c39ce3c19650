# -d:Module loads a debugger with its arguments, and DB::postponed hears of files and of the subs that it waits for.
chdir $ENV{TMPDIR};
mkdir 'Devel';
sub write_file { open my $file, '>', $_[0] or die $!; print $file $_[1] }
write_file 'Devel/Watch.pm', <<'END';
package Devel::Watch;
sub import { print "import @_\n"; $DB::postponed{'Late::wanted'} = 1 }
package DB;
sub DB { my (undef, $file, $line) = caller; print "$file $line: ", eval('$kept') // 'undef', "\n" if !$single; $single = 0 }
sub postponed { print "postponed $_[0]\n" if $_[0] =~ /Late|-e/ }
1;
END
write_file 'Late.pm', <<'END';
package Late;
my $kept = 'kept';
sub other { $kept }
sub wanted {
    my $own = 1;
    return $own;
}
1;
END
system $^X, '-I.', '-dt:Watch=a,b', '-e', <<'END';
require Late;
print "$ENV{PERL5DB} $ENV{PERL5DB_THREADED} $^P $DB::sub{'Late::wanted'}\n";
print join(' ', grep { ${'::_<Late.pm'}[$_] != 0 } 1 .. 8), "\n";
${'::_<Late.pm'}{6} = 1;
Late::wanted();
${'::_<Late.pm'}{6} = 0;
Late::wanted();
END
