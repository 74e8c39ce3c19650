package Data::Dumper;
our $VERSION = '2.192';
require Carp;
require Exporter;
our @ISA       = 'Exporter';
our @EXPORT    = 'Dumper';
our @EXPORT_OK = 'DumperX';
require XSLoader;
XSLoader::load('Data::Dumper');

# Each option is a package variable, a method, and a lower-case key in the object.
my %default = (
    Indent => 2, Trailingcomma => 0, Purity => 0, Pad => '', Varname => 'VAR', Useqq => 0, Terse => 0, Freezer => '',
    Toaster => '', Deepcopy => 0, Quotekeys => 1, Bless => 'bless', Maxdepth => 0, Pair => ' => ', Useperl => 0,
    Sortkeys => 0, Deparse => 0, Sparseseen => 0, Maxrecurse => 1000,
);
my %key = (map({ $_ => lc } keys %default), Sparseseen => 'noseen');
for my $option (keys %default) {
    $$option //= $default{$option};
    *$option = sub {
        return $_[0]{ $key{$option} } if @_ < 2;
        $_[0]{ $key{$option} } = $_[1];
        $option eq 'Indent' ? _lay_out($_[0]) : $_[0];
    };
}

# Programs set `xpad` and `sep` themselves, to indent with tabs or join lines.
sub _lay_out {
    my $self = shift;
    @$self{qw(xpad sep)} = $self->{indent} ? ('  ', "\n") : ('', '');
    $self;
}

sub new {
    my ($class, $values, $names) = @_;
    Carp::croak('Usage:  PACKAGE->new(ARRAYREF, [ARRAYREF])') if ref $values ne 'ARRAY';
    bless {
        indent => $Indent, trailingcomma => $Trailingcomma, purity => $Purity, pad => $Pad, varname => $Varname,
        useqq => $Useqq, terse => $Terse, freezer => $Freezer, toaster => $Toaster, deepcopy => $Deepcopy,
        quotekeys => $Quotekeys, bless => $Bless, maxdepth => $Maxdepth, pair => $Pair, useperl => $Useperl,
        sortkeys => $Sortkeys, deparse => $Deparse, noseen => $Sparseseen, maxrecurse => $Maxrecurse,
        xpad => $Indent ? '  ' : '', sep => $Indent ? "\n" : '', apad => '', level => 0, seen => {}, todump => $values,
        names => ref $names eq 'ARRAY' ? $names : [],
    }, $class;
}

sub Dumper { Data::Dumper->Dump([@_]) }
sub DumperX { Data::Dumper->Dumpxs([@_], []) }

# The last argument says whether the program holds the object, and so may dump with it again.
sub Dump {
    my $self = ref $_[0] ? $_[0] : &new;
    _dump($self, $Useperl || $self->{useperl}, ref $_[0]);
}

sub Dumpxs   { _dump(ref $_[0] ? $_[0] : &new, 0, ref $_[0]) }
sub Dumpperl { _dump(ref $_[0] ? $_[0] : &new, 1, ref $_[0]) }

sub Reset { $_[0]{seen} = {}; $_[0] }

sub Seen {
    my ($self, $named) = @_;
    return map @$_[0, 1], values %{ $self->{seen} } if ref $named ne 'HASH';
    while (my ($name, $value) = each %$named) {
        if (!ref $value) {
            Carp::carp(defined $value ? "Only refs supported, ignoring non-ref item \$$name"
                : 'Value of ref must be defined; ignoring undefined item $' . $name);
            next;
        }
        my $sigil = { ARRAY => '\\@', HASH => '\\%', CODE => '\\&' }->{ ref $value } // '$';
        $name = $name =~ /^\*(.*)/s ? "$sigil$1" : $name =~ /^\$/ ? $name : "\$$name";
        $self->{seen}{ builtin::refaddr($value) } = [$name, $value];
    }
    $self;
}

sub Values { _list('todump', 'Values', @_) }
sub Names  { _list('names',  'Names',  @_) }

sub _list {
    my ($key, $method, $self, $list) = @_;
    return @{ $self->{$key} } if !defined $list;
    Carp::croak("Argument to $method, if provided, must be array ref") if ref $list ne 'ARRAY';
    $self->{$key} = [@$list];
    $self;
}

sub _deparse { require B::Deparse; B::Deparse->new->coderef2text($_[0]) }

sub SUPPORTS_CORE_BOOLS () { !0 }

sub DESTROY { }

1;
