/* Where handles and scalars meet. */
#include "layers.h"

API IO *Perl_sv_2io(pTHX_ SV *sv) {
    while (SvTYPE(sv) != SVt_PVIO && !isGV(sv) && SvROK(sv) && SvRV(sv) != sv) {
        sv = SvRV(sv);
        SvGETMAGIC(sv);
    }
    if (SvTYPE(sv) == SVt_PVIO) return MUTABLE_IO(sv);
    if (isGV(sv)) {
        if (!GvIO(sv)) croak("Bad filehandle: %" HEKf, HEKfARG(GvNAME_HEK(sv)));
        return GvIO(sv);
    }
    if (!SvOK(sv)) croak(PL_no_usym, "filehandle");
    IO *const io = GvIO(gv_fetchsv_nomg(sv, 0, SVt_PVIO));
    if (!io) croak("Bad filehandle: %" SVf, SVfARG(sv));
    return io;
}

static IO *object_of(PerlIO *f) {
    if (!keshi_port_on(f)) Perl_keshi_refuse("read a record from or print to the inside of a layer");
    return keshi_port_on(f)->io;
}

API char *Perl_sv_gets(pTHX_ SV *sv, PerlIO *f, SSize_t kept) {
    if (!has_layer(f)) return NULL;
    if (!kept) return keshi_io_read_record(object_of(f), sv) ? SvPV_force_nomg_nolen(sv) : NULL;
    SV *const record = newSV(0);
    ENTER;
    SAVEFREESV(record);
    const bool is_read = keshi_io_read_record(object_of(f), record);
    STRLEN length;
    SvPV_force_nomg(sv, length);
    SvCUR_set(sv, MIN(length, (STRLEN)kept));
    sv_catsv_nomg(sv, record);
    LEAVE;
    return is_read ? SvPV_force_nomg_nolen(sv) : NULL;
}

API bool Perl_do_print(pTHX_ SV *sv, PerlIO *f) { return !sv || (has_layer(f) && keshi_io_print(object_of(f), sv)); }

API PerlIO *Perl_keshi_error_log(void) {
    dTHX;
    IO *const io = GvIO(PL_stderrgv);
    return io && IoOFP(io) ? IoOFP(io) : PerlIO_stderr();
}

API void Perl_do_sv_dump(pTHX_ I32 level, PerlIO *f, SV *sv, I32 depth, I32 deepest, bool shows_ops, STRLEN longest) {
    PERL_UNUSED_ARG(shows_ops);
    PERL_UNUSED_ARG(longest);
    STRLEN length;
    SV *const text = keshi_dump_text(sv, deepest - depth);
    const char *line = SvPV_const(text, length);
    for (const char *const end = line + length; line < end; line += length) {
        const char *const newline = memchr(line, '\n', end - line);
        length = (newline ? newline + 1 : end) - line;
        PerlIO_printf(f, "%*s", 4 * level, "");
        PerlIO_write(f, line, length);
    }
}
