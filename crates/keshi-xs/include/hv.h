/* Hashes and stashes. An HE is the hash's own entry, and lasts until a key is next added or removed. */
#ifndef KESHI_HV_H
#define KESHI_HV_H

#define HEf_SVKEY -2
#define HVhek_UTF8 0x01
#define HVhek_WASUTF8 0x02
#define HV_DISABLE_UVAR_XKEY 0x01
#define HV_FETCH_ISSTORE 0x04
#define HV_FETCH_ISEXISTS 0x08
#define HV_FETCH_LVALUE 0x10
#define HV_FETCH_JUST_SV 0x20
#define HV_DELETE 0x40
#define HV_FETCH_EMPTY_HE 0x80
#define HV_ITERNEXT_WANTPLACEHOLDERS 0x01

/* Keys and names. C sees a key as perl keeps it, in Latin-1 if it can be. */
KESHI_INLINE I32 keshi_key_length(const HEK *key) {
    I32 length = (I32)key->keshi_length;
    if (key->keshi_capacity_and_flag & 1) Perl_keshi_key_text((HEK *)key, FALSE, &length);
    return length;
}

/* An entry that C makes for itself has a key without a count, which is followed by a scalar. */
KESHI_INLINE SV *keshi_scalar_key(const HE *entry) {
    SV *key = NULL;
    if (UNLIKELY(!entry->hent_hek->keshi_count)) memcpy(&key, entry->hent_hek + 1, sizeof key);
    return key;
}

KESHI_INLINE SV *keshi_set_scalar_key(HE *entry, SV *key) {
    if (entry->hent_hek->keshi_count) Perl_keshi_refuse("change the key of a hash's entry");
    memcpy(entry->hent_hek + 1, &key, sizeof key);
    return key;
}

KESHI_INLINE I32 keshi_key_size(const HEK *key) { return abs(keshi_key_length(key)); }

KESHI_INLINE char *keshi_key_bytes(const HEK *key) {
    char *start = (char *)(key + 1) + key->keshi_skipped;
    if (key->keshi_capacity_and_flag & 1 || key->keshi_skipped + key->keshi_length >= key->keshi_capacity_and_flag)
        return Perl_keshi_key_text((HEK *)key, TRUE, NULL);
    start[key->keshi_length] = '\0';
    return start;
}

KESHI_INLINE bool keshi_key_was_utf8(const HEK *key) {
    return key->keshi_capacity_and_flag & 1 && keshi_key_length(key) >= 0;
}
KESHI_INLINE I32 keshi_name_size(const HEK *name) { return name ? (I32)name->keshi_length : 0; }
KESHI_INLINE I32 keshi_name_is_utf8(const HEK *name) { return name ? name->keshi_capacity_and_flag & 1 : 0; }

#define HEK_KEY(key) keshi_key_bytes(key)
#define HEK_LEN(key) keshi_key_size(key)
#define HEK_UTF8(key) (keshi_key_length(key) < 0 ? HVhek_UTF8 : 0)
#define HEK_WASUTF8(key) (keshi_key_was_utf8(key) ? HVhek_WASUTF8 : 0)
#define HEK_FLAGS(key) (HEK_UTF8(key) | HEK_WASUTF8(key))
/* Functions take a hash that C has worked out, and ignore it. */
#define HEK_HASH(key) ((void)(key), (U32)0)
#define SvSHARED_HASH(sv) ((void)(sv), (U32)0)

/* An element that is not a scalar is held through one. */
KESHI_INLINE SV **keshi_value_of(const HE *entry) {
    SV *value = entry->he_valu.hent_val;
    if (UNLIKELY(value && value->keshi_marks & KESHI_LENT && value->keshi_kind == KESHI_SCALAR))
        return &value->sv_u.svu_rv;
    return &((HE *)entry)->he_valu.hent_val;
}

#define HeVAL(entry) (*keshi_value_of(entry))
#define HeKEY_hek(entry) ((entry)->hent_hek)
#define HeKEY(entry) HEK_KEY(HeKEY_hek(entry))
#define HeKLEN(entry) (HeSVKEY(entry) ? HEf_SVKEY : HEK_LEN(HeKEY_hek(entry)))
#define HeKUTF8(entry) HEK_UTF8(HeKEY_hek(entry))
#define HeKWASUTF8(entry) HEK_WASUTF8(HeKEY_hek(entry))
#define HeKLEN_UTF8(entry) keshi_key_length(HeKEY_hek(entry))
#define HeKFLAGS(entry) HEK_FLAGS(HeKEY_hek(entry))
#define HeUTF8(entry) (HeSVKEY(entry) ? SvUTF8(HeSVKEY(entry)) : (U32)HeKUTF8(entry))
#define HeHASH(entry) HEK_HASH(HeKEY_hek(entry))
#define HePV(entry, length) (HeSVKEY(entry) ? SvPV(HeSVKEY(entry), length) : ((length) = HeKLEN(entry), HeKEY(entry)))
#define HeNEXT(entry) ((void)(entry), (HE *)NULL)
#define HeSVKEY(entry) keshi_scalar_key(entry)
#define HeSVKEY_force(entry) (HeSVKEY(entry) ? HeSVKEY(entry) : hv_iterkeysv(entry))
#define HeKEY_sv(entry) HeSVKEY_force(entry)
#define HeSVKEY_set(entry, sv) keshi_set_scalar_key(entry, sv)

#define HvUSEDKEYS(hv) Perl_keshi_key_count(MUTABLE_HV(hv))
#define HvKEYS(hv) HvUSEDKEYS(hv)
#define HvTOTALKEYS(hv) HvUSEDKEYS(hv)
#define HvFILL(hv) HvUSEDKEYS(hv)
#define hv_fill(hv) HvUSEDKEYS(hv)
#define HvPLACEHOLDERS_get(hv) ((void)(hv), 0)
#define HvARRAY(hv) Perl_keshi_buckets(MUTABLE_HV(hv))
#define HvMAX(hv) ((STRLEN)(MUTABLE_HV(hv)->keshi_used ? MUTABLE_HV(hv)->keshi_used - 1 : 0))
#define HvSHAREKEYS(hv) ((void)(hv), 1)
#define HvSHAREKEYS_on(hv) ((void)(hv))
#define HvSHAREKEYS_off(hv) ((void)(hv))
#define HvHASKFLAGS(hv) ((void)(hv), 1)
#define HvHASKFLAGS_on(hv) ((void)(hv))
#define HvHasAUX(hv) ((void)(hv), 1)
#define HvREFCNT_inc(hv) MUTABLE_HV(SvREFCNT_inc(hv))

/* The place that a walk has reached is one number, which these save and restore. */
#define HvRITER_get(hv) ((I32)MUTABLE_HV(hv)->keshi_cursor - 1)
#define HvRITER(hv) HvRITER_get(hv)
#define HvRITER_set(hv, place) ((void)(MUTABLE_HV(hv)->keshi_cursor = (U32)((place) + 1)))
#define HvEITER_get(hv) ((void)(hv), (HE *)NULL)
#define HvEITER(hv) HvEITER_get(hv)
#define HvEITER_set(hv, entry) ((void)(hv), (void)(entry))

#define hv_fetchs(hv, key, creates) hv_fetch(hv, "" key "", sizeof(key) - 1, creates)
#define hv_stores(hv, key, sv) hv_store(hv, "" key "", sizeof(key) - 1, sv, 0)
#define hv_deletes(hv, key, flags) hv_delete(hv, "" key "", sizeof(key) - 1, flags)
#define hv_existss(hv, key) hv_exists(hv, "" key "", sizeof(key) - 1)
#define hv_name_sets(hv, name, flags) hv_name_set(hv, STR_WITH_LEN(name), flags)
#define hv_magic(hv, gv, kind) sv_magic(MUTABLE_SV(hv), MUTABLE_SV(gv), kind, NULL, 0)

/* Stashes. */
#define HvNAME_HEK(hv) Perl_keshi_stash_name(MUTABLE_HV(hv))
#define HvNAME_get(hv) Perl_keshi_name_chars(HvNAME_HEK(hv))
#define HvNAME(hv) HvNAME_get(hv)
#define HvNAMELEN_get(hv) keshi_name_size(HvNAME_HEK(hv))
#define HvNAMELEN(hv) HvNAMELEN_get(hv)
#define HvNAMEUTF8(hv) keshi_name_is_utf8(HvNAME_HEK(hv))
#define HvHasNAME(hv) (HvNAME_HEK(hv) != NULL)
#define HvENAME_HEK(hv) Perl_keshi_effective_name(MUTABLE_HV(hv))
#define HvENAME_get(hv) Perl_keshi_name_chars(HvENAME_HEK(hv))
#define HvENAME(hv) HvENAME_get(hv)
#define HvENAMELEN_get(hv) keshi_name_size(HvENAME_HEK(hv))
#define HvENAMELEN(hv) HvENAMELEN_get(hv)
#define HvENAMEUTF8(hv) keshi_name_is_utf8(HvENAME_HEK(hv))
#define HvHasENAME(hv) (HvENAME_HEK(hv) != NULL)
#define HvAMAGIC(hv) keshi_has_overloading(MUTABLE_HV(hv))

struct mro_meta { U32 pkg_gen, cache_gen; };
struct xpvhv_aux { struct mro_meta *xhv_mro_meta; AV *xhv_backreferences; };
#define HvAUX(hv) Perl_keshi_auxiliary(KESHI_SV(hv))
#define HvMROMETA(hv) (HvAUX(hv)->xhv_mro_meta)
#define Perl_mro_meta_init(perl, hv) HvMROMETA(hv)
#define mro_isa_changed_in(stash) mro_method_changed_in(stash)

#endif
