/* File handles, as perlapio describes them, and the fields of I/O objects. Their functions need no interpreter. */
#ifndef KESHI_PERLIO_H
#define KESHI_PERLIO_H

typedef struct _PerlIO PerlIOl;
typedef struct _PerlIO_funcs PerlIO_funcs;
typedef struct PerlIO_list_s PerlIO_list_t;
typedef PerlIOl *PerlIO;
struct keshi_port;

/* Older extensions test for this before they fall back on stdio. */
#define PerlIO PerlIO
#define PERLIO_LAYERS 1
#ifndef PERLIO_NOT_STDIO
#define PERLIO_NOT_STDIO 0
#endif
#define PERLIO_FUNCS_DECL(name) const PerlIO_funcs name
#define PERLIO_FUNCS_CAST(table) ((PerlIO_funcs *)(table))
#define PERLIOBUF_DEFAULT_BUFSIZ 8192
#define PERLIO_DUP_CLONE 1
#define PERLIO_DUP_FD 2

/* The functions that also have a long name, which takes the interpreter. */
#define KESHI_LONG_IO_NAMES(X) \
    X(PerlIO *, stdin, (pTHX), ()) \
    X(PerlIO *, stdout, (pTHX), ()) \
    X(PerlIO *, stderr, (pTHX), ()) \
    X(SSize_t, read, (pTHX_ PerlIO *f, void *buffer, Size_t count), (f, buffer, count)) \
    X(SSize_t, unread, (pTHX_ PerlIO *f, const void *bytes, Size_t count), (f, bytes, count)) \
    X(SSize_t, write, (pTHX_ PerlIO *f, const void *bytes, Size_t count), (f, bytes, count)) \
    X(int, seek, (pTHX_ PerlIO *f, Off_t offset, int whence), (f, offset, whence)) \
    X(Off_t, tell, (pTHX_ PerlIO *f), (f)) \
    X(int, close, (pTHX_ PerlIO *f), (f)) \
    X(int, flush, (pTHX_ PerlIO *f), (f)) \
    X(int, fill, (pTHX_ PerlIO *f), (f)) \
    X(int, fileno, (pTHX_ PerlIO *f), (f)) \
    X(int, eof, (pTHX_ PerlIO *f), (f)) \
    X(int, error, (pTHX_ PerlIO *f), (f)) \
    X(void, clearerr, (pTHX_ PerlIO *f), (f)) \
    X(void, setlinebuf, (pTHX_ PerlIO *f), (f)) \
    X(void, save_errno, (pTHX_ PerlIO *f), (f)) \
    X(void, restore_errno, (pTHX_ PerlIO *f), (f)) \
    X(STDCHAR *, get_base, (pTHX_ PerlIO *f), (f)) \
    X(STDCHAR *, get_ptr, (pTHX_ PerlIO *f), (f)) \
    X(SSize_t, get_bufsiz, (pTHX_ PerlIO *f), (f)) \
    X(SSize_t, get_cnt, (pTHX_ PerlIO *f), (f)) \
    X(void, set_cnt, (pTHX_ PerlIO *f, SSize_t count), (f, count)) \
    X(void, set_ptrcnt, (pTHX_ PerlIO *f, STDCHAR *next, SSize_t count), (f, next, count))
#define KESHI_DECLARE_LONG_NAME(result, name, parameters, arguments) result Perl_PerlIO_##name parameters;
START_EXTERN_C
KESHI_LONG_IO_NAMES(KESHI_DECLARE_LONG_NAME)
END_EXTERN_C

#define Perl_debug_log PerlIO_stderr()
#define Perl_error_log Perl_keshi_error_log()
#define PL_defoutgv keshi_selected()
#define PL_last_in_gv keshi_last_read()

#define do_open(gv, name, length, is_raw, flags, permissions, supplied) \
    do_openn(gv, name, length, is_raw, flags, permissions, supplied, NULL, 0)

/* What C assigns to these is written back before any Perl code runs. */
struct keshi_io {
    PerlIO *input, *output;
    IV lines, page, page_length, lines_left;
    U8 flags;
};

#define KESHI_IO_FIELDS(io) ((struct keshi_io *)Perl_keshi_io_fields((IO *)(io)))
#define IoIFP(io) (KESHI_IO_FIELDS(io)->input)
#define IoOFP(io) (KESHI_IO_FIELDS(io)->output)
#define IoLINES(io) (KESHI_IO_FIELDS(io)->lines)
#define IoPAGE(io) (KESHI_IO_FIELDS(io)->page)
#define IoPAGE_LEN(io) (KESHI_IO_FIELDS(io)->page_length)
#define IoLINES_LEFT(io) (KESHI_IO_FIELDS(io)->lines_left)
#define IoFLAGS(io) (KESHI_IO_FIELDS(io)->flags)
#define IoTYPE(io) (*Perl_keshi_io_type((IO *)(io)))
#define IoDIRP(io) ((DIR *)Perl_keshi_io_directory((IO *)(io)))

#define IOf_ARGV 1
#define IOf_START 2
#define IOf_FLUSH 4
#define IOf_DIDTOP 8
#define IOf_UNTAINT 16
#define IOf_NOLINE 32
#define IOf_FAKE_DIRP 64

#define IoTYPE_RDONLY '<'
#define IoTYPE_WRONLY '>'
#define IoTYPE_RDWR '+'
#define IoTYPE_APPEND 'a'
#define IoTYPE_PIPE '|'
#define IoTYPE_STD '-'
#define IoTYPE_SOCKET 's'
#define IoTYPE_CLOSED ' '
#define IoTYPE_IMPLICIT 'I'
#define IoTYPE_NUMERIC '#'

/* The C library's own streams. */
#define PerlSIO_stdin stdin
#define PerlSIO_stdout stdout
#define PerlSIO_stderr stderr
#define PerlSIO_fopen fopen
#define PerlSIO_fdopen fdopen
#define PerlSIO_freopen freopen
#define PerlSIO_tmpfile tmpfile
#define PerlSIO_fclose fclose
#define PerlSIO_fileno fileno
#define PerlSIO_feof feof
#define PerlSIO_ferror ferror
#define PerlSIO_clearerr clearerr
#define PerlSIO_fgetc fgetc
#define PerlSIO_fgets fgets
#define PerlSIO_ungetc ungetc
#define PerlSIO_fread fread
#define PerlSIO_fputc fputc
#define PerlSIO_fputs fputs
#define PerlSIO_fwrite fwrite
#define PerlSIO_printf fprintf
#define PerlSIO_vprintf vfprintf
#define PerlSIO_stdoutf printf
#define PerlSIO_fflush fflush
#define PerlSIO_setbuf setbuf
#define PerlSIO_setvbuf setvbuf
#define PerlSIO_setlinebuf setlinebuf
#define PerlSIO_fseek fseeko
#define PerlSIO_ftell ftello
#define PerlSIO_rewind rewind

#endif
