/* Errors and warnings made from a pattern. */
#include "internal.h"

API SV *Perl_mess_sv(pTHX_ SV *message, bool may_reuse) {
    if (!may_reuse) message = sv_mortalcopy(message);
    if (SvROK(message)) return message;
    STRLEN length;
    const char *text = SvPV_force(message, length);
    if (!length || text[length - 1] != '\n') sv_catsv(message, Perl_keshi_location(aTHX));
    return message;
}

API SV *Perl_vmess(pTHX_ const char *pattern, va_list *arguments) {
    return mess_sv(Perl_keshi_format(aTHX_ pattern, arguments), true);
}

/* With no pattern, it throws $@ again. */
API void Perl_vcroak(pTHX_ const char *pattern, va_list *arguments) {
    croak_sv(pattern ? vmess(pattern, arguments) : mess_sv(ERRSV, false));
}

API void Perl_vwarn(pTHX_ const char *pattern, va_list *arguments) { warn_sv(vmess(pattern, arguments)); }

API void Perl_vwarner(pTHX_ U32 categories, const char *pattern, va_list *arguments) {
    Perl_keshi_warner(aTHX_ categories, vmess(pattern, arguments));
}

API void Perl_vfatal_warner(pTHX_ U32 categories, const char *pattern, va_list *arguments) {
    PERL_UNUSED_ARG(categories);
    vcroak(pattern, arguments);
}

API void Perl_croak_no_modify(void) {
    Perl_croak_nocontext("Modification of a read-only value attempted");
}

API void Perl_croak_memory_wrap(void) { Perl_croak_nocontext("panic: memory wrap"); }

API void Perl_croak_xs_usage(const CV *cv, const char *parameters) {
    dTHX;
    GV *gv = CvGV((CV *)cv);
    if (!gv) Perl_croak(aTHX_ "Usage: CODE(0x%" UVxf ")(%s)", PTR2UV(cv), parameters);
    const char *package = GvSTASH(gv) ? HvNAME(GvSTASH(gv)) : NULL;
    Perl_croak(aTHX_ "Usage: %s%s%s(%s)", package ? package : "", package ? "::" : "", GvNAME(gv), parameters);
}
