package PerlIO::Relay;
use strict;
no warnings;

# The drivers of the layers that run Perl code, called by the interpreter. Each has the handle below it in `lower`.
# `fill` gives bytes, '' at the end of the file and undef on failure; `write` and `flush` give whether they worked.

sub open    { undef }
sub fileno  { CORE::fileno $_[0]{lower} }
sub binmode { &{ $_[0]->can('pop') } }

sub _flush_lower {
    my $old = select $_[0]{lower};
    { local $| = 1 }
    select $old;
    1;
}

sub pop {
    my $self = shift;
    $self->flush;
    $self->popped;
    delete $self->{lower};
}

sub popped { }

sub DESTROY {
    local ($@, $!, $?);
    $_[0]->close if $_[0]{lower};
}

package PerlIO::Relay::via;
our @ISA = 'PerlIO::Relay';

sub new {
    my ($driver, $class, $mode, $lower) = @_;
    my $object = $class->PUSHED($mode, $lower);
    return undef if !ref $object && $object ne $class && $object != 0;
    bless { object => ref $object ? $object : $class, class => $class, mode => $mode, lower => $lower }, $driver;
}

# Gives `$default` if the class has no such method.
sub _call {
    my ($self, $method, $default) = splice @_, 0, 3;
    my $code = $self->{object} && UNIVERSAL::can($self->{object}, $method) or return $default;
    scalar $self->{object}->$code(@_, $self->{lower});
}

sub _has { $_[0]{object} && UNIVERSAL::can($_[0]{object}, $_[1]) }

sub layer    { ':via(' . $_[0]->_call('GETARG', $_[0]{class}) . ')' }
sub is_utf8  { $_[0]->_call('UTF8', 0, scalar grep $_ eq 'utf8', (PerlIO::get_layers($_[0]{lower}))[-1]) }
sub open     { defined $_[1] && $_[0]->_has('OPEN') ? !!$_[0]->_call('OPEN', undef, $_[1], $_[0]{mode}) : undef }
sub fileno   { $_[0]->_call('FILENO', CORE::fileno $_[0]{lower}) }
sub seek     { $_[0]->_call('SEEK', -1, $_[1], $_[2]) == 0 }
sub tell     { $_[0]->_call('TELL', -1) }
sub flush    { $_[0]->_call('FLUSH', 0) == 0 }
sub popped   { $_[0]->_call('POPPED') }
sub binmode  { defined $_[0]->_call('BINMODE') ? undef : $_[0]->pop }

# These two run for each print and each line, so they call the class themselves.
sub write {
    my $object = $_[0]{object} or return 0;
    my $write = $_[0]{write} ||= UNIVERSAL::can($object, 'WRITE') or return 0;
    local ($\, $,) if defined $\ || defined $,;
    $write->($object, $_[1], $_[0]{lower}) > 0;
}

sub fill {
    my ($self, $wanted) = @_;
    if (!($self->{reads} //= !!$self->_has('READ'))) {
        my $fill = $self->{fill} ||= $self->_has('FILL') or return '';
        while (defined(my $bytes = $fill->($self->{object}, $self->{lower}))) { return $bytes if length $bytes }
        return '';
    }
    my $count = $self->_call('READ', undef, my $bytes, $wanted) // return undef;
    my $problem =
        $count < 0 || $count > $wanted ? "expected undef or 0 to $wanted"
      : $count > length $bytes         ? 'beyond end of the returned buffer at ' . length $bytes
      :                                  return substr $bytes // '', 0, $count;
    warn sprintf "Invalid return from %s::READ = %d, %s at %s line %d.\n", $self->{class}, $count, $problem, (caller)[1, 2];
    undef;
}

sub close {
    my $self = shift;
    my $is_closed = $self->flush;
    $is_closed = 0 if defined CORE::fileno $self->{lower} && !CORE::close $self->{lower};
    $is_closed = 0 if $self->_call('CLOSE', 0) != 0;
    $self->popped;
    delete $self->{lower};
    $is_closed;
}

package PerlIO::Relay::scalar;

sub new {
    my ($driver, $scalar, $truncates, $appends) = @_;
    my $bytes = $$scalar // '';
    $$scalar = $truncates ? '' : $bytes;
    bless { scalar => $scalar, appends => $appends, position => $appends ? length $bytes : 0 }, $driver;
}

sub layer   { '' }
sub fileno  { -1 }
sub flush   { 1 }
sub close   { 1 }
sub binmode { undef }
sub tell    { $_[0]{position} }

sub seek {
    my ($self, $offset, $whence) = @_;
    $offset += $whence == 1 ? $self->{position} : $whence == 2 ? length ${ $self->{scalar} } : 0;
    $self->{position} = $offset if $offset >= 0;
    $offset >= 0;
}

sub fill {
    my ($self, $wanted) = @_;
    my $bytes = substr(${ $self->{scalar} } // '', $self->{position}, $wanted) // '';
    $self->{position} += length $bytes;
    $bytes;
}

sub write {
    my ($self, $bytes) = @_;
    my $all   = ${ $self->{scalar} } // '';
    my $start = $self->{appends} ? length $all : $self->{position};
    $all .= "\0" x ($start - length $all);
    substr $all, $start, length $bytes, $bytes;
    ${ $self->{scalar} } = $all;
    $self->{position} = $start + length $bytes;
    1;
}

package PerlIO::Relay::encoding;
our @ISA = 'PerlIO::Relay';

sub new {
    my ($driver, $name, undef, $lower) = @_;
    my $check = $PerlIO::encoding::fallback;
    $check = $check & ~Encode::LEAVE_SRC() | Encode::STOP_AT_PARTIAL() if !ref $check;
    bless { encoding => Encode::find_encoding($name)->renew, check => $check, lower => $lower, input => '', output => '' }, $driver;
}

sub layer   { ':encoding(' . $_[0]{encoding}->name . ')' }
sub is_utf8 { 1 }
sub tell    { $_[0]->flush; CORE::tell($_[0]{lower}) - length $_[0]{input} }
sub seek    { $_[0]->flush; $_[0]{input} = ''; CORE::seek $_[0]{lower}, $_[1], $_[2] }
sub flush   { $_[0]->_convert && $_[0]->_flush_lower }

# Converts a buffer and leaves in it what the encoding did not take. A sub as the check never leaves anything.
sub _recode {
    my ($self, $method, $buffer) = @_;
    my $result = $self->{encoding}->$method($self->{$buffer}, $self->{check});
    $self->{$buffer} = ref $self->{check} ? '' : "$self->{$buffer}";
    $result // '';
}

sub _convert {
    my $self = shift;
    local ($\, $,);
    !length $self->{output} || print { $self->{lower} } $self->_recode('encode', 'output');
}

sub write {
    my ($self, $text) = @_;
    utf8::decode($text);
    $self->{output} .= $text;
    $self->{encoding}->needs_lines && $text !~ /\n\z/ || $self->_convert;
}

sub fill {
    my $self = shift;
    local $/ = $self->{encoding}->needs_lines || ref $self->{check} ? "\n" : \8192;
    my $text = '';
    while (!length $text) {
        my $bytes = readline $self->{lower};
        $self->{input} .= $bytes // '';
        $text = length $self->{input} ? $self->_recode('decode', 'input') : '';
        last if !defined $bytes;
    }
    utf8::encode($text);
    $text;
}

sub close {
    my $self = shift;
    my $is_written = $self->_convert;
    $self->_convert;
    my $is_closed = CORE::close delete $self->{lower};
    die sprintf "Close with partial character at %s line %d.\n", (caller)[1, 2] if length $self->{output};
    $is_closed && $is_written;
}

1;
