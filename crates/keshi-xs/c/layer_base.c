/* The functions that any layer may inherit, and the layer that holds what has been unread. */
#include "layers.h"

#define DIRECTIONS (PERLIO_F_CANREAD | PERLIO_F_CANWRITE | PERLIO_F_TRUNCATE | PERLIO_F_APPEND)

API IV PerlIOBase_noop_ok(pTHX_ PerlIO *f PERL_UNUSED_DECL) { return 0; }
API IV PerlIOBase_noop_fail(pTHX_ PerlIO *f PERL_UNUSED_DECL) { return -1; }
API IV PerlIOBase_popped(pTHX_ PerlIO *f PERL_UNUSED_DECL) { return 0; }

API IV PerlIOBase_pushed(pTHX_ PerlIO *f, const char *mode, SV *argument, PerlIO_funcs *table) {
    PERL_UNUSED_ARG(argument);
    PerlIOl *const layer = PerlIOBase(f);
    U32 directions = PerlIOValid(&layer->next) ? PerlIOBase(&layer->next)->flags & DIRECTIONS : 0;
    if (mode && *mode) {
        const int flags = PerlIOUnix_oflags(mode);
        if (flags < 0) return -1;
        directions = ((flags & O_ACCMODE) == O_WRONLY ? 0 : PERLIO_F_CANREAD) |
                     ((flags & O_ACCMODE) == O_RDONLY ? 0 : PERLIO_F_CANWRITE) |
                     (flags & O_TRUNC ? PERLIO_F_TRUNCATE : 0) | (flags & O_APPEND ? PERLIO_F_APPEND : 0);
    }
    layer->flags = (layer->flags & ~DIRECTIONS) | directions | (table && table->Set_ptrcnt ? PERLIO_F_FASTGETS : 0);
    return 0;
}

API PerlIO *PerlIOBase_open(pTHX_ PerlIO_funcs *table, PerlIO_list_t *layers, IV n, const char *mode, int fd,
                            int flags, int permissions, PerlIO *old, int count, SV **operands) {
    PerlIO_funcs *const below = PerlIO_layer_fetch(aTHX_ layers, n - 1, PerlIO_default_layer(aTHX_ -1));
    PerlIO *const f = (below->Open ? below->Open : PerlIOBase_open)(aTHX_ below, layers, n - 1, AS_OPENING);
    if (!f) return NULL;
    /* While the layer may croak, the handle belongs to this scope. */
    struct keshi_port *const port = old ? NULL : keshi_port_on(f);
    ENTER;
    if (port && port->is_owned) {
        SAVEFREESV(port->io);
        port->is_owned = FALSE;
    }
    const bool is_pushed = PerlIO_push(aTHX_ f, table, mode, PerlIOArg);
    if (port && is_pushed) port->is_owned = SvREFCNT_inc(port->io) != NULL;
    dSAVE_ERRNO;
    LEAVE;
    errno = saved_errno;
    return is_pushed ? f : NULL;
}

API PerlIO *PerlIOBase_dup(pTHX_ PerlIO *copy, PerlIO *original, CLONE_PARAMS *cloning, int flags) {
    char mode[8];
    original = keshi_shown(original);
    PerlIO *const below = PerlIONext(original);
    if (PerlIOValid(below)) {
        copy = ((*below)->tab->Dup ? (*below)->tab->Dup : PerlIOBase_dup)(aTHX_ copy, below, cloning, flags);
    }
    SV *const argument = keshi_layer_argument(aTHX_ original);
    copy = PerlIO_push(aTHX_ copy, (*original)->tab, PerlIO_modestr(original, mode), argument);
    if (copy && (*original)->flags & PERLIO_F_UTF8) PerlIO_apply_layers(aTHX_ copy, mode, ":utf8");
    return copy;
}

API IV PerlIOBase_binmode(pTHX_ PerlIO *f) {
    if (!PerlIOValid(f)) return -1;
    if (PerlIOBase(f)->tab->kind & PERLIO_K_RAW) PerlIOBase(f)->flags &= ~PERLIO_F_UTF8;
    else PerlIO_pop(aTHX_ f);
    return 0;
}

API IV PerlIOBase_fileno(pTHX_ PerlIO *f) { return PerlIOValid(f) ? PerlIO_fileno(PerlIONext(f)) : -1; }
API IV PerlIOBase_eof(pTHX_ PerlIO *f) { return !PerlIOValid(f) || PerlIOBase(f)->flags & PERLIO_F_EOF; }
API IV PerlIOBase_error(pTHX_ PerlIO *f) { return !PerlIOValid(f) || PerlIOBase(f)->flags & PERLIO_F_ERROR; }

API void PerlIOBase_clearerr(pTHX_ PerlIO *f) {
    if (!PerlIOValid(f)) return;
    PerlIOBase(f)->flags &= ~(PERLIO_F_ERROR | PERLIO_F_EOF);
    if (*PerlIONext(f)) PerlIO_clearerr(PerlIONext(f));
}

API void PerlIOBase_setlinebuf(pTHX_ PerlIO *f) {
    if (!PerlIOValid(f)) return;
    PerlIOBase(f)->flags |= PERLIO_F_LINEBUF;
    if (*PerlIONext(f)) PerlIO_setlinebuf(PerlIONext(f));
}

/* So that a prompt is seen before a terminal is read. */
API void PerlIOBase_flush_linebuf(pTHX) {
    if (isatty(PerlIO_fileno(PerlIO_stdout()))) PerlIO_flush(PerlIO_stdout());
}

API IV PerlIOBase_close(pTHX_ PerlIO *f) {
    if (!has_layer(f)) return -1;
    const bool is_flushed = PerlIO_flush(f) == 0;
    dSAVE_ERRNO;
    PerlIO *const below = PerlIONext(f);
    PerlIOBase(f)->flags &= ~(PERLIO_F_CANREAD | PERLIO_F_CANWRITE | PERLIO_F_OPEN);
    const bool is_closed = !PerlIOValid(below) || PerlIO__close(aTHX_ below) == 0;
    if (!is_flushed) errno = saved_errno;
    return is_flushed && is_closed ? 0 : -1;
}

API SSize_t PerlIOBase_read(pTHX_ PerlIO *f, void *buffer, Size_t count) {
    Size_t done = 0;
    if (!has_layer(f)) return 0;
    if (!(PerlIOBase(f)->flags & PERLIO_F_CANREAD)) {
        errno = EBADF;
        PerlIO_save_errno(f);
        return 0;
    }
    while (done < count) {
        const SSize_t ready = PerlIO_get_cnt(f);
        if (ready <= 0) {
            if (PerlIO_fill(f) != 0) break;
            continue;
        }
        const Size_t step = MIN((Size_t)ready, count - done);
        STDCHAR *const next = PerlIO_get_ptr(f);
        memcpy((char *)buffer + done, next, step);
        PerlIO_set_ptrcnt(f, next + step, ready - step);
        done += step;
    }
    return done;
}

API SSize_t PerlIOBase_unread(pTHX_ PerlIO *f, const void *bytes, Size_t count) {
    if (keshi_port_on(f)) return PerlIO_unread(f, bytes, count);
    if (!count || !has_layer(f)) return 0;
    const U32 inherited = (*f)->flags & (DIRECTIONS | PERLIO_F_UTF8 | PERLIO_F_FASTGETS);
    PerlIOBuf *const pending = PerlIOSelf(PerlIO_push(aTHX_ f, &PerlIO_pending, NULL, NULL), PerlIOBuf);
    pending->base.flags = inherited | PERLIO_F_RDBUF;
    pending->ptr = pending->buf = memcpy(safemalloc(count), bytes, count);
    pending->end = pending->buf + count;
    pending->bufsiz = count;
    return count;
}

/* The pending layer pops itself as soon as it is empty, or anything but reading is asked of it. */
static SSize_t pending_leave(pTHX_ PerlIO *f) {
    const SSize_t unread = PerlIOBuf_get_cnt(aTHX_ f);
    PerlIO_pop(aTHX_ f);
    return unread;
}

static SSize_t pending_read(pTHX_ PerlIO *f, void *buffer, Size_t count) {
    PerlIOBuf *const pending = PerlIOSelf(f, PerlIOBuf);
    const Size_t step = MIN(count, (Size_t)(pending->end - pending->ptr));
    memcpy(buffer, pending->ptr, step);
    pending->ptr += step;
    if (pending->ptr == pending->end) pending_leave(aTHX_ f);
    const SSize_t rest = step < count ? PerlIO_read(f, (char *)buffer + step, count - step) : 0;
    return step + MAX(rest, 0);
}

static IV pending_seek(pTHX_ PerlIO *f, Off_t offset, int whence) {
    const SSize_t unread = pending_leave(aTHX_ f);
    return PerlIO_seek(f, whence == SEEK_CUR ? offset - unread : offset, whence);
}

static Off_t pending_tell(pTHX_ PerlIO *f) {
    const Off_t below = PerlIO_tell(PerlIONext(f));
    return below < 0 ? below : below - PerlIOBuf_get_cnt(aTHX_ f);
}

static IV pending_flush(pTHX_ PerlIO *f) {
    pending_seek(aTHX_ f, 0, SEEK_CUR);
    return PerlIO_flush(f);
}

static SSize_t pending_write(pTHX_ PerlIO *f, const void *bytes, Size_t count) {
    pending_seek(aTHX_ f, 0, SEEK_CUR);
    return PerlIO_write(f, bytes, count);
}

static IV pending_close(pTHX_ PerlIO *f) {
    pending_leave(aTHX_ f);
    return PerlIO__close(aTHX_ f);
}

static IV pending_fill(pTHX_ PerlIO *f) {
    pending_leave(aTHX_ f);
    return PerlIO_get_cnt(f) > 0 ? 0 : PerlIO_fill(f);
}

static void pending_set_ptrcnt(pTHX_ PerlIO *f, STDCHAR *next, SSize_t count) {
    if (count > 0) PerlIOBuf_set_ptrcnt(aTHX_ f, next, count);
    else pending_leave(aTHX_ f);
}

const PerlIO_funcs PerlIO_pending = {
    .fsize = sizeof(PerlIO_funcs), .name = "pending", .size = sizeof(PerlIOBuf),
    .kind = PERLIO_K_BUFFERED | PERLIO_K_RAW, .Popped = PerlIOBuf_popped, .Read = pending_read, .Write = pending_write,
    .Seek = pending_seek, .Tell = pending_tell, .Close = pending_close, .Flush = pending_flush, .Fill = pending_fill,
    .Get_base = PerlIOBuf_get_base, .Get_bufsiz = PerlIOBuf_bufsiz, .Get_ptr = PerlIOBuf_get_ptr,
    .Get_cnt = PerlIOBuf_get_cnt, .Set_ptrcnt = pending_set_ptrcnt,
};
