/* The functions for calling Perl that are made of others, and what C may ask about the calls that led to it. */
#include "internal.h"

API SSize_t Perl_call_argv(pTHX_ const char *name, I32 flags, char **arguments) {
    dSP;
    PUSHMARK(sp);
    for (; arguments && *arguments; arguments++) mXPUSHs(newSVpv(*arguments, 0));
    PUTBACK;
    return call_pv(name, flags);
}

API SV *Perl_eval_pv(pTHX_ const char *source, I32 rethrows) {
    dSP;
    PUSHSTACKi(PERLSI_REQUIRE);
    eval_sv(sv_2mortal(newSVpv(source, 0)), G_SCALAR | (rethrows ? G_RETHROW : 0));
    SV *const result = *PL_stack_sp;
    POPSTACK;
    return result;
}

API void Perl_require_pv(pTHX_ const char *file) {
    eval_pv(Perl_form(aTHX_ "require q%c%s%c", '\1', file, '\1'), FALSE);
}

static void call_with_two(pTHX_ const char *method, SV *module, SV *argument, va_list *more) {
    dSP;
    PUSHSTACKi(PERLSI_REQUIRE);
    PUSHMARK(sp);
    PUSHs(module);
    for (; argument; argument = more ? sv_2mortal(va_arg(*more, SV *)) : NULL) XPUSHs(argument);
    PUTBACK;
    call_method(method, G_VOID | G_DISCARD);
    POPSTACK;
}

API void Perl_vload_module(pTHX_ U32 flags, SV *module, SV *version, va_list *arguments) {
    SV *const file = newSVpvs_flags("", SVs_TEMP | SvUTF8(sv_2mortal(module)));
    if (flags & PERL_LOADMOD_IMPORT_OPS && !(flags & PERL_LOADMOD_NOIMPORT)) keshi_refuse("import a list of ops");
    for (const char *at = SvPV_nolen(module); *at; at++) {
        const bool is_separator = at[0] == ':' && at[1] == ':';
        sv_catpvn(file, is_separator ? "/" : at, 1);
        at += is_separator;
    }
    sv_catpvs(file, ".pm");
    keshi_require(file);
    if (version) call_with_two(aTHX_ "VERSION", module, sv_2mortal(version), NULL);
    if (flags & PERL_LOADMOD_NOIMPORT) return;
    SV *const first = arguments ? sv_2mortal(va_arg(*arguments, SV *)) : NULL;
    call_with_two(aTHX_ flags & PERL_LOADMOD_DENY ? "unimport" : "import", module, first, arguments);
}

API void Perl_load_module(pTHX_ U32 flags, SV *module, SV *version, ...) {
    va_list arguments;
    va_start(arguments, version);
    vload_module(flags, module, version, &arguments);
    va_end(arguments);
}

API void Perl_load_module_nocontext(U32 flags, SV *module, SV *version, ...) {
    dTHX;
    va_list arguments;
    va_start(arguments, version);
    vload_module(flags, module, version, &arguments);
    va_end(arguments);
}

/* The functions are the free magic of one array, in the reverse of their order. */
static int call_at_exit(pTHX_ SV *sv, MAGIC *mg) {
    const ANY *const call = (ANY *)mg->mg_ptr;
    PERL_UNUSED_ARG(sv);
    call[0].any_dxptr(aTHX_ call[1].any_ptr);
    return 0;
}

API void Perl_call_atexit(pTHX_ ATEXIT_t function, void *argument) {
    static const MGVTBL table = {.svt_free = call_at_exit};
    const ANY call[] = {{.any_dxptr = function}, {.any_ptr = argument}};
    sv_magicext(keshi_exit_holder(), NULL, PERL_MAGIC_ext, &table, (const char *)call, sizeof call);
}

API SV *Perl_keshi_run_filter(pTHX_ SV *filter, int *is_filtering, SV *sv, const char *name) {
    dSP;
    if (*is_filtering) Perl_croak(aTHX_ "recursion detected in %s", name);
    if (name[7] == 's') sv = sv_mortalcopy(sv);
    PUSHSTACKi(PERLSI_MAGIC);
    ENTER;
    SAVEINT(*is_filtering);
    *is_filtering = TRUE;
    SAVE_DEFSV;
    DEFSV_set(sv);
    PUSHMARK(sp);
    call_sv(filter, G_DISCARD);
    LEAVE;
    POPSTACK;
    return sv;
}

API const PERL_CONTEXT *Perl_caller_cx(pTHX_ I32 level, const PERL_CONTEXT **for_debugger) {
    const PERL_CONTEXT *const context = level >= 0 && level <= cxstack_ix ? &cxstack[cxstack_ix - level] : NULL;
    if (for_debugger) *for_debugger = context;
    return context;
}

API SV *Perl_cop_hints_fetch_sv(pTHX_ const COP *cop, SV *key, U32 code, U32 flags) {
    const HE *const entry = hv_fetch_ent(cop->cop_hints_hash, key, FALSE, code);
    PERL_UNUSED_ARG(flags);
    return entry ? sv_mortalcopy(HeVAL(entry)) : &PL_sv_placeholder;
}

API SV *Perl_cop_hints_fetch_pvn(pTHX_ const COP *cop, const char *key, STRLEN length, U32 code, U32 flags) {
    return cop_hints_fetch_sv(cop, keshi_key(key, flags & COPHH_KEY_UTF8 ? -(I32)length : (I32)length), code, 0);
}

API HV *Perl_cop_hints_2hv(pTHX_ const COP *cop, U32 flags) {
    PERL_UNUSED_ARG(flags);
    return newHVhv(cop->cop_hints_hash);
}

API void Perl_apply_attrs_string(pTHX_ const char *package, CV *cv, const char *attributes, STRLEN length) {
    dSP;
    SV *const list = sv_2mortal(newSVpv(attributes, length));
    load_module(PERL_LOADMOD_NOIMPORT, newSVpvs("attributes"), NULL);
    PUSHSTACKi(PERLSI_REQUIRE);
    PUSHMARK(sp);
    mPUSHpvs("attributes");
    mPUSHs(newSVpv(package, 0));
    mPUSHs(newRV((SV *)cv));
    char *rest = SvPV_force_nolen(list);
    for (const char *word; (word = strsep(&rest, " \t\n"));)
        if (*word) mXPUSHp(word, strlen(word));
    PUTBACK;
    call_method("import", G_VOID | G_DISCARD);
    POPSTACK;
}
