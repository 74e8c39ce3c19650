/* The platform, in the terms of perl's Configure: 64-bit little-endian Linux, with ithreads. */
#ifndef KESHI_CONFIG_H
#define KESHI_CONFIG_H
#define _config_h_

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#ifndef USE_ITHREADS
#define USE_ITHREADS
#endif
#ifndef MULTIPLICITY
#define MULTIPLICITY
#endif
#include "facilities.h"

#define OSNAME "linux"
#ifdef __aarch64__
#define ARCHNAME "aarch64-linux-multi"
#define LONG_DOUBLEKIND 1
#define LONGDBLMANTBITS 112
#else
#define ARCHNAME "x86_64-linux-keshi"
#define LONG_DOUBLEKIND 3
#define LONGDBLMANTBITS 64
#endif
#define SH_PATH "/bin/sh"
#define PROCSELFEXE_PATH "/proc/self/exe"
#define USE_64_BIT_ALL
#define USE_64_BIT_INT
#define USE_DYNAMIC_LOADING
#define USE_LARGE_FILES
#define USE_PERLIO
#define USE_STAT_BLOCKS

/* Sizes. */
#define BYTEORDER 0x12345678
#define CHARBITS 8
#define MEM_ALIGNBYTES 8
#define I8SIZE 1
#define U8SIZE 1
#define I16SIZE 2
#define U16SIZE 2
#define SHORTSIZE 2
#define I32SIZE 4
#define U32SIZE 4
#define INTSIZE 4
#define Gid_t_size 4
#define Uid_t_size 4
#define I64SIZE 8
#define U64SIZE 8
#define IVSIZE 8
#define UVSIZE 8
#define NVSIZE 8
#define LONGSIZE 8
#define LONGLONGSIZE 8
#define INTMAXSIZE 8
#define PTRSIZE 8
#define DOUBLESIZE 8
#define LSEEKSIZE 8
#define Off_t_size 8
#define Size_t_size 8
#define ST_DEV_SIZE 8
#define ST_INO_SIZE 8
#define LONG_DOUBLESIZE 16
#define Gid_t_sign 1
#define Uid_t_sign 1
#define ST_DEV_SIGN 1
#define ST_INO_SIGN 1

/* Numbers. */
#define I8TYPE signed char
#define U8TYPE unsigned char
#define I16TYPE short
#define U16TYPE unsigned short
#define I32TYPE int
#define U32TYPE unsigned int
#define I64TYPE long
#define U64TYPE unsigned long
#define IVTYPE long
#define UVTYPE unsigned long
#define NVTYPE double
#define Quad_t long
#define Uquad_t unsigned long
#define QUAD_IS_INT 1
#define QUAD_IS_LONG 2
#define QUAD_IS_LONG_LONG 3
#define QUAD_IS_INT64_T 4
#define QUADKIND QUAD_IS_LONG
#define DOUBLE_IS_IEEE_754_64_BIT_LITTLE_ENDIAN 3
#define DOUBLE_IS_IEEE_754_64_BIT_BIG_ENDIAN 4
#define DOUBLEKIND DOUBLE_IS_IEEE_754_64_BIT_LITTLE_ENDIAN
#define LONG_DOUBLE_IS_DOUBLE 0
#define LONG_DOUBLE_IS_IEEE_754_128_BIT_LITTLE_ENDIAN 1
#define LONG_DOUBLE_IS_IEEE_754_128_BIT_BIG_ENDIAN 2
#define LONG_DOUBLE_IS_X86_80_BIT_LITTLE_ENDIAN 3
#define LONG_DOUBLE_IS_X86_80_BIT_BIG_ENDIAN 4
#define DOUBLE_HAS_INF
#define DOUBLE_HAS_NAN
#define DOUBLE_HAS_NEGATIVE_ZERO
#define DOUBLE_HAS_SUBNORMALS
#define DOUBLE_STYLE_IEEE
#define LONG_DOUBLE_STYLE_IEEE
#define DOUBLEINFBYTES 0, 0, 0, 0, 0, 0, 0xf0, 0x7f
#define DOUBLENANBYTES 0, 0, 0, 0, 0, 0, 0xf8, 0xff
#define DOUBLEMANTBITS 52
#define NVMANTBITS 52
#define NV_PRESERVES_UV_BITS 53
#define NV_OVERFLOWS_INTEGERS_AT 9007199254740992.0
#define NV_ZERO_IS_ALLBITS_ZERO
#define CASTFLAGS 0
#define CASTNEGFLOAT
#define RANDBITS 48
#define Gconvert(number, digits, keep_zeros, buffer) sprintf((buffer), "%.*g", (digits), (number))

/* Conversions for printf. */
#define IVdf "ld"
#define UVuf "lu"
#define UVof "lo"
#define UVxf "lx"
#define UVXf "lX"
#define NVef "e"
#define NVff "f"
#define NVgf "g"
#define I32df "d"
#define U32uf "u"
#define U32of "o"
#define U32xf "x"
#define U32Xf "X"
#define Uid_t_f "u"
#define Gid_t_f "u"
#define PERL_PRIeldbl "Le"
#define PERL_PRIfldbl "Lf"
#define PERL_PRIgldbl "Lg"
#define PERL_SCNfldbl "Lf"

/* The system's types. They are macros because extensions test for them. */
#define DB_Hash_t u_int32_t
#define DB_Prefix_t size_t
#define Direntry_t struct dirent
#define Fpos_t fpos_t
#define Free_t void
#define Gid_t gid_t
#define Groups_t gid_t
#define Malloc_t void *
#define Mmap_t void *
#define Mode_t mode_t
#define Netdb_hlen_t size_t
#define Netdb_host_t char *
#define Netdb_name_t const char *
#define Netdb_net_t in_addr_t
#define Off_t off_t
#define Pid_t pid_t
#define Rand_seed_t U32
#define Select_fd_set_t fd_set *
#define Shmat_t void *
#define Signal_t void
#define Size_t size_t
#define Sock_size_t socklen_t
#define SSize_t ssize_t
#define Stat_t struct stat
#define STDCHAR char
#define Time_t time_t
#define Timeval struct timeval
#define Uid_t uid_t

#define Sigjmp_buf sigjmp_buf
#define Sigsetjmp(buffer, keep_mask) sigsetjmp((buffer), (keep_mask))
#define Siglongjmp(buffer, value) siglongjmp((buffer), (value))
#define SCHED_YIELD sched_yield()
#define SELECT_MIN_BITS 64
#define VAL_EAGAIN EAGAIN
#define VAL_O_NONBLOCK O_NONBLOCK
#define RD_NODATA -1
#define EOF_NONBLOCK
#define FCNTL_CAN_LOCK
#define FFLUSH_NULL
#define FLEXFILENAMES
#define GRPASSWD
#define PWGECOS
#define PWPASSWD
#define NEED_VA_COPY
#define PERL_MALLOC_WRAP
#define PRINTF_FORMAT_NULL_OK
#define U32_ALIGNMENT_REQUIRED
#define USE_SEMCTL_SEMID_DS
#define USE_SEMCTL_SEMUN
#define GMTIME_MIN -62167219200
#define GMTIME_MAX 67768036191676799
#define LOCALTIME_MIN GMTIME_MIN
#define LOCALTIME_MAX GMTIME_MAX
#define LOCALTIME_R_NEEDS_TZSET
#define L_R_TZSET tzset(),

/* Signals: two parallel lists, each ending in 0. */
#define SIG_NAME "ZERO", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", \
    "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", \
    "VTALRM", "PROF", "WINCH", "IO", "PWR", "SYS", "NUM32", "NUM33", "RTMIN", "NUM35", "NUM36", "NUM37", "NUM38", \
    "NUM39", "NUM40", "NUM41", "NUM42", "NUM43", "NUM44", "NUM45", "NUM46", "NUM47", "NUM48", "NUM49", "NUM50", \
    "NUM51", "NUM52", "NUM53", "NUM54", "NUM55", "NUM56", "NUM57", "NUM58", "NUM59", "NUM60", "NUM61", "NUM62", \
    "NUM63", "RTMAX", "IOT", "CLD", "POLL", "UNUSED", 0
#define SIG_NUM 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, \
    27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48, 49, 50, 51, 52, 53, 54, \
    55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 6, 17, 29, 31, 0
#define SIG_SIZE 69

#endif
