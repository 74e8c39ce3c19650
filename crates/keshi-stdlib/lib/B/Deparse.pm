package B::Deparse;
our $VERSION = '1.89';
use B ();
require XSLoader;
XSLoader::load('B::Deparse');

sub _croak { require Carp; Carp::croak(@_) }

sub new {
    my ($class, @options) = @_;
    my $self = bless { indent_size => 4, ex_const => "'???'", ambient_hints => 0 }, $class;
    for (@options) {
        if    ($_ eq '-p') { $self->{parens}   = 1 }
        elsif ($_ eq '-l') { $self->{linenums} = 1 }
        elsif ($_ eq '-q') { $self->{unquote}  = 1 }
        elsif (/^-s(.*)/s) { $self->style_opts($1) }
        else               { _croak("B::Deparse: the option $_ is not implemented in Keshi") }
    }
    $self;
}

sub style_opts {
    my ($self, $style) = @_;
    while ($style =~ /(C)|i(\d+)|(T)|v([^.]*)\.?/g) {
        if    ($1)         { $self->{cuddle}      = 1 }
        elsif (defined $2) { $self->{indent_size} = $2 }
        elsif ($3)         { $self->{use_tabs}    = 1 }
        else               { $self->{ex_const}    = $4 }
    }
}

# Every call starts afresh, and gives text that is already indented.
sub init   { }
sub indent { $_[1] }

sub coderef2text {
    my ($self, $code) = @_;
    _croak('Usage: ->coderef2text(CODEREF)') unless (builtin::reftype($code) // '') eq 'CODE';
    _code($self, $code);
}

sub deparse_sub { _code($_[0], B::SV::object_2svref($_[1])) . "\n" }

sub deparse {
    my ($self, $op, $precedence) = @_;
    my $text = _op($self, $op, $precedence // 0);
    $@ = '';    # Perl's deparser leaves it empty too.
    $text;
}

my %HINT      = (integer => 0x1, bytes => 0x8, utf8 => 0x80_0000);
my %STRICTURE = (refs => 0x2, subs => 0x200, vars => 0x400, all => 0x602, none => 0);

sub ambient_pragmas {
    my ($self, @settings) = @_;
    _croak('The ambient_pragmas method expects an even number of args') if @settings % 2;
    my ($hints, $warnings, $hash) = (0);
    while (my ($name, $value) = splice @settings, 0, 2) {
        my @words = ref $value eq 'ARRAY' ? @$value : split ' ', $value // '';
        if    ($name eq 'strict')       { $hints |= $STRICTURE{$_} // _croak("Unknown stricture: $_") for @words }
        elsif ($HINT{$name})            { $hints |= $HINT{$name} if $value }
        elsif ($name eq 're')           { $hints |= 0x20_0000 if grep /^(?:eval|all)\z/, @words }
        elsif ($name eq 'warnings')     { require warnings; $warnings = "@words" eq 'none' ? "\0" : warnings::bits(@words) }
        elsif ($name eq 'warning_bits') { $warnings = $value }
        elsif ($name eq 'hint_bits')    { $hints    = $value }
        elsif ($name eq '%^H')          { $hash     = $value }
        elsif ($name ne '$[')           { _croak("Unknown pragma type: $name") }
    }
    @$self{qw(ambient_hints ambient_warnings ambient_hinthash)} = ($hints, $warnings, $hash);
}

# The entry for O.
sub compile {
    my $self = B::Deparse->new(@_);
    sub {
        print 'BEGIN { $^I = ', B::perlstring($^I), "; }\n" if defined $^I;
        print "BEGIN { \$^W = $^W; }\n"                     if $^W;
        if (($/ // '') ne "\n" || defined $O::savebackslash) {
            my ($input, $output) = map defined ? B::perlstring($_) : 'undef', $/, $O::savebackslash;
            print "BEGIN { \$/ = $input; \$\\ = $output; }\n";
        }
        # The text is the bytes of a file, whatever layers the program has asked for.
        binmode STDOUT;
        print _program($self);
    };
}

1;
