/* Chains of magic. */
#include "internal.h"

/* In mg_private, of magic that only shows what Keshi keeps in another form. */
enum { KESHI_SHOWN = 0x4b53 };

static MAGIC *first_magic(const SV *sv) {
    const bool may_have_any =
        sv && (sv->keshi_extra || (sv->keshi_kind == KESHI_SCALAR && sv->keshi_tag == KESHI_RICH));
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

/* Dies if perl would call a function of the magic where Keshi cannot. */
static void check_magic(SV *sv, int kind, const MGVTBL *table) {
    if (!table || sv->keshi_kind == KESHI_SCALAR) return;
    const bool is_stash = sv->keshi_kind == KESHI_HASH && sv->keshi_bits & KESHI_WATCHED;
    if (is_stash && kind == PERL_MAGIC_uvar) keshi_refuse("put uvar magic on a stash");
    if (is_stash && table->svt_clear) keshi_refuse("put clear magic on a stash");
    if (sv->keshi_kind == KESHI_GLOB && table->svt_get) keshi_refuse("put get magic on a glob");
    if (sv->keshi_kind == KESHI_CODE && table->svt_copy && keshi_is_closure_prototype((CV *)sv))
        keshi_refuse("put copy magic on the prototype of a closure");
}

API void Perl_mg_magical(SV *sv) {
    U32 flags = 0;
    for (const MAGIC *mg = first_magic(sv); mg; mg = mg->mg_moremagic) {
        const MGVTBL *const table = mg->mg_virtual;
        if (mg->mg_private == KESHI_SHOWN) continue;
        check_magic(sv, mg->mg_type, table);
        if (table && table->svt_get && !(mg->mg_flags & MGf_GSKIP)) flags |= SVs_GMG;
        if (table && table->svt_set) flags |= SVs_SMG;
        if (!table || table->svt_clear || !(flags & (SVs_GMG | SVs_SMG))) flags |= SVs_RMG;
    }
    KESHI_MAGICAL(sv, flags, SVs_GMG | SVs_SMG | SVs_RMG);
}

API MAGIC *Perl_sv_magicext(pTHX_ SV *sv, SV *object, int kind, const MGVTBL *table, const char *name, I32 length) {
    MAGIC *mg;
    check_magic(sv, kind, table);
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
    case PERL_MAGIC_isa:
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
API int Perl_sv_unmagicext(pTHX_ SV *sv, int kind, const MGVTBL *table) {
    return remove_magic(aTHX_ sv, kind, TRUE, table);
}
API void Perl_mg_free_type(pTHX_ SV *sv, int kind) { sv_unmagic(sv, kind); }
API void Perl_mg_freeext(pTHX_ SV *sv, int kind, const MGVTBL *table) {
    remove_magic(aTHX_ sv, kind, table != NULL, table);
}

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

/* A function may remove any magic. So the chain is noted first, and each link is looked for again before it is used. */
struct walk {
    SV *sv;
    MAGIC *few[8], **all;
    size_t count, next;
};

static void start_walk(pTHX_ struct walk *walk, SV *sv) {
    MAGIC *const first = first_magic(sv);
    size_t count = 0;
    for (const MAGIC *mg = first; mg; mg = mg->mg_moremagic) count++;
    *walk = (struct walk){.sv = sv, .all = walk->few};
    if (count > C_ARRAY_LENGTH(walk->few)) {
        Newx(walk->all, count, MAGIC *);
        SAVEFREEPV(walk->all);
    }
    for (MAGIC *mg = first; mg; mg = mg->mg_moremagic) walk->all[walk->count++] = mg;
}

static MAGIC *next_magic(struct walk *walk) {
    while (walk->next < walk->count) {
        const MAGIC *const wanted = walk->all[walk->next++];
        for (MAGIC *mg = first_magic(walk->sv); mg; mg = mg->mg_moremagic)
            if (mg == wanted) return mg;
    }
    return NULL;
}

static void run_magic(pTHX_ SV *sv, size_t slot) {
    struct walk walk;
    start_walk(aTHX_ &walk, sv);
    if (sv->keshi_kind == KESHI_SCALAR && SvREADONLY(sv)) {
        SAVEDESTRUCTOR_X(make_read_only, sv);
        SvREADONLY_off(sv);
    }
    for (MAGIC *mg; (mg = next_magic(&walk));) {
        if (!mg->mg_virtual || (slot == offsetof(MGVTBL, svt_get) && mg->mg_flags & MGf_GSKIP)) continue;
        int (*const *const function)(pTHX_ SV *, MAGIC *) = (void *)((char *)mg->mg_virtual + slot);
        if (*function) (*function)(aTHX_ sv, mg);
    }
}

void keshi_run_get_magic(pTHX_ SV *sv) { run_magic(aTHX_ sv, offsetof(MGVTBL, svt_get)); }
void keshi_run_set_magic(pTHX_ SV *sv) { run_magic(aTHX_ sv, offsetof(MGVTBL, svt_set)); }
void keshi_run_clear_magic(pTHX_ SV *sv) { run_magic(aTHX_ sv, offsetof(MGVTBL, svt_clear)); }

/* What the VM passes where an object is not enough. */
struct event {
    SV *sv, *key, *element;
    IV number;
};

/* The number becomes the last index. */
void keshi_run_length_magic(pTHX_ struct event *event) {
    MAGIC *mg = first_magic(event->sv);
    while (mg && !(mg->mg_virtual && mg->mg_virtual->svt_len)) mg = mg->mg_moremagic;
    if (mg) event->number = (I32)mg->mg_virtual->svt_len(aTHX_ event->sv, mg);
}

/* An array's element has a number in place of a key. */
void keshi_run_copy_magic(pTHX_ struct event *event) {
    struct walk walk;
    const I32 length = event->key ? HEf_SVKEY : (I32)event->number;
    start_walk(aTHX_ &walk, event->sv);
    for (MAGIC *mg; (mg = next_magic(&walk));)
        if (mg->mg_flags & MGf_COPY && mg->mg_virtual && mg->mg_virtual->svt_copy)
            mg->mg_virtual->svt_copy(aTHX_ event->sv, mg, event->element, (const char *)event->key, length);
}

/* The object that a hash's uvar magic had before it was lent a key. */
struct loan {
    SV *sv, *object;
    MAGIC *mg;
};

static void end_loan(pTHX_ void *data) {
    struct loan *const loan = data;
    if (mg_find(loan->sv, PERL_MAGIC_uvar) == loan->mg) loan->mg->mg_obj = loan->object;
    Safefree(loan);
}

/* As perlguts says, the function gets the key as the magic's object, and may leave another there. */
void keshi_run_key_magic(pTHX_ struct event *event) {
    MAGIC *const mg = mg_find(event->sv, PERL_MAGIC_uvar);
    struct ufuncs *const functions = mg ? (struct ufuncs *)mg->mg_ptr : NULL;
    struct loan *loan;
    if (!functions || functions->uf_set || !functions->uf_val) return;
    Newx(loan, 1, struct loan);
    *loan = (struct loan){event->sv, mg->mg_obj, mg};
    SAVEDESTRUCTOR_X(end_loan, loan);
    mg->mg_obj = event->key;
    functions->uf_index = event->number;
    functions->uf_val(aTHX_ event->number, event->sv);
    if (mg_find(event->sv, PERL_MAGIC_uvar) == mg && mg->mg_obj != event->key) sv_setsv(event->key, mg->mg_obj);
}

/* Gives the element, which `local` has made, the magic that belongs to the variable and not to its value. */
void keshi_run_local_magic(pTHX_ struct event *event) {
    struct walk walk;
    start_walk(aTHX_ &walk, event->sv);
    for (MAGIC *mg; (mg = next_magic(&walk));) {
        if (mg->mg_private == KESHI_SHOWN || mg->mg_type == PERL_MAGIC_extvalue) continue;
        if (mg->mg_flags & MGf_LOCAL && mg->mg_virtual && mg->mg_virtual->svt_local) {
            mg->mg_virtual->svt_local(aTHX_ event->element, mg);
            continue;
        }
        SV *const sv = event->element;
        MAGIC *const copy = sv_magicext(sv, mg->mg_obj, mg->mg_type, mg->mg_virtual, mg->mg_ptr, mg->mg_len);
        copy->mg_flags |= mg->mg_flags & (MGf_COPY | MGf_DUP | MGf_LOCAL);
    }
}

U8 keshi_swap_localizing(pTHX_ U8 stage) {
    const U8 outer = PL_localizing;
    PL_localizing = stage;
    return outer;
}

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
