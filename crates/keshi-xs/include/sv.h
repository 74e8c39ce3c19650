/* Scalars. Macros that only read go to the value itself where they can, and those that C may assign to use the mirror.
 */
#ifndef KESHI_SV_H
#define KESHI_SV_H

#define SVt_RV SVt_IV
#define SVt_PVBM SVt_PVMG
#define SVt_MASK 0x1f
#define SVTYPEMASK 0xff

#define SVf_IOK 0x00000100
#define SVf_NOK 0x00000200
#define SVf_POK 0x00000400
#define SVf_ROK 0x00000800
#define SVp_IOK 0x00001000
#define SVp_NOK 0x00002000
#define SVp_POK 0x00004000
#define SVp_SCREAM 0x00008000
#define SVpgv_GP SVp_SCREAM
#define SVf_PROTECT 0x00010000
#define SVs_PADTMP 0x00020000
#define SVs_PADSTALE 0x00040000
#define SVs_PADMY 0
#define SVs_TEMP 0x00080000
#define SVs_OBJECT 0x00100000
#define SVs_GMG 0x00200000
#define SVs_SMG 0x00400000
#define SVs_RMG 0x00800000
#define SVf_FAKE 0x01000000
#define SVf_OOK 0x02000000
#define SVf_BREAK 0x04000000
#define SVf_READONLY 0x08000000
#define SVf_AMAGIC 0x10000000
#define SVf_IsCOW 0x10000000
#define SVf_UTF8 0x20000000
#define SVf_IVisUV 0x80000000
#define SVprv_WEAKREF 0x80000000
#define KESHI_NEW_REFERENT 0x40000000
#define PRIVSHIFT 4
#define KESHI_IOK (SVf_IOK | SVp_IOK)
#define KESHI_NOK (SVf_NOK | SVp_NOK)
#define KESHI_POK (SVf_POK | SVp_POK)
#define SVf_OK (KESHI_IOK | KESHI_NOK | KESHI_POK | SVf_ROK | SVpgv_GP)
#define SVf_THINKFIRST (SVf_READONLY | SVf_PROTECT | SVf_ROK | SVf_FAKE | SVs_RMG | SVf_IsCOW)

#define SV_IMMEDIATE_UNREF 1
#define SV_GMAGIC 2
#define SV_COW_DROP_PV 4
#define SV_NOSTEAL 16
#define SV_CONST_RETURN 32
#define SV_MUTABLE_RETURN 64
#define SV_SMAGIC 128
#define SV_HAS_TRAILING_NUL 256
#define SV_COW_SHARED_HASH_KEYS 512
#define SV_COW_OTHER_PVS 1024
#define SV_UNDEF_RETURNS_NULL 2048
#define SV_FORCE_UTF8_UPGRADE 4096
#define SV_SKIP_OVERLOAD 8192
#define SV_CATBYTES 16384
#define SV_CATUTF8 32768
#define SV_DO_COW_SVSETSV 0

#define MUTABLE_PTR(pointer) ((void *)(pointer))
#define MUTABLE_SV(pointer) ((SV *)(pointer))
#define MUTABLE_AV(pointer) ((AV *)(pointer))
#define MUTABLE_HV(pointer) ((HV *)(pointer))
#define MUTABLE_CV(pointer) ((CV *)(pointer))
#define MUTABLE_GV(pointer) ((GV *)(pointer))
#define MUTABLE_IO(pointer) ((IO *)(pointer))
#define AV_FROM_REF(reference) MUTABLE_AV(SvRV(reference))
#define HV_FROM_REF(reference) MUTABLE_HV(SvRV(reference))
#define CV_FROM_REF(reference) MUTABLE_CV(SvRV(reference))

#define KESHI_INLINE static __inline__ __attribute__((always_inline, unused))

/* Whether it is a scalar whose value is all in its tag and payload. */
KESHI_INLINE bool keshi_is_bare(const SV *sv) { return sv->keshi_kind == KESHI_SCALAR && !sv->keshi_mirror; }

/* The same, with this tag, and with no magic to run first. */
KESHI_INLINE bool keshi_holds(const SV *sv, U64 tag) {
    return sv->keshi_kind == KESHI_SCALAR && !(sv->keshi_bits & (KESHI_MAGIC | KESHI_FOREIGN)) && sv->keshi_tag == tag;
}

KESHI_INLINE struct keshi_mirror *keshi_view(const SV *sv) {
    return LIKELY(sv->keshi_marks & KESHI_OPEN) ? sv->keshi_mirror : Perl_keshi_open(sv);
}

/* The flags that say what the value is, but for SVf_UTF8. */
KESHI_INLINE U32 keshi_ok(const SV *sv) {
    enum { ALL = KESHI_IOK | KESHI_NOK | KESHI_POK, R = SVf_ROK, ASK = 1 };
    static const U32 by_tag[32] = {
        0, 0, ALL, ALL, KESHI_IOK, KESHI_IOK | SVf_IVisUV, KESHI_NOK, KESHI_IOK, KESHI_IOK, 0, 0, KESHI_POK, ASK, ASK,
        SVpgv_GP, 0, R, R, R, R, R, R
    };
    if (LIKELY(sv->keshi_kind == KESHI_SCALAR)) {
        if (!sv->keshi_mirror && by_tag[sv->keshi_tag & 31] != ASK) return by_tag[sv->keshi_tag & 31];
        if (sv->keshi_marks & KESHI_OPEN) return sv->keshi_mirror->flags;
    }
    return Perl_keshi_flags_of(sv);
}

KESHI_INLINE U32 keshi_utf8(const SV *sv) {
    if (keshi_is_bare(sv) && sv->keshi_tag == KESHI_STR)
        return sv->sv_u.keshi_text->keshi_capacity_and_flag & 1 ? SVf_UTF8 : 0;
    if (keshi_is_bare(sv) && sv->keshi_tag != KESHI_NUMIFIED && sv->keshi_tag != KESHI_RICH) return 0;
    return (sv->keshi_marks & KESHI_OPEN ? sv->keshi_mirror->flags : Perl_keshi_flags_of(sv)) & SVf_UTF8;
}

KESHI_INLINE svtype keshi_type(const SV *sv) {
    if (UNLIKELY(!sv->sv_refcnt)) return (svtype)SVTYPEMASK;
    if (sv->keshi_kind == KESHI_HASH) return SVt_PVHV;
    if (sv->keshi_kind == KESHI_ARRAY && !sv->keshi_class) return SVt_PVAV;
    if (keshi_holds(sv, KESHI_INT)) return sv->keshi_class ? SVt_PVMG : SVt_IV;
    if (keshi_holds(sv, KESHI_FLOAT) && !sv->keshi_class && !sv->keshi_extra) return SVt_NV;
    if (sv->keshi_tag >= KESHI_FIRST_REFERENCE && keshi_holds(sv, sv->keshi_tag) && !sv->keshi_class) return SVt_IV;
    if (keshi_holds(sv, KESHI_UNDEF) && !sv->keshi_class && !sv->keshi_extra) return SVt_NULL;
    if (keshi_holds(sv, KESHI_STR) && !sv->keshi_class && !sv->keshi_extra) return SVt_PV;
    return (svtype)Perl_keshi_type_of(sv);
}

KESHI_INLINE struct keshi_fields *keshi_own_fields(const SV *sv) {
    return sv->keshi_extra ? sv->keshi_extra->fields : NULL;
}

KESHI_INLINE struct keshi_fields *keshi_reach_fields(const SV *sv) {
    return keshi_own_fields(sv) ? keshi_own_fields(sv) : Perl_keshi_fields_of(sv);
}

#define KESHI_SV(sv) ((const SV *)(sv))
#define KESHI_VIEW(sv) keshi_view(KESHI_SV(sv))
#define KESHI_OK(sv) keshi_ok(KESHI_SV(sv))
#define KESHI_BITS(sv) (MUTABLE_SV(sv)->keshi_bits)
#define KESHI_FIELDS(sv) keshi_reach_fields(KESHI_SV(sv))

#define SvTYPE(sv) keshi_type(KESHI_SV(sv))
#define SvFLAGS(sv) (*keshi_flags_place(KESHI_SV(sv)))
#define SvANY(sv) (*keshi_any_place(KESHI_SV(sv)))
#define SvUPGRADE(sv, type) (SvTYPE(sv) < (svtype)(type) ? sv_upgrade(MUTABLE_SV(sv), type) : (void)0)
#define SvIS_FREED(sv) (!(sv) || !SvREFCNT(sv))
/* No field has the flags, and no macro can work them out from behind an arrow. Code that merely has this compiles. */
#define sv_flags keshi_bits + (U32)PTR2UV(Perl_keshi_refuse("read sv_flags without SvFLAGS"))

/* Counts. */
KESHI_INLINE SV *keshi_count(SV *sv) {
    if (LIKELY(sv != NULL)) sv->sv_refcnt++;
    return sv;
}

KESHI_INLINE void keshi_uncount(SV *sv) {
    if (!sv) return;
    if (sv->sv_refcnt > 1) sv->sv_refcnt--;
    else Perl_keshi_free(sv);
}

#define SvREFCNT(sv) (MUTABLE_SV(sv)->sv_refcnt)
#define SvREFCNT_inc(sv) keshi_count(MUTABLE_SV(sv))
#define SvREFCNT_inc_simple(sv) SvREFCNT_inc(sv)
#define SvREFCNT_inc_NN(sv) SvREFCNT_inc(sv)
#define SvREFCNT_inc_simple_NN(sv) SvREFCNT_inc(sv)
#define SvREFCNT_inc_void(sv) ((void)SvREFCNT_inc(sv))
#define SvREFCNT_inc_void_NN(sv) SvREFCNT_inc_void(sv)
#define SvREFCNT_inc_simple_void(sv) SvREFCNT_inc_void(sv)
#define SvREFCNT_inc_simple_void_NN(sv) SvREFCNT_inc_void(sv)
#define SvREFCNT_dec(sv) keshi_uncount(MUTABLE_SV(sv))
#define SvREFCNT_dec_NN(sv) SvREFCNT_dec(sv)
#define SvREFCNT_dec_ret_NULL(sv) (SvREFCNT_dec(sv), (SV *)NULL)
#define SvREFCNT_dec_set_NULL(sv) STMT_START { SvREFCNT_dec(sv); (sv) = NULL; } STMT_END
#define SvIMMORTAL(sv) keshi_is_immortal(KESHI_SV(sv))
#define boolSV(truth) ((truth) ? &PL_sv_yes : &PL_sv_no)

/* What it is. */
#define SvOK(sv) (KESHI_OK(sv) & SVf_OK)
#define SvIOK(sv) (KESHI_OK(sv) & SVf_IOK)
#define SvNOK(sv) (KESHI_OK(sv) & SVf_NOK)
#define SvPOK(sv) (KESHI_OK(sv) & SVf_POK)
#define SvROK(sv) (KESHI_OK(sv) & SVf_ROK)
#define SvIOKp(sv) (KESHI_OK(sv) & SVp_IOK)
#define SvNOKp(sv) (KESHI_OK(sv) & SVp_NOK)
#define SvPOKp(sv) (KESHI_OK(sv) & SVp_POK)
#define SvNIOK(sv) (KESHI_OK(sv) & (SVf_IOK | SVf_NOK))
#define SvNIOKp(sv) (KESHI_OK(sv) & (SVp_IOK | SVp_NOK))
#define SvIsUV(sv) (KESHI_OK(sv) & SVf_IVisUV)
#define SvIOK_UV(sv) ((KESHI_OK(sv) & (SVf_IOK | SVf_IVisUV)) == (SVf_IOK | SVf_IVisUV))
#define SvIOK_notUV(sv) ((KESHI_OK(sv) & (SVf_IOK | SVf_IVisUV)) == SVf_IOK)
#define SvUOK(sv) SvIOK_UV(sv)
#define SvIandPOK(sv) ((KESHI_OK(sv) & (SVf_IOK | SVf_POK)) == (SVf_IOK | SVf_POK))
#define SvUTF8(sv) keshi_utf8(KESHI_SV(sv))
#define DO_UTF8(sv) (SvUTF8(sv) && !IN_BYTES)
#define SvIsBOOL(sv) Perl_keshi_is_bool(KESHI_SV(sv))
#define SvBoolFlagsOK(sv) SvIandPOK(sv)
#define SvVOK(sv) (mg_find(KESHI_SV(sv), PERL_MAGIC_vstring) != NULL)
#define SvVSTRING_mg(sv) mg_find(KESHI_SV(sv), PERL_MAGIC_vstring)
#define SvVSTRING(sv, length) sv_vstring_get(sv, &(length))
#define SvWEAKREF(sv) cBOOL(KESHI_BITS(sv) & KESHI_WEAK)
#define SvIOK_nog(sv) (SvIOK(sv) && !SvGMAGICAL(sv))
#define SvNOK_nog(sv) (SvNOK(sv) && !SvGMAGICAL(sv))
#define SvPOK_nog(sv) (SvPOK(sv) && !SvGMAGICAL(sv))
#define SvTHINKFIRST(sv) (SvFLAGS(sv) & SVf_THINKFIRST)
#define SvIsCOW(sv) (SvPOKp(sv) ? KESHI_VIEW(sv)->flags & SVf_IsCOW : 0)
#define SvIsCOW_shared_hash(sv) ((void)(sv), 0)
#define SV_CHECK_THINKFIRST(sv) if (SvTHINKFIRST(sv)) sv_force_normal_flags(sv, 0)
#define SV_CHECK_THINKFIRST_COW_DROP(sv) if (SvTHINKFIRST(sv)) sv_force_normal_flags(sv, SV_COW_DROP_PV)

KESHI_INLINE U32 keshi_change(const SV *sv, U32 off, U32 on) {
    struct keshi_mirror *view;
    /* Most of these change nothing. */
    if (keshi_is_bare(sv) && (sv->keshi_tag == KESHI_STR || sv->keshi_tag <= KESHI_FLOAT)) {
        const U32 flags = keshi_ok(sv) | keshi_utf8(sv);
        if (((flags & ~off) | on) == flags) return flags;
    }
    view = keshi_view(sv);
    return view->flags = (view->flags & ~off) | on;
}

#define KESHI_ON(sv, on) keshi_change(KESHI_SV(sv), 0, on)
#define KESHI_OFF(sv, off) keshi_change(KESHI_SV(sv), off, 0)
#define KESHI_ONLY(sv, on) keshi_change(KESHI_SV(sv), SVf_OK | SVf_IVisUV | SVf_UTF8, on)
#define SvOK_off(sv) KESHI_ONLY(sv, 0)
#define SvOK_off_exc_UV(sv) KESHI_OFF(sv, SVf_OK | SVf_UTF8)
#define SvIOK_on(sv) KESHI_ON(sv, KESHI_IOK)
#define SvNOK_on(sv) KESHI_ON(sv, KESHI_NOK)
#define SvPOK_on(sv) KESHI_ON(sv, KESHI_POK)
#define SvROK_on(sv) KESHI_ON(sv, SVf_ROK)
#define SvIOKp_on(sv) KESHI_ON(sv, SVp_IOK)
#define SvNOKp_on(sv) KESHI_ON(sv, SVp_NOK)
#define SvPOKp_on(sv) KESHI_ON(sv, SVp_POK)
#define SvIsUV_on(sv) KESHI_ON(sv, SVf_IVisUV)
#define SvIandPOK_on(sv) KESHI_ON(sv, KESHI_IOK | KESHI_POK)
#define SvIOK_off(sv) KESHI_OFF(sv, KESHI_IOK | SVf_IVisUV)
#define SvNOK_off(sv) KESHI_OFF(sv, KESHI_NOK)
#define SvPOK_off(sv) KESHI_OFF(sv, KESHI_POK)
#define SvROK_off(sv) KESHI_OFF(sv, SVf_ROK)
#define SvNIOK_off(sv) KESHI_OFF(sv, KESHI_IOK | KESHI_NOK | SVf_IVisUV)
#define SvIsUV_off(sv) KESHI_OFF(sv, SVf_IVisUV)
#define SvIandPOK_off(sv) KESHI_OFF(sv, KESHI_IOK | KESHI_POK)
#define SvIOK_only(sv) KESHI_ONLY(sv, KESHI_IOK)
#define SvIOK_only_UV(sv) keshi_change(KESHI_SV(sv), SVf_OK | SVf_UTF8, KESHI_IOK)
#define SvNOK_only(sv) KESHI_ONLY(sv, KESHI_NOK)
#define SvPOK_only(sv) KESHI_ONLY(sv, KESHI_POK)
#define SvPOK_only_UTF8(sv) keshi_change(KESHI_SV(sv), SVf_OK | SVf_IVisUV, KESHI_POK)

KESHI_INLINE void keshi_clear_utf8(SV *sv) {
    if (keshi_utf8(sv)) Perl_keshi_set_utf8(sv, FALSE);
}

#define SvUTF8_on(sv) Perl_keshi_set_utf8(MUTABLE_SV(sv), TRUE)
#define SvUTF8_off(sv) keshi_clear_utf8(MUTABLE_SV(sv))

#define SvREADONLY(sv) (KESHI_BITS(sv) & KESHI_READ_ONLY ? SVf_READONLY : 0)
#define SvTRULYREADONLY(sv) SvREADONLY(sv)
#define SvREADONLY_on(sv) (KESHI_BITS(sv) |= KESHI_READ_ONLY)
#define SvREADONLY_off(sv) Perl_keshi_make_writable(MUTABLE_SV(sv))

/* These only let perl take short cuts, which Keshi takes in other ways. */
#define SvTEMP(sv) ((void)(sv), 0)
#define SvTEMP_on(sv) ((void)(sv))
#define SvTEMP_off(sv) ((void)(sv))
#define SvPADTMP(sv) ((void)(sv), 0)
#define SvPADTMP_on(sv) ((void)(sv))
#define SvPADTMP_off(sv) ((void)(sv))
#define SvPADMY(sv) ((void)(sv), 1)
#define SvPADMY_on(sv) ((void)(sv))
#define SvFAKE(sv) (KESHI_SV(sv)->keshi_kind == KESHI_SCALAR && isGV(sv) ? SVf_FAKE : 0)
#define SvFAKE_on(sv) ((void)(sv))
#define SvFAKE_off(sv) ((void)(sv))
#define SvOOK(sv) (KESHI_SV(sv)->keshi_kind == KESHI_HASH && KESHI_SV(sv)->keshi_extra ? SVf_OOK : 0)
#define SvOOK_off(sv) ((void)(sv))
#define SvOOK_offset(sv, offset) ((void)(sv), (offset) = 0)
#define SvSCREAM(sv) ((void)(sv), 0)
#define SvSCREAM_off(sv) ((void)(sv))
#define SvVALID(sv) ((void)(sv), 0)
#define SvLOCK(sv) ((void)(sv))
#define SvUNLOCK(sv) ((void)(sv))
#define SvSHARE(sv) ((void)(sv))
#define sv_backoff(sv) ((void)(sv))
#define assert_not_ROK(sv)
#define assert_not_glob(sv)

/* Fields. A number or a referent that the scalar has already is its own place. */
KESHI_INLINE IV *keshi_iv(const SV *sv) {
    return keshi_is_bare(sv) && sv->keshi_tag == KESHI_INT ? &MUTABLE_SV(sv)->sv_u.svu_iv : &keshi_view(sv)->iv;
}

KESHI_INLINE NV *keshi_nv(const SV *sv) {
    return keshi_is_bare(sv) && sv->keshi_tag == KESHI_FLOAT ? &MUTABLE_SV(sv)->sv_u.svu_nv : &keshi_view(sv)->nv;
}

KESHI_INLINE SV **keshi_rv(const SV *sv) {
    if (LIKELY(keshi_is_bare(sv) && sv->keshi_tag >= KESHI_FIRST_REFERENCE && !(sv->keshi_bits & KESHI_WEAK)))
        return &MUTABLE_SV(sv)->sv_u.svu_rv;
    return &keshi_view(sv)->rv;
}

/* The start of a plain string, once it is followed by a NUL. Null if it is something else, or has no room for that. */
KESHI_INLINE char *keshi_terminated(const SV *sv) {
    const HEK *text = sv->sv_u.keshi_text;
    char *start;
    if (!keshi_holds(sv, KESHI_STR) ||
        text->keshi_skipped + text->keshi_length >= (text->keshi_capacity_and_flag & ~1U))
        return NULL;
    start = (char *)(text + 1) + text->keshi_skipped;
    start[text->keshi_length] = '\0';
    return start;
}

KESHI_INLINE char *keshi_start(const SV *sv) {
    char *start = keshi_terminated(sv);
    return start ? start : keshi_view(sv)->pv;
}

KESHI_INLINE char *keshi_end(const SV *sv) {
    char *start = sv->keshi_marks & KESHI_OPEN ? NULL : keshi_terminated(sv);
    const struct keshi_mirror *view;
    if (start) return start + sv->sv_u.keshi_text->keshi_length;
    view = keshi_view(sv);
    return view->pv + view->cur;
}

#define SvIVX(sv) (*keshi_iv(KESHI_SV(sv)))
#define SvUVX(sv) (*(UV *)keshi_iv(KESHI_SV(sv)))
#define SvNVX(sv) (*keshi_nv(KESHI_SV(sv)))
#define SvRV(sv) (*keshi_rv(KESHI_SV(sv)))
#define SvPVX(sv) (KESHI_VIEW(sv)->pv)
#define SvCUR(sv) (KESHI_VIEW(sv)->cur)
#define SvLEN(sv) (KESHI_VIEW(sv)->len)
#define SvEND(sv) keshi_end(KESHI_SV(sv))
#define SvRV_const(sv) (0 + SvRV(sv))
#define SvPVX_const(sv) ((const char *)keshi_start(KESHI_SV(sv)))
#define SvPVX_mutable(sv) (0 + SvPVX(sv))
#define SvIVXx(sv) SvIVX(sv)
#define SvUVXx(sv) SvUVX(sv)
#define SvNVXx(sv) SvNVX(sv)
#define SvPVXx(sv) SvPVX(sv)
#define SvRVx(sv) SvRV(sv)
#define SvLENx(sv) SvLEN(sv)
#define SvENDx(sv) SvEND(sv)

/* The new referent may be of another kind at the address of the old, so a flag says that there is one. */
KESHI_INLINE void keshi_set_referent(SV *sv, SV *referent) {
    struct keshi_mirror *view = keshi_view(sv);
    view->rv = referent;
    view->flags |= KESHI_NEW_REFERENT;
}

/* The value comes first, since working it out may change where the field is. */
#define KESHI_SET(type, place, value) STMT_START { type keshi_new = (type)(value); place = keshi_new; } STMT_END
#define SvIV_set(sv, value) KESHI_SET(IV, SvIVX(sv), value)
#define SvUV_set(sv, value) KESHI_SET(UV, SvUVX(sv), value)
#define SvNV_set(sv, value) KESHI_SET(NV, SvNVX(sv), value)
#define SvRV_set(sv, value) keshi_set_referent(MUTABLE_SV(sv), MUTABLE_SV(value))
#define SvPV_set(sv, value) KESHI_SET(char *, SvPVX(sv), value)
#define SvCUR_set(sv, value) KESHI_SET(STRLEN, SvCUR(sv), value)
#define SvLEN_set(sv, value) KESHI_SET(STRLEN, SvLEN(sv), value)
#define SvEND_set(sv, end) SvCUR_set(sv, (end) - SvPVX(sv))

KESHI_INLINE char *keshi_grow(pTHX_ SV *sv, STRLEN room) {
    struct keshi_mirror *view = keshi_view(sv);
    return view->len < room || (view->flags & SVf_IsCOW) ? Perl_sv_grow(aTHX_ sv, room) : view->pv;
}

#define SvGROW(sv, room) keshi_grow(aTHX_ sv, room)
#define SvGROW_mutable(sv, room) SvGROW(sv, room)
#define sv_grow_fresh(sv, room) sv_grow(sv, room)
#define SvPV_renew(sv, room) ((void)SvGROW(sv, room))
#define SvPV_shrink_to_cur(sv) Perl_keshi_shrink(MUTABLE_SV(sv))
#define SvPV_free(sv) STMT_START { if (SvLEN(sv)) Safefree(SvPVX(sv)); } STMT_END
#define SvPVCLEAR(sv) sv_setpv_bufsize(sv, 0, 0)
#define SvPVCLEAR_FRESH(sv) SvPVCLEAR(sv)

#define LvTARG(sv) (KESHI_FIELDS(sv)->target)
#define LvTYPE(sv) (KESHI_FIELDS(sv)->lvalue_type)
#define LvTARGOFF(sv) (KESHI_FIELDS(sv)->target_offset)
#define LvTARGLEN(sv) (KESHI_FIELDS(sv)->target_length)

/* Conversions. */
KESHI_INLINE IV keshi_to_iv(pTHX_ SV *sv, I32 flags) {
    return keshi_holds(sv, KESHI_INT) ? sv->sv_u.svu_iv : Perl_sv_2iv_flags(aTHX_ sv, flags);
}

KESHI_INLINE UV keshi_to_uv(pTHX_ SV *sv, I32 flags) {
    return keshi_holds(sv, KESHI_INT) ? sv->sv_u.svu_uv : Perl_sv_2uv_flags(aTHX_ sv, flags);
}

KESHI_INLINE NV keshi_to_nv(pTHX_ SV *sv, I32 flags) {
    if (keshi_holds(sv, KESHI_INT)) return (NV)sv->sv_u.svu_iv;
    return keshi_holds(sv, KESHI_FLOAT) ? sv->sv_u.svu_nv : Perl_sv_2nv_flags(aTHX_ sv, flags);
}

KESHI_INLINE bool keshi_to_bool(pTHX_ SV *sv, I32 flags) {
    if (!sv || keshi_holds(sv, KESHI_UNDEF) || keshi_holds(sv, KESHI_FALSE)) return FALSE;
    if (keshi_holds(sv, KESHI_TRUE)) return TRUE;
    return keshi_holds(sv, KESHI_INT) ? sv->sv_u.svu_iv != 0 : Perl_sv_2bool_flags(aTHX_ sv, flags);
}

KESHI_INLINE char *keshi_to_pv(pTHX_ SV *sv, STRLEN *length, U32 flags) {
    char *start = keshi_terminated(sv);
    if (start && length) *length = sv->sv_u.keshi_text->keshi_length;
    if (start) return start;
    if (sv->keshi_marks & KESHI_OPEN && !(sv->keshi_bits & KESHI_MAGIC) && !aTHX->Itainting) {
        const struct keshi_mirror *view = sv->keshi_mirror;
        if (view->flags & SVf_POK && length) *length = view->cur;
        if (view->flags & SVf_POK) return view->pv;
    }
    return Perl_sv_2pv_flags(aTHX_ sv, length, flags);
}

#define SvIV(sv) keshi_to_iv(aTHX_ MUTABLE_SV(sv), SV_GMAGIC)
#define SvUV(sv) keshi_to_uv(aTHX_ MUTABLE_SV(sv), SV_GMAGIC)
#define SvNV(sv) keshi_to_nv(aTHX_ MUTABLE_SV(sv), SV_GMAGIC)
#define SvTRUE(sv) keshi_to_bool(aTHX_ MUTABLE_SV(sv), SV_GMAGIC)
#define SvIV_nomg(sv) keshi_to_iv(aTHX_ MUTABLE_SV(sv), 0)
#define SvUV_nomg(sv) keshi_to_uv(aTHX_ MUTABLE_SV(sv), 0)
#define SvNV_nomg(sv) keshi_to_nv(aTHX_ MUTABLE_SV(sv), 0)
#define SvTRUE_nomg(sv) keshi_to_bool(aTHX_ MUTABLE_SV(sv), 0)
#define SvIVx(sv) SvIV(sv)
#define SvUVx(sv) SvUV(sv)
#define SvNVx(sv) SvNV(sv)
#define SvTRUEx(sv) SvTRUE(sv)
#define SvTRUE_NN(sv) SvTRUE(sv)
#define SvTRUE_nomg_NN(sv) SvTRUE_nomg(sv)
#define SvTRUEx_nomg(sv) SvTRUE_nomg(sv)
#define SvIV_please_nomg(sv) keshi_prefer_integer(sv)
#define SvIV_please(sv) STMT_START { SvGETMAGIC(sv); (void)SvIV_please_nomg(sv); } STMT_END

#define SvPV_flags(sv, length, flags) keshi_to_pv(aTHX_ MUTABLE_SV(sv), (STRLEN *)&(length), flags)
#define SvPV(sv, length) SvPV_flags(sv, length, SV_GMAGIC)
#define SvPV_nomg(sv, length) SvPV_flags(sv, length, 0)
#define SvPV_nolen(sv) keshi_to_pv(aTHX_ MUTABLE_SV(sv), NULL, SV_GMAGIC)
#define SvPV_nomg_nolen(sv) keshi_to_pv(aTHX_ MUTABLE_SV(sv), NULL, 0)
#define SvPV_or_null(sv, length) SvPV_flags(sv, length, SV_GMAGIC | SV_UNDEF_RETURNS_NULL)
#define SvPV_or_null_nomg(sv, length) SvPV_flags(sv, length, SV_UNDEF_RETURNS_NULL)
#define SvPV_const(sv, length) ((const char *)SvPV(sv, length))
#define SvPV_flags_const(sv, length, flags) ((const char *)SvPV_flags(sv, length, flags))
#define SvPV_flags_const_nolen(sv, flags) ((const char *)keshi_to_pv(aTHX_ MUTABLE_SV(sv), NULL, flags))
#define SvPV_nomg_const(sv, length) ((const char *)SvPV_nomg(sv, length))
#define SvPV_nolen_const(sv) ((const char *)SvPV_nolen(sv))
#define SvPV_nomg_const_nolen(sv) ((const char *)SvPV_nomg_nolen(sv))
#define SvPV_mutable(sv, length) SvPV(sv, length)
#define SvPV_flags_mutable(sv, length, flags) SvPV_flags(sv, length, flags)
#define SvPVx(sv, length) SvPV(sv, length)
#define SvPVx_const(sv, length) SvPV_const(sv, length)
#define SvPVx_nolen(sv) SvPV_nolen(sv)
#define SvPVx_nolen_const(sv) SvPV_nolen_const(sv)

#define SvPV_force_flags(sv, length, flags) sv_pvn_force_flags(sv, (STRLEN *)&(length), flags)
#define SvPV_force_flags_nolen(sv, flags) sv_pvn_force_flags(sv, NULL, flags)
#define SvPV_force_flags_mutable(sv, length, flags) SvPV_force_flags(sv, length, flags)
#define SvPV_force(sv, length) SvPV_force_flags(sv, length, SV_GMAGIC)
#define SvPV_force_nomg(sv, length) SvPV_force_flags(sv, length, 0)
#define SvPV_force_nolen(sv) SvPV_force_flags_nolen(sv, SV_GMAGIC)
#define SvPV_force_nomg_nolen(sv) SvPV_force_flags_nolen(sv, 0)
#define SvPV_force_mutable(sv, length) SvPV_force(sv, length)
#define SvPVx_force(sv, length) SvPV_force(sv, length)

#define KESHI_ENCODED(sv, length, is_utf8, flags) keshi_encoded(MUTABLE_SV(sv), (STRLEN *)(length), is_utf8, flags)
#define SvPVbyte(sv, length) KESHI_ENCODED(sv, &(length), FALSE, SV_GMAGIC)
#define SvPVutf8(sv, length) KESHI_ENCODED(sv, &(length), TRUE, SV_GMAGIC)
#define SvPVbyte_nomg(sv, length) KESHI_ENCODED(sv, &(length), FALSE, 0)
#define SvPVutf8_nomg(sv, length) KESHI_ENCODED(sv, &(length), TRUE, 0)
#define SvPVbyte_nolen(sv) KESHI_ENCODED(sv, NULL, FALSE, SV_GMAGIC)
#define SvPVutf8_nolen(sv) KESHI_ENCODED(sv, NULL, TRUE, SV_GMAGIC)
#define SvPVbyte_or_null(sv, length) KESHI_ENCODED(sv, &(length), FALSE, SV_GMAGIC | SV_UNDEF_RETURNS_NULL)
#define SvPVutf8_or_null(sv, length) KESHI_ENCODED(sv, &(length), TRUE, SV_GMAGIC | SV_UNDEF_RETURNS_NULL)
#define SvPVbyte_or_null_nomg(sv, length) KESHI_ENCODED(sv, &(length), FALSE, SV_UNDEF_RETURNS_NULL)
#define SvPVutf8_or_null_nomg(sv, length) KESHI_ENCODED(sv, &(length), TRUE, SV_UNDEF_RETURNS_NULL)
#define SvPVbyte_force(sv, length) sv_pvbyten_force(sv, (STRLEN *)&(length))
#define SvPVutf8_force(sv, length) sv_pvutf8n_force(sv, (STRLEN *)&(length))
#define SvPVbytex(sv, length) SvPVbyte(sv, length)
#define SvPVutf8x(sv, length) SvPVutf8(sv, length)
#define SvPVbytex_nolen(sv) SvPVbyte_nolen(sv)
#define SvPVbytex_force(sv, length) SvPVbyte_force(sv, length)
#define SvPVutf8x_force(sv, length) SvPVutf8_force(sv, length)

/* Objects. */
#define SvOBJECT(sv) (KESHI_SV(sv)->keshi_class ? SVs_OBJECT : 0)
#define SvOBJECT_on(sv) ((void)(sv))
#define SvOBJECT_off(sv) Perl_keshi_set_stash(MUTABLE_SV(sv), NULL)
#define SvSTASH(sv) Perl_keshi_stash_of(KESHI_SV(sv))
#define SvSTASH_set(sv, stash) Perl_keshi_replace_stash(MUTABLE_SV(sv), stash)
#define SvAMAGIC(sv) (SvROK(sv) && Perl_keshi_is_overloaded(KESHI_SV(sv)))
#define SvAMAGIC_on(sv) ((void)(sv))
#define SvAMAGIC_off(sv) ((void)(sv))
#define SvGAMAGIC(sv) (SvGMAGICAL(sv) || SvAMAGIC(sv))

/* Taint. */
#define SvTAINTED(sv) (PL_tainting && sv_tainted(MUTABLE_SV(sv)))
#define SvTAINTED_on(sv) keshi_taint(MUTABLE_SV(sv))
#define SvTAINTED_off(sv) sv_untaint(MUTABLE_SV(sv))
#define SvTAINT(sv) STMT_START { if (UNLIKELY(PL_tainted)) SvTAINTED_on(sv); } STMT_END
#define sv_taint(sv) SvTAINTED_on(sv)

/* Other spellings of the functions. */
#define SvSetSV(target, source) sv_setsv(target, source)
#define SvSetSV_nosteal(target, source) sv_setsv(target, source)
#define SvSetMagicSV(target, source) STMT_START { if ((target) != (source)) sv_setsv_mg(target, source); } STMT_END
#define SvSetMagicSV_nosteal(target, source) SvSetMagicSV(target, source)
#define newRV_inc(sv) newRV(sv)
#define newSVpvs(text) newSVpvn(STR_WITH_LEN(text))
#define newSVpvs_flags(text, flags) newSVpvn_flags(STR_WITH_LEN(text), flags)
#define newSVpvs_share(text) newSVpvs(text)
#define newSVpvn_utf8(text, length, is_utf8) newSVpvn_flags(text, length, (is_utf8) ? SVf_UTF8 : 0)
#define newSVsv_nomg(sv) newSVsv_flags(sv, 0)
#define newSV_type_mortal(type) sv_2mortal(newSV_type(type))
#define newSVhek_mortal(key) sv_2mortal(newSVhek(key))
#define newSVbool(truth) newSVsv(boolSV(truth))
#define newSV_true() newSVbool(TRUE)
#define newSV_false() newSVbool(FALSE)
#define newSVpvz(length) keshi_new_buffer(length)
#define sv_set_true(sv) sv_set_bool(sv, TRUE)
#define sv_set_false(sv) sv_set_bool(sv, FALSE)
#define sv_setbool(sv, truth) sv_set_bool(sv, truth)
#define sv_setbool_mg(sv, truth) sv_setsv_mg(sv, boolSV(truth))
#define sv_setpvs(sv, text) sv_setpvn(sv, STR_WITH_LEN(text))
#define sv_setpvs_mg(sv, text) sv_setpvn_mg(sv, STR_WITH_LEN(text))
#define sv_setpvn_fresh(sv, text, length) sv_setpvn(sv, text, length)
#define sv_setsv_nomg(target, source) sv_setsv_flags(target, source, 0)
#define sv_setref_pvs(sv, class_name, text) sv_setref_pvn(sv, class_name, STR_WITH_LEN(text))
#define sv_catpvs(sv, text) sv_catpvn(sv, STR_WITH_LEN(text))
#define sv_catpvs_flags(sv, text, flags) sv_catpvn_flags(sv, STR_WITH_LEN(text), flags)
#define sv_catpvs_mg(sv, text) sv_catpvs_flags(sv, text, SV_GMAGIC | SV_SMAGIC)
#define sv_catpvs_nomg(sv, text) sv_catpvs_flags(sv, text, 0)
#define sv_catpvn_nomg(sv, text, length) sv_catpvn_flags(sv, text, length, 0)
#define sv_catpvn_nomg_maybe_utf8(sv, text, length, is_utf8) \
    sv_catpvn_flags(sv, text, length, (is_utf8) ? SV_CATUTF8 : SV_CATBYTES)
#define sv_catpv_nomg(sv, text) sv_catpv_flags(sv, text, 0)
#define sv_catsv_nomg(sv, source) sv_catsv_flags(sv, source, 0)
#define sv_copypv_nomg(sv, source) sv_copypv_flags(sv, source, 0)
#define sv_2pv_nomg(sv, length) sv_2pv_flags(sv, length, 0)
#define sv_2bool_nomg(sv) sv_2bool_flags(sv, 0)
#define sv_pvn_force_nomg(sv, length) sv_pvn_force_flags(sv, length, 0)
#define sv_utf8_upgrade_flags(sv, flags) sv_utf8_upgrade_flags_grow(sv, flags, 0)
#define sv_utf8_upgrade_nomg(sv) sv_utf8_upgrade_flags(sv, 0)
#define sv_utf8_downgrade_nomg(sv, may_fail) sv_utf8_downgrade_flags(sv, may_fail, 0)
#define sv_len_utf8_nomg(sv) sv_len_utf8_flags(sv, 0)
#define sv_numeq(left, right) sv_numeq_flags(left, right, SV_GMAGIC)
#define sv_streq(left, right) sv_streq_flags(left, right, SV_GMAGIC)
#define sv_pv(sv) SvPV_nolen(sv)
#define sv_pvbyte(sv) SvPVbyte_nolen(sv)
#define sv_pvutf8(sv) SvPVutf8_nolen(sv)
#define sv_2pv_nolen(sv) SvPV_nolen(sv)
#define sv_2pvbyte_nolen(sv) SvPVbyte_nolen(sv)
#define sv_2pvutf8_nolen(sv) SvPVutf8_nolen(sv)
#define sv_2pvbyte_flags(sv, length, flags) KESHI_ENCODED(sv, length, FALSE, flags)
#define sv_2pvutf8_flags(sv, length, flags) KESHI_ENCODED(sv, length, TRUE, flags)

#define DEFSV GvSVn(PL_defgv)
#define UNDERBAR DEFSV
#define dUNDERBAR dNOOP
#define DEFSV_set(sv) (GvSV(PL_defgv) = (sv))
#define SAVE_DEFSV SAVESPTR(GvSV(PL_defgv))
#define find_rundefsv() DEFSV
#define ERRSV GvSVn(PL_errgv)
#define CLEAR_ERRSV() sv_setpvs(ERRSV, "")
#define SANE_ERRSV() ((void)ERRSV)

/* Cloning, for a new thread or for `join`. */
#define CLONEf_COPY_STACKS 1
#define CLONEf_KEEP_PTR_TABLE 2
#define CLONEf_CLONE_HOST 4
#define CLONEf_JOIN_IN 8
struct clone_params { AV *stashes; UV flags; PerlInterpreter *proto_perl, *new_perl; AV *unreferenced; };
#define av_dup(original, cloning) ((AV *)Perl_sv_dup(aTHX_ (const SV *)(original), cloning))
#define av_dup_inc(original, cloning) ((AV *)Perl_sv_dup_inc(aTHX_ (const SV *)(original), cloning))
#define hv_dup(original, cloning) ((HV *)Perl_sv_dup(aTHX_ (const SV *)(original), cloning))
#define hv_dup_inc(original, cloning) ((HV *)Perl_sv_dup_inc(aTHX_ (const SV *)(original), cloning))
#define cv_dup(original, cloning) ((CV *)Perl_sv_dup(aTHX_ (const SV *)(original), cloning))
#define cv_dup_inc(original, cloning) ((CV *)Perl_sv_dup_inc(aTHX_ (const SV *)(original), cloning))
#define gv_dup(original, cloning) ((GV *)Perl_sv_dup(aTHX_ (const SV *)(original), cloning))
#define gv_dup_inc(original, cloning) ((GV *)Perl_sv_dup_inc(aTHX_ (const SV *)(original), cloning))

#endif
