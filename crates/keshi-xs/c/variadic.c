/* The forms of the printf-like functions that take their arguments directly, with and without an interpreter. */
#include "internal.h"

#define WITH_ARGUMENTS(statement) \
    va_list arguments; \
    va_start(arguments, pattern); \
    statement; \
    va_end(arguments)
#define RETURN_WITH_ARGUMENTS(call) \
    WITH_ARGUMENTS(__auto_type result = call); \
    return result

API void Perl_sv_catpvf(pTHX_ SV *sv, const char *pattern, ...) {
    WITH_ARGUMENTS(sv_vcatpvf(sv, pattern, &arguments));
}

API void Perl_sv_catpvf_nocontext(SV *sv, const char *pattern, ...) {
    dTHX;
    WITH_ARGUMENTS(sv_vcatpvf(sv, pattern, &arguments));
}

API void Perl_sv_catpvf_mg(pTHX_ SV *sv, const char *pattern, ...) {
    WITH_ARGUMENTS(sv_vcatpvf_mg(sv, pattern, &arguments));
}

API void Perl_sv_catpvf_mg_nocontext(SV *sv, const char *pattern, ...) {
    dTHX;
    WITH_ARGUMENTS(sv_vcatpvf_mg(sv, pattern, &arguments));
}

API void Perl_sv_setpvf(pTHX_ SV *sv, const char *pattern, ...) {
    WITH_ARGUMENTS(sv_vsetpvf(sv, pattern, &arguments));
}

API void Perl_sv_setpvf_nocontext(SV *sv, const char *pattern, ...) {
    dTHX;
    WITH_ARGUMENTS(sv_vsetpvf(sv, pattern, &arguments));
}

API void Perl_sv_setpvf_mg(pTHX_ SV *sv, const char *pattern, ...) {
    WITH_ARGUMENTS(sv_vsetpvf_mg(sv, pattern, &arguments));
}

API void Perl_sv_setpvf_mg_nocontext(SV *sv, const char *pattern, ...) {
    dTHX;
    WITH_ARGUMENTS(sv_vsetpvf_mg(sv, pattern, &arguments));
}

API SV *Perl_newSVpvf(pTHX_ const char *pattern, ...) {
    RETURN_WITH_ARGUMENTS(vnewSVpvf(pattern, &arguments));
}

API SV *Perl_newSVpvf_nocontext(const char *pattern, ...) {
    dTHX;
    RETURN_WITH_ARGUMENTS(vnewSVpvf(pattern, &arguments));
}

API char *Perl_form(pTHX_ const char *pattern, ...) {
    RETURN_WITH_ARGUMENTS(vform(pattern, &arguments));
}

API char *Perl_form_nocontext(const char *pattern, ...) {
    dTHX;
    RETURN_WITH_ARGUMENTS(vform(pattern, &arguments));
}

API SV *Perl_mess(pTHX_ const char *pattern, ...) {
    RETURN_WITH_ARGUMENTS(vmess(pattern, &arguments));
}

API SV *Perl_mess_nocontext(const char *pattern, ...) {
    dTHX;
    RETURN_WITH_ARGUMENTS(vmess(pattern, &arguments));
}

API void Perl_croak(pTHX_ const char *pattern, ...) {
    WITH_ARGUMENTS(vcroak(pattern, &arguments));
}

API void Perl_croak_nocontext(const char *pattern, ...) {
    dTHX;
    WITH_ARGUMENTS(vcroak(pattern, &arguments));
}

API OP *Perl_die(pTHX_ const char *pattern, ...) {
    WITH_ARGUMENTS(vcroak(pattern, &arguments));
}

API OP *Perl_die_nocontext(const char *pattern, ...) {
    dTHX;
    WITH_ARGUMENTS(vcroak(pattern, &arguments));
}

API void Perl_warn(pTHX_ const char *pattern, ...) {
    WITH_ARGUMENTS(vwarn(pattern, &arguments));
}

API void Perl_warn_nocontext(const char *pattern, ...) {
    dTHX;
    WITH_ARGUMENTS(vwarn(pattern, &arguments));
}

API void Perl_warner(pTHX_ U32 categories, const char *pattern, ...) {
    WITH_ARGUMENTS(vwarner(categories, pattern, &arguments));
}

API void Perl_warner_nocontext(U32 categories, const char *pattern, ...) {
    dTHX;
    WITH_ARGUMENTS(vwarner(categories, pattern, &arguments));
}

API void Perl_fatal_warner(pTHX_ U32 categories, const char *pattern, ...) {
    WITH_ARGUMENTS(vfatal_warner(categories, pattern, &arguments));
}

API void Perl_ck_warner(pTHX_ U32 categories, const char *pattern, ...) {
    if (!Perl_ckwarn(aTHX_ categories)) return;
    WITH_ARGUMENTS(vwarner(categories, pattern, &arguments));
}

API void Perl_ck_warner_d(pTHX_ U32 categories, const char *pattern, ...) {
    if (!Perl_ckwarn_d(aTHX_ categories)) return;
    WITH_ARGUMENTS(vwarner(categories, pattern, &arguments));
}

API __attribute__noreturn__ void Perl_noperl_die(const char *pattern, ...) {
    WITH_ARGUMENTS(vfprintf(stderr, pattern, arguments));
    exit(1);
}

API int Perl_my_vsnprintf(char *buffer, Size_t size, const char *pattern, va_list arguments) {
    const int length = vsnprintf(buffer, size, pattern, arguments);
    if (length < 0 || (size && (Size_t)length >= size)) Perl_croak_nocontext("panic: my_vsnprintf buffer overflow");
    return length;
}

API int Perl_my_snprintf(char *buffer, Size_t size, const char *pattern, ...) {
    RETURN_WITH_ARGUMENTS(my_vsnprintf(buffer, size, pattern, arguments));
}
