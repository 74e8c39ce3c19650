/* The functions for scalars that are made of others. */
#include "internal.h"

API bool Perl_keshi_is_immortal(const SV *sv) {
    dTHX;
    return sv == &PL_sv_undef || sv == &PL_sv_yes || sv == &PL_sv_no || sv == &PL_sv_zero || sv == &PL_sv_placeholder;
}

API void Perl_keshi_make_writable(SV *sv) {
    if (!SvIMMORTAL(sv)) sv->keshi_bits &= ~KESHI_READ_ONLY;
}

API U32 *Perl_keshi_scratch(void) {
    static __thread U32 zero;
    zero = 0;
    return &zero;
}

API void Perl_sv_free(pTHX_ SV *sv) { SvREFCNT_dec(sv); }
API SV *Perl_sv_newref(pTHX_ SV *sv) { return SvREFCNT_inc(sv); }

API SV *Perl_newSVpvn(pTHX_ const char *text, STRLEN length) { return newSVpvn_flags(text, length, 0); }
API SV *Perl_newSVpv(pTHX_ const char *text, STRLEN length) {
    return newSVpvn(text, length || !text ? length : strlen(text));
}
API SV *Perl_newSVsv(pTHX_ SV *sv) { return newSVsv_flags(sv, SV_GMAGIC); }
API SV *Perl_newRV(pTHX_ SV *sv) { return newRV_noinc(SvREFCNT_inc(sv)); }
API SV *Perl_sv_mortalcopy_flags(pTHX_ SV *sv, U32 flags) {
    return sv ? sv_2mortal(newSVsv_flags(sv, flags)) : sv_newmortal();
}
API SV *Perl_sv_mortalcopy(pTHX_ SV *sv) { return sv_mortalcopy_flags(sv, SV_GMAGIC); }

API SV *Perl_newSVpvn_share(pTHX_ const char *text, I32 length, U32 code) {
    PERL_UNUSED_ARG(code);
    return newSVpvn_utf8(text, abs(length), length < 0);
}

API SV *Perl_newSVpv_share(pTHX_ const char *text, U32 code) { return newSVpvn_share(text, (I32)strlen(text), code); }

API SV *Perl_keshi_new_buffer(pTHX_ STRLEN length) {
    SV *const sv = newSV(0);
    sv_setpv_bufsize(sv, 0, length);
    return sv;
}

API char *Perl_sv_setpv_bufsize(pTHX_ SV *sv, STRLEN length, STRLEN room) {
    sv_setpvs(sv, "");
    char *const start = SvGROW(sv, MAX(length, room) + 1);
    start[length] = '\0';
    SvCUR_set(sv, length);
    return start;
}

API void Perl_sv_usepvn_flags(pTHX_ SV *sv, char *block, STRLEN length, U32 flags) {
    if (block) {
        const bool is_utf8 = SvUTF8(sv);
        if (SvREADONLY(sv)) croak_no_modify();
        sv_set_undef(sv);
        if (!(flags & SV_HAS_TRAILING_NUL)) (block = saferealloc(block, length + 1))[length] = '\0';
        SvPV_free(sv);
        SvPV_set(sv, block);
        SvCUR_set(sv, length);
        SvLEN_set(sv, length + 1);
        KESHI_ONLY(sv, KESHI_POK | (is_utf8 ? SVf_UTF8 : 0));
        SvTAINT(sv);
    } else {
        sv_set_undef(sv);
    }
    if (flags & SV_SMAGIC) SvSETMAGIC(sv);
}

API void Perl_sv_usepvn(pTHX_ SV *sv, char *block, STRLEN length) { sv_usepvn_flags(sv, block, length, 0); }
API void Perl_sv_usepvn_mg(pTHX_ SV *sv, char *block, STRLEN length) { sv_usepvn_flags(sv, block, length, SV_SMAGIC); }

API void Perl_sv_setsv(pTHX_ SV *sv, SV *source) { sv_setsv_flags(sv, source, SV_GMAGIC); }
API void Perl_sv_setpv(pTHX_ SV *sv, const char *text) { sv_setpvn(sv, text, text ? strlen(text) : 0); }
API void Perl_sv_setrv_inc(pTHX_ SV *sv, SV *referent) { sv_setrv_noinc(sv, SvREFCNT_inc(referent)); }
API void Perl_sv_setiv_mg(pTHX_ SV *sv, IV number) { sv_setiv(sv, number), SvSETMAGIC(sv); }
API void Perl_sv_setuv_mg(pTHX_ SV *sv, UV number) { sv_setuv(sv, number), SvSETMAGIC(sv); }
API void Perl_sv_setnv_mg(pTHX_ SV *sv, NV number) { sv_setnv(sv, number), SvSETMAGIC(sv); }
API void Perl_sv_setsv_mg(pTHX_ SV *sv, SV *source) { sv_setsv(sv, source), SvSETMAGIC(sv); }
API void Perl_sv_setpv_mg(pTHX_ SV *sv, const char *text) { sv_setpv(sv, text), SvSETMAGIC(sv); }
API void Perl_sv_setpvn_mg(pTHX_ SV *sv, const char *text, STRLEN length) {
    sv_setpvn(sv, text, length), SvSETMAGIC(sv);
}
API void Perl_sv_setrv_inc_mg(pTHX_ SV *sv, SV *referent) { sv_setrv_inc(sv, referent), SvSETMAGIC(sv); }
API void Perl_sv_setrv_noinc_mg(pTHX_ SV *sv, SV *referent) { sv_setrv_noinc(sv, referent), SvSETMAGIC(sv); }

API void Perl_sv_replace(pTHX_ SV *sv, SV *source) {
    sv_setsv_nomg(sv, source);
    SvREFCNT_dec(source);
}

API void Perl_sv_catpv_flags(pTHX_ SV *sv, const char *text, I32 flags) {
    if (text) sv_catpvn_flags(sv, text, strlen(text), flags);
}

API void Perl_sv_catpv(pTHX_ SV *sv, const char *text) { sv_catpv_flags(sv, text, SV_GMAGIC); }
API void Perl_sv_catpvn(pTHX_ SV *sv, const char *text, STRLEN length) { sv_catpvn_flags(sv, text, length, SV_GMAGIC); }
API void Perl_sv_catsv(pTHX_ SV *sv, SV *source) { sv_catsv_flags(sv, source, SV_GMAGIC); }
API void Perl_sv_catpv_mg(pTHX_ SV *sv, const char *text) { sv_catpv(sv, text), SvSETMAGIC(sv); }
API void Perl_sv_catpvn_mg(pTHX_ SV *sv, const char *text, STRLEN length) {
    sv_catpvn(sv, text, length), SvSETMAGIC(sv);
}
API void Perl_sv_catsv_mg(pTHX_ SV *sv, SV *source) { sv_catsv(sv, source), SvSETMAGIC(sv); }
API void Perl_sv_copypv(pTHX_ SV *sv, SV *source) { sv_copypv_flags(sv, source, SV_GMAGIC); }

API void Perl_sv_insert(pTHX_ SV *sv, STRLEN at, STRLEN count, const char *text, STRLEN length) {
    sv_insert_flags(sv, at, count, text, length, SV_GMAGIC);
}

API IV Perl_sv_2iv(pTHX_ SV *sv) { return SvIV(sv); }
API UV Perl_sv_2uv(pTHX_ SV *sv) { return SvUV(sv); }
API NV Perl_sv_2nv(pTHX_ SV *sv) { return SvNV(sv); }
API bool Perl_sv_2bool(pTHX_ SV *sv) { return SvTRUE(sv); }
API I32 Perl_sv_true(pTHX_ SV *sv) { return SvTRUE(sv); }
API char *Perl_sv_2pv(pTHX_ SV *sv, STRLEN *length) { return sv_2pv_flags(sv, length, SV_GMAGIC); }
API char *Perl_sv_2pvbyte(pTHX_ SV *sv, STRLEN *length) { return sv_2pvbyte_flags(sv, length, SV_GMAGIC); }
API char *Perl_sv_2pvutf8(pTHX_ SV *sv, STRLEN *length) { return sv_2pvutf8_flags(sv, length, SV_GMAGIC); }
API char *Perl_sv_pvn_force(pTHX_ SV *sv, STRLEN *length) { return sv_pvn_force_flags(sv, length, SV_GMAGIC); }
API STRLEN Perl_sv_utf8_upgrade(pTHX_ SV *sv) { return sv_utf8_upgrade_flags(sv, SV_GMAGIC); }
API bool Perl_sv_utf8_downgrade(pTHX_ SV *sv, bool may_fail) {
    return sv_utf8_downgrade_flags(sv, may_fail, SV_GMAGIC);
}
API void Perl_sv_force_normal(pTHX_ SV *sv) { sv_force_normal_flags(sv, 0); }
API void Perl_sv_unref(pTHX_ SV *sv) { sv_unref_flags(sv, 0); }

API char *Perl_sv_pvbyten_force(pTHX_ SV *sv, STRLEN *length) {
    sv_pvn_force(sv, NULL);
    sv_utf8_downgrade_nomg(sv, FALSE);
    return sv_pvn_force_nomg(sv, length);
}

API char *Perl_sv_pvutf8n_force(pTHX_ SV *sv, STRLEN *length) {
    sv_pvn_force(sv, NULL);
    sv_utf8_upgrade_nomg(sv);
    return sv_pvn_force_nomg(sv, length);
}

API SV *Perl_sv_2num(pTHX_ SV *sv) {
    SV *const converted = SvAMAGIC(sv) ? AMG_CALLunary(sv, numer_amg) : NULL;
    if (converted && (!SvROK(converted) || SvRV(converted) != SvRV(sv))) return sv_2num(converted);
    return SvROK(sv) ? sv_2mortal(newSVuv(PTR2UV(SvRV(sv)))) : sv;
}

API STRLEN Perl_sv_len(pTHX_ SV *sv) {
    STRLEN length = 0;
    if (sv) (void)SvPV(sv, length);
    return length;
}

API STRLEN Perl_sv_len_utf8(pTHX_ SV *sv) { return sv_len_utf8_flags(sv, SV_GMAGIC); }

API STRLEN Perl_sv_pos_u2b_flags(pTHX_ SV *sv, STRLEN characters, STRLEN *count, U32 flags) {
    STRLEN size;
    const U8 *const start = (U8 *)SvPV_flags(sv, size, flags);
    const U8 *const at = utf8_hop_forward(start, (SSize_t)MIN(characters, size), start + size);
    if (count) *count = utf8_hop_forward(at, (SSize_t)MIN(*count, size), start + size) - at;
    return at - start;
}

API STRLEN Perl_sv_pos_b2u_flags(pTHX_ SV *sv, STRLEN offset, U32 flags) {
    STRLEN size;
    const U8 *const start = (U8 *)SvPV_flags(sv, size, flags);
    if (offset > size) Perl_croak(aTHX_ "panic: sv_pos_b2u: bad byte offset");
    return utf8_length(start, start + offset);
}

API void Perl_sv_pos_u2b(pTHX_ SV *sv, I32 *offset, I32 *count) {
    STRLEN wide_count = count ? *count : 0;
    if (!sv) return;
    *offset = (I32)sv_pos_u2b_flags(sv, *offset, &wide_count, SV_GMAGIC);
    if (count) *count = (I32)wide_count;
}

API void Perl_sv_pos_b2u(pTHX_ SV *sv, I32 *offset) {
    if (sv) *offset = (I32)sv_pos_b2u_flags(sv, *offset, SV_GMAGIC);
}

API I32 Perl_sv_cmp(pTHX_ SV *const left, SV *const right) { return sv_cmp_flags(left, right, SV_GMAGIC); }
API I32 Perl_sv_cmp_locale(pTHX_ SV *const left, SV *const right) {
    return sv_cmp_locale_flags(left, right, SV_GMAGIC);
}
API I32 Perl_sv_eq(pTHX_ SV *left, SV *right) { return sv_eq_flags(left, right, SV_GMAGIC); }

static SV *overloaded_test(pTHX_ SV **left, SV **right, U32 flags, int operation) {
    if (!*left) *left = &PL_sv_undef;
    if (!*right) *right = &PL_sv_undef;
    if (flags & SV_GMAGIC) SvGETMAGIC(*left), SvGETMAGIC(*right);
    return flags & SV_SKIP_OVERLOAD ? NULL : amagic_call(*left, *right, operation, 0);
}

API bool Perl_sv_numeq_flags(pTHX_ SV *left, SV *right, U32 flags) {
    SV *const answer = overloaded_test(aTHX_ &left, &right, flags, eq_amg);
    return answer ? SvTRUE(answer) : keshi_compare_numbers(sv_2num(left), sv_2num(right), 0) == 0;
}

API bool Perl_sv_streq_flags(pTHX_ SV *left, SV *right, U32 flags) {
    SV *const answer = overloaded_test(aTHX_ &left, &right, flags, seq_amg);
    return answer ? SvTRUE(answer) : sv_eq_flags(left, right, 0);
}

API void Perl_sv_inc(pTHX_ SV *sv) {
    if (sv) SvGETMAGIC(sv), sv_inc_nomg(sv);
}

API void Perl_sv_dec(pTHX_ SV *sv) {
    if (sv) SvGETMAGIC(sv), sv_dec_nomg(sv);
}

API const char *Perl_sv_vstring_get(pTHX_ SV *sv, STRLEN *length) {
    const MAGIC *const mg = SvVSTRING_mg(sv);
    if (mg && length) *length = mg->mg_len;
    return mg ? mg->mg_ptr : NULL;
}

API void Perl_taint_proper(pTHX_ const char *format, const char *operation) {
    PERL_UNUSED_ARG(format);
    if (PL_tainted) keshi_refuse_taint(operation);
}

API REGEXP *Perl_get_re_arg(pTHX_ SV *sv) {
    if (!sv) return NULL;
    SvGETMAGIC(sv);
    if (SvROK(sv)) sv = SvRV(sv);
    return isREGEXP(sv) ? (REGEXP *)sv : NULL;
}

API REGEXP *Perl_pregcomp(pTHX_ SV *source, U32 flags) { return (REGEXP *)keshi_compile_pattern(source, flags); }

API I32 Perl_pregexec(pTHX_ REGEXP *rx, char *from, char *end, char *start, SSize_t least, SV *subject,
                      U32 is_uncopied) {
    PERL_UNUSED_ARG(is_uncopied);
    return keshi_match((SV *)rx, start, end - start, from - start, subject && SvUTF8(subject))
        && RX_OFFS_END(rx, 0) >= from - start + least;
}

API const char *Perl_get_regex_charset_name(U32 flags, STRLEN *length) {
    static const char *const names[] = {"d", "l", "u", "a", "aa", "?", "?", "?"};
    *length = strlen(names[get_regex_charset(flags)]);
    return names[get_regex_charset(flags)];
}
