package B::OBJECT;

package B;
our $VERSION = '1.92';
require Exporter;
our @ISA = 'Exporter';

# The native half defines the constants and adds their names to @EXPORT_OK.
our @EXPORT_OK = qw(
    svref_2object perlstring cstring cchar class hash safename cast_I32 sv_undef sv_yes sv_no sub_generation
    main_cv main_root main_start comppadlist defstash inc_gv dowarn warnhook diehook minus_c save_BEGINs opnumber ppname
    peekop parents walkoptree walkoptree_slow walkoptree_exec walksymtable @optype @specialsv_name
);
our @optype         = qw(OP UNOP BINOP LOGOP LISTOP PMOP SVOP PADOP PVOP LOOP COP METHOP UNOP_AUX);
our @specialsv_name = ('Nullsv', '&PL_sv_undef', '&PL_sv_yes', '&PL_sv_no', '(SV*)pWARN_ALL', '(SV*)pWARN_NONE', '(SV*)pWARN_STD');
require XSLoader;
XSLoader::load('B');

@{"B::$_->[0]::ISA"} = map "B::$_", @$_[1 .. $#$_]
    for [PVIV => 'PV', 'IV'], [PVNV => 'PVIV', 'NV'], [PVMG => 'PVNV'], [LISTOP => 'BINOP'], [PAD => 'AV'],
    map([$_ => 'OBJECT'], qw(SV SPECIAL OP PADLIST PADNAMELIST PADNAME RHE)), map([$_ => 'SV'], qw(NULL PV IV NV)),
    map([$_ => 'PVMG'], qw(REGEXP AV HV CV GV IO)), [FM => 'CV'], map([$_ => 'OP'], qw(UNOP SVOP PADOP PVOP COP METHOP)),
    map([$_ => 'UNOP'], qw(BINOP LOGOP UNOP_AUX)), map([$_ => 'LISTOP'], qw(LOOP PMOP));

sub class    { ref($_[0]) =~ s/^.*:://r }
sub safename { $_[0] =~ s/^([\0-\x1f])/'^' . chr(64 ^ ord $1)/er }
sub cast_I32 { unpack 'l', pack 'l', $_[0] }

sub _special     { bless \(my $index = shift), 'B::SPECIAL' }
sub _null        { bless \(my $address = 0), 'B::NULL' }
sub _or_nothing  { ref $_[0] ? svref_2object($_[0]) : _special(0) }
sub sv_undef ()  { _special(1) }
sub sv_yes ()    { _special(2) }
sub sv_no ()     { _special(3) }
sub defstash ()  { svref_2object(\%main::) }
sub inc_gv ()    { svref_2object(\*INC) }
sub dowarn ()    { 0 + $^W }
sub warnhook ()  { _or_nothing($SIG{__WARN__}) }
sub diehook ()   { _or_nothing($SIG{__DIE__}) }

# The main program has no ops until all of it has been compiled.
sub main_root ()   { my $main = main_cv(); $$main ? $main->ROOT    : _null() }
sub main_start ()  { my $main = main_cv(); $$main ? $main->START   : _null() }
sub comppadlist () { my $main = main_cv(); $$main ? $main->PADLIST : _null() }

sub B::SPECIAL::TRUE          { ${ $_[0] } == 2 }
sub B::SPECIAL::FLAGS         { svref_2object(\(my $copy = ${ $_[0]->object_2svref }))->FLAGS | SVf_READONLY() }
sub B::SPECIAL::object_2svref { (\undef, \undef, \!0, \!1)[ ${ $_[0] } ] }

# Within these methods, `&_subject` is the reference that the object was made from.
sub _subject { B::SV::object_2svref($_[0]) }

sub B::SV::SvTYPE   { $_[0]->FLAGS & SVTYPEMASK() }
sub B::SV::IOK      { $_[0]->FLAGS & SVf_IOK() }
sub B::SV::NOK      { $_[0]->FLAGS & SVf_NOK() }
sub B::SV::POK      { $_[0]->FLAGS & SVf_POK() }
sub B::SV::ROK      { $_[0]->FLAGS & SVf_ROK() }
sub B::SV::MAGICAL  { $_[0]->FLAGS & (SVs_GMG() | SVs_SMG() | SVs_RMG()) }
sub B::SV::IsBOOL   { &builtin::is_bool(${&_subject}) }
sub B::SV::TRUE     { !!${&_subject} }
sub B::IV::IV       { int(my $copy = ${&_subject}) }
sub B::IV::RV       { svref_2object(${&_subject}) }
sub B::NV::NV       { 0 + (my $copy = ${&_subject}) }
sub B::PV::PV       { $_[0]->POK ? "${&_subject}" : undef }
sub B::PV::CUR      { my $copy = $_[0]->PV // ''; utf8::encode($copy) if utf8::is_utf8($copy); length $copy }
sub B::PV::LEN      { $_[0]->CUR + 1 }
sub B::SV::SvSTASH  { my $class = builtin::blessed(&_subject); _or_nothing(defined $class && \%{"${class}::"}) }
*{"B::IV::$_"} = \&B::IV::IV for qw(IVX UVX int_value);
*{"B::PV::$_"} = \&B::PV::PV for qw(PVX as_string);
*B::NV::NVX    = \&B::NV::NV;
*B::PV::RV     = \&B::IV::RV;

# The only magic that programs look for is how a v-string was written.
sub B::PVMG::MAGIC      { my $written = _written_version($_[0]) // return; bless \$written, 'B::MAGIC' }
sub B::MAGIC::TYPE      { 'V' }
sub B::MAGIC::PTR       { ${ $_[0] } }
sub B::MAGIC::MOREMAGIC { undef }

sub B::REGEXP::precomp { (re::regexp_pattern(&_subject))[0] }

sub B::AV::FILL     { $#{&_subject} }
sub B::AV::MAX      { $#{&_subject} }
sub B::AV::ARRAY    { my $array = $_[0]; map B::AV::ARRAYelt($array, $_), 0 .. $array->FILL }
sub B::AV::ARRAYelt { my $array = &_subject; _or_nothing($_[1] >= 0 && exists $array->[ $_[1] ] && \$array->[ $_[1] ]) }
sub B::HV::KEYS     { scalar %{&_subject} }
sub B::HV::ARRAY    { my $hash = &_subject; map { $_ => svref_2object(\$hash->{$_}) } keys %$hash }

sub B::GV::SAFENAME     { safename($_[0]->NAME) }
sub B::GV::is_empty     { !1 }
sub B::GV::isGV_with_GP { !0 }
sub _slot               { _or_nothing(*{ builtin::reftype(&_subject) eq 'GLOB' ? &_subject : ${&_subject} }{ $_[1] }) }
sub B::GV::SV           { _has_scalar($_[0]) ? _slot($_[0], 'SCALAR') : _special(0) }
sub B::GV::AV           { _slot($_[0], 'ARRAY') }
sub B::GV::HV           { _slot($_[0], 'HASH') }
sub B::GV::CV           { _slot($_[0], 'CODE') }
sub B::GV::IO           { _slot($_[0], 'IO') }
sub B::GV::FORM         { _slot($_[0], 'FORMAT') }

sub B::CV::PV       { prototype &_subject }
sub B::CV::NAME_HEK { $_[0]->CvFLAGS & CVf_NAMED() ? $_[0]->GV->NAME : undef }
sub B::CV::const_sv { $_[0]->CvFLAGS & CVf_CONST() ? svref_2object(\scalar &_subject->()) : _special(0) }
sub B::CV::XSUBANY  { $_[0]->CvFLAGS & CVf_CONST() ? $_[0]->const_sv : 0 }
sub B::CV::PADLIST  { require B::Pads; B::PADLIST->_of($_[0]) }

sub B::OP::ppaddr    { 'PL_ppaddr[OP_' . uc($_[0]->name) . ']' }
sub B::OP::moresib   { ${ $_[0]->sibling } ? 1 : 0 }
sub B::OP::terse     { require B::Terse; B::Terse::_print_op(@_) }
sub B::PADOP::gv     { $_[0]->sv }
sub B::SVOP::gv      { $_[0]->sv }
sub B::METHOP::first { B::UNOP::first($_[0]) }
sub B::COP::arybase  { 0 }
sub B::COP::hints_hash { bless \(my $hash = $_[0]->_hint_hash), 'B::RHE' }
sub B::RHE::HASH       { +{ %{ ${ $_[0] } // {} } } }

sub B::COP::warnings {
    my $bits = $_[0]->_warning_bits // return _special(6);
    $bits =~ /^\x55+\z/ ? _special(4) : $bits =~ /^\0+\z/ ? _special(5) : svref_2object(\$bits);
}

sub peekop { sprintf '%s (0x%x) %s', class($_[0]), ${ $_[0] }, $_[0]->name }

# The ops under one, with the replacement of a substitution.
sub _kids {
    my ($op, @kids) = @_;
    for (my $kid = B::UNOP::first($op); $$kid; $kid = $kid->sibling) { push @kids, $kid }
    @kids, grep $$_, $op->isa('B::PMOP') ? $op->pmreplroot : ();
}

my @parents;
sub parents { \@parents }

sub walkoptree {
    my ($op, $method) = @_;
    $op->$method;
    walkoptree($_, $method) for $$op ? _kids($op) : ();
}

sub walkoptree_slow {
    my ($op, $method, $level) = @_;
    $op->$method($level //= 0) if $op->can($method);
    unshift @parents, $op;
    walkoptree_slow($_, $method, $level + 1) for $$op ? _kids($op) : ();
    shift @parents;
}

sub walkoptree_exec {
    my ($op, $method, $level, $seen) = @_;
    $seen //= {};
    for (; $$op && !$seen->{$$op}++; $op = $op->next) {
        $op->$method($level //= 0);
        walkoptree_exec($op->other, $method, $level + 1, $seen) if $op->isa('B::LOGOP');
    }
}

sub walksymtable {
    my ($stash, $method, $wants, $prefix) = @_;
    $prefix //= '';
    for my $name (sort keys %$stash) {
        my $full = "main::$prefix$name";
        if    ($name !~ /::\z/)                                  { svref_2object(\*$full)->$method }
        elsif ($name ne 'main::' && $wants->("$prefix$name")) { walksymtable(\%$full, $method, $wants, "$prefix$name") }
    }
}

1;
