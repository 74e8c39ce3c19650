/* The save stack. An entry is popped before it is undone, since that may run Perl code, or croak. */
#include "internal.h"

struct keshi_saved;
typedef void (*undo_t)(pTHX_ struct keshi_saved *);

struct keshi_saved {
    undo_t undo;
    void *place;
    ANY old;
    Size_t size;
};

static void save(pTHX_ undo_t undo, void *place, ANY old, Size_t size) {
    if (PL_savestack_ix == my_perl->Isavestack_max) {
        my_perl->Isavestack_max = 2 * PL_savestack_ix + 32;
        Renew(my_perl->keshi_saved, my_perl->Isavestack_max, struct keshi_saved);
    }
    my_perl->keshi_saved[PL_savestack_ix++] = (struct keshi_saved){undo, place, old, size};
}

API void Perl_leave_scope(pTHX_ I32 height) {
    while (PL_savestack_ix > height) {
        struct keshi_saved saved = my_perl->keshi_saved[--PL_savestack_ix];
        saved.undo(aTHX_ &saved);
    }
}

API void Perl_push_scope(pTHX) {
    if (PL_scopestack_ix == my_perl->Iscopestack_max) {
        my_perl->Iscopestack_max = 2 * PL_scopestack_ix + 32;
        Renew(PL_scopestack, my_perl->Iscopestack_max, I32);
    }
    PL_scopestack[PL_scopestack_ix++] = PL_savestack_ix;
}

API void Perl_pop_scope(pTHX) {
    if (PL_scopestack_ix <= my_perl->keshi_scope_floor) keshi_refuse("leave the scope of its caller");
    leave_scope(PL_scopestack[--PL_scopestack_ix]);
}

static void put_bytes_back(pTHX_ struct keshi_saved *saved) {
    if (saved->size == sizeof(UV)) *(UV *)saved->place = saved->old.any_uv;
    else if (saved->size == sizeof(U32)) *(U32 *)saved->place = (U32)saved->old.any_uv;
    else if (saved->size == sizeof(U16)) *(U16 *)saved->place = (U16)saved->old.any_uv;
    else *(U8 *)saved->place = (U8)saved->old.any_uv;
}

API void Perl_keshi_save_bytes(pTHX_ const volatile void *place, Size_t size) {
    const UV old = size == sizeof(UV) ? *(const volatile UV *)place
        : size == sizeof(U32)         ? *(const volatile U32 *)place
        : size == sizeof(U16)         ? *(const volatile U16 *)place
                                      : *(const volatile U8 *)place;
    save(aTHX_ put_bytes_back, (void *)place, (ANY){.any_uv = old}, size);
}

API void Perl_keshi_save_temporaries(pTHX) {
    save(aTHX_ put_bytes_back, &PL_tmps_floor, (ANY){.any_ssize = PL_tmps_floor}, sizeof PL_tmps_floor);
    PL_tmps_floor = PL_tmps_ix;
}

static void call_with_interpreter(pTHX_ struct keshi_saved *saved) { saved->old.any_dxptr(aTHX_ saved->place); }
static void call_without(pTHX_ struct keshi_saved *saved) { saved->old.any_dptr(saved->place); }

API void Perl_save_destructor_x(pTHX_ DESTRUCTORFUNC_t function, void *argument) {
    save(aTHX_ call_with_interpreter, argument, (ANY){.any_dxptr = function}, 0);
}

API void Perl_save_destructor(pTHX_ DESTRUCTORFUNC_NOCONTEXT_t function, void *argument) {
    save(aTHX_ call_without, argument, (ANY){.any_dptr = function}, 0);
}

static void free_scalar(pTHX_ void *sv) { SvREFCNT_dec(sv); }
static void mortalize(pTHX_ void *sv) { sv_2mortal(sv); }

API void Perl_save_freesv(pTHX_ SV *sv) { save_destructor_x(free_scalar, sv); }
API void Perl_save_mortalizesv(pTHX_ SV *sv) { save_destructor_x(mortalize, sv); }
API void Perl_save_freepv(pTHX_ char *block) { save_destructor(Perl_safesysfree, block); }

static void put_stack_back(pTHX_ struct keshi_saved *saved) { PL_stack_sp = PL_stack_base + saved->size; }

API void Perl_keshi_save_stack_position(pTHX) {
    save(aTHX_ put_stack_back, NULL, (ANY){0}, PL_stack_sp - PL_stack_base);
}

static void put_scalar_back(pTHX_ struct keshi_saved *saved) {
    SV *const current = *(SV **)saved->place;
    *(SV **)saved->place = saved->old.any_sv;
    SvREFCNT_dec(current);
    SvREFCNT_dec(saved->old.any_sv);
}

API void Perl_save_generic_svref(pTHX_ SV **place) {
    save(aTHX_ put_scalar_back, place, (ANY){.any_sv = SvREFCNT_inc(*place)}, 0);
}

API SV *Perl_save_svref(pTHX_ SV **place) {
    SvGETMAGIC(*place);
    save_generic_svref(place);
    return *place = newSV(0);
}

static void put_text_back(pTHX_ struct keshi_saved *saved) {
    if (*(char **)saved->place != saved->old.any_pv) Safefree(*(char **)saved->place);
    *(char **)saved->place = saved->old.any_pv;
}

API void Perl_save_generic_pvref(pTHX_ char **place) { save(aTHX_ put_text_back, place, (ANY){.any_pv = *place}, 0); }

static void put_value_back(pTHX_ struct keshi_saved *saved) {
    sv_setsv_mg(saved->place, sv_2mortal(saved->old.any_sv));
}

API void Perl_save_item(pTHX_ SV *sv) { save(aTHX_ put_value_back, sv, (ANY){.any_sv = newSVsv(sv)}, 0); }

static void delete_element(pTHX_ struct keshi_saved *saved) {
    SV *const container = sv_2mortal(saved->place), *const key = sv_2mortal(saved->old.any_sv);
    if (key) hv_delete_ent((HV *)container, key, G_DISCARD, 0);
    else av_delete((AV *)container, (SSize_t)saved->size, G_DISCARD);
}

API void Perl_save_hdelete(pTHX_ HV *hv, SV *key) {
    save(aTHX_ delete_element, SvREFCNT_inc(hv), (ANY){.any_sv = newSVsv(key)}, 0);
}

API void Perl_save_delete(pTHX_ HV *hv, char *key, I32 length) {
    save_hdelete(hv, keshi_key(key, length));
    save_freepv(key);
}

API void Perl_save_adelete(pTHX_ AV *av, SSize_t index) {
    save(aTHX_ delete_element, SvREFCNT_inc(av), (ANY){0}, (Size_t)index);
}

/* What Perl's own `local` can do is left to it. */
static void undo_local(pTHX_ struct keshi_saved *saved) { keshi_undo(saved->size); }

static GV *localize(pTHX_ GV *gv, char sigil) {
    save(aTHX_ undo_local, NULL, (ANY){0}, keshi_undo_height());
    keshi_localize(gv, sigil);
    return gv;
}

API SV *Perl_save_scalar(pTHX_ GV *gv) { return GvSV(localize(aTHX_ gv, '$')); }
API AV *Perl_save_ary(pTHX_ GV *gv) { return GvAV(localize(aTHX_ gv, '@')); }
API HV *Perl_save_hash(pTHX_ GV *gv) { return GvHV(localize(aTHX_ gv, '%')); }
API void Perl_save_gp(pTHX_ GV *gv, I32 empties) { localize(aTHX_ gv, empties ? '*' : '='); }

static void localize_element(pTHX_ void *container, SV *key, SV **place, U32 flags) {
    SV *const old = flags & SAVEf_KEEPOLDELEM ? sv_mortalcopy(*place) : NULL;
    save(aTHX_ undo_local, NULL, (ANY){0}, keshi_undo_height());
    keshi_localize_element(container, key);
    if (SvTYPE(container) == SVt_PVHV) *place = HeVAL(hv_fetch_ent(container, key, TRUE, 0));
    else *place = *av_fetch(container, SvIV(key), TRUE);
    if (old) sv_setsv(*place, old);
}

API void Perl_save_helem_flags(pTHX_ HV *hv, SV *key, SV **place, U32 flags) {
    localize_element(aTHX_ hv, key, place, flags);
}

API void Perl_save_aelem_flags(pTHX_ AV *av, SSize_t index, SV **place, U32 flags) {
    localize_element(aTHX_ av, sv_2mortal(newSViv(index)), place, flags);
}

static int call_function(pTHX_ SV *sv, MAGIC *mg) {
    PERL_UNUSED_ARG(sv);
    FPTR2DPTR(SVFUNC_t, mg->mg_ptr)(aTHX_ mg->mg_obj);
    return 0;
}

API void Perl_mortal_svfunc_x(pTHX_ SVFUNC_t function, SV *sv) {
    static const MGVTBL table = {.svt_free = call_function};
    sv_magicext(sv_newmortal(), sv, PERL_MAGIC_destruct, &table, FPTR2DPTR(char *, function), 0);
}

static void call_first_with_rest(pTHX_ SV *all) {
    dSP;
    PUSHMARK(sp);
    for (SSize_t index = 1; index <= AvFILL(all); index++) XPUSHs(*av_fetch((AV *)all, index, TRUE));
    PUTBACK;
    call_sv(*av_fetch((AV *)all, 0, TRUE), G_VOID | G_EVAL | G_KEEPERR | G_DISCARD);
}

API void Perl_mortal_destructor_sv(pTHX_ SV *code, SV *arguments) {
    AV *const all = arguments && SvTYPE(arguments) == SVt_PVAV ? newAVav((AV *)arguments) : newAV();
    if (arguments && SvTYPE(arguments) != SVt_PVAV) av_push(all, SvREFCNT_inc(arguments));
    av_unshift(all, 1);
    av_store(all, 0, SvREFCNT_inc(code));
    mortal_svfunc_x(call_first_with_rest, sv_2mortal((SV *)all));
}
