/* Small functions that are written in terms of the rest of the API. */
#include "internal.h"

/* One of the operators that order numbers. <=> gives 2 if there is no order. */
API I32 Perl_keshi_relate(pTHX_ SV *left, SV *right, int operation, U32 flags) {
    if (!left) left = &PL_sv_undef;
    if (!right) right = &PL_sv_undef;
    if (flags & SV_GMAGIC) SvGETMAGIC(left);
    if (flags & SV_GMAGIC && right != left) SvGETMAGIC(right);
    if (flags & SV_SKIP_OVERLOAD) {
        if (SvROK(left)) left = sv_2mortal(newSVuv(PTR2UV(SvRV(left))));
        if (SvROK(right)) right = sv_2mortal(newSVuv(PTR2UV(SvRV(right))));
    }
    SV *answer = SvAMAGIC(left) || SvAMAGIC(right) ? amagic_call(left, right, operation, 0) : NULL;
    if (answer && operation != ncmp_amg) return SvTRUE(answer);
    if (answer) return SvOK(answer) ? (SvNV(answer) > 0) - (SvNV(answer) < 0) : 2;
    const I32 order = keshi_compare_numbers(sv_2num(left), sv_2num(right), 0);
    switch (operation) {
    case lt_amg: return order == -1;
    case le_amg: return order <= 0;
    case gt_amg: return order == 1;
    case ge_amg: return order == 0 || order == 1;
    default: return order;
    }
}

API SV *Perl_gv_const_sv(pTHX_ GV *gv) {
    if (isGV(gv)) return GvCV(gv) ? cv_const_sv(GvCV(gv)) : NULL;
    return SvROK(gv) && SvTYPE(SvRV(gv)) != SVt_PVAV && SvTYPE(SvRV(gv)) != SVt_PVCV ? SvRV(gv) : NULL;
}

API const char *Perl_keshi_phase_name(int phase) {
    static const char *const names[] = {"CONSTRUCT", "START", "CHECK", "INIT", "RUN", "END", "DESTRUCT"};
    return names[phase];
}

API SSize_t Perl_save_alloc(pTHX_ SSize_t size, I32 padding) {
    void *memory = safemalloc(size + padding);
    SAVEFREEPV(memory);
    return PTR2IV(memory);
}

API char *Perl_rcpv_new(pTHX_ const char *text, STRLEN length, U32 flags) {
    PERL_UNUSED_CONTEXT;
    if (!text && !(flags & RCPVf_NO_COPY)) return NULL;
    if (flags & RCPVf_USE_STRLEN) length = strlen(text);
    RCPV *counted = safecalloc(1, sizeof *counted + length);
    char *start = (char *)counted + offsetof(RCPV, pv);
    counted->refcount = 1;
    counted->len = length + 1;
    return flags & RCPVf_NO_COPY ? start : memcpy(start, text, length);
}

API char *Perl_rcpv_copy(pTHX_ char *text) {
    PERL_UNUSED_CONTEXT;
    if (text) __atomic_add_fetch(&RCPV_REFCOUNT(text), 1, __ATOMIC_RELAXED);
    return text;
}

API char *Perl_rcpv_free(pTHX_ char *text) {
    PERL_UNUSED_CONTEXT;
    if (text && !__atomic_sub_fetch(&RCPV_REFCOUNT(text), 1, __ATOMIC_ACQ_REL)) free(RCPVx(text));
    return NULL;
}

static void release(pTHX_ void *text) { rcpv_free(text); }

static void release_at(pTHX_ void *place) { rcpv_free(*(char **)place); }

API void Perl_save_freercpv(pTHX_ char *text) { SAVEDESTRUCTOR_X(release, text); }

API void Perl_save_rcpv(pTHX_ char **place) {
    rcpv_copy(*place);
    SAVEPPTR(*place);
    SAVEDESTRUCTOR_X(release_at, place);
}

API HV *Perl_keshi_change_hint(pTHX_ HV *hints, SV *key, SV *value, bool deletes) {
    HV *copy = cophh_2hv(hints, 0);
    SvREFCNT_dec(hints);
    if (deletes) (void)hv_delete_ent(copy, key, G_DISCARD, 0);
    else if (value && SvROK(value)) (void)hv_store_ent(copy, key, newSVpvf("%" SVf, SVfARG(value)), 0);
    else (void)hv_store_ent(copy, key, value ? newSVsv(value) : newSV(0), 0);
    return copy;
}

API SV *Perl_keshi_find_hint(pTHX_ HV *hints, SV *key) {
    HE *entry = hints ? hv_fetch_ent(hints, key, false, 0) : NULL;
    return entry ? sv_mortalcopy(HeVAL(entry)) : &PL_sv_placeholder;
}
