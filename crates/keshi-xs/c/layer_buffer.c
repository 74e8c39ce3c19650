/* The functions that a layer with a buffer may inherit.
 *
 * The buffer starts at `posn` in the layer below. With RDBUF, what is from `ptr` to `end` is unread. With WRBUF, what
 * is before `ptr` is unwritten. */
#include "layers.h"

#define BUFFERING (PERLIO_F_RDBUF | PERLIO_F_WRBUF)

/* The layer, which has been given a buffer by its own Get_base. */
static PerlIOBuf *allocated(PerlIO *f) {
    PerlIOBuf *const layer = PerlIOSelf(f, PerlIOBuf);
    if (!layer->buf) PerlIO_get_base(keshi_shown(f));
    return layer;
}

static void empty(PerlIOBuf *layer) {
    layer->ptr = layer->end = layer->buf;
    layer->base.flags &= ~BUFFERING;
}

static void ask_position(PerlIOBuf *layer) {
    dSAVE_ERRNO;
    const Off_t position = PerlIO_tell(&layer->base.next);
    if (position >= 0) layer->posn = position;
    errno = saved_errno;
}

API IV PerlIOBuf_pushed(pTHX_ PerlIO *f, const char *mode, SV *argument, PerlIO_funcs *table) {
    PerlIOBuf *const layer = PerlIOSelf(f, PerlIOBuf);
    dSAVE_ERRNO;
    if (isatty(PerlIO_fileno(f))) layer->base.flags |= PERLIO_F_LINEBUF | PERLIO_F_TTY;
    errno = saved_errno;
    ask_position(layer);
    return PerlIOBase_pushed(aTHX_ f, mode, argument, table);
}

API IV PerlIOBuf_popped(pTHX_ PerlIO *f) {
    PerlIOBuf *const layer = PerlIOSelf(f, PerlIOBuf);
    if (layer->buf != (STDCHAR *)&layer->oneword) Safefree(layer->buf);
    layer->buf = NULL;
    empty(layer);
    return 0;
}

API PerlIO *PerlIOBuf_open(pTHX_ PerlIO_funcs *table, PerlIO_list_t *layers, IV n, const char *mode, int fd,
                           int flags, int permissions, PerlIO *old, int count, SV **operands) {
    return PerlIOBase_open(aTHX_ table, layers, n, AS_OPENING);
}

API PerlIO *PerlIOBuf_dup(pTHX_ PerlIO *copy, PerlIO *original, CLONE_PARAMS *cloning, int flags) {
    return PerlIOBase_dup(aTHX_ copy, original, cloning, flags);
}

API IV PerlIOBuf_close(pTHX_ PerlIO *f) {
    const IV result = PerlIOBase_close(aTHX_ f);
    PerlIOBuf_popped(aTHX_ f);
    return result;
}

API IV PerlIOBuf_flush(pTHX_ PerlIO *f) {
    PerlIOBuf *const layer = PerlIOSelf(f, PerlIOBuf);
    PerlIO *const below = &layer->base.next;
    const bool was_writing = layer->base.flags & PERLIO_F_WRBUF;
    for (const STDCHAR *next = layer->buf; was_writing && next < layer->ptr;) {
        const SSize_t written = PerlIO_write(below, next, layer->ptr - next);
        if (written <= 0) {
            PerlIO_save_errno(f);
            return -1;
        }
        next += written;
    }
    const Off_t position = layer->posn + (layer->base.flags & BUFFERING ? layer->ptr - layer->buf : 0);
    if (!was_writing && layer->base.flags & PERLIO_F_RDBUF && layer->ptr < layer->end) {
        dSAVE_ERRNO;
        /* Input that cannot be given back stays here. */
        if (PerlIO_seek(below, position, SEEK_SET) != 0) {
            errno = saved_errno;
            return 0;
        }
    }
    layer->posn = position;
    empty(layer);
    /* Each Fill starts with a flush, which must not make the layer below drop its own input. */
    const U32 flags = layer->base.flags;
    return was_writing || (flags & PERLIO_F_CANWRITE && !(flags & PERLIO_F_CANREAD)) ? PerlIO_flush(below) : 0;
}

/* No more than the layer below has ready, or gives at one asking, since a pipe may have no more for now. */
static SSize_t read_once(PerlIO *below, STDCHAR *buffer, Size_t room) {
    if (!PerlIO_fast_gets(below)) return PerlIO_read(below, buffer, room);
    while (PerlIO_get_cnt(below) <= 0) {
        if (PerlIO_fill(below) != 0) return PerlIO_eof(below) && !PerlIO_error(below) ? 0 : -1;
    }
    const SSize_t ready = PerlIO_get_cnt(below), step = MIN(ready, (SSize_t)room);
    STDCHAR *const next = PerlIO_get_ptr(below);
    memcpy(buffer, next, step);
    PerlIO_set_ptrcnt(below, next + step, ready - step);
    return step;
}

API IV PerlIOBuf_fill(pTHX_ PerlIO *f) {
    if (PerlIO_flush(f) != 0) return -1;
    PerlIOBuf *const layer = allocated(f);
    if (layer->base.flags & PERLIO_F_TTY) PerlIOBase_flush_linebuf(aTHX);
    empty(layer);
    /* A Fill that changes the length of the input has made the count of it wrong. */
    ask_position(layer);
    const SSize_t count = PerlIOValid(&layer->base.next) ? read_once(&layer->base.next, layer->buf, layer->bufsiz) : 0;
    if (count == 0) layer->base.flags |= PERLIO_F_EOF;
    if (count < 0 && errno != EAGAIN) PerlIO_save_errno(f);
    if (count <= 0) return -1;
    layer->end += count;
    layer->base.flags |= PERLIO_F_RDBUF;
    return 0;
}

API SSize_t PerlIOBuf_read(pTHX_ PerlIO *f, void *buffer, Size_t count) {
    return PerlIOBase_read(aTHX_ f, buffer, count);
}

API SSize_t PerlIOBuf_unread(pTHX_ PerlIO *f, const void *bytes, Size_t count) {
    if (PerlIOBase(f)->flags & PERLIO_F_WRBUF) PerlIO_flush(f);
    PerlIOBuf *const layer = allocated(f);
    if (!(layer->base.flags & PERLIO_F_RDBUF)) {
        layer->ptr = layer->end = layer->buf + layer->bufsiz;
        layer->posn -= layer->bufsiz;
    }
    layer->base.flags = (layer->base.flags | PERLIO_F_RDBUF) & ~PERLIO_F_EOF;
    if (count > (Size_t)(layer->ptr - layer->buf)) return PerlIOBase_unread(aTHX_ f, bytes, count);
    layer->ptr -= count;
    memmove(layer->ptr, bytes, count);
    return count;
}

API SSize_t PerlIOBuf_write(pTHX_ PerlIO *f, const void *bytes, Size_t count) {
    PerlIOBuf *const layer = allocated(f);
    if (!(layer->base.flags & PERLIO_F_CANWRITE)) return 0;
    if (layer->base.flags & PERLIO_F_RDBUF) {
        if (PerlIO_flush(f) != 0) return 0;
        empty(layer);
    }
    for (Size_t done = 0; done < count;) {
        const Size_t step = MIN(count - done, layer->bufsiz - (layer->ptr - layer->buf));
        layer->ptr = mempcpy(layer->ptr, (const char *)bytes + done, step);
        layer->base.flags |= PERLIO_F_WRBUF;
        done += step;
        if (layer->ptr == layer->buf + layer->bufsiz && PerlIO_flush(f) != 0) return -1;
    }
    const U32 flags = layer->base.flags;
    const bool is_due = flags & PERLIO_F_UNBUF || (flags & PERLIO_F_LINEBUF && memchr(bytes, '\n', count));
    return is_due && PerlIO_flush(f) != 0 ? -1 : (SSize_t)count;
}

API IV PerlIOBuf_seek(pTHX_ PerlIO *f, Off_t offset, int whence) {
    PerlIOBuf *const layer = PerlIOSelf(f, PerlIOBuf);
    if (PerlIO_flush(f) != 0) return -1;
    layer->base.flags &= ~PERLIO_F_EOF;
    if (PerlIO_seek(&layer->base.next, offset, whence) != 0) return -1;
    ask_position(layer);
    return 0;
}

API Off_t PerlIOBuf_tell(pTHX_ PerlIO *f) {
    PerlIOBuf *const layer = PerlIOSelf(f, PerlIOBuf);
    if (layer->base.flags & PERLIO_F_APPEND && layer->base.flags & PERLIO_F_WRBUF) {
        PerlIO_flush(f);
        ask_position(layer);
    }
    return layer->posn + (layer->ptr - layer->buf);
}

API STDCHAR *PerlIOBuf_get_base(pTHX_ PerlIO *f) {
    PerlIOBuf *const layer = PerlIOSelf(f, PerlIOBuf);
    if (!layer->buf) {
        if (!layer->bufsiz) layer->bufsiz = PERLIOBUF_DEFAULT_BUFSIZ;
        layer->ptr = layer->end = layer->buf = safemalloc(layer->bufsiz);
    }
    return layer->buf;
}

API Size_t PerlIOBuf_bufsiz(pTHX_ PerlIO *f) {
    PerlIOBuf *const layer = allocated(f);
    return layer->end - layer->buf;
}

API STDCHAR *PerlIOBuf_get_ptr(pTHX_ PerlIO *f) { return allocated(f)->ptr; }

API SSize_t PerlIOBuf_get_cnt(pTHX_ PerlIO *f) {
    PerlIOBuf *const layer = allocated(f);
    return layer->base.flags & PERLIO_F_RDBUF ? layer->end - layer->ptr : 0;
}

API void PerlIOBuf_set_ptrcnt(pTHX_ PerlIO *f, STDCHAR *next, SSize_t count) {
    PERL_UNUSED_ARG(count);
    PerlIOBuf *const layer = allocated(f);
    layer->ptr = next;
    layer->base.flags |= PERLIO_F_RDBUF;
}

const PerlIO_funcs PerlIO_perlio = {
    .fsize = sizeof(PerlIO_funcs),
    .name = "perlio",
    .size = sizeof(PerlIOBuf),
    .kind = PERLIO_K_BUFFERED | PERLIO_K_RAW,
    .Pushed = PerlIOBuf_pushed,
    .Popped = PerlIOBuf_popped,
    .Open = PerlIOBuf_open,
    .Binmode = PerlIOBase_binmode,
    .Fileno = PerlIOBase_fileno,
    .Dup = PerlIOBuf_dup,
    .Read = PerlIOBuf_read,
    .Unread = PerlIOBuf_unread,
    .Write = PerlIOBuf_write,
    .Seek = PerlIOBuf_seek,
    .Tell = PerlIOBuf_tell,
    .Close = PerlIOBuf_close,
    .Flush = PerlIOBuf_flush,
    .Fill = PerlIOBuf_fill,
    .Eof = PerlIOBase_eof,
    .Error = PerlIOBase_error,
    .Clearerr = PerlIOBase_clearerr,
    .Setlinebuf = PerlIOBase_setlinebuf,
    .Get_base = PerlIOBuf_get_base,
    .Get_bufsiz = PerlIOBuf_bufsiz,
    .Get_ptr = PerlIOBuf_get_ptr,
    .Get_cnt = PerlIOBuf_get_cnt,
    .Set_ptrcnt = PerlIOBuf_set_ptrcnt,
};
