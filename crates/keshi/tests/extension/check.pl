# What the tests of the C API share. It gives a sub that prepares a package, and loads its C.
use strict;
use warnings;
require XSLoader;

my ($count, @warned) = 0;
$SIG{__WARN__} = sub { push @warned, $_[0] =~ s/ at \S+ line \d+.*\n\z/ HERE/r };
my $tester = $$;
END { print STDOUT "1..$count\n" if $$ == $tester }

# Compares the results, followed by any warnings, with what perl gives.
sub yields {
    my ($expected, @results) = @_;
    my $got  = join '|', map($_ // 'undef', @results), splice @warned;
    my $line = (caller)[2];
    print STDOUT $got eq $expected ? 'ok ' : 'not ok ', ++$count, " - line $line\n";
    print STDOUT '# got ', $got =~ s/([^ -~])/sprintf '\\x{%x}', ord $1/ger, "\n" if $got ne $expected;
}

sub failure { eval { $_[0]->(); 1 } ? 'lived' : $@ =~ s/ at .*//sr }
sub placed_failure { eval { $_[0]->(); 1 } ? 'lived' : $@ =~ s/ at \S+ line \d+.*\n\z/ HERE/r }

our @freed;
sub Noted::DESTROY { push @freed, $_[0][0] }
sub noted { bless [@_], 'Noted' }
sub freed { join ',', splice @freed }

sub {
    my $package = shift;
    no strict 'refs';
    *{"${package}::$_"} = \&$_ for qw(yields failure placed_failure noted freed);
    XSLoader::load($package);
}
