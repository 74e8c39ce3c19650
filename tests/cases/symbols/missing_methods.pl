# What is said of methods, classes and functions that cannot be found.
use warnings;
no warnings 'once';
sub tell_of { print $_[0] =~ s/ at \S+ line \d+\.$//r }
$SIG{__WARN__} = \&tell_of;
sub attempt { eval { $_[0]->(); 1 } or tell_of $@ }

sub Real::found { }
@Child::ISA = qw(Unloaded Real);
attempt sub { Child->found };
attempt sub { Real->$_ } for "tab\there", "quote\"", "nul\0001", 'x' x 300;
sub Base::AUTOLOAD { }
@Heir::ISA = 'Base';
attempt sub { Heir::function() };
attempt sub { UNIVERSAL::DOES([], 'Real') };
