/* Layers in C: one with a buffer, one without, and one that only changes the layer below it. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"
#include "perliol.h"

/* :flip swaps the case of letters, refuses to pass a `!`, and writes its argument when it is closed. */
typedef struct {
    PerlIOBuf buffer;
    SV *trailer;
} Flip;

static int living;

static void flip(pTHX_ char *start, char *end) {
    for (; start < end; start++) {
        if (*start == '!') croak("Can't flip that");
        if (isALPHA(*start)) *start ^= 32;
    }
}

static IV flip_pushed(pTHX_ PerlIO *f, const char *mode, SV *argument, PerlIO_funcs *table) {
    const char *const text = argument && SvOK(argument) ? SvPV_nolen(argument) : "";
    if (strEQ(text, "die")) croak("Can't push that");
    if (strEQ(text, "fail")) return -1;
    if (strEQ(text, "leave")) {
        PerlIO_pop(aTHX_ f);
        return 0;
    }
    living++;
    PerlIOSelf(f, Flip)->trailer = newSVpv(text, 0);
    return PerlIOBuf_pushed(aTHX_ f, mode, argument, table);
}

static IV flip_popped(pTHX_ PerlIO *f) {
    living -= PerlIOSelf(f, Flip)->trailer != NULL;
    SvREFCNT_dec(PerlIOSelf(f, Flip)->trailer);
    return PerlIOBuf_popped(aTHX_ f);
}

static SV *flip_argument(pTHX_ PerlIO *f, CLONE_PARAMS *cloning PERL_UNUSED_DECL, int flags PERL_UNUSED_DECL) {
    return newSVsv(PerlIOSelf(f, Flip)->trailer);
}

static IV flip_fill(pTHX_ PerlIO *f) {
    const IV result = PerlIOBuf_fill(aTHX_ f);
    if (result == 0) flip(aTHX_ PerlIOSelf(f, PerlIOBuf)->ptr, PerlIOSelf(f, PerlIOBuf)->end);
    return result;
}

static SSize_t flip_write(pTHX_ PerlIO *f, const void *bytes, Size_t count) {
    SV *const copy = newSVpvn_flags((const char *)bytes, count, SVs_TEMP);
    flip(aTHX_ SvPVX(copy), SvEND(copy));
    return PerlIOBuf_write(aTHX_ f, SvPVX(copy), count);
}

static IV flip_close(pTHX_ PerlIO *f) {
    SV *const trailer = PerlIOSelf(f, Flip)->trailer;
    if (trailer && PerlIOBase(f)->flags & PERLIO_F_CANWRITE) PerlIOBuf_write(aTHX_ f, SvPVX(trailer), SvCUR(trailer));
    return PerlIOBuf_close(aTHX_ f);
}

static PERLIO_FUNCS_DECL(flip_layer) = {
    sizeof(PerlIO_funcs), "flip", sizeof(Flip), PERLIO_K_BUFFERED,
    flip_pushed, flip_popped, PerlIOBuf_open, PerlIOBase_binmode, flip_argument, PerlIOBase_fileno, PerlIOBuf_dup,
    PerlIOBuf_read, PerlIOBuf_unread, flip_write, PerlIOBuf_seek, PerlIOBuf_tell, flip_close, PerlIOBuf_flush,
    flip_fill, PerlIOBase_eof, PerlIOBase_error, PerlIOBase_clearerr, PerlIOBase_setlinebuf,
    PerlIOBuf_get_base, PerlIOBuf_bufsiz, PerlIOBuf_get_ptr, PerlIOBuf_get_cnt, PerlIOBuf_set_ptrcnt,
};

/* :tally counts what passes, and starts from 100 if it has opened the file. */
typedef struct {
    PerlIOl base;
    IV count;
} Tally;

static PerlIO *tally_open(pTHX_ PerlIO_funcs *table, PerlIO_list_t *layers, IV n, const char *mode, int fd, int flags,
                          int permissions, PerlIO *old, int count, SV **operands) {
    PerlIO *const f = PerlIOBase_open(aTHX_ table, layers, n, mode, fd, flags, permissions, old, count, operands);
    if (f) PerlIOSelf(f, Tally)->count = 100;
    return f;
}

static SSize_t tally_read(pTHX_ PerlIO *f, void *buffer, Size_t count) {
    const SSize_t done = PerlIO_read(PerlIONext(f), buffer, count);
    PerlIOSelf(f, Tally)->count += done;
    return done;
}

static SSize_t tally_write(pTHX_ PerlIO *f, const void *bytes, Size_t count) {
    PerlIOSelf(f, Tally)->count += count;
    return PerlIO_write(PerlIONext(f), bytes, count);
}

static IV tally_flush(pTHX_ PerlIO *f) { return PerlIO_flush(PerlIONext(f)); }

static PERLIO_FUNCS_DECL(tally_layer) = {
    .fsize = sizeof(PerlIO_funcs), .name = "tally", .size = sizeof(Tally), .kind = PERLIO_K_RAW,
    .Pushed = PerlIOBase_pushed, .Open = tally_open, .Binmode = PerlIOBase_binmode, .Read = tally_read,
    .Write = tally_write, .Flush = tally_flush,
};

/* :small gives the layer below a buffer of four bytes. */
static IV small_pushed(pTHX_ PerlIO *f, const char *mode PERL_UNUSED_DECL, SV *argument PERL_UNUSED_DECL,
                       PerlIO_funcs *table PERL_UNUSED_DECL) {
    PerlIOSelf(f, PerlIOBuf)->bufsiz = 4;
    return 0;
}

static PERLIO_FUNCS_DECL(small_layer) = {.fsize = sizeof(PerlIO_funcs), .name = "small", .Pushed = small_pushed};

MODULE = Keshi::Test::Layers  PACKAGE = Keshi::Test::Layers

PROTOTYPES: DISABLE

BOOT:
    PerlIO_define_layer(aTHX_ PERLIO_FUNCS_CAST(&flip_layer));
    PerlIO_define_layer(aTHX_ PERLIO_FUNCS_CAST(&tally_layer));
    PerlIO_define_layer(aTHX_ PERLIO_FUNCS_CAST(&small_layer));

int
living()
  CODE:
    RETVAL = living;
  OUTPUT:
    RETVAL

IV
tally(PerlIO *f)
  CODE:
    RETVAL = PerlIOBase(f)->tab == &tally_layer ? PerlIOSelf(f, Tally)->count : -1;
  OUTPUT:
    RETVAL

const char *
c_push(PerlIO *f, const char *name)
  CODE:
    PerlIO_funcs *table = PerlIO_find_layer(aTHX_ name, strlen(name), 0);
    RETVAL = table && PerlIO_push(aTHX_ f, table, NULL, NULL) ? PerlIOBase(f)->tab->name : NULL;
  OUTPUT:
    RETVAL

void
c_pop(PerlIO *f)
  CODE:
    PerlIO_flush(f);
    PerlIO_pop(aTHX_ f);

int
c_getc(PerlIO *f)
  CODE:
    RETVAL = PerlIO_getc(f);
  OUTPUT:
    RETVAL

void
mark_utf8(PerlIO *f)
  CODE:
    PerlIOBase(f)->flags |= PERLIO_F_UTF8;
