package POSIX;

# The functions of POSIX that are Perl's own under another name. Loaded when one is first called.
my %wrapper = (
    abs       => ['x',                   sub { CORE::abs $_[0] }],
    alarm     => ['seconds',             sub { CORE::alarm $_[0] }],
    assert    => ['expr',                sub { croak('Assertion failed') if !$_[0] }],
    atan2     => ['x, y',                sub { CORE::atan2 $_[0], $_[1] }],
    chdir     => ['directory',           sub { CORE::chdir $_[0] }],
    chmod     => ['mode, filename',      sub { CORE::chmod @_ }],
    chown     => ['uid, gid, filename',  sub { CORE::chown @_ }],
    closedir  => ['dirhandle',           sub { CORE::closedir $_[0] }],
    cos       => ['x',                   sub { CORE::cos $_[0] }],
    creat     => ['filename, mode',      sub { &open($_[0], O_WRONLY() | O_CREAT() | O_TRUNC(), $_[1]) }],
    errno     => ['',                    sub { $! + 0 }],
    exit      => ['status',              sub { CORE::exit $_[0] }],
    exp       => ['x',                   sub { CORE::exp $_[0] }],
    fcntl     => ['filehandle, cmd, arg', sub { CORE::fcntl $_[0], $_[1], $_[2] }],
    fork      => ['',                    sub { CORE::fork }],
    fstat     => ['fd',                  sub { CORE::open(my $file, '<&', $_[0]) or return; CORE::stat $file }],
    getc      => ['handle',              sub { CORE::getc $_[0] }],
    getchar   => ['',                    sub { CORE::getc STDIN }],
    getegid   => ['',                    sub { $) + 0 }],
    getenv    => ['name',                sub { $ENV{ $_[0] } }],
    geteuid   => ['',                    sub { $> + 0 }],
    getgid    => ['',                    sub { $( + 0 }],
    getgrgid  => ['gid',                 sub { CORE::getgrgid $_[0] }],
    getgrnam  => ['name',                sub { CORE::getgrnam $_[0] }],
    getgroups => ['',                    sub { my %seen; grep !$seen{$_}++, split ' ', $) }],
    getlogin  => ['',                    sub { CORE::getlogin }],
    getpgrp   => ['',                    sub { CORE::getpgrp }],
    getpid    => ['',                    sub { $$ }],
    getppid   => ['',                    sub { CORE::getppid }],
    getpwnam  => ['name',                sub { CORE::getpwnam $_[0] }],
    getpwuid  => ['uid',                 sub { CORE::getpwuid $_[0] }],
    gets      => ['',                    sub { scalar <STDIN> }],
    getuid    => ['',                    sub { $< }],
    gmtime    => ['time',                sub { CORE::gmtime $_[0] }],
    isatty    => ['filehandle',          sub { -t $_[0] }],
    kill      => ['pid, sig',            sub { CORE::kill $_[1], $_[0] }],
    link      => ['oldfilename, newfilename', sub { CORE::link $_[0], $_[1] }],
    localtime => ['time',                sub { CORE::localtime $_[0] }],
    log       => ['x',                   sub { CORE::log $_[0] }],
    mkdir     => ['directoryname, mode', sub { CORE::mkdir $_[0], $_[1] }],
    opendir   => ['directory',           sub { my $handle; CORE::opendir($handle, $_[0]) ? $handle : undef }],
    raise     => ['sig',                 sub { CORE::kill $_[0], $$ }],
    readdir   => ['dirhandle',           sub { CORE::readdir $_[0] }],
    remove    => ['filename',            sub { -d $_[0] ? CORE::rmdir $_[0] : CORE::unlink $_[0] }],
    rename    => ['oldfilename, newfilename', sub { CORE::rename $_[0], $_[1] }],
    rewind    => ['filehandle',          sub { CORE::seek $_[0], 0, 0 }],
    rewinddir => ['dirhandle',           sub { CORE::rewinddir $_[0] }],
    rmdir     => ['directoryname',       sub { CORE::rmdir $_[0] }],
    sin       => ['x',                   sub { CORE::sin $_[0] }],
    sleep     => ['seconds',             sub { $_[0] - CORE::sleep $_[0] }],
    sqrt      => ['x',                   sub { CORE::sqrt $_[0] }],
    stat      => ['filename',            sub { CORE::stat $_[0] }],
    strerror  => ['errno',               sub { BEGIN { $^H |= 4 } local $! = $_[0] + 0; "$!" }],
    strstr    => ['big, little',         sub { CORE::index $_[0], $_[1] }],
    system    => ['command',             sub { CORE::system $_[0] }],
    time      => ['',                    sub { CORE::time }],
    umask     => ['mask',                sub { CORE::umask $_[0] }],
    unlink    => ['filename',            sub { CORE::unlink $_[0] }],
    utime     => ['filename, atime, mtime', sub { CORE::utime @_[1, 2, 0] }],
    wait      => ['',                    sub { CORE::wait }],
    waitpid   => ['pid, options',        sub { CORE::waitpid $_[0], $_[1] }],
);
while (my ($name, $entry) = each %wrapper) {
    my ($parameters, $body) = @$entry;
    my $count = $parameters ? 1 + $parameters =~ tr/,// : 0;
    *$name = sub { @_ == $count ? goto &$body : usage("$name($parameters)") };
}

sub perror  { print STDERR @_ ? "@_: " : '', "$!\n" }
sub printf  { @_ ? CORE::printf STDOUT @_ : usage('printf(pattern, args...)') }
sub sprintf { @_ ? CORE::sprintf(shift, @_) : usage('sprintf(pattern, args...)') }

# What perl refuses too, with its advice.
my %method = qw(
    clearerr IO::Handle::clearerr  fclose IO::Handle::close  fdopen IO::Handle::new_from_fd  feof IO::Handle::eof
    ferror IO::Handle::error  fflush IO::Handle::flush  fgetc IO::Handle::getc  fgetpos IO::Seekable::getpos
    fgets IO::Handle::gets  fileno IO::Handle::fileno  fopen IO::File::open  fseek IO::Seekable::seek
    fsetpos IO::Seekable::setpos  fsync IO::Handle::sync  ftell IO::Seekable::tell  setbuf IO::Handle::setbuf
    setvbuf IO::Handle::setvbuf  tmpfile IO::File::new_tmpfile  ungetc IO::Handle::ungetc
);
my %instead = (
    atexit => 'END {}', div => '/, % and int', ldiv => '/, % and int', fprintf => 'printf', fread => 'read',
    freopen => 'open', labs => 'abs', strlen => 'length', strrchr => 'rindex()',
    map({ ($_, 'print') } qw(fputc fputs fwrite putc putchar puts)), map({ ($_, 'die') } qw(longjmp siglongjmp)),
    map({ ($_, 'eval {}') } qw(setjmp sigsetjmp)), map({ ($_, 'index()') } qw(memchr strchr)),
    map({ ($_, 'eq') } qw(memcmp strcmp strncmp)), map({ ($_, '=') } qw(memcpy memmove strcpy strncpy)),
    map({ ($_, '.=') } qw(strcat strncat)), map({ ($_, '<> and regular expressions') } qw(fscanf scanf)),
    memset => 'x', qsort => 'sort', sscanf => 'regular expressions', strcspn => 'regular expressions',
);
my %advice = (
    map({ ($_, "Use method $method{$_}() instead") } keys %method),
    map({ ($_, "C-specific: use $instead{$_} instead") } keys %instead),
    map({ ($_, 'C-specific, stopped') } qw(L_tmpnam atof atoi atol calloc execl execle execlp execv execve execvp free malloc
        offsetof realloc strpbrk strspn strtok vfprintf vprintf vsprintf)),
    bsearch => 'not supplied', tmpnam => 'use File::Temp instead',
    rand    => "non-portable, use Perl's rand instead", srand => "not supplied; refer to Perl's srand documentation",
);
sub unimplemented_message { $advice{ $_[0] } }

for my $name (keys %advice) {
    *$name = sub { croak("Unimplemented: POSIX::$name(): $advice{$name}") };
}

1;
