package B::Concise;
our $VERSION = '1.006';
use strict;
use B qw(class ppname svref_2object);
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT_OK = qw(compile walk_output reset_sequence concise_subref concise_cv concise_main);

my ($order, $style, $base, $has_banner, $output) = ('basic', 'concise', 36, 1);
my (%number, $count, $names);

sub _croak { require Carp; Carp::croak(@_) }
sub _print { local ($\, $,); print { $output // \*STDOUT } @_ }

sub reset_sequence { %number = (); $count = 0 }

sub walk_output {
    return $output // \*STDOUT unless @_;
    my $target = shift;
    return $output = $target if ref $target ne 'SCALAR';
    open my $handle, '>', $target or _croak("Can't write to a string: $!");
    $output = $handle;
}

# Obeys the options among the arguments, and returns the rest.
sub _configure {
    grep {
        my $option = !ref && /^-(?!main\z)(.*)/s ? $1 : undef;
        if    (!defined $option)                          { }
        elsif ($option =~ /^(?:basic|exec)\z/)            { $order = $option }
        elsif ($option =~ /^(?:concise|terse)\z/)         { $style = $option }
        elsif ($option =~ /^(no)?banner\z/)               { $has_banner = !$1 }
        elsif ($option =~ /^base(\d+)\z/ && 1 < $1 <= 62) { $base = $1 }
        else { _croak("B::Concise: the option -$option is not implemented in Keshi") }
        !defined $option;
    } @_;
}

sub compile {
    my @given = _configure(@_);
    sub {
        my @targets = (@given, _configure(@_));
        for my $target (grep $_ ne '-main', @targets) {
            my $name = ref $target ? undef : $target =~ /::/ ? $target : "main::$target";
            _croak("err: not a coderef: $target") if !$name && builtin::reftype($target) ne 'CODE';
            _print($name ? "$name:\n" : "B::Concise::compile($target)\n") if $has_banner;
            if    (!$name)                                  { concise_subref($order, $target) }
            elsif (do { no strict 'refs'; exists &$name }) { concise_subref($order, \&$name, $name) }
            else                                            { _print("err: unknown function ($name)\n") }
        }
        if (!@targets || grep $_ eq '-main', @targets) {
            _print("main program:\n") if @targets && $has_banner;
            concise_main($order);
        }
        @targets;
    };
}

sub concise_main   { concise_cv($_[0], B::main_cv()) if ${ B::main_cv() } }
sub concise_subref { concise_cv($_[0], svref_2object($_[1]), $_[2] // "coderef $_[1]") }

sub concise_cv {
    my ($how, $code, $name) = @_;
    $code = svref_2object($code) if ref $code eq 'CODE';
    return _print($name // 'it', $code->XSUB ? " is XS code\n" : " has no START\n") unless ${ $code->ROOT };
    $names = $code->PADLIST->NAMES;
    _number($code->START);
    $how eq 'exec' ? _print_in_order($code->START) : _print_tree($code->ROOT, 0);
}

# Where an op can go other than to its next.
sub _branches {
    my $op = shift;
    $op->isa('B::LOGOP') ? $op->other : $op->name eq 'subst' ? $op->pmreplstart : ();
}

sub _number {
    for (my $op = shift; $$op && !$number{$$op}; $op = $op->next) {
        # Keeping the op keeps its address from being used again.
        $number{$$op} = [++$count, $op];
        _number($_) for $op->isa('B::LOOP') ? ($op->redoop, $op->nextop, $op->lastop) : _branches($op);
    }
}

sub _label {
    my $rest = ($number{ ${ $_[0] } } // return '-')->[0];
    my @digits;
    for (; $rest; $rest = int($rest / $base)) { unshift @digits, (0 .. 9, 'a' .. 'z', 'A' .. 'Z')[ $rest % $base ] }
    join '', @digits;
}

sub _print_tree {
    my ($op, $depth) = @_;
    my $next = ${ $op->next } ? _label($op->next) : '(end)';
    _print($style eq 'terse'
        ? '    ' x $depth . _terse($op) . "\n"
        : sprintf "%-2s %s%s ->%s\n", _label($op), '   ' x $depth, _describe($op), $next);
    _print_tree($_, $depth + 1) for B::_kids($op);
}

# A branch is listed, indented, after the op that takes it, and ends where it meets ops that are listed elsewhere.
sub _print_in_order {
    my (@threads, %seen) = my $first = [shift];
    while (my $thread = shift @threads) {
        for (my $op = shift @$thread; $$op && !$seen{$$op}++; $op = $op->next) {
            my @branches = map [$_], _branches($op);
            push @$thread, $op, @branches;
            push @threads, @branches;
        }
    }
    _print_thread($first, 0, \my $previous);
}

sub _print_thread {
    my ($thread, $depth, $previous) = @_;
    for my $op (@$thread) {
        if (ref $op eq 'ARRAY') { _print_thread($op, $depth + 1, $previous); next }
        if ($style eq 'terse')  { _print('    ' x $depth, _terse($op), "\n"); next }
        my $expected = $$previous && !_branches($$previous) && $$previous->next;
        _print('           goto ', _label($expected), "\n") if $expected && $$expected && $$expected != $$op;
        _print(sprintf "%-2s %s%s\n", _label($op), '    ' x $depth, _describe($op));
        $$previous = $op;
    }
}

my %SIGN = (
    OP => 0, UNOP => 1, BINOP => 2, LOGOP => '|', LISTOP => '@', PMOP => '/', SVOP => '$', PADOP => '#', PVOP => '"',
    LOOP => '{', COP => ';', METHOP => '.', UNOP_AUX => '+',
);

sub _describe {
    my $op   = shift;
    my $name = $op->name eq 'null' && $op->targ ? 'ex-' . substr ppname($op->targ), 3 : $op->name;
    my $more = $op->isa('B::COP') ? _hints($op) : _private($name =~ s/^ex-//r, $op->private);
    "<$SIGN{ class($op) }> $name" . _argument($op) . ' ' . _flags($op->flags) . $more;
}

sub _flags {
    my $flags = shift;
    join '', ('', qw(v s l))[ $flags & 3 ], map $flags & 4 << $_ ? substr 'KPRMS*', $_, 1 : (), 0 .. 5;
}

# For the ops that match, the name of each value of each field of the private flags.
my @PRIVATE = (
    [qr/^(?:pad(?:[sah]v|range)|gvsv|rv2[sahg]v|[ah](?:elem|slice)|enteriter|multi.*)$/, [128, 'LVINTRO']],
    [qr/^(?:padsv|[ah]elem|rv2sv|entersub)$/, [48, 'DREFAV', 'DREFHV', 'DREFSV']],
    [qr/^(?:[ah]elem|multideref)$/, [64, 'LVDEFER']],
    [qr/^(?:gvsv|rv2[sah]v)$/,      [64, 'OURINTR']],
    [qr/^pad[sah]v$/,               [64, 'STATE']],
    [qr/^multideref$/,              [32, 'DELETE'], [16, 'EXISTS']],
    [qr/^multiconcat$/,             [64, 'APPEND'], [32, 'FAKE'], [16, 'TARGMY'], [8, 'STRINGIFY']],
    [qr/^const$/,                   [64, 'BARE']],
    [qr/^leave(?:sub|sublv)?$/,     [64, 'REFC']],
    [qr/^sassign$/,                 [64, 'BKWARD']],
    [qr/^repeat$/,                  [64, 'DOLIST']],
    [qr/^split$/,                   [16, 'ASSIGN']],
    [qr/^enteriter$/,               [8,  'DEF'], [2, 'REVERSED']],
    [qr/^sort$/,                    [16, 'DESC'], [8, 'INPLACE'], [4, 'REV'], [1, 'NUM']],
    [qr/^entersub$/,                [8,  'AMPER'], [4, 'TARG']],
    [qr/^(?:entersub|rv2.v)$/,      [2,  'STRICT']],
    [qr/^padhv$/,                   [1,  'KEYS']],
    [qr/^(?!padrange|aelemfast)/,   [16, 'TARGMY']],
);

sub _private {
    my ($name, $bits, @words) = @_;
    for my $field (map @$_[ 1 .. $#$_ ], grep $name =~ $_->[0], @PRIVATE) {
        my $mask = $field->[0];
        push @words, $field->[ ($bits & $mask) / ($mask & -$mask) ] if $bits & $mask;
        $bits &= ~$mask;
    }
    push @words, ($name eq 'padrange' ? 'range=' : $name =~ /^aelemfast/ ? 'key=' : '') . $bits if $bits;
    @words ? '/' . join ',', @words : '';
}

my @HINTS = (
    [0x20000, '%'], [0x800000, 'U'], [0x800, 'us'], [0x2, '*'], [0x200, '&'], [0x100, '{'], [0x20, 'x*'], [0x40, 'x&'],
    [0x80, 'x$'], [0x400, '$'], [0x1, 'i'], [0x4, 'l'], [0x8, 'b'],
);

sub _hints {
    my $hints  = shift->hints;
    my $bundle = $hints >> 26 & 15;
    my @words  = (map($hints & $_->[0] ? $_->[1] : (), @HINTS), $bundle ? "fea=$bundle" : ());
    @words ? ':' . join ',', @words : '';
}

sub _slot {
    my $name = $names->ARRAYelt($_[0]);
    return "t$_[0]" if $name->LEN < 2;
    $name->PV . ($name->FLAGS & B::SVf_FAKE ? ':FAKE:' : ':' . $name->COP_SEQ_RANGE_LOW . ',' . $name->COP_SEQ_RANGE_HIGH);
}

# A constant's class and its value.
sub _constant {
    my $value = shift;
    my $class = class($value);
    return $class, (qw(Null sv_undef sv_yes sv_no))[$$value] if $class eq 'SPECIAL';
    return $class, '*' . ($value->STASH->NAME . '::' . $value->SAFENAME) =~ s/^main:://r if $class eq 'GV';
    return $class, builtin::reftype($value->object_2svref) if $class =~ /^[AHC]V\z/;
    return $class, '\\' . (_constant($value->RV))[1] if $value->ROK;
    $class, $value->POK ? B::cstring($value->PV) : ${ $value->object_2svref };
}

sub _argument {
    my $op = shift;
    my ($name, $class, $slot) = ($op->name, class($op), $op->targ);
    if ($class eq 'COP') {
        my $label = defined $op->label ? $op->label . ': ' : '';
        return sprintf '(%s%s %d %s:%d)', $label, $op->stashpv, $op->cop_seq, $op->file =~ s{.*/}{}r, $op->line;
    }
    return ''                                       if $name eq 'null';
    return '[1 ref]'                                if $name =~ /^leave(?:sub|sublv)?$/ && $slot;
    return '[' . (_constant($op->sv))[1] . ']'      if $class eq 'PADOP';
    return '[' . join(' ', _constant($op->sv)) . ']'      if $class eq 'SVOP';
    return '[' . join(' ', _constant($op->meth_sv)) . ']' if $class eq 'METHOP' && $name ne 'method';
    my $inside =
          $class eq 'LOGOP'    ? 'other->' . _label($op->other)
        : $class eq 'LOOP'     ? join ' ', map s/op/->/r . _label($op->$_), qw(nextop lastop redoop)
        : $class eq 'UNOP_AUX' ? $op->string
        : $class eq 'PVOP'     ? ($name =~ /^trans/ ? undef : B::cstring($op->pv))
        : $class eq 'PMOP'     ? _pattern($op)
        :                        undef;
    my @slots = $name eq 'padrange' ? $slot .. $slot + ($op->private & 127) - 1 : $slot || ();
    (defined $inside ? "($inside)" : '') . (@slots ? '[' . join('; ', map _slot($_), @slots) . ']' : '');
}

sub _pattern {
    my $op = shift;
    (defined $op->precomp ? '/' . B::cstring($op->precomp) . '/' : '')
        . (${ $op->pmreplstart } ? ' replstart->' . _label($op->pmreplstart) : '');
}

sub _terse {
    my $op   = shift;
    my $text = B::peekop($op) . ' ' . ($op->targ ? '[' . $op->targ . '] ' : '');
    return $text . ($op->label ? 'label ' . B::cstring($op->label) : '') if $op->isa('B::COP');
    return $text . B::cstring($op->pv) . ' ' if $op->isa('B::PVOP') && length $op->pv;
    return $text unless $op->can('sv');
    my ($class, $value) = _constant($op->sv);
    sprintf '%s%s%s (0x%x) %s ', $text, $op->targ ? '' : ' ', $class, ${ $op->sv }, $value;
}

1;
