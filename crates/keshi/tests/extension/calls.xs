/* Probes of calls in both directions, exceptions, scopes, a module's own data, overloading and taint. */
#define PERL_NO_GET_CONTEXT
#define NO_XSLOCKS
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

#define MY_CXT_KEY "Keshi::Test::Calls"
typedef struct { int depth, cleanups; } my_cxt_t;
START_MY_CXT

static void count_cleanup(pTHX_ void *unused) {
    dMY_CXT;
    PERL_UNUSED_ARG(unused);
    MY_CXT.cleanups++;
}

static void call_back(pTHX_ SV *code) {
    dSP;
    PUSHMARK(sp);
    PUTBACK;
    call_sv(code, G_VOID | G_DISCARD);
}

XS_INTERNAL(give_own_number) {
    dXSARGS;
    PERL_UNUSED_VAR(items);
    XSRETURN_IV(XSANY.any_iv);
}

MODULE = Keshi::Test::Calls  PACKAGE = Keshi::Test::Calls

PROTOTYPES: DISABLE

BOOT:
    MY_CXT_INIT;
    HV *stash = gv_stashpvs("Keshi::Test::Calls", GV_ADD);
    newCONSTSUB(stash, "ANSWER", newSViv(42));
    newCONSTSUB(stash, "NOTHING", NULL);

void
call(SV *code, int flags, ...)
PPCODE:
    PUSHMARK(sp);
    for (int index = 2; index < items; index++) XPUSHs(ST(index));
    PUTBACK;
    XSRETURN(call_sv(code, flags));

void
evaluate(SV *source, int flags)
PPCODE:
    PUTBACK;
    XSRETURN(eval_sv(source, flags));

void
context(...)
ALIAS:
    other_context = 7
PPCODE:
    sv_setpvf(get_sv("main::context", GV_ADD), "%d %d %d", (int)ix, (int)GIMME_V, (int)items);

void
many(int count)
PPCODE:
    for (int index = 0; index < count; index++) mXPUSHi(index);

void
push_around(SV *object)
PPCODE:
    mXPUSHi(1);
    mXPUSHi(2);
    const IV converted = SvIV(object);
    mXPUSHi(converted);

void
throw(SV *exception)
CODE:
    croak_sv(exception);

void
guarded(SV *object, SV *code)
CODE:
    dMY_CXT;
    sv_2mortal(newSVsv(object));
    sv_set_undef(object);
    SAVEINT(MY_CXT.depth);
    MY_CXT.depth++;
    SAVEDESTRUCTOR_X(count_cleanup, NULL);
    sv_setpvs(save_scalar(gv_fetchpvs("main::global", GV_ADD, SVt_PV)), "inner");
    call_back(aTHX_ code);

void
state()
PPCODE:
    dMY_CXT;
    mXPUSHi(MY_CXT.depth);
    mXPUSHi(MY_CXT.cleanups);

void
with_separator(SV *separator, SV *code)
CODE:
    ENTER;
    SAVEGENERICSV(PL_rs);
    PL_rs = newSVsv(separator);
    call_back(aTHX_ code);
    LEAVE;

void
catch_and_throw(SV *code)
CODE:
    dXCPT;
    XCPT_TRY_START {
        call_back(aTHX_ code);
    } XCPT_TRY_END
    XCPT_CATCH {
        count_cleanup(aTHX_ NULL);
        XCPT_RETHROW;
    }

IV
sum_of(SV *code, ...)
CODE:
    dMULTICALL;
    U8 gimme = G_SCALAR;
    HV *stash;
    GV *gv;
    SV **arguments = &ST(0);
    CV *block = sv_2cv(code, &stash, &gv, 0);
    RETVAL = 0;
    SAVE_DEFSV;
    PUSH_MULTICALL(block);
    for (int index = 1; index < items; index++) {
        DEFSV_set(arguments[index]);
        MULTICALL;
        RETVAL += SvIV(*PL_stack_sp);
    }
    POP_MULTICALL;
OUTPUT:
    RETVAL

SV *
make_sub(IV number)
CODE:
    CV *made = newXS(NULL, give_own_number, __FILE__);
    CvXSUBANY(made).any_iv = number;
    RETVAL = newRV_noinc((SV *)made);
OUTPUT:
    RETVAL

void
where()
PPCODE:
    const PERL_CONTEXT *caller = caller_cx(0, NULL);
    mXPUSHu(CopLINE(PL_curcop));
    mXPUSHs(newSVpv(CopSTASHPV(PL_curcop), 0));
    XPUSHs(cv_name(caller->blk_sub.cv, NULL, 0));
    mXPUSHu(CopLINE(caller->blk_oldcop));

void
classify(SV *object, const char *class_name, const char *method)
PPCODE:
    GV *gv = gv_fetchmethod_autoload(SvSTASH(SvRV(object)), method, FALSE);
    mXPUSHi(sv_isa(object, class_name));
    mXPUSHi(sv_derived_from(object, class_name));
    mXPUSHs(gv ? newSVpv(HvNAME(GvSTASH(CvGV(GvCV(gv)))), 0) : newSV(0));

void
overloads(SV *left, SV *right)
PPCODE:
    mXPUSHi(!!SvAMAGIC(left));
    PUTBACK;
    SV *sum = amagic_call(left, right, add_amg, 0);
    if (sum) XPUSHs(sum);

void
load(SV *module, SV *name)
CODE:
    load_module(0, newSVsv(module), NULL, newSVsv(name), NULL);

int
fail_with(int number)
CODE:
    RETVAL = errno;
    errno = number;
OUTPUT:
    RETVAL

SV *
length_of(SV *sv)
CODE:
    STRLEN length;
    (void)SvPV(sv, length);
    RETVAL = newSVuv(length);
OUTPUT:
    RETVAL

void
trust(SV *sv)
CODE:
    SvTAINTED_off(sv);
