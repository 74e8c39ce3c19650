/* Functions whose work is done by one of Perl's own subs or built-in functions. */
#include "internal.h"

/* Calls on a stack of its own, since the caller may have pushed without a PUTBACK. The results are mortal. */
static AV *call_aside(pTHX_ SV *code, I32 flags, SV *first, SV **others, SSize_t count) {
    dSP;
    AV *results = (AV *)sv_2mortal((SV *)newAV());
    PUSHSTACKi(PERLSI_MAGIC);
    PUSHMARK(SP);
    EXTEND(SP, count + 1);
    if (first) PUSHs(first);
    for (SSize_t i = 0; i < count; i++) PUSHs(others[i] ? others[i] : &PL_sv_undef);
    PUTBACK;
    count = call_sv(code, flags);
    SPAGAIN;
    for (SSize_t i = 1 - count; i <= 0; i++) av_push(results, newSVsv(SP[i]));
    SP -= count;
    PUTBACK;
    POPSTACK;
    return results;
}

/* A name without a package is a method of the first argument. */
API SV *Perl_keshi_call_scalar(pTHX_ const char *name, SV *first, SV **others, SSize_t count) {
    const I32 flags = G_SCALAR | (strchr(name, ':') ? 0 : G_METHOD);
    return *av_fetch(call_aside(aTHX_ sv_2mortal(newSVpv(name, 0)), flags, first, others, count), 0, false);
}

static SV *mortal_text(pTHX_ const char *start, const char *end, bool is_utf8) {
    return newSVpvn_flags(start, end - start, SVs_TEMP | (is_utf8 ? SVf_UTF8 : 0));
}

API void Perl_packlist(pTHX_ SV *target, const char *pattern, const char *pattern_end, SV **items, SV **items_end) {
    SV *whole = mortal_text(aTHX_ pattern, pattern_end, false);
    (void)SvPV_force_nolen(target);
    sv_catsv(target, keshi_call_scalar("CORE::pack", whole, items, items_end - items));
}

API SSize_t Perl_unpackstring(pTHX_ const char *pattern, const char *pattern_end, const char *s, const char *end,
                              U32 flags) {
    /* These two flags have no public names. */
    const bool is_utf8 = flags & 0x08, wants_one = flags & 0x10;
    SV *text = mortal_text(aTHX_ s, end, is_utf8), *whole = mortal_text(aTHX_ pattern, pattern_end, false);
    SV *unpack = newSVpvs_flags("CORE::unpack", SVs_TEMP);
    AV *results = call_aside(aTHX_ unpack, wants_one ? G_SCALAR : G_LIST, whole, &text, 1);
    const SSize_t count = av_count(results);
    dSP;
    EXTEND(SP, count);
    for (SSize_t i = 0; i < count; i++) mPUSHs(av_shift(results));
    PUTBACK;
    return count;
}

/* The items are those after `mark`, up to and including `last`. */
API void Perl_do_join(pTHX_ SV *target, SV *separator, SV **mark, SV **last) {
    SV *joined = keshi_call_scalar("CORE::join", separator, mark + 1, last - mark);
    sv_setsv_mg(target, joined);
}

API void Perl_do_sprintf(pTHX_ SV *target, SSize_t count, SV **items) {
    STRLEN length;
    const char *pattern = SvPV(*items, length);
    SV *text = Perl_keshi_sprintf(aTHX_ pattern, length, SvUTF8(*items), items + 1, count - 1);
    sv_setsv_mg(target, text);
}

/* C draws from the sequence of Perl's `rand`, so that `srand` makes both repeatable. */
API NV Perl_keshi_rand(pTHX) {
    ENTER;
    SAVETMPS;
    const NV number = SvNV(keshi_call_scalar("CORE::rand", NULL, NULL, 0));
    FREETMPS;
    LEAVE;
    return number;
}

API void Perl_keshi_srand(pTHX_ U32 start) { keshi_call_scalar("CORE::srand", sv_2mortal(newSVuv(start)), NULL, 0); }

static SV *call_posix(pTHX_ const char *name, SV *first, SV *second) {
    if (!get_cv(name, 0)) {
        dSP;
        PUSHSTACKi(PERLSI_REQUIRE);
        Perl_load_module(aTHX_ PERL_LOADMOD_NOIMPORT, newSVpvs("POSIX"), NULL);
        POPSTACK;
    }
    return keshi_call_scalar(name, first, &second, second != NULL);
}

/* Perl_setlocale and Perl_localeconv, whose short names are the C library's. */
API const char *Perl_keshi_setlocale(int category, const char *name) {
    dTHX;
    SV *wanted = name ? sv_2mortal(newSVpv(name, 0)) : NULL;
    SV *now = call_posix(aTHX_ "POSIX::setlocale", sv_2mortal(newSViv(category)), wanted);
    return SvOK(now) ? setlocale(category, NULL) : NULL;
}

API HV *Perl_keshi_localeconv(pTHX) {
    SV *fields = call_posix(aTHX_ "POSIX::localeconv", NULL, NULL);
    return (HV *)SvRV(fields);
}

API char *Perl_sv_recode_to_utf8(pTHX_ SV *sv, SV *encoding) {
    if (SvPOK(sv) && !SvUTF8(sv) && !IN_BYTES && SvROK(encoding)) {
        SV *text = keshi_call_scalar("decode", encoding, &sv, 1);
        sv_setsv_nomg(sv, text);
        sv_utf8_upgrade_nomg(sv);
    }
    return SvPOKp(sv) ? SvPVX(sv) : NULL;
}

API bool Perl_sv_cat_decode(pTHX_ SV *target, SV *encoding, SV *source, int *offset, char *terminator, int length) {
    if (!SvPOK(source) || !SvPOK(target) || !SvROK(encoding)) Perl_croak(aTHX_ "Invalid argument to sv_cat_decode");
    SV *position = sv_2mortal(newSViv(*offset));
    SV *arguments[] = {target, source, position, mortal_text(aTHX_ terminator, terminator + length, false)};
    SV *is_found = keshi_call_scalar("cat_decode", encoding, arguments, C_ARRAY_LENGTH(arguments));
    *offset = SvIV(position);
    return SvTRUE(is_found);
}

API void Perl_hv_clear_placeholders(pTHX_ HV *hv) {
    keshi_call_scalar("Internals::hv_clear_placeholders", sv_2mortal(newRV((SV *)hv)), NULL, 0);
}

/* Compiles code that is known to be right, and leaves $@ alone. */
static SV *evaluate(pTHX_ const char *source) {
    ENTER;
    save_scalar(PL_errgv);
    SV *result = sv_mortalcopy(eval_pv(source, true));
    LEAVE;
    return result;
}

/* Calls a sub that is compiled once for each interpreter. */
static SV *call_source(pTHX_ const char *source, SV *first, SV *second) {
    SV *code = *hv_fetch(PL_modglobal, source, strlen(source), true);
    if (!SvROK(code)) sv_setsv(code, evaluate(aTHX_ source));
    return *av_fetch(call_aside(aTHX_ code, G_SCALAR, first, &second, 1), 0, false);
}

API bool Perl_sv_regex_global_pos_get(pTHX_ SV *sv, STRLEN *position, U32 flags) {
    SV *found = call_source(aTHX_ flags & SV_POSBYTES ? "sub { use bytes; pos $_[0] }" : "sub { pos $_[0] }", sv, NULL);
    if (SvOK(found)) *position = SvUV(found);
    return SvOK(found);
}

/* A position that is negative counts from the end. */
API void Perl_sv_regex_global_pos_set(pTHX_ SV *sv, STRLEN position, U32 flags) {
    call_source(aTHX_ flags & SV_POSBYTES ? "sub { use bytes; pos($_[0]) = $_[1] }" : "sub { pos($_[0]) = $_[1] }", sv,
                sv_2mortal(newSViv(position)));
}

API void Perl_sv_regex_global_pos_clear(pTHX_ SV *sv) { call_source(aTHX_ "sub { pos($_[0]) = $_[1] }", sv, NULL); }

API char *Perl_scan_vstring(pTHX_ const char *s, const char *end, SV *target) {
    const char *digits = s + (*s == 'v'), *stop = digits;
    while (stop < end && (isDIGIT(*stop) || *stop == '_' || (*stop == '.' && stop + 1 < end && isDIGIT(stop[1]))))
        stop++;
    if (stop == digits || !isDIGIT(*digits)) Perl_croak(aTHX_ "Invalid version format (non-numeric data)");
    const int length = stop - digits;
    /* With two dots it is a version even without the letter, and it remembers how it was spelled. */
    const bool is_bare = digits == s && memchr(s, '.', length) != memrchr(s, '.', length);
    sv_setsv(target, evaluate(aTHX_ form("%s%.*s", is_bare ? "" : "v", length, digits)));
    return (char *)stop;
}
