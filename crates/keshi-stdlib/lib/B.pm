package B;
our $VERSION = '1.92';
require Exporter;
our @ISA = 'Exporter';

# The native half defines the constants and adds their names to @EXPORT_OK.
our @EXPORT_OK      = qw(svref_2object perlstring cstring cchar class sv_undef sv_yes sv_no @specialsv_name);
our @specialsv_name = ('Nullsv', '&PL_sv_undef', '&PL_sv_yes', '&PL_sv_no');
require XSLoader;
XSLoader::load('B');

@{"B::$_->[0]::ISA"} = map "B::$_", @$_[1 .. $#$_]
    for [SV => 'OBJECT'], [SPECIAL => 'OBJECT'], [OP => 'OBJECT'], [COP => 'OP'], [NULL => 'SV'], [PV => 'SV'],
    [IV => 'SV'], [NV => 'SV'], [PVIV => 'PV', 'IV'], [PVNV => 'PVIV', 'NV'], [PVMG => 'PVNV'],
    map [$_ => 'PVMG'], qw(REGEXP AV HV CV GV IO FM);

sub class { ref($_[0]) =~ s/^.*:://r }

# An object is a reference to the address of its subject, which this keeps alive.
my %subject;
sub _subject { $subject{ builtin::refaddr($_[0]) } }

sub _wrap {
    my ($class, $subject) = @_;
    my $object = bless \(my $address = builtin::refaddr($subject)), "B::$class";
    $subject{ builtin::refaddr($object) } = $subject;
    $object;
}

sub B::OBJECT::DESTROY { delete $subject{ builtin::refaddr($_[0]) } }
sub _special           { bless \(my $index = shift), 'B::SPECIAL' }
sub sv_undef ()        { _special(1) }
sub sv_yes ()          { _special(2) }
sub sv_no ()           { _special(3) }

sub svref_2object {
    if (!ref $_[0]) { require Carp; Carp::croak('argument is not a reference') }
    _wrap(_class_of($_[0]), $_[0]);
}

sub B::SV::object_2svref { &_subject }
sub B::SV::FLAGS         { _flags(&_subject) }
sub B::SV::REFCNT        { &Internals::SvREFCNT(&_subject) - 1 }
sub B::SV::IOK           { $_[0]->FLAGS & SVf_IOK() }
sub B::SV::NOK           { $_[0]->FLAGS & SVf_NOK() }
sub B::SV::POK           { $_[0]->FLAGS & SVf_POK() }
sub B::SV::ROK           { $_[0]->FLAGS & SVf_ROK() }
sub B::SV::IsBOOL        { BEGIN { ${^WARNING_BITS} = "\0" } builtin::is_bool(${&_subject}) }
sub B::SV::TRUE          { !!${&_subject} }
sub B::IV::IV            { int(my $copy = ${&_subject}) }
sub B::IV::RV            { svref_2object(${&_subject}) }
sub B::NV::NV            { 0 + (my $copy = ${&_subject}) }
sub B::PV::PV            { $_[0]->POK ? "${&_subject}" : undef }
sub B::PV::CUR           { utf8::encode(my $copy = ${&_subject}); utf8::is_utf8(${&_subject}) ? length $copy : length ${&_subject} }
*{"B::IV::$_"} = \&B::IV::IV for qw(IVX UVX int_value);
*B::NV::NVX    = \&B::NV::NV;
*{"B::PV::$_"} = \&B::PV::PV for qw(PVX as_string);

sub B::AV::FILL  { $#{&_subject} }
sub B::AV::ARRAY { map svref_2object(\$_), @{&_subject} }
sub B::HV::NAME  { _stash_name(&_subject) }

sub _stash { svref_2object(\%{"$_[0]::"}) }

sub B::GV::NAME     { *{&_subject}{NAME} }
sub B::GV::SAFENAME { $_[0]->NAME =~ s/^([\0-\x1f])/'^' . chr(64 ^ ord $1)/er }
sub B::GV::STASH    { _stash(*{&_subject}{PACKAGE}) }
sub B::GV::EGV      { $_[0] }
sub B::GV::is_empty { !1 }
my %slot = (SV => 'SCALAR', AV => 'ARRAY', HV => 'HASH', CV => 'CODE', IO => 'IO', FORM => 'FORMAT');
for my $method (keys %slot) {
    *{"B::GV::$method"} = sub { my $thing = *{&_subject}{ $slot{$method} }; ref $thing ? svref_2object($thing) : _special(0) };
}

# `_describe_code` gives a hash of package, name, home, file, first_line and last_line. A sub's glob may no longer
# hold it, so the glob and the first statement are stand-ins made from that hash.
sub B::CV::GV      { _wrap('CV::GV', _describe_code(&_subject)) }
sub B::CV::START   { my $facts = _describe_code(&_subject); $facts->{first_line} ? _wrap('COP', $facts) : bless \(my $null = 0), 'B::NULL' }
sub B::CV::ROOT    { my $facts = _describe_code(&_subject); $facts->{first_line} ? _wrap('OP', $facts) : bless \(my $null = 0), 'B::NULL' }
sub B::CV::STASH   { _stash(_describe_code(&_subject)->{home}) }
sub B::CV::FILE    { _describe_code(&_subject)->{file} }
sub B::CV::CvFLAGS { _describe_code(&_subject)->{flags} }
sub B::CV::XSUB    { _describe_code(&_subject)->{native} ? ${ $_[0] } : 0 }
sub B::CV::PV      { prototype &_subject }

@B::CV::GV::ISA = 'B::GV';
sub B::CV::GV::NAME          { &_subject->{name} }
sub B::CV::GV::STASH         { _stash(&_subject->{package}) }
sub B::CV::GV::FILE          { &_subject->{file} }
sub B::CV::GV::LINE          { &_subject->{last_line} }
sub B::CV::GV::object_2svref { \*{ &_subject->{package} . '::' . &_subject->{name} } }

sub B::COP::line    { &_subject->{first_line} }
sub B::COP::file    { &_subject->{file} }
sub B::COP::stashpv { &_subject->{home} }
sub B::COP::name    { 'nextstate' }
sub B::COP::next    { bless \(my $null = 0), 'B::NULL' }

my %escape = ("\n" => '\n', "\r" => '\r', "\t" => '\t', "\a" => '\a', "\b" => '\b', "\f" => '\f');
sub _octal { $escape{ $_[0] } // sprintf '\%03o', ord $_[0] }

sub perlstring {
    my $text = shift // return '0';
    $text =~ s/([\\"\$\@])/\\$1/g;
    $text =~ s/([^\0-\x7f])/sprintf '\x{%x}', ord $1/ge if utf8::is_utf8($text);
    $text =~ s/([^ -~])/_octal($1)/ge;
    "\"$text\"";
}

sub cstring {
    my $text = shift // return '0';
    $text =~ s/([\\"])/\\$1/g;
    $text =~ s/([^\0-\x7f])/sprintf '\x{%x}', ord $1/ge if utf8::is_utf8($text);
    $text =~ s/([^ -~]|\?(?=\?.))/$1 eq "\cK" ? '\v' : _octal($1)/gse;
    "\"$text\"";
}

sub cchar {
    my $character = substr "$_[0]\0", 0, 1;
    "'" . ($character =~ /['\\]/ ? "\\$character" : $character =~ /[ -~]/ ? $character : _octal($character)) . "'";
}

1;
