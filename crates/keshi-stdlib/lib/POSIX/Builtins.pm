package POSIX;

# The functions of POSIX that are Perl's own under another name. Loaded when one is first called.
sub abs       { @_ == 1 or usage('abs(x)'); CORE::abs $_[0] }
sub alarm     { @_ == 1 or usage('alarm(seconds)'); CORE::alarm $_[0] }
sub assert    { @_ == 1 or usage('assert(expr)'); croak('Assertion failed') if !$_[0] }
sub atan2     { @_ == 2 or usage('atan2(x, y)'); CORE::atan2 $_[0], $_[1] }
sub chdir     { @_ == 1 or usage('chdir(directory)'); CORE::chdir $_[0] }
sub chmod     { @_ == 2 or usage('chmod(mode, filename)'); CORE::chmod @_ }
sub chown     { @_ == 3 or usage('chown(uid, gid, filename)'); CORE::chown @_ }
sub closedir  { @_ == 1 or usage('closedir(dirhandle)'); CORE::closedir $_[0] }
sub cos       { @_ == 1 or usage('cos(x)'); CORE::cos $_[0] }
sub creat     { @_ == 2 or usage('creat(filename, mode)'); &open($_[0], O_WRONLY() | O_CREAT() | O_TRUNC(), $_[1]) }
sub errno     { @_ == 0 or usage('errno()'); $! + 0 }
sub exit      { @_ == 1 or usage('exit(status)'); CORE::exit $_[0] }
sub exp       { @_ == 1 or usage('exp(x)'); CORE::exp $_[0] }
sub fcntl     { @_ == 3 or usage('fcntl(filehandle, cmd, arg)'); CORE::fcntl $_[0], $_[1], $_[2] }
sub fork      { @_ == 0 or usage('fork()'); CORE::fork }
sub fstat     { @_ == 1 or usage('fstat(fd)'); CORE::open(my $file, '<&', $_[0]) or return; CORE::stat $file }
sub getc      { @_ == 1 or usage('getc(handle)'); CORE::getc $_[0] }
sub getchar   { @_ == 0 or usage('getchar()'); CORE::getc STDIN }
sub getegid   { @_ == 0 or usage('getegid()'); $) + 0 }
sub getenv    { @_ == 1 or usage('getenv(name)'); $ENV{ $_[0] } }
sub geteuid   { @_ == 0 or usage('geteuid()'); $> + 0 }
sub getgid    { @_ == 0 or usage('getgid()'); $( + 0 }
sub getgrgid  { @_ == 1 or usage('getgrgid(gid)'); CORE::getgrgid $_[0] }
sub getgrnam  { @_ == 1 or usage('getgrnam(name)'); CORE::getgrnam $_[0] }
sub getgroups { @_ == 0 or usage('getgroups()'); my %seen; grep !$seen{$_}++, split ' ', $) }
sub getlogin  { @_ == 0 or usage('getlogin()'); CORE::getlogin }
sub getpgrp   { @_ == 0 or usage('getpgrp()'); CORE::getpgrp }
sub getpid    { @_ == 0 or usage('getpid()'); $$ }
sub getppid   { @_ == 0 or usage('getppid()'); CORE::getppid }
sub getpwnam  { @_ == 1 or usage('getpwnam(name)'); CORE::getpwnam $_[0] }
sub getpwuid  { @_ == 1 or usage('getpwuid(uid)'); CORE::getpwuid $_[0] }
sub gets      { @_ == 0 or usage('gets()'); scalar <STDIN> }
sub getuid    { @_ == 0 or usage('getuid()'); $< }
sub gmtime    { @_ == 1 or usage('gmtime(time)'); CORE::gmtime $_[0] }
sub isatty    { @_ == 1 or usage('isatty(filehandle)'); -t $_[0] }
sub kill      { @_ == 2 or usage('kill(pid, sig)'); CORE::kill $_[1], $_[0] }
sub link      { @_ == 2 or usage('link(oldfilename, newfilename)'); CORE::link $_[0], $_[1] }
sub localtime { @_ == 1 or usage('localtime(time)'); CORE::localtime $_[0] }
sub log       { @_ == 1 or usage('log(x)'); CORE::log $_[0] }
sub mkdir     { @_ == 2 or usage('mkdir(directoryname, mode)'); CORE::mkdir $_[0], $_[1] }
sub opendir   { @_ == 1 or usage('opendir(directory)'); my $handle; CORE::opendir($handle, $_[0]) ? $handle : undef }
sub raise     { @_ == 1 or usage('raise(sig)'); CORE::kill $_[0], $$ }
sub readdir   { @_ == 1 or usage('readdir(dirhandle)'); CORE::readdir $_[0] }
sub remove    { @_ == 1 or usage('remove(filename)'); -d $_[0] ? CORE::rmdir $_[0] : CORE::unlink $_[0] }
sub rename    { @_ == 2 or usage('rename(oldfilename, newfilename)'); CORE::rename $_[0], $_[1] }
sub rewind    { @_ == 1 or usage('rewind(filehandle)'); CORE::seek $_[0], 0, 0 }
sub rewinddir { @_ == 1 or usage('rewinddir(dirhandle)'); CORE::rewinddir $_[0] }
sub rmdir     { @_ == 1 or usage('rmdir(directoryname)'); CORE::rmdir $_[0] }
sub sin       { @_ == 1 or usage('sin(x)'); CORE::sin $_[0] }
sub sleep     { @_ == 1 or usage('sleep(seconds)'); $_[0] - CORE::sleep $_[0] }
sub sqrt      { @_ == 1 or usage('sqrt(x)'); CORE::sqrt $_[0] }
sub stat      { @_ == 1 or usage('stat(filename)'); CORE::stat $_[0] }
sub strerror  { @_ == 1 or usage('strerror(errno)'); BEGIN { $^H |= 4 } local $! = $_[0] + 0; "$!" }
sub strstr    { @_ == 2 or usage('strstr(big, little)'); CORE::index $_[0], $_[1] }
sub system    { @_ == 1 or usage('system(command)'); CORE::system $_[0] }
sub time      { @_ == 0 or usage('time()'); CORE::time }
sub umask     { @_ == 1 or usage('umask(mask)'); CORE::umask $_[0] }
sub unlink    { @_ == 1 or usage('unlink(filename)'); CORE::unlink $_[0] }
sub utime     { @_ == 3 or usage('utime(filename, atime, mtime)'); CORE::utime @_[1, 2, 0] }
sub wait      { @_ == 0 or usage('wait()'); CORE::wait }
sub waitpid   { @_ == 2 or usage('waitpid(pid, options)'); CORE::waitpid $_[0], $_[1] }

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
