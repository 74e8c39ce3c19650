/* Chains of magic. */
#include "internal.h"

/* In mg_private, of magic that only shows what Keshi keeps in another form. */
enum { KESHI_SHOWN = 0x4b53 };

static MAGIC *first_magic(const SV *sv) {
    const bool may_have_any = sv && (sv->keshi_extra || (sv->keshi_kind == KESHI_SCALAR && sv->keshi_tag == KESHI_RICH));
    MAGIC **const chain = may_have_any ? keshi_magic_chain(sv, FALSE) : NULL;
    return chain ? *chain : NULL;
}

API MAGIC *Perl_mg_find(const SV *sv, int kind) {
    MAGIC *mg = first_magic(sv);
    while (mg && mg->mg_type != (char)kind) mg = mg->mg_moremagic;
    return mg;
}

API MAGIC *Perl_mg_findext(const SV *sv, int kind, const MGVTBL *table) {
    MAGIC *mg = first_magic(sv);
    while (mg && (mg->mg_type != (char)kind || mg->mg_virtual != table)) mg = mg->mg_moremagic;
    return mg;
}

API void Perl_mg_magical(SV *sv) {
    U32 flags = 0;
    for (const MAGIC *mg = first_magic(sv); mg; mg = mg->mg_moremagic) {
        const MGVTBL *const table = mg->mg_virtual;
        if (mg->mg_private == KESHI_SHOWN) continue;
        if (table && table->svt_get) flags |= SVs_GMG;
        if (table && table->svt_set) flags |= SVs_SMG;
        if (!table || table->svt_clear || (!table->svt_get && !table->svt_set)) flags |= SVs_RMG;
    }
    KESHI_MAGICAL(sv, flags, SVs_GMG | SVs_SMG | SVs_RMG);
}

API MAGIC *Perl_sv_magicext(pTHX_ SV *sv, SV *object, int kind, const MGVTBL *table, const char *name, I32 length) {
    MAGIC *mg;
    Newxz(mg, 1, MAGIC);
    mg->mg_type = (char)kind;
    mg->mg_virtual = (MGVTBL *)table;
    mg->mg_obj = object;
    if (object && object != sv) {
        mg->mg_flags |= MGf_REFCOUNTED;
        SvREFCNT_inc_void(object);
    }
    mg->mg_len = length;
    mg->mg_ptr = name && length > 0 ? savepvn(name, length) : (char *)name;
    if (length == HEf_SVKEY) SvREFCNT_inc_void(name);
    mg->mg_moremagic = SvMAGIC(sv);
    KESHI_FIELDS(sv)->magic = mg;
    mg_magical(sv);
    return mg;
}

static int call_getter(pTHX_ SV *sv, MAGIC *mg) {
    const struct ufuncs *const functions = (struct ufuncs *)mg->mg_ptr;
    return functions && functions->uf_val ? functions->uf_val(aTHX_ functions->uf_index, sv) : 0;
}

static int call_setter(pTHX_ SV *sv, MAGIC *mg) {
    const struct ufuncs *const functions = (struct ufuncs *)mg->mg_ptr;
    return functions && functions->uf_set ? functions->uf_set(aTHX_ functions->uf_index, sv) : 0;
}

API void Perl_sv_magic(pTHX_ SV *sv, SV *object, int kind, const char *name, I32 length) {
    static const MGVTBL user_table = {.svt_get = call_getter, .svt_set = call_setter};
    if (SvREADONLY(sv) && kind != PERL_MAGIC_ext && kind != PERL_MAGIC_vstring) croak_no_modify();
    if (mg_find(sv, kind)) return;
    switch (kind) {
    case PERL_MAGIC_tied:
    case PERL_MAGIC_tiedscalar: return keshi_tie(sv, object, TRUE);
    case PERL_MAGIC_backref: return;
    case PERL_MAGIC_taint: return keshi_taint(sv);
    case PERL_MAGIC_vstring: return keshi_make_vstring(sv, name, length);
    default: sv_magicext(sv, object, kind, kind == PERL_MAGIC_uvar ? &user_table : NULL, name, length);
    }
}

/* It has left its chain. */
static void free_magic(pTHX_ SV *sv, MAGIC *mg) {
    if (mg->mg_virtual && mg->mg_virtual->svt_free) mg->mg_virtual->svt_free(aTHX_ sv, mg);
    if (mg->mg_len > 0) Safefree(mg->mg_ptr);
    if (mg->mg_len == HEf_SVKEY) SvREFCNT_dec(mg->mg_ptr);
    if (mg->mg_flags & MGf_REFCOUNTED) SvREFCNT_dec(mg->mg_obj);
    Safefree(mg);
}

static int remove_magic(pTHX_ SV *sv, int kind, bool is_of_table, const MGVTBL *table) {
    for (MAGIC *mg; (mg = is_of_table ? mg_findext(sv, kind, table) : mg_find(sv, kind));) {
        MAGIC **link = &KESHI_FIELDS(sv)->magic;
        while (*link != mg) link = &(*link)->mg_moremagic;
        *link = mg->mg_moremagic;
        if (!mg->mg_virtual && (kind == PERL_MAGIC_tied || kind == PERL_MAGIC_tiedscalar)) keshi_tie(sv, NULL, FALSE);
        if (kind == PERL_MAGIC_taint) sv_untaint(sv);
        if (kind == PERL_MAGIC_vstring) sv_pvn_force_nomg(sv, NULL);
        mg_magical(sv);
        free_magic(aTHX_ sv, mg);
    }
    return 0;
}

API int Perl_sv_unmagic(pTHX_ SV *sv, int kind) { return remove_magic(aTHX_ sv, kind, FALSE, NULL); }
API int Perl_sv_unmagicext(pTHX_ SV *sv, int kind, const MGVTBL *table) { return remove_magic(aTHX_ sv, kind, TRUE, table); }
API void Perl_mg_free_type(pTHX_ SV *sv, int kind) { sv_unmagic(sv, kind); }
API void Perl_mg_freeext(pTHX_ SV *sv, int kind, const MGVTBL *table) { remove_magic(aTHX_ sv, kind, table != NULL, table); }

/* As in perl, magic stays in the chain while its own function frees it. */
API int Perl_mg_free(pTHX_ SV *sv) {
    struct keshi_fields *const fields = KESHI_FIELDS(sv);
    KESHI_MAGICAL(sv, 0, SVs_GMG | SVs_SMG);
    for (MAGIC *mg; (mg = fields->magic);) {
        MAGIC *const next = mg->mg_moremagic;
        free_magic(aTHX_ sv, mg);
        fields->magic = next;
    }
    SvMAGICAL_off(sv);
    return 0;
}

static void make_read_only(pTHX_ void *sv) { SvREADONLY_on(sv); }

/* A function may remove any magic, so each is looked for again before it is called. */
static void run_magic(pTHX_ SV *sv, size_t slot) {
    enum { MOST = 64 };
    MAGIC *all[MOST];
    int count = 0;
    const bool is_read_only = SvREADONLY(sv);
    for (MAGIC *mg = first_magic(sv); mg && count < MOST; mg = mg->mg_moremagic) all[count++] = mg;
    if (is_read_only) {
        SAVEDESTRUCTOR_X(make_read_only, sv);
        SvREADONLY_off(sv);
    }
    for (int index = 0; index < count; index++) {
        MAGIC *mg = first_magic(sv);
        while (mg && mg != all[index]) mg = mg->mg_moremagic;
        int (*const *const function)(pTHX_ SV *, MAGIC *) = mg && mg->mg_virtual ? (void *)((char *)mg->mg_virtual + slot) : NULL;
        if (function && *function) (*function)(aTHX_ sv, mg);
    }
}

void keshi_run_get_magic(pTHX_ SV *sv) { run_magic(aTHX_ sv, offsetof(MGVTBL, svt_get)); }
void keshi_run_set_magic(pTHX_ SV *sv) { run_magic(aTHX_ sv, offsetof(MGVTBL, svt_set)); }

API int Perl_mg_clear(pTHX_ SV *sv) {
    ENTER;
    run_magic(aTHX_ sv, offsetof(MGVTBL, svt_clear));
    LEAVE;
    return 0;
}

API I32 Perl_mg_size(pTHX_ SV *sv) {
    if (SvTYPE(sv) != SVt_PVAV) Perl_croak(aTHX_ "Size magic not implemented");
    return (I32)AvFILL(sv);
}

API int Perl_mg_copy(pTHX_ SV *sv, SV *element, const char *key, I32 length) {
    int count = 0;
    for (MAGIC *mg = first_magic(sv); mg; mg = mg->mg_moremagic) {
        if (mg->mg_flags & MGf_COPY && mg->mg_virtual->svt_copy) {
            count += mg->mg_virtual->svt_copy(aTHX_ sv, mg, element, key, length);
        } else if (mg->mg_type == PERL_MAGIC_tied) {
            if (SvTYPE(sv) == SVt_PVAV) av_store((AV *)sv, length, element);
            else hv_store_ent((HV *)sv, length == HEf_SVKEY ? (SV *)key : keshi_key(key, length), element, 0);
            count++;
        }
    }
    return count;
}
