/* The functions for objects, methods and overloading that are made of others. */
#include "internal.h"

API SV *Perl_newSVrv(pTHX_ SV *reference, const char *class_name) {
    SV *const sv = newSV(0);
    sv_setrv_noinc(reference, sv);
    if (class_name) keshi_set_stash(sv, gv_stashpv(class_name, GV_ADD));
    return sv;
}

API SV *Perl_sv_setref_iv(pTHX_ SV *sv, const char *class_name, IV number) {
    return sv_setiv(newSVrv(sv, class_name), number), sv;
}
API SV *Perl_sv_setref_uv(pTHX_ SV *sv, const char *class_name, UV number) {
    return sv_setuv(newSVrv(sv, class_name), number), sv;
}
API SV *Perl_sv_setref_nv(pTHX_ SV *sv, const char *class_name, NV number) {
    return sv_setnv(newSVrv(sv, class_name), number), sv;
}

API SV *Perl_sv_setref_pv(pTHX_ SV *sv, const char *class_name, void *pointer) {
    return pointer ? sv_setref_iv(sv, class_name, PTR2IV(pointer)) : (sv_set_undef(sv), sv);
}

API SV *Perl_sv_setref_pvn(pTHX_ SV *sv, const char *class_name, const char *text, STRLEN length) {
    return sv_setpvn(newSVrv(sv, class_name), text, length), sv;
}

/* C counts the stashes itself, as perl's objects do. Keshi's hold theirs in another way. */
API void Perl_keshi_replace_stash(SV *sv, HV *stash) {
    SvREFCNT_inc_void(SvSTASH(sv));
    keshi_set_stash(sv, stash);
    if (stash && SvREFCNT(stash) > 1) SvREFCNT_dec(stash);
}

API int Perl_sv_isobject(pTHX_ SV *sv) {
    if (!sv) return FALSE;
    SvGETMAGIC(sv);
    return SvROK(sv) && SvOBJECT(SvRV(sv));
}

API int Perl_sv_isa(pTHX_ SV *sv, const char *class_name) {
    const char *const name = sv_isobject(sv) ? HvNAME(SvSTASH(SvRV(sv))) : NULL;
    return name && strEQ(name, class_name);
}

API SV *Perl_sv_ref(pTHX_ SV *result, const SV *sv, int prefers_class) {
    if (!result) result = sv_newmortal();
    if (prefers_class && SvOBJECT(sv) && HvHasNAME(SvSTASH(sv)))
        sv_setsv(result, newSVhek_mortal(HvNAME_HEK(SvSTASH(sv))));
    else sv_setpv(result, sv_reftype(sv, prefers_class));
    return result;
}

API bool Perl_sv_derived_from_pv(pTHX_ SV *sv, const char *name, U32 flags) {
    return sv_derived_from_pvn(sv, name, strlen(name), flags);
}
API bool Perl_sv_derived_from(pTHX_ SV *sv, const char *name) { return sv_derived_from_pv(sv, name, 0); }

API bool Perl_sv_derived_from_sv(pTHX_ SV *sv, SV *name, U32 flags) {
    STRLEN length;
    const char *const text = SvPV(name, length);
    return sv_derived_from_pvn(sv, text, length, flags | SvUTF8(name));
}

API bool Perl_sv_derived_from_hv(pTHX_ SV *sv, HV *stash) {
    return HvHasNAME(stash) && sv_derived_from_sv(sv, newSVhek_mortal(HvNAME_HEK(stash)), 0);
}

static bool ask_isa(pTHX_ SV *sv, SV *name) {
    dSP;
    PUSHSTACKi(PERLSI_MAGIC);
    PUSHMARK(sp);
    PUSHs(sv);
    PUSHs(name);
    PUTBACK;
    call_method("isa", G_SCALAR);
    SV *const answer = *PL_stack_sp;
    POPSTACK;
    return SvTRUE(answer);
}

API bool Perl_sv_isa_sv(pTHX_ SV *sv, SV *name) { return sv_isobject(sv) && ask_isa(aTHX_ sv, name); }

API bool Perl_sv_does_sv(pTHX_ SV *sv, SV *name, U32 flags) {
    PERL_UNUSED_ARG(flags);
    SvGETMAGIC(sv);
    if (!SvOK(sv) || (SvPOK(sv) && !sv_len(sv))) return FALSE;
    return sv_eq(sv_isobject(sv) ? sv_ref(NULL, SvRV(sv), TRUE) : sv, name) || ask_isa(aTHX_ sv, name);
}

API bool Perl_sv_does_pvn(pTHX_ SV *sv, const char *name, STRLEN length, U32 flags) {
    return sv_does_sv(sv, newSVpvn_flags(name, length, flags | SVs_TEMP), 0);
}

API bool Perl_sv_does_pv(pTHX_ SV *sv, const char *name, U32 flags) {
    return sv_does_pvn(sv, name, strlen(name), flags);
}
API bool Perl_sv_does(pTHX_ SV *sv, const char *name) { return sv_does_pv(sv, name, 0); }

API GV *Perl_gv_fetchmeth_pvn_autoload(pTHX_ HV *stash, const char *name, STRLEN length, I32 level, U32 flags) {
    GV *const gv = gv_fetchmeth_pvn(stash, name, length, level, flags);
    return gv || !stash ? gv : gv_fetchmeth_pvn(stash, STR_WITH_LEN("AUTOLOAD"), level, flags);
}

API GV *Perl_gv_fetchmethod_pvn_flags(pTHX_ HV *stash, const char *name, STRLEN length, U32 flags) {
    const char *own = name + length;
    while (own > name && own[-1] != ':' && own[-1] != '\'') own--;
    if (own > name) {
        STRLEN class_length = own - name - (own[-1] == ':' && own > name + 1 ? 2 : 1);
        if (class_length >= 5 && memEQ(name + class_length - 5, "SUPER", 5) &&
            (class_length == 5 || name[class_length - 6] == ':')) {
            class_length -= MIN(class_length, 7);
            flags |= GV_SUPER;
        }
        stash =
            class_length || !(flags & GV_SUPER) ? gv_stashpvn(name, (U32)class_length, flags & SVf_UTF8) : PL_curstash;
    }
    length -= own - name;
    GV *gv = gv_fetchmeth_pvn(stash, own, length, 0, flags);
    if (flags & GV_AUTOLOAD && (!gv || (!CvISXSUB(GvCV(gv)) && !keshi_has_body(GvCV(gv))))) {
        GV *const autoloader = gv_autoload_pvn(gv ? GvSTASH(gv) : stash, own, length, gv ? flags & ~GV_SUPER : flags);
        if (autoloader) gv = autoloader;
    }
    if (!gv && flags & GV_CROAK) {
        Perl_croak(aTHX_ "Can't locate object method \"%.*s\" via package \"%s\"", (int)length, own,
                   stash ? HvNAME(stash) : name);
    }
    return gv;
}

#define BY_NAME(function, ...) function(stash, name, strlen(name), __VA_ARGS__)
#define BY_SCALAR(function, ...) function(stash, SvPV_nolen(name), sv_len(name), __VA_ARGS__ | SvUTF8(name))

API GV *Perl_gv_fetchmeth_pv(pTHX_ HV *stash, const char *name, I32 level, U32 flags) {
    return BY_NAME(gv_fetchmeth_pvn, level, flags);
}
API GV *Perl_gv_fetchmeth_sv(pTHX_ HV *stash, SV *name, I32 level, U32 flags) {
    return BY_SCALAR(gv_fetchmeth_pvn, level, flags);
}
API GV *Perl_gv_fetchmethod_pv_flags(pTHX_ HV *stash, const char *name, U32 flags) {
    return BY_NAME(gv_fetchmethod_pvn_flags, flags);
}
API GV *Perl_gv_fetchmethod_sv_flags(pTHX_ HV *stash, SV *name, U32 flags) {
    return BY_SCALAR(gv_fetchmethod_pvn_flags, flags);
}
API GV *Perl_gv_autoload_pv(pTHX_ HV *stash, const char *name, U32 flags) { return BY_NAME(gv_autoload_pvn, flags); }
API GV *Perl_gv_autoload_sv(pTHX_ HV *stash, SV *name, U32 flags) { return BY_SCALAR(gv_autoload_pvn, flags); }

API GV *Perl_gv_fetchmeth_pv_autoload(pTHX_ HV *stash, const char *name, I32 level, U32 flags) {
    return BY_NAME(gv_fetchmeth_pvn_autoload, level, flags);
}

API GV *Perl_gv_fetchmeth_sv_autoload(pTHX_ HV *stash, SV *name, I32 level, U32 flags) {
    return BY_SCALAR(gv_fetchmeth_pvn_autoload, level, flags);
}

API GV *Perl_gv_fetchmethod_autoload(pTHX_ HV *stash, const char *name, I32 autoloads) {
    return gv_fetchmethod_pv_flags(stash, name, autoloads ? GV_AUTOLOAD : 0);
}

API GV *Perl_gv_fetchmethod(pTHX_ HV *stash, const char *name) { return gv_fetchmethod_autoload(stash, name, TRUE); }

#define ONE(name, symbol) {symbol, FALSE},
#define TWO(name, symbol) {symbol, FALSE}, {symbol, TRUE},
static const struct { char symbol[9]; bool assigns; } operators[] = {KESHI_OPERATORS(ONE, TWO)};

API bool Perl_keshi_has_overloading(pTHX_ HV *stash) {
    const MAGIC *mg = mg_find((SV *)stash, PERL_MAGIC_overload_table);
    if (mg && ((AMT *)mg->mg_ptr)->was_ok_sub == PL_sub_generation) return AMT_AMAGIC((AMT *)mg->mg_ptr);
    if (mg) sv_unmagic((SV *)stash, PERL_MAGIC_overload_table);
    if (!HvHasNAME(stash) || !(gv_fetchmeth_pv(stash, "((", 0, 0) || gv_fetchmeth_pv(stash, "()", 0, 0))) return FALSE;
    AMT methods = {.flags = AMTf_AMAGIC, .was_ok_sub = PL_sub_generation};
    for (int operation = fallback_amg + 1; operation < max_amg_code; operation++) {
        char name[16];
        snprintf(name, sizeof name, "(%.8s%s", operators[operation].symbol, operators[operation].assigns ? "=" : "");
        GV *const gv = gv_fetchmeth_pv(stash, name, 0, 0);
        methods.table[operation] = gv ? GvCV(gv) : NULL;
    }
    sv_magicext((SV *)stash, NULL, PERL_MAGIC_overload_table, NULL, (char *)&methods, sizeof methods);
    return TRUE;
}

API SV *Perl_amagic_call(pTHX_ SV *left, SV *right, int operation, int flags) {
    if (operation < 0 || operation >= max_amg_code) return NULL;
    const bool assigns = operators[operation].assigns || flags & AMGf_assign;
    return keshi_overload(operators[operation].symbol, left, flags & (AMGf_unary | AMGf_noright) ? NULL : right,
                          assigns);
}

API SV *Perl_amagic_deref_call(pTHX_ SV *sv, int operation) {
    for (SV *converted; SvAMAGIC(sv) && (converted = AMG_CALLunary(sv, operation)); sv = converted) {
        if (!SvROK(converted)) Perl_croak(aTHX_ "Overloaded dereference did not return a reference");
        if (SvRV(converted) == SvRV(sv)) return converted;
    }
    return sv;
}
