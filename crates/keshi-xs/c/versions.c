/* Version objects, through the subs of the class `version`. */
#include "internal.h"

static SV *parse(pTHX_ SV *version, bool is_dotted) {
    SV *class = newSVpvs_flags("version", SVs_TEMP);
    return keshi_call_scalar(is_dotted ? "version::declare" : "version::new", class, &version, 1);
}

API SV *Perl_new_version(pTHX_ SV *version) { return newSVsv(parse(aTHX_ version, false)); }

API SV *Perl_upg_version(pTHX_ SV *version, bool is_dotted) {
    if (!sv_isobject(version) || !sv_derived_from(version, "version"))
        sv_setsv(version, parse(aTHX_ version, is_dotted));
    return version;
}

API const char *Perl_scan_version(pTHX_ const char *s, SV *result, bool is_dotted) {
    while (isSPACE(*s)) s++;
    const char *end = s + strcspn(s, " \t\n\r\f\v;{}");
    sv_setsv(result, parse(aTHX_ newSVpvn_flags(s, end - s, SVs_TEMP), is_dotted));
    return end;
}

API SV *Perl_vverify(pTHX_ SV *version) {
    if (SvROK(version)) version = SvRV(version);
    SV **parts = SvTYPE(version) == SVt_PVHV ? hv_fetchs((HV *)version, "version", false) : NULL;
    return parts && SvROK(*parts) && SvTYPE(SvRV(*parts)) == SVt_PVAV ? version : NULL;
}

/* An object of exactly the class `version` with the same fields, since callers may pass a bare hash. */
static SV *object_of(pTHX_ SV *version) {
    HV *fields = (HV *)vverify(version);
    if (!fields) Perl_croak(aTHX_ "Invalid version object");
    return sv_bless(sv_2mortal(newRV_noinc((SV *)newHVhv(fields))), gv_stashpvs("version", GV_ADD));
}

static SV *spell(pTHX_ const char *sub, SV *version) {
    return newSVsv(keshi_call_scalar(sub, object_of(aTHX_ version), NULL, 0));
}

API SV *Perl_vstringify(pTHX_ SV *version) { return spell(aTHX_ "version::stringify", version); }

API SV *Perl_vnumify(pTHX_ SV *version) { return spell(aTHX_ "version::numify", version); }

API SV *Perl_vnormal(pTHX_ SV *version) { return spell(aTHX_ "version::normal", version); }

API int Perl_vcmp(pTHX_ SV *left, SV *right) {
    SV *others[] = {object_of(aTHX_ right), &PL_sv_no};
    SV *order = keshi_call_scalar("version::vcmp", object_of(aTHX_ left), others, 2);
    return SvIV(order);
}
