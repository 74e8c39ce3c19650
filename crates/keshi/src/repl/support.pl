# The parts of the REPL that are easiest to write in Perl: printing values, and finding names.
package Keshi::REPL;
use v5.40;
no strict 'refs';

my $WIDEST_LINE = 100;

$SIG{INT} = \&interrupt;

sub show (@values) {
    return unless @values;
    local ($@, $!, $\, $,);
    require Data::Dumper;
    my $text;
    for my $indent (0, 1) {
        my @items = map { spelled($_, $indent) } @values;
        $text = @items == 1 ? $items[0] : '(' . join(', ', @items) . ')';
        last if length $text <= $WIDEST_LINE;
    }
    print STDOUT "$text\n";
}

sub spelled ($value, $indent) {
    return $value ? 'true' : 'false' if &builtin::is_bool($value);
    return "$value"                  if &builtin::created_as_number($value);
    return ref($value) . " $value"   if blessed $value && overload->can('Method') && overload::Method($value, '""');
    my $text = Data::Dumper->new([$value])->Terse(1)->Indent($indent)->Sortkeys(1)->Quotekeys(0)->Useqq(1)->Dump;
    # Strings are left alone, and each comma outside them gets its space.
    $text =~ s/"(?:[^"\\]++|\\.)*+"(*SKIP)(*FAIL)|,(?=\S)/, /g;
    return $text =~ s/\n\z//r;
}

# The names in a package whose globs pass a test.
sub names ($package, $test) {
    return grep { /^\w+\z/ && $test->("${package}::$_") } keys %{"${package}::"};
}

sub is_sub ($name) { defined &$name }

my %HAS = (
    '$' => sub ($name) { defined $$name || *$name{ARRAY} || *$name{HASH} },
    '@' => sub ($name) { *$name{ARRAY}  || *$name{HASH} },
    '%' => sub ($name) { *$name{HASH} },
);

# What may replace `$word`, which `$before` leads up to.
sub complete ($before, $word, $package, $lexicals, $builtins) {
    my @names;
    if (my ($sigil, $name) = $before =~ /(\$?)([\w:]+)\s*->\s*\z/) {
        my $invocant = !$sigil ? $name : exists $lexicals->{"\$$name"} ? $lexicals->{"\$$name"} : ${"${package}::$name"};
        my $class    = blessed $invocant // (ref $invocant ? undef : $invocant) // return;
        @names = map { names($_, \&is_sub) } mro::get_linear_isa($class)->@*, 'UNIVERSAL';
    }
    else {
        my ($sigil)     = $before =~ /([\$\@%&]?)#?\z/;
        my ($qualifier) = $word   =~ /^(.*::|)/;
        my $stash       = $qualifier =~ s/::\z//r;
        push @names, map {"$qualifier$_"} names($stash || $package, $HAS{$sigil} // \&is_sub), grep {/::\z/} keys %{"${stash}::"};
        my $kinds = { '$' => '$@%', '@' => '@%', '%' => '%' }->{$sigil} // '&';
        push @names, map { /^[\Q$kinds\E](.*)/ } keys %$lexicals;
        push @names, @$builtins, qw(print printf say sort map grep return require) unless $sigil;
    }
    my %seen;
    return sort grep { index($_, $word) == 0 && !$seen{$_}++ } @names;
}
