package SDBM_File;
use strict;
use Fcntl qw(O_ACCMODE O_RDWR O_WRONLY);

# The other half of SDBM_File, in sdbm's file format. Pairs live in pages, chosen by the low bits of their key's hash.
# The directory is a binary tree of bits, each set once its page has been split on the next bit of the hash.
use constant { PAGE => 1024, DIRECTORY_BLOCK => 4096, MOST_SPLITS => 10, PAIRMAX => 1008, PAGFEXT => '.pag', DIRFEXT => '.dir' };

sub TIEHASH {
    my ($class, $name, $flags, $mode, $pages_name) = @_;
    $flags = $flags & ~O_ACCMODE | O_RDWR if ($flags & O_ACCMODE) == O_WRONLY;
    sysopen my $pages,     $pages_name // $name . PAGFEXT,                  $flags, $mode or return undef;
    sysopen my $directory, defined $pages_name ? $name : $name . DIRFEXT, $flags, $mode or return undef;
    bless { pages => $pages, directory => $directory, is_writable => $flags & O_ACCMODE }, $class;
}

for my $filter (map "filter_$_", qw(fetch_key store_key fetch_value store_value)) {
    no strict 'refs';
    *$filter = sub { (my $old, $_[0]{$filter}) = ($_[0]{$filter}, $_[1]); $old };
}

sub _filtered {
    my ($self, $filter, $text) = @_;
    return $text if !$self->{"filter_$filter"};
    _croak('recursion detected in SDBM_File::filter_' . $filter) if $self->{is_filtering};
    local $self->{is_filtering} = 1;
    $self->{"filter_$filter"}->() for $text;
    $text;
}

sub _stored {
    my $text = &_filtered . '';
    utf8::downgrade($text, 1) or _croak('Wide character in subroutine entry');
    $text;
}

sub _hash {
    my $hash = 0;
    $hash = ($_ + 65599 * $hash) % 2**32 for unpack 'c*', $_[0];
    $hash;
}

sub _read {
    my ($file, $number, $size) = @_;
    sysseek $file, $number * $size, 0;
    sysread $file, my ($block), $size;
    pack "a$size", $block // '';
}

sub _write { sysseek $_[0], $_[1] * length $_[2], 0 and syswrite $_[0], $_[2] or _croak("sdbm write failed: $!") }

# A page starts with a count and that many offsets; the keys and values fill it from the end.
sub _pairs {
    my $page  = _read($_[0]{pages}, $_[1], PAGE);
    my $count = unpack 'S', $page;
    my @ends  = (PAGE, $count < PAGE / 2 && $count % 2 == 0 ? unpack "x2 S$count", $page : PAGE + 1);
    map { $ends[$_] <= $ends[ $_ - 1 ] ? substr $page, $ends[$_], $ends[ $_ - 1 ] - $ends[$_] : _croak("sdbm page is corrupt") } 1 .. $#ends;
}

# False if the pairs do not fit.
sub _save {
    my ($self, $number, @items) = @_;
    my ($end, $data) = (PAGE, join '', reverse @items);
    return 0 if 2 + 2 * @items + length $data > PAGE;
    _write($self->{pages}, $number, pack('a' . (PAGE - length $data), pack 'S*', 0 + @items, map $end -= length, @items) . $data);
}

# The key's page, how many bits of its hash chose that, and the page's bit in the directory.
sub _locate {
    my ($self, $key) = @_;
    my ($hash, $depth, $bit) = (_hash($key), 0, 0);
    $bit = 2 * $bit + 1 + ($hash >> $depth++ & 1) while $depth < 32 && vec _read($self->{directory}, $bit >> 3, 1), $bit & 7, 1;
    ($hash % 2**$depth, $depth, $bit);
}

sub _split {
    my ($self, $number, $depth, $bit) = @_;
    my @halves = ([], []);
    for my ($key, $value) ($self->_pairs($number)) { push @{ $halves[ _hash($key) >> $depth & 1 ] }, $key, $value }
    $self->_save($number + 2**$depth * $_, @{ $halves[$_] }) for 1, 0;
    my $block = _read($self->{directory}, my $at = int($bit / 8 / DIRECTORY_BLOCK), DIRECTORY_BLOCK);
    vec($block, $bit % (8 * DIRECTORY_BLOCK), 1) = 1;
    _write($self->{directory}, $at, $block);
}

# The page's number, the key's value, and the page's other pairs.
sub _find {
    my ($self, $wanted) = @_;
    my ($number, $found, @others) = ($self->_locate($wanted))[0];
    for my ($key, $value) ($self->_pairs($number)) { $key eq $wanted ? $found = $value : push @others, $key, $value }
    ($number, $found, @others);
}

sub EXISTS { defined +($_[0]->_find($_[0]->_stored(store_key => $_[1])))[1] ? 1 : 0 }

sub FETCH {
    my (undef, $value) = $_[0]->_find($_[0]->_stored(store_key => $_[1]));
    defined $value ? $_[0]->_filtered(fetch_value => $value) : undef;
}

sub DELETE {
    my ($number, $value, @others) = $_[0]->_find($_[0]->_stored(store_key => $_[1]));
    $_[0]{is_writable} && defined $value && $_[0]->_save($number, @others) ? 0 : -1;
}

sub STORE {
    my $self = shift;
    my ($key, $value) = ($self->_stored(store_key => $_[0]), $self->_stored(store_value => $_[1]));
    _croak('No write permission to sdbm file') if !$self->{is_writable};
    for (length($key . $value) > PAIRMAX ? () : 0 .. MOST_SPLITS) {
        my ($number, undef, @others) = $self->_find($key);
        return 0 if $self->_save($number, @others, $key, $value);
        $self->_split($self->_locate($key));
    }
    _croak(qq(sdbm store returned -1, errno 22, key "$key"));
}

sub FIRSTKEY { @{ $_[0] }{qw(next_page keys)} = (0, []); &NEXTKEY }

sub NEXTKEY {
    my $self = shift;
    while (!@{ $self->{keys} }) {
        return undef if $self->{next_page} * PAGE >= -s $self->{pages};
        for my ($key, $value) ($self->_pairs($self->{next_page}++)) { push @{ $self->{keys} }, $key }
    }
    $self->_filtered(fetch_key => shift @{ $self->{keys} });
}

sub _croak { require Carp; Carp::croak(@_) }

1;
