package Config::Library;

# What %Config says of the C library and its headers, for glibc on x86-64.
my @present = qw(
    bin_ELF d_PRIEUldbl d_PRIFUldbl d_PRIGUldbl d_PRIXU64 d_PRId64 d_PRIeldbl d_PRIfldbl d_PRIgldbl d_PRIi64 d_PRIo64
    d_PRIu64 d_PRIx64 d_SCNfldbl d_accept4 d_archlib d_asctime_r d_atoll d_attribute_always_inline
    d_attribute_deprecated d_attribute_format d_attribute_malloc d_attribute_nonnull d_attribute_noreturn
    d_attribute_pure d_attribute_unused d_attribute_visibility d_attribute_warn_unused_result d_backtrace
    d_builtin_add_overflow d_builtin_choose_expr d_builtin_expect d_builtin_mul_overflow d_builtin_sub_overflow
    d_c99_variadic_macros d_castneg d_clearenv d_closedir d_cmsghdr_s d_copysignl d_ctime_r d_cuserid d_dladdr
    d_dlerror d_dlopen d_drand48_r d_drand48proto d_dup3 d_duplocale d_endgrent d_endhent d_endnent d_endpent
    d_endpwent d_endsent d_eofnblk d_fchmodat d_fd_macros d_fd_set d_fdopendir d_fds_bits d_fegetround d_ffs d_ffsl
    d_fgetpos d_finite d_finitel d_flexfnam d_flockproto d_freelocale d_frexpl d_fseeko d_fsetpos d_fstatfs d_fstatvfs
    d_ftello d_gai_strerror d_getenv_preserves_other_thread d_getgrent_r d_getgrgid_r d_getgrnam_r d_gethent
    d_gethostbyaddr_r d_gethostbyname_r d_gethostent_r d_gethostprotos d_getlogin_r d_getmntent d_getnbyaddr
    d_getnbyname d_getnent d_getnetbyaddr_r d_getnetbyname_r d_getnetent_r d_getnetprotos d_getpagsz d_getpent
    d_getprotobyname_r d_getprotobynumber_r d_getprotoent_r d_getprotoprotos d_getpwent_r d_getpwnam_r d_getpwuid_r
    d_getsent d_getservbyname_r d_getservbyport_r d_getservent_r d_getservprotos d_getspnam d_getspnam_r d_gmtime_r
    d_gnulibc d_grpasswd d_hasmntopt d_htonl d_ilogbl d_inetaton d_int64_t d_ip_mreq d_ip_mreq_source d_ipv6_mreq
    d_isascii d_isblank d_isfinite d_isinfl d_isless d_isnanl d_isnormal d_j0 d_j0l d_ldbl_dig d_ldexpl d_lgamma_r
    d_libm_lib_version d_linkat d_llrint d_llrintl d_llround d_llroundl d_localtime_r d_localtime_r_needs_tzset d_lockf
    d_long_double_style_ieee d_long_double_style_ieee_extended d_lrintl d_lroundl d_lseekproto d_madvise
    d_malloc_usable_size d_mbrlen d_mbrtowc d_mbstowcs d_memmem d_memrchr d_mkdtemp d_mkostemp d_mkstemps d_mmap
    d_modfl d_modflproto d_mprotect d_msg_ctrunc d_msg_dontroute d_msg_oob d_msg_peek d_msg_proxy d_msghdr_s d_msync
    d_munmap d_newlocale d_nexttoward d_nl_langinfo_l d_non_int_bitfields d_nv_zero_is_allbits_zero d_off64_t d_open3
    d_openat d_perl_lc_all_uses_name_value_pairs d_pipe2 d_portable d_prctl d_prctl_set_name d_printf_format_null
    d_pthread_atfork d_pthread_attr_setscope d_pthread_yield d_ptrdiff_t d_pwgecos d_pwpasswd d_qgcvt d_random_r
    d_readdir64_r d_readdir_r d_readv d_recvmsg d_regcomp d_remquo d_renameat d_sbrkproto d_scalbnl d_sched_yield
    d_scm_rights d_sendmsg d_setegid d_setenv d_seteuid d_setgrent d_setgrps d_sethent d_setlinebuf d_setnent d_setpent
    d_setpwent d_setregid d_setresgid d_setresuid d_setreuid d_setsent d_setvbuf d_shmatprototype d_siginfo_si_addr
    d_siginfo_si_band d_siginfo_si_errno d_siginfo_si_fd d_siginfo_si_pid d_siginfo_si_status d_siginfo_si_uid
    d_siginfo_si_value d_sigsetjmp d_sin6_scope_id d_sitearch d_snprintf d_sockaddr_in6 d_sockaddr_storage d_sockatmark
    d_sockatmarkproto d_socklen_t d_sqrtl d_srand48_r d_srandom_r d_sresgproto d_sresuproto d_stat d_statblks
    d_statfs_f_flags d_statfs_s d_static_inline d_statvfs d_strerror_l d_strerror_r d_strnlen d_strtod_l d_strtold_l
    d_strtoll d_strtoq d_strtoull d_strtouq d_strxfrm_l d_syscallproto d_syserrlst d_tcgetpgrp d_tcsetpgrp
    d_telldirproto d_thread_local d_timegm d_tm_tm_gmtoff d_tm_tm_zone d_tmpnam_r d_towlower d_towupper d_truncl
    d_ttyname_r d_u32align d_unlinkat d_unsetenv d_uselocale d_usleepproto d_ustat d_voidsig d_vsnprintf d_wcrtomb
    d_wcscmp d_wcstombs d_wcsxfrm d_writev i_arpainet i_crypt i_dlfcn i_execinfo i_fenv i_inttypes i_malloc i_mntent
    i_netinettcp i_niin i_pthread i_quadmath i_shadow i_stdbool i_stdckdint i_stdint i_stdlib i_string i_sysdir
    i_sysfile i_sysioctl i_syslog i_sysmman i_sysmount i_sysparam i_syspoll i_sysresrc i_sysselct i_sysstatfs
    i_sysstatvfs i_syssyscall i_systimes i_systypes i_sysuio i_sysun i_sysutsname i_sysvfs i_syswait i_time i_ustat
    i_utime i_wchar i_wctype i_xlocale ld_can_script need_va_copy usemallocwrap
);
my @absent = qw(
    d__fwalk d_accessx d_aintl d_asctime64 d_atolf d_bsd d_bsdgetpgrp d_bsdsetpgrp d_casti32 d_chsize d_class
    d_cplusplus d_crypt_r d_csh d_ctermid_r d_ctime64 d_dbminitproto d_difftime64 d_dir_dd_fd d_dirnamlen d_dlsymun
    d_dosuid d_double_style_cray d_double_style_ibm d_double_style_vax d_endgrent_r d_endhostent_r d_endnetent_r
    d_endprotoent_r d_endpwent_r d_endservent_r d_eunice d_faststdio d_fdclose d_fp_class d_fp_classify d_fp_classl
    d_fpclass d_fpclassl d_fpgetround d_fpos64_t d_fs_data_s d_ftime d_gdbm_ndbm_h_uses_prototypes
    d_gdbmndbm_h_uses_prototypes d_getentropy d_getespwnam d_getfsstat d_getmnt d_getpgrp2 d_getprpwnam d_gmtime64
    d_inc_version_list d_ipv6_mreq_source d_isfinitel d_libname_unique d_localeconv_l d_localtime64
    d_long_double_style_ieee_doubledouble d_long_double_style_ieee_std d_long_double_style_vax d_malloc_good_size
    d_malloc_size d_mktime64 d_mymalloc d_ndbm d_ndbm_h_uses_prototypes d_nv_preserves_uv d_old_pthread_create_joinable
    d_oldpthreads d_oldsock d_perl_lc_all_category_positions_init d_perl_lc_all_separator d_perl_otherlibdirs
    d_phostname d_pwage d_pwchange d_pwclass d_pwcomment d_pwexpire d_pwquota d_querylocale d_re_comp d_regcmp
    d_setgrent_r d_sethostent_r d_setlocale_accepts_any_locale_name d_setlocale_r d_setnetent_r d_setpgrp2
    d_setproctitle d_setprotoent_r d_setpwent_r d_setrgid d_setruid d_setservent_r d_sockaddr_sa_len d_socks5_init
    d_stdio_cnt_lval d_stdio_ptr_lval d_stdio_ptr_lval_nochange_cnt d_stdio_ptr_lval_sets_cnt d_stdio_stream_array
    d_stdiobase d_stdstdio d_strlcat d_strlcpy d_suidsafe d_union_semun d_unordered d_vendorarch d_vendorbin
    d_vendorlib d_vendorscript d_vfork d_void_closedir d_xenix ebcdic fflushall i_bfd i_db i_dbm i_fp i_fp_class i_gdbm
    i_gdbm_ndbm i_gdbmndbm i_ieeefp i_libutil i_machcthr i_mallocmalloc i_ndbm i_neterrno i_prot i_rpcsvcdbm i_sgtty
    i_socks i_sunmath i_sysaccess i_sysfilio i_sysin i_sysmode i_sysndir i_sysrandom i_syssecrt i_syssockio i_systimek
    i_termio i_vfork multiarch usecbacktrace usedefaultstrict usedtrace usefaststdio usekernprocpathname usemorebits
    usensgetexecutablepath usereentrant usesitecustomize usesocks useversionedarchname xlocale_needed
);

# These describe a build machine, or tools that perl does not look for.
my @empty = qw(
    Author Date Header Id Locker Log PERL_PATCHLEVEL RCSfile Revision Source State aphostname archname64 archobjs bash
    c ccsymbols ccversion chgrp chown compress cpio cppccsymbols cryptlib d_sysernlst d_voidtty db_version_major
    db_version_minor db_version_patch dtrace dtraceobject dtracexnolibs emacs extras flex gccansipedantic gccosandvers
    git_branch git_commit_id git_commit_id_title git_describe git_uncommitted_changes hostgenerate hostosname hostperl
    i_bsdioctl incpath inews ksh ldflags_uselargefiles libswanted_uselargefiles line lint lkflags lp lpr mail mailx
    mallocobj mallocsrc mips_type mistrustnm nm_opt old_pthread_create_joinable perl_lc_all_category_positions_init
    perl_lc_all_separator perl_patchlevel phostname pmake pr rmail run sendmail shar shrpenv sleep smail sockethdr
    socketlib stdio_filbuf stdio_stream_array submit tail targetarch targetdir targetenv targethost targetmkdir
    targetport tbl tee troff uuname vi yaccflags zcat ccflags_uselargefiles
    stdio_base stdio_bufsiz stdio_cnt stdio_ptr xlibpth libsdirs libsfound libsfiles sysroot timeincl sysman vendorlib_stem nonxs_ext
    myhostname mydomain cf_time config_arg0 initialinstalllocation
);

# No header swaps a function for its re-entrant form.
my @reentrant = qw(
    asctime_r_proto crypt_r_proto ctermid_r_proto ctime_r_proto drand48_r_proto endgrent_r_proto endhostent_r_proto
    endnetent_r_proto endprotoent_r_proto endpwent_r_proto endservent_r_proto getgrent_r_proto getgrgid_r_proto
    getgrnam_r_proto gethostbyaddr_r_proto gethostbyname_r_proto gethostent_r_proto getlogin_r_proto
    getnetbyaddr_r_proto getnetbyname_r_proto getnetent_r_proto getprotobyname_r_proto getprotobynumber_r_proto
    getprotoent_r_proto getpwent_r_proto getpwnam_r_proto getpwuid_r_proto getservbyname_r_proto getservbyport_r_proto
    getservent_r_proto getspnam_r_proto gmtime_r_proto localtime_r_proto random_r_proto readdir64_r_proto
    readdir_r_proto setgrent_r_proto sethostent_r_proto setlocale_r_proto setnetent_r_proto setprotoent_r_proto
    setpwent_r_proto setservent_r_proto srand48_r_proto srandom_r_proto strerror_r_proto tmpnam_r_proto ttyname_r_proto
);

my %format = qw(
    sPRId64 ld  sPRIi64 li  sPRIo64 lo  sPRIu64 lu  sPRIx64 lx  sPRIXU64 lX  uvoformat lo  uvxformat lx  uvXUformat lX
    nvEUformat E  nvFUformat F  nvGUformat G  sPRIeldbl Le  sPRIfldbl Lf  sPRIgldbl Lg  sPRIEUldbl LE  sPRIFUldbl LF
    sPRIGUldbl LG  sSCNfldbl Lf  i32dformat d  u32oformat o  u32uformat u  u32xformat x  u32XUformat X  uidformat u
    gidformat u
);

sub _bytes { join ', ', map sprintf('0x%02x', $_), unpack 'C*', pack 'H*', shift }

sub values {
    (
        map({ ($_, 'define') } @present), map({ ($_, undef) } @absent), map({ ($_, '') } @empty),
        map({ ($_, 0) } @reentrant), map({ ($_, qq("$format{$_}")) } keys %format),
        map({ ("${_}type", "${_}_t") } qw(clock fpos gid mode pid size ssize time uid)),
        map({ ($_, $_) } qw(bison byacc comm csh gmake pg yacc)),
        map({ ($_, 'true') } qw(d_has_C_UTF8 h_sysfile shsharp uselanginfo useopcode)),
        map({ ($_, 'false') } qw(h_fcntl orderlib runnm usenm usevfork)),
        qw(
            i16type short  i32type int  i64type long  groupstype gid_t  socksizetype socklen_t  mmaptype caddr_t
            freetype void  signal_t void  stdchar char  netdb_hlen_type size_t  netdb_net_type in_addr_t
            db_hashtype u_int32_t  db_prefixtype size_t  fpossize 16  intmaxsize 8  longdblmantbits 64  st_dev_size 8
            st_dev_sign 1  castflags 0  config_argc 0  cpp_stuff 42  cpplast -  cppminus -  rd_nodata -1  n -n  src .
            from :  to :  inc_version_list_init 0  libdb_needs_pthread N  ignore_versioned_solibs y  hint recommended
            randfunc Perl_drand48  drand01 Perl_drand48()  seedfunc Perl_drand48_init  randseedtype U32  spackage Perl5
            sched_yield sched_yield()  targetsh /bin/sh  firstmakefile makefile  full_csh csh  full_sed sed
            spitshell cat  contains grep  extern_C extern  nm_so_opt --dynamic  perl_thread_local _Thread_local  trnl \n
        ),
        i8type => 'signed char', u8type => 'unsigned char', u16type => 'unsigned short', u32type => 'unsigned int',
        u64type => 'unsigned long', uquadtype => 'unsigned long', malloctype => 'void *', shmattype => 'char *',
        netdb_host_type => 'char *', netdb_name_type => 'const char *', selecttype => 'fd_set *',
        direntrytype => 'struct dirent', issymlink => 'test -h', perl_static_inline => 'static __inline__',
        d_Gconvert => 'sprintf((b),"%.*g",(n),(x))', compiler_warning => 'grep -i warning',
        groupcat => 'cat /etc/group', hostcat => 'cat /etc/hosts', passcat => 'cat /etc/passwd',
        doubleinfbytes => _bytes('000000000000f07f'), longdblinfbytes => _bytes('0000000000000080ff7f000000000000'),
        doublenanbytes => _bytes('000000000000f8ff'), longdblnanbytes => _bytes('00000000000000c0ffff000000000000'),
        gnulibc_version => sub { Config::Native::libc_version() },
    );
}

1;
