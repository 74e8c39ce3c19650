package Config::Platform;

# The part of %Config that few programs read.
sub values {
    my @signals = (
        qw(ZERO HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN
        TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS NUM32 NUM33 RTMIN), map("NUM$_", 35 .. 63), qw(RTMAX IOT CLD POLL UNUSED)
    );
    require Config::Compiler;
    require Config::Install;
    require Config::Library;
    my $extensions = join ' ', sort map s{::}{/}gr, 're', Config::Native::native_modules();
    (
        sig_name => "@signals ", sig_num => join(' ', 0 .. 64, 6, 17, 29, 31, ''), sig_count => 65, sig_size => 69,
        osvers => sub { (Config::Native::system_names())[2] }, myuname => sub { lc join ' ', Config::Native::system_names(), 'gnulinux ' },
        startperl => "#!$^X", sharpbang => '#!', startsh => '#!/bin/sh', sh => '/bin/sh',
        extensions => $extensions, known_extensions => $extensions, static_ext => $extensions, dynamic_ext => '',
        Config::Compiler::values(), Config::Install::values(), Config::Library::values(),
        version_patchlevel_string => 'version 44 subversion 0', perl5 => $^X, useposix => 'true',
        sig_name_init => join(', ', map("\"$_\"", @signals), 0), sig_num_init => join(', ', 0 .. 64, 6, 17, 29, 31, 0),
        PATCHLEVEL => 44, SUBVERSION => 0, CONFIG => 'true', PERL_CONFIG_SH => 'true', taint_disabled => '',
        map({ ($_, '') } qw(otherlibdirs config_args)),
        map({ ($_, $_) } qw(ar awk cat chmod cp echo grep ln ls make mkdir mv rm sed sort test touch tr)),
        map({ ($_, undef) } qw(uselongdouble usequadmath usedevel usecrosscompile)),
        map({ ($_, 'define') } qw(usemultiplicity use64bitint use64bitall uselargefiles default_inc_excludes_dot prototype)),
        map({ ("i_$_", 'define') } qw(dirent fcntl grp langinfo limits locale netdb poll pwd sysstat systime termios unistd)),
        map({ ("d_$_", 'define') }
            qw(setlocale access acosh alarm asinh atanh cbrt chown chroot clock_gettime copysign crypt ctermid dirfd double_has_inf
            double_has_nan double_has_negative_zero double_has_subnormals double_style_ieee dup2 eaccess erf erfc exp2
            expm1 fchdir fchmod fchown fcntl fcntl_can_lock fdim flock fma fmax fmin fpathconf fpclassify fsync futimes
            getaddrinfo getcwd getgrent getgrps gethbyaddr gethbyname gethname getitimer getlogin getnameinfo getpbyname
            getpbynumber getpgid getpgrp getppid getprior getpwent getsbyname getsbyport gettimeod hypot ilogb inetntop
            inetpton isinf isnan killpg lchown lgamma link log1p log2 logb longdbl longlong lrint lround lstat mkdir
            mkfifo mktime nan nanosleep nearbyint nextafter nice pathconf pause pipe poll procselfexe quad readdir
            readlink remainder rename rewinddir rint rmdir round scalbn seekdir select setitimer setpgid setpgrp setprior
            setsid sigaction signbit sigprocmask socket sockpair strftime strtod strtol strtoul symlink syscall sysconf
            system lc_monetary_2008 mkstemp strtold difftime mblen mbtowc wctomb msg msgctl msgget msgrcv msgsnd sem semctl semctl_semid_ds semctl_semun semget semop shm shmat shmctl
            shmdt shmget setlocale nl_langinfo strcoll strxfrm locconv telldir tgamma time times trunc truncate tzname ualarm umask uname usleep wait4 waitpid)),
        qw(
            revision 5  patchlevel 44  subversion 0  baserev 5.0  package perl5  PERL_REVISION 5  PERL_VERSION 44
            PERL_SUBVERSION 0  PERL_API_REVISION 5  PERL_API_VERSION 44  PERL_API_SUBVERSION 0  api_revision 5
            api_version 44  api_subversion 0  api_versionstring 5.44.0  myarchname x86_64-linux  alignbytes 8  charbits 8
            charsize 1  shortsize 2  longlongsize 8  doublesize 8  doublekind 3  longdblsize 16  longdblkind 3
            i8size 1  i16size 2  i32size 4  i64size 8  u8size 1  u16size 2  u32size 4  u64size 8  sizesize 8  lseeksize 8
            uidsize 4  gidsize 4  uidsign 1  gidsign 1  st_ino_size 8  st_ino_sign 1  ivtype long  nvtype double
            quadtype long  quadkind 2  lseektype off_t  nvmantbits 52  doublemantbits 52  nv_preserves_uv_bits 53
            ivdformat "ld"  uvuformat "lu"  nveformat "e"  nvfformat "f"  nvgformat "g"  randbits 48  selectminbits 64
            _a .a  _o .o  lib_ext .a  obj_ext .o  ldlibpthname LD_LIBRARY_PATH  useshrplib false  usemymalloc n
            afs false  afsroot /afs  eagain EAGAIN  o_nonblock O_NONBLOCK  fflushNULL define  pager less  procselfexe "/proc/self/exe"
            sGMTIME_max 67768036191676799  sGMTIME_min -62167219200  sLOCALTIME_max 67768036191676799
            sLOCALTIME_min -62167219200
        ),
        uvtype => 'unsigned long', nv_overflows_integers_at => '256.0*256.0*256.0*256.0*256.0*256.0*2.0*2.0*2.0*2.0*2.0',
    );
}

1;
