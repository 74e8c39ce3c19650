# The bundle has only the stable functions, and the others warn when a call is compiled.
use v5.40;
sub stringify { 'mine' }
say stringify(1);
say join ' ', grep { eval "defined &$_" } qw(created_as_number created_as_string is_bool indexed is_tainted trim);
local $SIG{__WARN__} = sub { print $_[0] =~ s/ at .*//r };
eval "sub { builtin::$_ }" for 'inf', 'is_bool(1)', 'created_as_number(1)', 'stringify(1)', 'trim(1)', 'true';
eval 'no warnings "experimental::builtin"; sub { builtin::nan }';
