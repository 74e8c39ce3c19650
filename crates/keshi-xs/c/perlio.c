/* The functions of perlapio that work on an open handle. Each goes to the top layer, or to the default for that. */
#include "layers.h"

#define DEFINE_LONG_NAME(result, name, parameters, arguments) \
    result Perl_PerlIO_##name parameters { return PerlIO_##name arguments; }
KESHI_LONG_IO_NAMES(DEFINE_LONG_NAME)

static int invalid(void) {
    errno = EINVAL;
    return -1;
}

/* Returns what the layer's function does, `otherwise` if it has none, and `failure` if there is no layer. */
#define DISPATCH(function, failure, otherwise, ...) \
    dTHX; \
    if (!has_layer(f)) return failure; \
    return (*f)->tab->function ? (*f)->tab->function(aTHX_ __VA_ARGS__) : otherwise
#define DISPATCH_OR_BASE(function, failure, base, ...) \
    DISPATCH(function, failure, PerlIOBase_##base(aTHX_ __VA_ARGS__), __VA_ARGS__)

API PerlIO *PerlIO_stdin(void) { return keshi_standard_file(0); }
API PerlIO *PerlIO_stdout(void) { return keshi_standard_file(1); }
API PerlIO *PerlIO_stderr(void) { return keshi_standard_file(2); }

API SSize_t PerlIO_read(PerlIO *f, void *buffer, Size_t count) { DISPATCH_OR_BASE(Read, -1, read, f, buffer, count); }

API SSize_t PerlIO_unread(PerlIO *f, const void *bytes, Size_t count) {
    DISPATCH_OR_BASE(Unread, -1, unread, f, bytes, count);
}

API SSize_t PerlIO_write(PerlIO *f, const void *bytes, Size_t count) {
    DISPATCH(Write, -1, invalid(), f, bytes, count);
}

API int PerlIO_seek(PerlIO *f, Off_t offset, int whence) { DISPATCH(Seek, -1, invalid(), f, offset, whence); }
API Off_t PerlIO_tell(PerlIO *f) { DISPATCH(Tell, -1, invalid(), f); }
API int PerlIO_fill(PerlIO *f) { DISPATCH(Fill, -1, invalid(), f); }
API int PerlIO_fileno(PerlIO *f) { DISPATCH_OR_BASE(Fileno, -1, fileno, f); }
API int PerlIO_eof(PerlIO *f) { DISPATCH_OR_BASE(Eof, -1, eof, f); }
API int PerlIO_error(PerlIO *f) { DISPATCH_OR_BASE(Error, -1, error, f); }
API void PerlIO_clearerr(PerlIO *f) { DISPATCH_OR_BASE(Clearerr, , clearerr, f); }
API void PerlIO_setlinebuf(PerlIO *f) { DISPATCH_OR_BASE(Setlinebuf, , setlinebuf, f); }
API STDCHAR *PerlIO_get_base(PerlIO *f) { DISPATCH(Get_base, NULL, NULL, f); }
API STDCHAR *PerlIO_get_ptr(PerlIO *f) { DISPATCH(Get_ptr, NULL, NULL, f); }
API SSize_t PerlIO_get_bufsiz(PerlIO *f) { DISPATCH(Get_bufsiz, -1, (Size_t)invalid(), f); }
API SSize_t PerlIO_get_cnt(PerlIO *f) { DISPATCH(Get_cnt, -1, invalid(), f); }

API void PerlIO_set_ptrcnt(PerlIO *f, STDCHAR *next, SSize_t count) {
    DISPATCH(Set_ptrcnt, , (void)invalid(), f, next, count);
}

API void PerlIO_set_cnt(PerlIO *f, SSize_t count) {
    PerlIO_set_ptrcnt(f, PerlIO_get_ptr(f) + PerlIO_get_cnt(f) - count, count);
}

API int PerlIO_flush(PerlIO *f) {
    if (!f) return Perl_keshi_io_flush(PERL_GET_THX, NULL) ? 0 : -1;
    DISPATCH(Flush, -1, 0, f);
}

API int PerlIO__close(pTHX_ PerlIO *f) {
    if (!has_layer(f)) return -1;
    return (*f)->tab->Close ? (*f)->tab->Close(aTHX_ f) : PerlIOBase_close(aTHX_ f);
}

API int PerlIO_close(PerlIO *f) {
    dTHX;
    const int result = PerlIO__close(aTHX_ f);
    dSAVE_ERRNO;
    keshi_pop_foreign_layers(aTHX_ f);
    if (keshi_port_on(f)) keshi_io_release(keshi_port_on(f)->io);
    errno = saved_errno;
    return result;
}

API int PerlIO_has_base(PerlIO *f) { return has_layer(f) && (*f)->tab->Get_base; }
API int PerlIO_has_cntptr(PerlIO *f) { return has_layer(f) && (*f)->tab->Get_ptr && (*f)->tab->Get_cnt; }
API int PerlIO_canset_cnt(PerlIO *f) { return has_layer(f) && (*f)->tab->Set_ptrcnt; }

API int PerlIO_fast_gets(PerlIO *f) {
    return PerlIO_canset_cnt(f) && (keshi_port_on(f) || (*f)->flags & PERLIO_F_FASTGETS);
}

/* Those of the whole handle, even if a layer in C is on top. 0 if it is closed. */
static U32 flags_of(PerlIO *f) {
    dTHX;
    if (keshi_port_on(f)) keshi_io_port(keshi_port_on(f)->io);
    return has_layer(f) ? (*f)->flags : 0;
}

API int PerlIO_isutf8(PerlIO *f) {
    const U32 flags = flags_of(f);
    return flags ? cBOOL(flags & PERLIO_F_UTF8) : -1;
}

API char *PerlIO_modestr(PerlIO *f, char *buffer) {
    const U32 flags = flags_of(f), both = PERLIO_F_CANREAD | PERLIO_F_CANWRITE;
    const char *first = flags & PERLIO_F_APPEND ? "a" : flags & PERLIO_F_CANREAD ? "r" : flags & both ? "w" : "";
    return strcat(strcpy(buffer, first), (flags & both) == both ? "+" : "");
}

API void PerlIO_save_errno(PerlIO *f) {
    const int number = errno;
    if (!PerlIOValid(f)) return;
    PerlIOBase(f)->err = number;
    PerlIOBase(f)->flags |= PERLIO_F_ERROR;
}

API void PerlIO_restore_errno(PerlIO *f) {
    if (PerlIOValid(f)) errno = PerlIOBase(f)->err;
}

API int PerlIO_getc(PerlIO *f) {
    U8 byte;
    return PerlIO_read(f, &byte, 1) == 1 ? byte : EOF;
}

API int PerlIO_ungetc(PerlIO *f, int code) {
    const U8 byte = (U8)code;
    return code != EOF && PerlIO_unread(f, &byte, 1) == 1 ? code : EOF;
}

API int PerlIO_putc(PerlIO *f, int code) {
    const U8 byte = (U8)code;
    return (int)PerlIO_write(f, &byte, 1);
}

API int PerlIO_puts(PerlIO *f, const char *text) { return (int)PerlIO_write(f, text, strlen(text)); }

API int PerlIO_vprintf(PerlIO *f, const char *pattern, va_list arguments) {
    dTHX;
    va_list copy;
    va_copy(copy, arguments);
    SV *const text = vnewSVpvf(pattern, &copy);
    va_end(copy);
    ENTER;
    SAVEFREESV(text);
    STRLEN length;
    const char *const bytes = SvPV_const(text, length);
    const SSize_t written = PerlIO_write(f, bytes, length);
    LEAVE;
    return (int)written;
}

#define PRINT_TO(f) \
    va_list arguments; \
    va_start(arguments, pattern); \
    const int written = PerlIO_vprintf(f, pattern, arguments); \
    va_end(arguments); \
    return written

API int PerlIO_printf(PerlIO *f, const char *pattern, ...) { PRINT_TO(f); }
API int PerlIO_stdoutf(const char *pattern, ...) { PRINT_TO(PerlIO_stdout()); }

/* Only a perl that was built for debugging prints these. */
API void PerlIO_debug(const char *pattern, ...) { PERL_UNUSED_ARG(pattern); }

API void PerlIO_rewind(PerlIO *f) {
    PerlIO_seek(f, 0, SEEK_SET);
    PerlIO_clearerr(f);
}

API int PerlIO_getpos(PerlIO *f, SV *saved) {
    dTHX;
    const Off_t position = PerlIO_tell(f);
    sv_setpvn(saved, (const char *)&position, sizeof position);
    return position == -1 ? -1 : 0;
}

API int PerlIO_setpos(PerlIO *f, SV *saved) {
    dTHX;
    Off_t position;
    STRLEN length = 0;
    const char *const bytes = SvOK(saved) ? SvPV_const(saved, length) : NULL;
    if (!bytes || length != sizeof position) return invalid();
    memcpy(&position, bytes, sizeof position);
    return PerlIO_seek(f, position, SEEK_SET);
}
