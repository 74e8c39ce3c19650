/* Magic. */
#ifndef KESHI_MG_H
#define KESHI_MG_H

struct mgvtbl {
    int (*svt_get)(pTHX_ SV *sv, MAGIC *mg);
    int (*svt_set)(pTHX_ SV *sv, MAGIC *mg);
    U32 (*svt_len)(pTHX_ SV *sv, MAGIC *mg);
    int (*svt_clear)(pTHX_ SV *sv, MAGIC *mg);
    int (*svt_free)(pTHX_ SV *sv, MAGIC *mg);
    int (*svt_copy)(pTHX_ SV *sv, MAGIC *mg, SV *element, const char *key, I32 length);
    int (*svt_dup)(pTHX_ MAGIC *mg, CLONE_PARAMS *parameters);
    int (*svt_local)(pTHX_ SV *sv, MAGIC *mg);
};

struct magic {
    MAGIC *mg_moremagic;
    MGVTBL *mg_virtual;
    U16 mg_private;
    char mg_type;
    U8 mg_flags;
    SSize_t mg_len;
    SV *mg_obj;
    char *mg_ptr;
};

struct ufuncs {
    I32 (*uf_val)(pTHX_ IV, SV *);
    I32 (*uf_set)(pTHX_ IV, SV *);
    IV uf_index;
};

#define MGf_TAINTEDDIR 1
#define MGf_MINMATCH 1
#define MGf_REFCOUNTED 2
#define MGf_GSKIP 4
#define MGf_COPY 8
#define MGf_DUP 0x10
#define MGf_LOCAL 0x20
#define MGf_BYTES 0x40

#define PERL_MAGIC_sv '\0'
#define PERL_MAGIC_arylen '#'
#define PERL_MAGIC_rhash '%'
#define PERL_MAGIC_pos '.'
#define PERL_MAGIC_symtab ':'
#define PERL_MAGIC_backref '<'
#define PERL_MAGIC_arylen_p '@'
#define PERL_MAGIC_bm 'B'
#define PERL_MAGIC_overload_table 'c'
#define PERL_MAGIC_regdata 'D'
#define PERL_MAGIC_regdatum 'd'
#define PERL_MAGIC_env 'E'
#define PERL_MAGIC_envelem 'e'
#define PERL_MAGIC_fm 'f'
#define PERL_MAGIC_regex_global 'g'
#define PERL_MAGIC_hints 'H'
#define PERL_MAGIC_hintselem 'h'
#define PERL_MAGIC_isa 'I'
#define PERL_MAGIC_isaelem 'i'
#define PERL_MAGIC_nkeys 'k'
#define PERL_MAGIC_dbfile 'L'
#define PERL_MAGIC_dbline 'l'
#define PERL_MAGIC_shared 'N'
#define PERL_MAGIC_shared_scalar 'n'
#define PERL_MAGIC_collxfrm 'o'
#define PERL_MAGIC_tied 'P'
#define PERL_MAGIC_tiedelem 'p'
#define PERL_MAGIC_tiedscalar 'q'
#define PERL_MAGIC_qr 'r'
#define PERL_MAGIC_sig 'S'
#define PERL_MAGIC_sigelem 's'
#define PERL_MAGIC_taint 't'
#define PERL_MAGIC_uvar 'U'
#define PERL_MAGIC_uvar_elem 'u'
#define PERL_MAGIC_vstring 'V'
#define PERL_MAGIC_vec 'v'
#define PERL_MAGIC_utf8 'w'
#define PERL_MAGIC_destruct 'X'
#define PERL_MAGIC_substr 'x'
#define PERL_MAGIC_nonelem 'Y'
#define PERL_MAGIC_defelem 'y'
#define PERL_MAGIC_lvref '\\'
#define PERL_MAGIC_checkcall ']'
#define PERL_MAGIC_extvalue '^'
#define PERL_MAGIC_ext '~'
#define PERL_MAGIC_UTF8_CACHESIZE 2

KESHI_INLINE U32 keshi_magical(const SV *sv) {
    if (sv->keshi_kind == KESHI_HASH && !(sv->keshi_bits & KESHI_MAGIC)) {
        const U32 flags = keshi_own_fields(sv) ? keshi_own_fields(sv)->magic_flags : 0;
        if (flags == 0 || flags == SVs_RMG) return flags;
    }
    if (sv->keshi_extra || (sv->keshi_kind == KESHI_SCALAR && sv->keshi_tag == KESHI_RICH))
        return Perl_keshi_magic_flags(sv);
    return 0;
}

KESHI_INLINE void keshi_get_magic(pTHX_ SV *sv) {
    if (UNLIKELY(sv->keshi_bits & KESHI_MAGIC || aTHX->Itainting)) Perl_mg_get(aTHX_ sv);
}

KESHI_INLINE void keshi_set_magic(pTHX_ SV *sv) {
    if (UNLIKELY(sv->keshi_bits & (KESHI_MAGIC | KESHI_WATCHED) || sv->keshi_extra)) Perl_mg_set(aTHX_ sv);
}

#define SvGETMAGIC(sv) keshi_get_magic(aTHX_ MUTABLE_SV(sv))
#define SvSETMAGIC(sv) keshi_set_magic(aTHX_ MUTABLE_SV(sv))
#define SvMAGICAL(sv) keshi_magical(KESHI_SV(sv))
#define SvGMAGICAL(sv) (SvMAGICAL(sv) & SVs_GMG)
#define SvSMAGICAL(sv) (SvMAGICAL(sv) & SVs_SMG)
#define SvRMAGICAL(sv) (SvMAGICAL(sv) & SVs_RMG)
#define KESHI_MAGICAL(sv, on, off) Perl_keshi_change_magic_flags(MUTABLE_SV(sv), on, off)
#define SvMAGICAL_on(sv) KESHI_MAGICAL(sv, SVs_GMG | SVs_SMG | SVs_RMG, 0)
#define SvGMAGICAL_on(sv) KESHI_MAGICAL(sv, SVs_GMG, 0)
#define SvSMAGICAL_on(sv) KESHI_MAGICAL(sv, SVs_SMG, 0)
#define SvRMAGICAL_on(sv) KESHI_MAGICAL(sv, SVs_RMG, 0)
#define SvMAGICAL_off(sv) KESHI_MAGICAL(sv, 0, SVs_GMG | SVs_SMG | SVs_RMG)
#define SvGMAGICAL_off(sv) KESHI_MAGICAL(sv, 0, SVs_GMG)
#define SvSMAGICAL_off(sv) KESHI_MAGICAL(sv, 0, SVs_SMG)
#define SvRMAGICAL_off(sv) KESHI_MAGICAL(sv, 0, SVs_RMG)

#define SvMAGIC(sv) (*Perl_keshi_magic_chain(KESHI_SV(sv), TRUE))
#define SvMAGIC_set(sv, mg) KESHI_SET(MAGIC *, SvMAGIC(sv), mg)
#define SvTIED_mg(sv, kind) (SvRMAGICAL(sv) ? mg_find(KESHI_SV(sv), kind) : NULL)
#define SvTIED_obj(sv, mg) ((mg)->mg_obj ? (mg)->mg_obj : sv_2mortal(newRV(sv)))
#define MgSV(mg) ((mg)->mg_len == HEf_SVKEY ? MUTABLE_SV((mg)->mg_ptr) : NULL)
#define MgPV(mg, length) (MgSV(mg) ? SvPV(MgSV(mg), length) : ((length) = (mg)->mg_len, (mg)->mg_ptr))
#define MgPV_const(mg, length) ((const char *)MgPV(mg, length))
#define MgPV_nolen_const(mg) (MgSV(mg) ? SvPV_nolen_const(MgSV(mg)) : (const char *)(mg)->mg_ptr)

#endif
