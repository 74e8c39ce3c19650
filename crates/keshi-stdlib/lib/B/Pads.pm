package B::Pads;

# The pad classes of B, which loads this on first use. Each object holds what B::CV::_pad gives: for every slot, a
# reference to its value, its name, its flags and the range of statements that see it.

sub _object {
    my ($class, $contents) = @_;
    bless \$contents, $class;
}

sub B::PADLIST::_of {
    my ($class, $code) = @_;
    my $slots = $code->_pad;
    ref $slots eq 'ARRAY' ? _object($class, $slots) : B::_null();
}

sub B::PADLIST::NAMES    { _object('B::PADNAMELIST', ${ $_[0] }) }
sub B::PADLIST::ARRAY    { $_[0]->NAMES, _object('B::PAD', ${ $_[0] }) }
sub B::PADLIST::ARRAYelt { ($_[0]->ARRAY)[ $_[1] ] }
sub B::PADLIST::MAX      { 1 }
sub B::PADLIST::FILL     { 1 }

sub B::PAD::FILL     { $#${ $_[0] } }
sub B::PAD::MAX      { $#${ $_[0] } }
sub B::PAD::ARRAYelt { B::_or_nothing((${ $_[0] }->[ $_[1] ] // [])->[0]) }
sub B::PAD::ARRAY    { my $pad = shift; map $pad->ARRAYelt($_), 0 .. $pad->FILL }

sub B::PADNAMELIST::ARRAYelt { _object('B::PADNAME', ${ $_[0] }->[ $_[1] ] // []) }
*{"B::PADNAMELIST::$_"} = \&{"B::PAD::$_"} for qw(FILL MAX ARRAY);

sub B::PADNAME::PV                 { ${ $_[0] }->[1] }
sub B::PADNAME::PVX                { ${ $_[0] }->[1] }
sub B::PADNAME::LEN                { length(${ $_[0] }->[1] // '') }
sub B::PADNAME::FLAGS              { ${ $_[0] }->[2] // 0 }
sub B::PADNAME::COP_SEQ_RANGE_LOW  { ${ $_[0] }->[3] // 0 }
sub B::PADNAME::COP_SEQ_RANGE_HIGH { ${ $_[0] }->[4] // 0 }
sub B::PADNAME::IsUndef            { !defined $_[0]->PV }

1;
