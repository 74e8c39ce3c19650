/* Perl's names for the services of the system, which here are the C library's own. */
#ifndef KESHI_HOST_H
#define KESHI_HOST_H

#define PerlMem_malloc malloc
#define PerlMem_calloc calloc
#define PerlMem_realloc realloc
#define PerlMem_free free
#define PerlMemShared_malloc malloc
#define PerlMemShared_calloc calloc
#define PerlMemShared_realloc realloc
#define PerlMemShared_free free
#define PerlMemParse_malloc malloc
#define PerlMemParse_calloc calloc
#define PerlMemParse_realloc realloc
#define PerlMemParse_free free

#define PerlDir_chdir chdir
#define PerlDir_mkdir mkdir
#define PerlDir_rmdir rmdir
#define PerlDir_open opendir
#define PerlDir_close closedir
#define PerlDir_read readdir
#define PerlDir_rewind rewinddir
#define PerlDir_seek seekdir
#define PerlDir_tell telldir

#define PerlEnv_getenv getenv
#define PerlEnv_putenv putenv
#define PerlEnv_uname uname

#define PerlLIO_access access
#define PerlLIO_chmod chmod
#define PerlLIO_chown chown
#define PerlLIO_chsize ftruncate
#define PerlLIO_close close
#define PerlLIO_dup dup
#define PerlLIO_dup2 dup2
#define PerlLIO_flock flock
#define PerlLIO_fstat fstat
#define PerlLIO_ioctl ioctl
#define PerlLIO_isatty isatty
#define PerlLIO_link link
#define PerlLIO_lseek lseek
#define PerlLIO_lstat lstat
#define PerlLIO_mkstemp mkstemp
#define PerlLIO_open open
#define PerlLIO_open3 open
#define PerlLIO_read read
#define PerlLIO_readlink readlink
#define PerlLIO_rename rename
#define PerlLIO_stat stat
#define PerlLIO_symlink symlink
#define PerlLIO_umask umask
#define PerlLIO_unlink unlink
#define PerlLIO_utime utime
#define PerlLIO_write write

#define PerlProc__exit _exit
#define PerlProc_abort abort
#define PerlProc_execl execl
#define PerlProc_execv execv
#define PerlProc_execvp execvp
#define PerlProc_exit exit
#define PerlProc_fork fork
#define PerlProc_getegid getegid
#define PerlProc_geteuid geteuid
#define PerlProc_getgid getgid
#define PerlProc_getlogin getlogin
#define PerlProc_getpid getpid
#define PerlProc_gettimeofday gettimeofday
#define PerlProc_getuid getuid
#define PerlProc_kill kill
#define PerlProc_killpg killpg
#define PerlProc_longjmp Siglongjmp
#define PerlProc_pause pause
#define PerlProc_pipe pipe
#define PerlProc_setgid setgid
#define PerlProc_setjmp Sigsetjmp
#define PerlProc_setuid setuid
#define PerlProc_signal signal
#define PerlProc_sleep sleep
#define PerlProc_times times
#define PerlProc_wait wait
#define PerlProc_waitpid waitpid

#define PerlSock_accept accept
#define PerlSock_bind bind
#define PerlSock_connect connect
#define PerlSock_gethostbyaddr gethostbyaddr
#define PerlSock_gethostbyname gethostbyname
#define PerlSock_getnetbyaddr getnetbyaddr
#define PerlSock_getnetbyname getnetbyname
#define PerlSock_gethostname gethostname
#define PerlSock_getpeername getpeername
#define PerlSock_getprotobyname getprotobyname
#define PerlSock_getprotobynumber getprotobynumber
#define PerlSock_getservbyname getservbyname
#define PerlSock_getservbyport getservbyport
#define PerlSock_getsockname getsockname
#define PerlSock_getsockopt getsockopt
#define PerlSock_htonl htonl
#define PerlSock_htons htons
#define PerlSock_inet_addr inet_addr
#define PerlSock_inet_ntoa inet_ntoa
#define PerlSock_listen listen
#define PerlSock_ntohl ntohl
#define PerlSock_ntohs ntohs
#define PerlSock_recv recv
#define PerlSock_recvfrom recvfrom
#define PerlSock_select select
#define PerlSock_send send
#define PerlSock_sendto sendto
#define PerlSock_setsockopt setsockopt
#define PerlSock_shutdown shutdown
#define PerlSock_socket socket
#define PerlSock_socketpair socketpair

#define Fflush fflush
#define Fstat fstat
#define Mkdir mkdir
#define Pause pause
#define Stat stat
#define Strerror strerror
#define UNLINK unlink
#define BIT_BUCKET "/dev/null"
#define USE_ENVIRON_ARRAY
#define PERL_FILE_IS_ABSOLUTE(path) (*(path) == '/')
#ifndef O_BINARY
#define O_BINARY 0
#define O_TEXT 0
#endif

/* The second argument is for VMS, and is never expanded. */
#define SETERRNO(code, vms_code) (errno = (code))
#define dSAVEDERRNO int saved_errno
#define dSAVE_ERRNO int saved_errno = errno
#define SAVE_ERRNO (saved_errno = errno)
#define RESTORE_ERRNO (errno = saved_errno)

/* These lock for real, since several interpreters may share an extension's statics. */
typedef pthread_mutex_t perl_mutex;
typedef pthread_cond_t perl_cond;
typedef pthread_key_t perl_key;
typedef pthread_t perl_os_thread;
START_EXTERN_C
extern perl_mutex PL_op_mutex, PL_check_mutex, PL_my_ctx_mutex;
END_EXTERN_C
#define MUTEX_INIT(mutex) ((void)pthread_mutex_init((mutex), NULL))
#define MUTEX_LOCK(mutex) ((void)pthread_mutex_lock(mutex))
#define MUTEX_UNLOCK(mutex) ((void)pthread_mutex_unlock(mutex))
#define MUTEX_DESTROY(mutex) ((void)pthread_mutex_destroy(mutex))
#define COND_INIT(condition) ((void)pthread_cond_init((condition), NULL))
#define COND_WAIT(condition, mutex) ((void)pthread_cond_wait((condition), (mutex)))
#define COND_SIGNAL(condition) ((void)pthread_cond_signal(condition))
#define COND_BROADCAST(condition) ((void)pthread_cond_broadcast(condition))
#define COND_DESTROY(condition) ((void)pthread_cond_destroy(condition))

#endif
