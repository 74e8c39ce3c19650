/* The numbers of Perl's keywords. */
#ifndef KESHI_KEYWORDS_H
#define KESHI_KEYWORDS_H

enum {
    KEY_NULL, KEY___CLASS__, KEY___DATA__, KEY___END__, KEY___FILE__, KEY___LINE__, KEY___PACKAGE__, KEY___SUB__,
    KEY_ADJUST, KEY_AUTOLOAD, KEY_BEGIN, KEY_CHECK, KEY_DESTROY, KEY_END, KEY_INIT, KEY_UNITCHECK, KEY_abs,
    KEY_accept, KEY_alarm, KEY_all, KEY_and, KEY_any, KEY_atan2, KEY_bind, KEY_binmode, KEY_bless, KEY_break,
    KEY_caller, KEY_catch, KEY_chdir, KEY_chmod, KEY_chomp, KEY_chop, KEY_chown, KEY_chr, KEY_chroot, KEY_class,
    KEY_close, KEY_closedir, KEY_cmp, KEY_connect, KEY_continue, KEY_cos, KEY_crypt, KEY_dbmclose, KEY_dbmopen,
    KEY_default, KEY_defer, KEY_defined, KEY_delete, KEY_die, KEY_do, KEY_dump, KEY_each, KEY_else, KEY_elsif,
    KEY_endgrent, KEY_endhostent, KEY_endnetent, KEY_endprotoent, KEY_endpwent, KEY_endservent, KEY_eof, KEY_eq,
    KEY_eval, KEY_evalbytes, KEY_exec, KEY_exists, KEY_exit, KEY_exp, KEY_fc, KEY_fcntl, KEY_field, KEY_fileno,
    KEY_finally, KEY_flock, KEY_for, KEY_foreach, KEY_fork, KEY_format, KEY_formline, KEY_ge, KEY_getc, KEY_getgrent,
    KEY_getgrgid, KEY_getgrnam, KEY_gethostbyaddr, KEY_gethostbyname, KEY_gethostent, KEY_getlogin, KEY_getnetbyaddr,
    KEY_getnetbyname, KEY_getnetent, KEY_getpeername, KEY_getpgrp, KEY_getppid, KEY_getpriority, KEY_getprotobyname,
    KEY_getprotobynumber, KEY_getprotoent, KEY_getpwent, KEY_getpwnam, KEY_getpwuid, KEY_getservbyname,
    KEY_getservbyport, KEY_getservent, KEY_getsockname, KEY_getsockopt, KEY_given, KEY_glob, KEY_gmtime, KEY_goto,
    KEY_grep, KEY_gt, KEY_hex, KEY_if, KEY_index, KEY_int, KEY_ioctl, KEY_isa, KEY_join, KEY_keys, KEY_kill, KEY_last,
    KEY_lc, KEY_lcfirst, KEY_le, KEY_length, KEY_link, KEY_listen, KEY_local, KEY_localtime, KEY_lock, KEY_log,
    KEY_lstat, KEY_lt, KEY_m, KEY_map, KEY_method, KEY_mkdir, KEY_msgctl, KEY_msgget, KEY_msgrcv, KEY_msgsnd, KEY_my,
    KEY_ne, KEY_next, KEY_no, KEY_not, KEY_oct, KEY_open, KEY_opendir, KEY_or, KEY_ord, KEY_our, KEY_pack,
    KEY_package, KEY_pipe, KEY_pop, KEY_pos, KEY_print, KEY_printf, KEY_prototype, KEY_push, KEY_q, KEY_qq, KEY_qr,
    KEY_quotemeta, KEY_qw, KEY_qx, KEY_rand, KEY_read, KEY_readdir, KEY_readline, KEY_readlink, KEY_readpipe,
    KEY_recv, KEY_redo, KEY_ref, KEY_rename, KEY_require, KEY_reset, KEY_return, KEY_reverse, KEY_rewinddir,
    KEY_rindex, KEY_rmdir, KEY_s, KEY_say, KEY_scalar, KEY_seek, KEY_seekdir, KEY_select, KEY_semctl, KEY_semget,
    KEY_semop, KEY_send, KEY_setgrent, KEY_sethostent, KEY_setnetent, KEY_setpgrp, KEY_setpriority, KEY_setprotoent,
    KEY_setpwent, KEY_setservent, KEY_setsockopt, KEY_shift, KEY_shmctl, KEY_shmget, KEY_shmread, KEY_shmwrite,
    KEY_shutdown, KEY_sin, KEY_sleep, KEY_socket, KEY_socketpair, KEY_sort, KEY_splice, KEY_split, KEY_sprintf,
    KEY_sqrt, KEY_srand, KEY_stat, KEY_state, KEY_study, KEY_sub, KEY_substr, KEY_symlink, KEY_syscall, KEY_sysopen,
    KEY_sysread, KEY_sysseek, KEY_system, KEY_syswrite, KEY_tell, KEY_telldir, KEY_tie, KEY_tied, KEY_time, KEY_times,
    KEY_tr, KEY_truncate, KEY_try, KEY_uc, KEY_ucfirst, KEY_umask, KEY_undef, KEY_unless, KEY_unlink, KEY_unpack,
    KEY_unshift, KEY_untie, KEY_until, KEY_use, KEY_utime, KEY_values, KEY_vec, KEY_wait, KEY_waitpid, KEY_wantarray,
    KEY_warn, KEY_when, KEY_while, KEY_write, KEY_x, KEY_xor, KEY_y
};

#endif
