/* Layers that are written in C, as perliol describes them.
 *
 * All of Keshi's own layers on a handle appear here as one, which is called perlio and is always buffered. */
#ifndef PERLIOL_H_
#define PERLIOL_H_

/* Extensions fill this in by position. */
struct _PerlIO_funcs {
    Size_t fsize;
    const char *name;
    Size_t size;
    U32 kind;
    IV (*Pushed)(pTHX_ PerlIO *, const char *, SV *, PerlIO_funcs *);
    IV (*Popped)(pTHX_ PerlIO *);
    PerlIO *(*Open)(pTHX_ PerlIO_funcs *, PerlIO_list_t *, IV, const char *, int, int, int, PerlIO *, int, SV **);
    IV (*Binmode)(pTHX_ PerlIO *);
    SV *(*Getarg)(pTHX_ PerlIO *, CLONE_PARAMS *, int);
    IV (*Fileno)(pTHX_ PerlIO *);
    PerlIO *(*Dup)(pTHX_ PerlIO *, PerlIO *, CLONE_PARAMS *, int);
    SSize_t (*Read)(pTHX_ PerlIO *, void *, Size_t);
    SSize_t (*Unread)(pTHX_ PerlIO *, const void *, Size_t), (*Write)(pTHX_ PerlIO *, const void *, Size_t);
    IV (*Seek)(pTHX_ PerlIO *, Off_t, int);
    Off_t (*Tell)(pTHX_ PerlIO *);
    IV (*Close)(pTHX_ PerlIO *), (*Flush)(pTHX_ PerlIO *), (*Fill)(pTHX_ PerlIO *);
    IV (*Eof)(pTHX_ PerlIO *), (*Error)(pTHX_ PerlIO *);
    void (*Clearerr)(pTHX_ PerlIO *), (*Setlinebuf)(pTHX_ PerlIO *);
    STDCHAR *(*Get_base)(pTHX_ PerlIO *);
    Size_t (*Get_bufsiz)(pTHX_ PerlIO *);
    STDCHAR *(*Get_ptr)(pTHX_ PerlIO *);
    SSize_t (*Get_cnt)(pTHX_ PerlIO *);
    void (*Set_ptrcnt)(pTHX_ PerlIO *, STDCHAR *, SSize_t);
};

struct _PerlIO { PerlIOl *next; PerlIO_funcs *tab; U32 flags; int err; PerlIOl *head; };
typedef struct { PerlIOl base; STDCHAR *buf, *end, *ptr; Off_t posn; Size_t bufsiz; IV oneword; } PerlIOBuf;

typedef struct { PerlIO_funcs *funcs; SV *arg; } PerlIO_pair_t;
struct PerlIO_list_s { IV refcnt, cur, len; PerlIO_pair_t *array; };

#define PERLIO_K_RAW (1 << 0)
#define PERLIO_K_BUFFERED (1 << 1)
#define PERLIO_K_CANCRLF (1 << 2)
#define PERLIO_K_FASTGETS (1 << 3)
#define PERLIO_K_DUMMY (1 << 4)
#define PERLIO_K_UTF8 (1 << 15)
#define PERLIO_K_DESTRUCT (1 << 16)
#define PERLIO_K_MULTIARG (1 << 17)

#define PERLIO_F_EOF (1 << 8)
#define PERLIO_F_CANWRITE (1 << 9)
#define PERLIO_F_CANREAD (1 << 10)
#define PERLIO_F_ERROR (1 << 11)
#define PERLIO_F_TRUNCATE (1 << 12)
#define PERLIO_F_APPEND (1 << 13)
#define PERLIO_F_CRLF (1 << 14)
#define PERLIO_F_UTF8 (1 << 15)
#define PERLIO_F_UNBUF (1 << 16)
#define PERLIO_F_WRBUF (1 << 17)
#define PERLIO_F_RDBUF (1 << 18)
#define PERLIO_F_LINEBUF (1 << 19)
#define PERLIO_F_TEMP (1 << 20)
#define PERLIO_F_OPEN (1 << 21)
#define PERLIO_F_FASTGETS (1 << 22)
#define PERLIO_F_TTY (1 << 23)
#define PERLIO_F_NOTREG (1 << 24)

START_EXTERN_C
extern const PerlIO_funcs PerlIO_unix, PerlIO_perlio, PerlIO_stdio, PerlIO_crlf, PerlIO_utf8, PerlIO_byte, PerlIO_raw;
extern const PerlIO_funcs PerlIO_pending, PL_keshi_stream_layer;
END_EXTERN_C

/* The layer that stands for an I/O object's stream. The rest of it is Rust's. */
struct keshi_port {
    PerlIOBuf layer;
    IO *io;
    bool is_owned, is_inner;
    I32 depth;
};

KESHI_INLINE struct keshi_port *keshi_port_on(PerlIO *f) {
    return f && *f && (*f)->tab == &PL_keshi_stream_layer ? (struct keshi_port *)*f : NULL;
}

KESHI_INLINE PerlIO *keshi_shown(PerlIO *f) { return keshi_port_on(f) ? Perl_keshi_look_through(f) : f; }

#define PerlIOBase(f) (*keshi_shown(f))
#define PerlIOSelf(f, type) ((type *)PerlIOBase(f))
#define PerlIONext(f) (&PerlIOBase(f)->next)
#define PerlIOValid(f) ((f) != NULL && PerlIOBase(f) != NULL)
#define PerlIOArg PerlIO_arg_fetch(layers, n)
#define PERLIO_STDTEXT ""

/* The table of all handles, which is always empty. */
#define PL_perlio (*(PerlIOl **)&aTHX->keshi_handles)

#endif
