# Which method each operator reaches, for several sets of methods under each fallback, with and without nomethod.
use strict;
no warnings;
use overload;
my @log;
sub show { defined $_[0] ? ref $_[0] ? 'obj' : $_[0] : 'undef' }
sub logger {
    my ($name) = @_;
    sub {
        push @log, "$name(" . join(',', map show($_), @_[ 1 .. $#_ ]) . ')' . (defined wantarray ? '' : 'void');
        $name eq '=' || $_[3] eq '=' ? bless [], ref $_[0] : $name eq '<=>' ? -1 : 5;
    };
}
my @expressions = (
    '"$o"', '$o ? 1 : 0', 'sprintf "%d", $o', '!$o', '-$o', 'abs $o', 'int $o', 'sqrt $o', '~$o', '$o + 1', '1 - $o',
    '$o + 1; 1', '$o += 1', '$o++; 1', '--$o; 1', 'my $p = $o; $o += 1', 'my $p = $o; $o++; 1', '$o . "x"', '"x" . $o',
    '$o .= "x"', '$o x 2', '$o < 1', '1 >= $o', '$o eq "5"', 'use feature "bitwise"; $o | 1', 'my $n = 1; $n -= $o',
    '$_ += 1 for bless [], ref $o; 1',
);
my $count = 0;
for my $methods ('==', '""', '0+ - <=>', 'bool + cmp |', '+= ++ .=', '+= = neg < . x') {
    for my $fallback (undef, 0, 1) {
        for my $extra ('', 'nomethod') {
            my $class = 'Class' . ++$count;
            overload::OVERLOAD($class, fallback => $fallback, map { $_ => logger($_) } split ' ', "$methods $extra");
            print "[$methods $extra] fallback ", show($fallback), "\n";
            for my $expression (@expressions) {
                my $o = bless [], $class;
                @log = ();
                my $value = eval $expression;
                # The root of an address can have too few digits to be told by its look.
                $value = 'address' if !ref $value && ($value // '') eq sqrt builtin::refaddr($o);
                $value = $@ ? ($@ =~ /^(Operation "[^"]*"+|.*?(?= at ))/)[0] : show($value) =~ s/.*(?:0x|\d{6}|e\+).*/address/sr;
                print "  $expression: $value [@log]\n";
            }
        }
    }
}
