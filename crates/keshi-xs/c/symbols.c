/* The functions for globs, stashes and subs that are made of others, and booting a module. */
#include "internal.h"

API GV *Perl_gv_fetchpv(pTHX_ const char *name, I32 flags, svtype type) {
    return gv_fetchpvn_flags(name, strlen(name), flags, type);
}

API GV *Perl_gv_fetchsv(pTHX_ SV *name, I32 flags, svtype type) {
    STRLEN length;
    const char *const text = SvPV_flags(name, length, flags & GV_NO_SVGMAGIC ? 0 : SV_GMAGIC);
    return gv_fetchpvn_flags(text, length, flags | SvUTF8(name), type);
}

API GV *Perl_gv_fetchfile_flags(pTHX_ const char *name, STRLEN length, U32 flags) {
    SV *const key = newSVpvs_flags("_<", SVs_TEMP);
    PERL_UNUSED_ARG(flags);
    sv_catpvn(key, name, length);
    GV *const gv = (GV *)HeVAL(hv_fetch_ent(PL_defstash, key, TRUE, 0));
    if (!isGV(gv)) gv_init_sv(gv, PL_defstash, key, 0);
    if (!GvSV(gv)) GvSV(gv) = newSVpvn(name, length);
    return gv;
}

API GV *Perl_gv_fetchfile(pTHX_ const char *name) { return gv_fetchfile_flags(name, strlen(name), 0); }

API void Perl_gv_init_pv(pTHX_ GV *gv, HV *stash, const char *name, U32 flags) {
    gv_init_pvn(gv, stash, name, strlen(name), flags);
}

API void Perl_gv_init_sv(pTHX_ GV *gv, HV *stash, SV *name, U32 flags) {
    STRLEN length;
    const char *const text = SvPV(name, length);
    gv_init_pvn(gv, stash, text, length, flags | SvUTF8(name));
}

API GV *Perl_newGVgen_flags(pTHX_ const char *package, U32 flags) {
    static unsigned long count;
    const char *const name = Perl_form(aTHX_ "%s::_GEN_%lu", package, __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED));
    return gv_fetchpv(name, GV_ADD | flags, SVt_PVGV);
}

API void Perl_gv_fullname4(pTHX_ SV *sv, const GV *gv, const char *prefix, bool keeps_main) {
    HV *const stash = GvSTASH(gv);
    sv_setpv(sv, prefix ? prefix : "");
    SvUTF8_off(sv);
    if (!stash || !HvNAME_HEK(stash)) {
        sv_catpvs(sv, "__ANON__::");
    } else if (keeps_main || stash != PL_defstash) {
        sv_catsv(sv, newSVhek_mortal(HvNAME_HEK(stash)));
        sv_catpvs(sv, "::");
    }
    sv_catsv(sv, newSVhek_mortal(GvNAME_HEK(gv)));
}

API void Perl_gv_efullname4(pTHX_ SV *sv, const GV *gv, const char *prefix, bool keeps_main) {
    gv_fullname4(sv, GvEGV(gv), prefix, keeps_main);
}

API HV *Perl_gv_stashpv(pTHX_ const char *name, I32 flags) { return gv_stashpvn(name, (U32)strlen(name), flags); }

API HV *Perl_gv_stashsv(pTHX_ SV *name, I32 flags) {
    STRLEN length;
    const char *const text = SvPV(name, length);
    return gv_stashpvn(text, (U32)length, flags | SvUTF8(name));
}

API HV **Perl_keshi_curstash_place(pTHX) {
    my_perl->keshi_curstash = keshi_current_stash();
    return &my_perl->keshi_curstash;
}

API SV *Perl_get_sv(pTHX_ const char *name, I32 flags) {
    GV *const gv = gv_fetchpv(name, flags, SVt_PV);
    return gv ? GvSVn(gv) : NULL;
}

API AV *Perl_get_av(pTHX_ const char *name, I32 flags) {
    GV *const gv = gv_fetchpv(name, flags, SVt_PVAV);
    return gv ? GvAV(gv) : NULL;
}

API HV *Perl_get_hv(pTHX_ const char *name, I32 flags) {
    GV *const gv = gv_fetchpv(name, flags, SVt_PVHV);
    return gv ? GvHV(gv) : NULL;
}

API CV *Perl_get_cvn_flags(pTHX_ const char *name, STRLEN length, I32 flags) {
    GV *const gv = gv_fetchpvn_flags(name, length, flags, SVt_PVCV);
    return !gv ? NULL : flags & (GV_ADD | GV_ADDMULTI | GV_ADDWARN) ? keshi_glob_code(gv) : GvCV(gv);
}

API CV *Perl_get_cv(pTHX_ const char *name, I32 flags) { return get_cvn_flags(name, strlen(name), flags); }

API SV *Perl_keshi_hook(pTHX_ const char *name) {
    SV **const hook = hv_fetch(get_hv("SIG", GV_ADD), name, (I32)strlen(name), FALSE);
    return hook && SvOK(*hook) ? *hook : NULL;
}

API int Perl_keshi_phase(pTHX) {
    static const char *const names[] = {"CONSTRUCT", "START", "CHECK", "INIT", "RUN", "END"};
    if (PL_dirty) return PERL_PHASE_DESTRUCT;
    const char *const name = SvPV_nolen(get_sv("\007LOBAL_PHASE", GV_ADD));
    int phase = PERL_PHASE_END;
    while (phase > 0 && strNE(name, names[phase])) phase--;
    return phase;
}

API CV *Perl_sv_2cv(pTHX_ SV *sv, HV **stash, GV **found, I32 flags) {
    *stash = NULL;
    *found = NULL;
    if (!sv || SvTYPE(sv) == SVt_PVAV || SvTYPE(sv) == SVt_PVHV) return NULL;
    SvGETMAGIC(sv);
    if (SvROK(sv)) {
        sv = SvRV(amagic_deref_call(sv, to_cv_amg));
        if (SvTYPE(sv) != SVt_PVCV && !isGV(sv)) Perl_croak(aTHX_ "Not a subroutine reference");
    }
    if (SvTYPE(sv) == SVt_PVCV) {
        *stash = CvSTASH(sv);
        return (CV *)sv;
    }
    GV *const gv = *found = isGV(sv) ? (GV *)sv : gv_fetchsv_nomg(sv, flags, SVt_PVCV);
    if (!gv) return NULL;
    *stash = GvESTASH(gv);
    return flags & ~GV_NOEXPAND ? keshi_glob_code(gv) : GvCV(gv);
}

API SV *Perl_cv_name(pTHX_ CV *cv, SV *sv, U32 flags) {
    if (SvTYPE(cv) != SVt_PVCV && !isGV(cv)) return sv ? (sv_setsv(sv, (SV *)cv), sv) : (SV *)cv;
    GV *const gv = isGV(cv) ? GvEGV(cv) : CvGV(cv);
    if (!sv) sv = sv_newmortal();
    if (flags & CV_NAME_NOTQUAL || (!isGV(cv) && CvLEXICAL(cv))) sv_setsv(sv, newSVhek_mortal(GvNAME_HEK(gv)));
    else gv_fullname3(sv, gv, NULL);
    return sv;
}

API CV *Perl_newXS(pTHX_ const char *name, XSUBADDR_t function, const char *file) {
    return newXS_flags(name, function, file, NULL, 0);
}

static __thread const char *booted_file = "";

API CV *Perl_newXS_deffile(pTHX_ const char *name, XSUBADDR_t function) { return newXS(name, function, booted_file); }

API CV *Perl_newCONSTSUB(pTHX_ HV *stash, const char *name, SV *sv) {
    return newCONSTSUB_flags(stash, name, name ? strlen(name) : 0, 0, sv);
}

static XSPROTO(call_native) { call_sv((SV *)cv, GIMME_V); }

/* A sub of Keshi's own is an XSUB too. */
API XSUBADDR_t *Perl_keshi_function_of(CV *cv) {
    XSUBADDR_t *const function = &KESHI_FIELDS(cv)->function;
    const bool is_native = CvISXSUB(cv);
    if (!is_native || !*function) *function = is_native ? call_native : NULL;
    return function;
}

API void Perl_keshi_check_version(pTHX_ I32 items, I32 ax, const char *built_version) {
    if (items < 1) return;
    SV *const module = ST(0), *wanted = items > 1 ? ST(1) : NULL;
    const char *source = "bootstrap parameter";
    static const char *const variables[] = {"XS_VERSION", "VERSION"};
    for (int index = 0; items < 2 && index < 2 && !(wanted && SvOK(wanted)); index++) {
        source = SvPV_nolen(sv_2mortal(Perl_newSVpvf(aTHX_ "$%" SVf "::%s", SVfARG(module), variables[index])));
        wanted = get_sv(source + 1, 0);
    }
    if (!wanted || !SvOK(wanted) || strEQ(SvPV_nolen(sv_mortalcopy(wanted)), built_version)) return;
    SV *const built = sv_2mortal(new_version(sv_2mortal(newSVpv(built_version, 0))));
    wanted = sv_2mortal(new_version(wanted));
    if (vcmp(wanted, built) == 0) return;
    Perl_croak(aTHX_ "%" SVf " object version %" SVf " does not match %s %" SVf, SVfARG(module),
        SVfARG(sv_2mortal(vstringify(built))), source, SVfARG(sv_2mortal(vstringify(wanted))));
}

API I32 Perl_keshi_boot(pTHX_ const char *file, const char *version) {
    const I32 ax = POPMARK + 1;
    booted_file = file;
    if (version) keshi_check_version((I32)(PL_stack_sp - PL_stack_base) - ax + 1, ax, version);
    return ax;
}

API void Perl_xs_boot_epilog(pTHX_ I32 ax) { XSRETURN_YES; }
