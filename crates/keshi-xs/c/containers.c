/* The functions for arrays and hashes that are made of others. */
#include "internal.h"

API SSize_t Perl_av_len(pTHX_ AV *av) { return AvFILL(av); }
API void Perl_av_undef(pTHX_ AV *av) { av_fill(av, -1); }

API AV *Perl_av_new_alloc(pTHX_ SSize_t size, bool is_zeroed) {
    AV *const av = newAV();
    PERL_UNUSED_ARG(is_zeroed);
    av_extend(av, size - 1);
    return av;
}

/* A container is mortal while it is filled, since reading what goes in may croak. */
API AV *Perl_av_make(pTHX_ SSize_t count, SV **items) {
    AV *const av = (AV *)sv_2mortal((SV *)newAV_alloc_x(count));
    const SSize_t place = PL_tmps_ix;
    for (SSize_t index = 0; index < count; index++) av_push(av, items[index] ? newSVsv(items[index]) : newSV(0));
    PL_tmps_stack[place] = NULL;
    return av;
}

API AV *Perl_newAVav(pTHX_ AV *source) {
    AV *const av = newAV_mortal();
    const SSize_t place = PL_tmps_ix, count = source ? AvFILL(source) + 1 : 0;
    for (SSize_t index = 0; index < count; index++) {
        SV **const item = av_fetch(source, index, FALSE);
        av_push(av, item ? newSVsv(*item) : newSV(0));
    }
    PL_tmps_stack[place] = NULL;
    return av;
}

API AV *Perl_newAVhv(pTHX_ HV *source) {
    AV *const av = newAV_mortal();
    const SSize_t place = PL_tmps_ix;
    if (source) hv_iterinit(source);
    for (HE *entry; source && (entry = hv_iternext(source));) {
        av_push(av, newSVhek(HeKEY_hek(entry)));
        av_push(av, newSVsv(HeVAL(entry)));
    }
    PL_tmps_stack[place] = NULL;
    return av;
}

API HV *Perl_newHVhv(pTHX_ HV *source) {
    HV *const hv = (HV *)sv_2mortal((SV *)newHV());
    const SSize_t place = PL_tmps_ix;
    const I32 walked = source ? HvRITER_get(source) : -1;
    if (source) hv_iterinit(source);
    for (HE *entry; source && (entry = hv_iternext(source));)
        hv_store_ent(hv, hv_iterkeysv(entry), newSVsv(HeVAL(entry)), 0);
    if (source && !SvRMAGICAL(source)) HvRITER_set(source, walked);
    PL_tmps_stack[place] = NULL;
    return hv;
}

API void Perl_av_create_and_push(pTHX_ AV **av, SV *sv) {
    if (!*av) *av = newAV();
    av_push(*av, sv);
}

API SV **Perl_av_create_and_unshift_one(pTHX_ AV **av, SV *sv) {
    if (!*av) *av = newAV();
    av_unshift(*av, 1);
    return av_store(*av, 0, sv);
}

API void Perl_hv_undef(pTHX_ HV *hv) { hv_clear(hv); }
API HE *Perl_hv_iternext(pTHX_ HV *hv) { return hv_iternext_flags(hv, 0); }

API char *Perl_hv_iterkey(pTHX_ HE *entry, I32 *length) {
    STRLEN size;
    char *const key = HePV(entry, size);
    *length = (I32)size;
    return key;
}

API SV *Perl_hv_iterkeysv(pTHX_ HE *entry) {
    return HeSVKEY(entry) ? sv_mortalcopy(HeSVKEY(entry)) : newSVhek_mortal(HeKEY_hek(entry));
}

API SV *Perl_hv_iterval(pTHX_ HV *hv, HE *entry) {
    PERL_UNUSED_ARG(hv);
    return HeVAL(entry);
}

API SV *Perl_hv_iternextsv(pTHX_ HV *hv, char **key, I32 *length) {
    HE *const entry = hv_iternext(hv);
    if (!entry) return NULL;
    *key = hv_iterkey(entry, length);
    return HeVAL(entry);
}

API void *Perl_hv_common_key_len(pTHX_ HV *hv, const char *key, I32 length, int action, SV *sv, U32 code) {
    if (action & HV_DELETE) return hv_delete(hv, key, length, action & G_DISCARD);
    if (action & HV_FETCH_ISEXISTS) return hv_exists(hv, key, length) ? hv : NULL;
    if (!(action & HV_FETCH_JUST_SV)) return hv_common(hv, keshi_key(key, length), NULL, 0, 0, action, sv, code);
    return action & HV_FETCH_ISSTORE ? hv_store(hv, key, length, sv, code)
                                     : hv_fetch(hv, key, length, action & HV_FETCH_LVALUE);
}

API void *Perl_hv_common(pTHX_ HV *hv, SV *key, const char *text, STRLEN length, int flags, int action, SV *sv,
                         U32 code) {
    if (!key && flags & HVhek_WASUTF8) {
        key = newSVpvn_flags(text, length, SVs_TEMP);
        sv_utf8_upgrade(key);
    }
    if (!key) return hv_common_key_len(hv, text, flags & HVhek_UTF8 ? -(I32)length : (I32)length, action, sv, code);
    if (action & HV_DELETE) return hv_delete_ent(hv, key, action & G_DISCARD, code);
    if (action & HV_FETCH_ISEXISTS) return hv_exists_ent(hv, key, code) ? hv : NULL;
    HE *const entry = action & HV_FETCH_ISSTORE ? hv_store_ent(hv, key, sv, code)
                                                : hv_fetch_ent(hv, key, action & HV_FETCH_LVALUE, code);
    return entry && action & HV_FETCH_JUST_SV ? (void *)&HeVAL(entry) : (void *)entry;
}

API SV **Perl_hv_store_flags(pTHX_ HV *hv, const char *key, I32 length, SV *sv, U32 code, int flags) {
    return hv_common(hv, NULL, key, length, flags, HV_FETCH_ISSTORE | HV_FETCH_JUST_SV, sv, code);
}
