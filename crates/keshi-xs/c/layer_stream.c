/* The layer that stands for a stream of Keshi's, with whatever layers that has, and the tables that name those. */
#include "layers.h"

#define IO_OF(f) (((struct keshi_port *)*(f))->io)

static PerlIO *stream_open(pTHX_ PerlIO_funcs *table, PerlIO_list_t *layers, IV n, OPENING) {
    SV *const own = PerlIOArg;
    const char *const names = table != &PL_keshi_stream_layer ? form(":%s", table->name)
                              : SvOK(own)                     ? form(":%" SVf, SVfARG(own))
                                                              : ":";
    return PerlIO_openn(aTHX_ SvPV_nolen(sv_2mortal(newSVpv(names, 0))), AS_OPENING);
}

static IV stream_binmode(pTHX_ PerlIO *f) { return keshi_io_apply_layers(IO_OF(f), ":raw") ? 0 : -1; }
static IV stream_fileno(pTHX_ PerlIO *f) { return keshi_io_fileno(IO_OF(f)); }
static SSize_t stream_read(pTHX_ PerlIO *f, void *bytes, Size_t count) { return keshi_io_read(IO_OF(f), bytes, count); }

static SSize_t stream_unread(pTHX_ PerlIO *f, const void *bytes, Size_t count) {
    return keshi_io_unread(IO_OF(f), bytes, count) ? (SSize_t)count : -1;
}

static SSize_t stream_write(pTHX_ PerlIO *f, const void *bytes, Size_t count) {
    if (keshi_io_write(IO_OF(f), bytes, count)) return count;
    /* As in perl, a handle that is only for input takes nothing, and has no error. */
    return (keshi_io_port(IO_OF(f))->layer.base.flags & (PERLIO_F_OPEN | PERLIO_F_CANWRITE)) == PERLIO_F_OPEN ? 0 : -1;
}

static IV stream_seek(pTHX_ PerlIO *f, Off_t to, int whence) { return keshi_io_seek(IO_OF(f), to, whence) ? 0 : -1; }
static Off_t stream_tell(pTHX_ PerlIO *f) { return keshi_io_tell(IO_OF(f)); }
static IV stream_close(pTHX_ PerlIO *f) { return keshi_io_close(IO_OF(f)) ? 0 : -1; }
static IV stream_flush(pTHX_ PerlIO *f) { return keshi_io_flush(IO_OF(f)) ? 0 : -1; }
static IV stream_fill(pTHX_ PerlIO *f) { return keshi_io_fill(IO_OF(f)) ? 0 : -1; }
static IV stream_error(pTHX_ PerlIO *f) { return keshi_io_has_error(IO_OF(f)); }
static void stream_clearerr(pTHX_ PerlIO *f) { keshi_io_clear_error(IO_OF(f)); }

static IV stream_eof(pTHX_ PerlIO *f) {
    const U32 flags = keshi_io_port(IO_OF(f))->layer.base.flags;
    return flags ? cBOOL(flags & PERLIO_F_EOF) : -1;
}

static void stream_setlinebuf(pTHX_ PerlIO *f) {
    if (keshi_shown(f) != f) PerlIO_setlinebuf(keshi_shown(f));
    else (*f)->flags |= PERLIO_F_LINEBUF;
}

static STDCHAR *stream_get_base(pTHX_ PerlIO *f) {
    if (!keshi_io_port(IO_OF(f))->layer.bufsiz) keshi_port_on(f)->layer.bufsiz = PERLIOBUF_DEFAULT_BUFSIZ;
    return keshi_io_buffer(IO_OF(f), NULL, NULL);
}

static Size_t stream_get_bufsiz(pTHX_ PerlIO *f) {
    STRLEN length;
    keshi_io_buffer(IO_OF(f), &length, NULL);
    return length;
}

static STDCHAR *stream_get_ptr(pTHX_ PerlIO *f) {
    STRLEN consumed;
    char *const start = keshi_io_buffer(IO_OF(f), NULL, &consumed);
    return start + consumed;
}

static SSize_t stream_get_cnt(pTHX_ PerlIO *f) {
    STRLEN length, consumed;
    keshi_io_buffer(IO_OF(f), &length, &consumed);
    return length - consumed;
}

static void stream_set_ptrcnt(pTHX_ PerlIO *f, STDCHAR *next, SSize_t count) {
    PERL_UNUSED_ARG(next);
    keshi_io_leave_unread(IO_OF(f), MAX(count, 0));
}

const PerlIO_funcs PL_keshi_stream_layer = {
    .fsize = sizeof(PerlIO_funcs),
    .name = "perlio",
    .size = sizeof(PerlIOBuf),
    .kind = PERLIO_K_BUFFERED | PERLIO_K_RAW,
    .Open = stream_open,
    .Binmode = stream_binmode,
    .Fileno = stream_fileno,
    .Dup = Perl_keshi_duplicate,
    .Read = stream_read,
    .Unread = stream_unread,
    .Write = stream_write,
    .Seek = stream_seek,
    .Tell = stream_tell,
    .Close = stream_close,
    .Flush = stream_flush,
    .Fill = stream_fill,
    .Eof = stream_eof,
    .Error = stream_error,
    .Clearerr = stream_clearerr,
    .Setlinebuf = stream_setlinebuf,
    .Get_base = stream_get_base,
    .Get_bufsiz = stream_get_bufsiz,
    .Get_ptr = stream_get_ptr,
    .Get_cnt = stream_get_cnt,
    .Set_ptrcnt = stream_set_ptrcnt,
};

/* Pushing one of Keshi's layers changes the stream, and adds nothing to what C sees. */
static IV push_by_name(pTHX_ PerlIO *f, const char *mode, SV *argument, PerlIO_funcs *table) {
    const char *const name = table->name;
    PERL_UNUSED_ARG(mode);
    if (keshi_port_on(f)) {
        SV *const text = sv_2mortal(newSVpvf(":%s", name));
        if (argument && SvOK(argument)) sv_catpvf(text, "(%" SVf ")", SVfARG(argument));
        return keshi_io_apply_layers(IO_OF(f), SvPV_nolen(text)) ? 0 : -1;
    }
    if (!has_layer(f)) return -1;
    if (strEQ(name, "raw")) return (*f)->tab->Binmode ? (*f)->tab->Binmode(aTHX_ f) : PerlIOBase_binmode(aTHX_ f);
    if (strEQ(name, "utf8")) (*f)->flags |= PERLIO_F_UTF8;
    else if (strEQ(name, "bytes")) (*f)->flags &= ~PERLIO_F_UTF8;
    else if (strEQ(name, "pop")) PerlIO_flush(f), PerlIO_pop(aTHX_ f);
    else Perl_keshi_refuse(form("push :%s on a layer from inside that layer", name));
    return 0;
}

#define NAMED(text, kinds, opener) \
    {.fsize = sizeof(PerlIO_funcs), .name = text, .kind = kinds, .Pushed = push_by_name, .Open = opener}

const PerlIO_funcs PerlIO_unix = NAMED("unix", PERLIO_K_RAW, stream_open);
const PerlIO_funcs PerlIO_stdio = NAMED("stdio", PERLIO_K_BUFFERED | PERLIO_K_RAW, stream_open);
const PerlIO_funcs PerlIO_crlf = NAMED("crlf", PERLIO_K_BUFFERED | PERLIO_K_CANCRLF | PERLIO_K_RAW, PerlIOBase_open);
const PerlIO_funcs PerlIO_utf8 = NAMED("utf8", PERLIO_K_DUMMY | PERLIO_K_UTF8, PerlIOBase_open);
const PerlIO_funcs PerlIO_byte = NAMED("bytes", PERLIO_K_DUMMY, PerlIOBase_open);
const PerlIO_funcs PerlIO_raw = NAMED("raw", PERLIO_K_DUMMY, PerlIOBase_open);

static const PerlIO_funcs unexported[] = {
    NAMED("pop", PERLIO_K_DUMMY, PerlIOBase_open),
    NAMED("scalar", PERLIO_K_BUFFERED | PERLIO_K_RAW, stream_open),
    NAMED("encoding", PERLIO_K_BUFFERED | PERLIO_K_DESTRUCT, PerlIOBase_open),
    NAMED("via", PERLIO_K_BUFFERED | PERLIO_K_DESTRUCT, PerlIOBase_open),
};

API PerlIO_funcs *Perl_keshi_built_in_layer(const char *name, STRLEN length) {
    static const PerlIO_funcs *const all[] = {
        &PerlIO_unix, &PerlIO_perlio, &PerlIO_stdio, &PerlIO_crlf, &PerlIO_utf8, &PerlIO_byte, &PerlIO_raw,
        unexported, unexported + 1, unexported + 2, unexported + 3,
    };
    for (size_t index = 0; index < C_ARRAY_LENGTH(all); index++) {
        const char *const known = all[index]->name;
        if (strlen(known) == length && memEQ(known, name, length)) return PERLIO_FUNCS_CAST(all[index]);
    }
    return NULL;
}
