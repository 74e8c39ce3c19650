package SDBM_File;

# A hash on disk, in the sdbm format. NAME.pag holds pages of keys and values. NAME.dir is a binary tree with one bit for
# each page that has been split, so the bits of a key's hash lead to its page.

use strict;
use Errno ();
use Exporter 'import';
use constant { PAGFEXT => '.pag', DIRFEXT => '.dir', PAIRMAX => 1008 };

our $VERSION   = '1.17';
our @EXPORT_OK = qw(PAGFEXT DIRFEXT PAIRMAX);

my ($PAGE_SIZE, $BLOCK_SIZE, $MOST_SPLITS) = (1024, 4096, 10);

sub _croak { require Carp; goto &Carp::croak }

sub TIEHASH {
    _croak('Usage: SDBM_File::TIEHASH(dbtype, filename, flags, mode, pagname=NULL)') if @_ < 4 || @_ > 5;
    my ($class, $name, $flags, $mode, $pages) = @_;
    my %self = (is_writable => $flags & 3);
    $flags = $flags & ~3 | 2 if $self{is_writable};
    sysopen $self{pages}, $pages // $name . PAGFEXT, $flags, $mode or return undef;
    sysopen $self{tree}, defined $pages ? $name : $name . DIRFEXT, $flags, $mode or return undef;
    binmode $_ for @self{qw(pages tree)};
    return bless \%self, $class;
}

sub _read {
    my ($file, $offset, $length) = @_;
    sysseek $file, $offset, 0;
    defined sysread $file, my $bytes, $length or _croak("sdbm read failed: $!");
    return pack "a$length", $bytes;
}

sub _write {
    my ($file, $offset, $bytes) = @_;
    sysseek $file, $offset, 0 and syswrite($file, $bytes) == length $bytes or _croak("sdbm write failed: $!");
}

# A page starts with a count and that many offsets, and its strings run backwards from its end.
sub _strings {
    my ($self, $number) = @_;
    my ($page, $end) = (_read($self->{pages}, $number * $PAGE_SIZE, $PAGE_SIZE), $PAGE_SIZE);
    my @offsets = unpack 'S/S', $page;
    return map {
        _croak("sdbm page $number is corrupt") if $_ > $end || @offsets % 2;
        (my $string, $end) = (substr($page, $_, $end - $_), $_);
        $string;
    } @offsets;
}

sub _save {
    my ($self, $number, @strings) = @_;
    my $end = $PAGE_SIZE;
    my $offsets = pack 'S/S', map $end -= length, @strings;
    _write($self->{pages}, $number * $PAGE_SIZE, pack "a$end a*", $offsets, join '', reverse @strings);
}

sub _hash {
    my $hash = 0;
    $hash = ($hash * 65599 + $_) % 2**32 for unpack 'c*', shift;
    return $hash;
}

# Returns the key's page, the node of the tree for that page, and the bit of the hash that would split it.
sub _locate {
    my ($self, $key) = @_;
    my ($hash, $node, $bit) = (_hash($key), 0, 1);
    while (vec _read($self->{tree}, $node >> 3, 1), $node % 8, 1) {
        ($node, $bit) = (2 * $node + ($hash & $bit ? 2 : 1), 2 * $bit);
    }
    return ($hash % $bit, $node, $bit);
}

# Returns the key's value, and the other strings of its page.
sub _without {
    my ($self, $number, $key) = @_;
    my @strings = $self->_strings($number);
    my ($place) = grep $_ % 2 == 0 && $strings[$_] eq $key, keys @strings;
    my $value = defined $place ? (splice @strings, $place, 2)[1] : undef;
    return ($value, @strings);
}

sub _filtered {
    (my $self, my $kind, local $_) = @_;
    if (my $filter = $self->{$kind}) {
        _croak('recursion detected in SDBM_File::DBM_filter') if $self->{is_filtering};
        local $self->{is_filtering} = 1;
        $filter->();
    }
    return $_ if $kind =~ /fetch/;
    utf8::downgrade($_ //= '', 1) or _croak('Wide character in subroutine entry');
    return "$_";
}

for my $kind (map "filter_$_", qw(fetch_key store_key fetch_value store_value)) {
    no strict 'refs';
    *$kind = sub { (my $old, $_[0]{$kind}) = ($_[0]{$kind}, $_[1]); $old };
}

sub _lookup {
    my ($self, $key) = ($_[0], $_[0]->_filtered(filter_store_key => $_[1]));
    my ($number) = $self->_locate($key);
    return ($number, $self->_without($number, $key));
}

sub FETCH {
    my (undef, $value) = &_lookup;
    return defined $value ? $_[0]->_filtered(filter_fetch_value => $value) : undef;
}

sub EXISTS { defined((&_lookup)[1]) ? 1 : 0 }

sub DELETE {
    my ($number, $value, @others) = &_lookup;
    return -1 if !defined $value || !$_[0]{is_writable};
    $_[0]->_save($number, @others);
    return 0;
}

sub STORE {
    my $self = shift;
    my ($key, $value) = ($self->_filtered(filter_store_key => $_[0]), $self->_filtered(filter_store_value => $_[1]));
    _croak('No write permission to sdbm file') if !$self->{is_writable};
    for (1 .. (length "$key$value" > PAIRMAX ? 0 : $MOST_SPLITS + 1)) {
        my ($number, $node, $bit) = $self->_locate($key);
        my (undef, @strings) = $self->_without($number, $key);
        if (length(join '', @strings, $key, $value) + 2 * (@strings + 3) <= $PAGE_SIZE) {
            $self->_save($number, @strings, $key, $value);
            return 0;
        }
        my @halves = ([], []);
        @strings = $self->_strings($number);
        push $halves[ _hash($strings[0]) & $bit ? 1 : 0 ]->@*, splice @strings, 0, 2 while @strings;
        $self->_save($number | $bit, $halves[1]->@*);
        my $offset = ($node >> 3) - ($node >> 3) % $BLOCK_SIZE;
        my $block  = _read($self->{tree}, $offset, $BLOCK_SIZE);
        vec($block, $node - 8 * $offset, 1) = 1;
        _write($self->{tree}, $offset, $block);
        $self->_save($number, $halves[0]->@*);
    }
    $! = Errno::EINVAL;
    _croak(sprintf 'sdbm store returned -1, errno %d, key "%s"', $!, $key);
}

sub FIRSTKEY {
    @{ $_[0] }{qw(next_page waiting)} = (0, []);
    goto &NEXTKEY;
}

sub NEXTKEY {
    my ($self) = @_;
    until ($self->{waiting}->@*) {
        return undef if $self->{next_page} * $PAGE_SIZE >= -s $self->{pages};
        $self->{waiting} = [ $self->_strings($self->{next_page}++) ];
    }
    return $self->_filtered(filter_fetch_key => (splice $self->{waiting}->@*, 0, 2)[0]);
}

sub CLEAR { truncate $_, 0 or _croak('No write permission to sdbm file') for @{ $_[0] }{qw(tree pages)} }

1;
