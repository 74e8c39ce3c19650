package POSIX;

# Signal actions and terminal settings. Loaded when one is first used.
sub _signal_name {
    require Config;
    (split ' ', $Config::Config{sig_name})[$_[0]];
}

sub _no_signal { require warnings; warnings::warnif('signal', "No such signal: $_[0]"); undef }
sub _sigaction {
    croak('Usage: POSIX::sigaction(sig, optaction, oldaction = 0)') if @_ < 2 || @_ > 3;
    my ($signal, $action, $old) = @_;
    croak('POSIX::sigaction: oldaction is not a HASH reference') if @_ > 2 && !UNIVERSAL::isa($old, 'HASH');
    croak('Negative signals are not allowed') if $signal < 0;
    $signal = POSIX::Internal::_signal_number($signal =~ s/^SIG//r) // return _no_signal("SIG$signal") if $signal == 0 && $signal =~ /^\D/;
    return _no_signal($signal) if $signal > 65;
    croak('action is not of type POSIX::SigAction') if $action && ref $action ne 'POSIX::SigAction';
    if ($old) {
        my ($handler, $mask, $flags, $safe) = POSIX::Internal::_signal_action($signal) or return undef;
        $old->{MASK} = POSIX::SigSet->new if ref $old->{MASK} ne 'POSIX::SigSet';
        (@$old{qw(HANDLER FLAGS SAFE)}, ${ $old->{MASK} }) = ($handler || 'DEFAULT', $flags, $safe, $mask);
    }
    return $old ? '0 but true' : undef if !$action;
    croak("Can't supply an action without a HANDLER") if !exists $action->{HANDLER};
    my $mask = ref $action->{MASK} eq 'POSIX::SigSet' ? ${ $action->{MASK} } : 0;
    POSIX::Internal::_set_signal_action($signal, $action->{FLAGS} // 0, $mask, $action->{SAFE}, $action->{HANDLER});
}

package POSIX::SigAction;

sub DESTROY { }
sub new { bless { HANDLER => $_[1], MASK => $_[2], FLAGS => $_[3] || 0, SAFE => 0 }, $_[0] }
for my $field (qw(handler mask flags safe)) {
    *$field = sub { $_[0]{ uc $field } = $_[1] if @_ > 1; $_[0]{ uc $field } };
}

package POSIX::SigRt;
our $SIGACTION_FLAGS //= 0;

sub _number {
    my $key    = shift;
    my $number = $key =~ /^SIGRT(MIN|MAX)([-+]\d+)?\z/ ? &{"POSIX::SIGRT$1"}() + ($2 // 0) : $key;
    $number =~ /^\d+\z/ && $number >= POSIX::SIGRTMIN() && $number <= POSIX::SIGRTMAX() ? $number : undef;
}

sub _checked { _number($_[0]) // die "No POSIX::SigRt signal $_[0] (valid range SIGRTMIN..SIGRTMAX, or 34..64)" }

sub new {
    my ($signal, $handler, $flags) = @_;
    POSIX::sigaction($signal, POSIX::SigAction->new($handler, POSIX::SigSet->new($signal), $flags));
}

sub EXISTS { defined _number($_[1]) }
sub STORE  { new(_checked($_[1]), $_[2], $SIGACTION_FLAGS) }
sub FETCH  { $SIG{ POSIX::_signal_name(_checked($_[1])) } || 'DEFAULT' }
sub DELETE { delete $SIG{ POSIX::_signal_name(_checked($_[1])) } }
sub CLEAR  { $_[0]->DELETE($_) for POSIX::SIGRTMIN() .. POSIX::SIGRTMAX() }
sub SCALAR { POSIX::SIGRTMAX() - POSIX::SIGRTMIN() + 1 }

# The object is the list of a terminal's four flag words, its two speeds and its control characters.
package POSIX::Termios;

sub DESTROY { }
my @blank = (0) x (6 + POSIX::NCCS());
sub new { bless [@blank], $_[0] // __PACKAGE__ }

my @fields = qw(iflag oflag cflag lflag ispeed ospeed);
for my $index (0 .. $#fields) {
    *{"get$fields[$index]"} = sub { $_[0][$index] };
    *{"set$fields[$index]"} = sub { $_[0][$index] = $_[1]; $index > 3 ? '0 but true' : () };
}

sub _slot { $_[0] >= 0 && $_[0] < POSIX::NCCS() ? 6 + $_[0] : POSIX::croak("Bad $_[1] subscript") }
sub getcc { $_[0][_slot($_[1], 'getcc')] }
sub setcc { $_[0][_slot($_[1], 'setcc')] = $_[2]; return }

sub getattr {
    my @settings = POSIX::Internal::_terminal_settings($_[1] // 0) or return undef;
    @{ $_[0] } = @settings;
    '0 but true';
}

sub setattr { POSIX::Internal::_set_terminal_settings($_[1] // 0, $_[2] // POSIX::TCSANOW(), @{ $_[0] }) }

1;
