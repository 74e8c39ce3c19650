/* Probes of pads, and of the contexts and statements that lead to them. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

/* A call of some code, and the statement that it has reached. */
typedef struct {
    CV *cv;
    I32 depth;
    const COP *cop;
} Call;

/* Strings count as calls, and blocks do not. */
static Call call_at(pTHX_ int level) {
    Call call = {PL_main_cv, 1, PL_curcop};
    for (const PERL_SI *stack = PL_curstackinfo; stack; stack = stack->si_prev) {
        for (I32 index = stack->si_cxix; index >= 0; index--) {
            const PERL_CONTEXT *const context = &stack->si_cxstack[index];
            const bool is_sub = CxTYPE(context) == CXt_SUB;
            if (!is_sub && (CxTYPE(context) != CXt_EVAL || CxOLD_OP_TYPE(context) != OP_ENTEREVAL)) continue;
            if (level-- == 0) {
                call.cv = is_sub ? context->blk_sub.cv : context->blk_eval.cv;
                call.depth = is_sub ? context->blk_sub.olddepth + 1 : 1;
                return call;
            }
            call.cop = context->blk_oldcop;
        }
    }
    return call;
}

static bool is_named(const PADNAME *name) { return name && PadnamePV(name) && PadnameLEN(name) > 1; }

static bool is_seen(const PADNAME *name, const COP *cop) {
    if (!is_named(name)) return FALSE;
    if (!cop || PadnameOUTER(name)) return TRUE;
    return COP_SEQ_RANGE_LOW(name) < cop->cop_seq && cop->cop_seq <= COP_SEQ_RANGE_HIGH(name);
}

static SV **slot_of(pTHX_ Call call, const char *wanted) {
    PADLIST *const list = CvPADLIST(call.cv);
    for (SSize_t index = PadlistNAMESMAX(list); index > 0; index--) {
        const PADNAME *const name = PadlistNAMESARRAY(list)[index];
        if (is_seen(name, call.cop) && strEQ(PadnamePV(name), wanted))
            return &PadARRAY(PadlistARRAY(list)[call.depth])[index];
    }
    croak("No %s", wanted);
}

/* A level of calls, or a sub. */
static Call call_for(pTHX_ SV *where) {
    return SvROK(where) ? (Call){(CV *)SvRV(where), 1, NULL} : call_at(aTHX_ SvIV(where));
}

MODULE = Keshi::Test::Pads  PACKAGE = Keshi::Test::Pads

PROTOTYPES: DISABLE

void
names(SV *where)
  PPCODE:
    const Call call = call_for(aTHX_ where);
    PADNAMELIST *const names = PadlistNAMES(CvPADLIST(call.cv));
    for (SSize_t index = 0; index <= PadnamelistMAX(names); index++) {
        const PADNAME *const name = PadnamelistARRAY(names)[index];
        if (!is_seen(name, call.cop)) continue;
        SV *const text = sv_2mortal(newSVpvn_utf8(PadnamePV(name), PadnameLEN(name), PadnameUTF8(name)));
        if (PadnameOUTER(name)) sv_catpvs(text, " outer");
        else if (PadnameIsSTATE(name)) sv_catpvs(text, " state");
        if (PadnameIsOUR(name)) sv_catpvf(text, " in %s", HvNAME(PadnameOURSTASH(name)));
        XPUSHs(text);
    }

SV *
variable(SV *where, const char *name)
  CODE:
    RETVAL = newRV_inc(*slot_of(aTHX_ call_for(aTHX_ where), name));
  OUTPUT:
    RETVAL

void
rebind(SV *where, const char *name, SV *reference)
  CODE:
    SV **const slot = slot_of(aTHX_ call_for(aTHX_ where), name), *const old = *slot;
    *slot = SvREFCNT_inc(SvRV(reference));
    SvREFCNT_dec(old);

SV *
around(int level)
  CODE:
    CV *const outer = CvOUTSIDE(call_at(aTHX_ level).cv);
    RETVAL = !outer ? newSVpvs("none") : outer == PL_main_cv ? newSVpvs("main") : newRV_inc((SV *)outer);
  OUTPUT:
    RETVAL

bool
is_in_running_pad(SV *reference)
  CODE:
    RETVAL = FALSE;
    for (SSize_t index = 1; index <= PadMAX(PL_comppad); index++) RETVAL |= PL_curpad[index] == SvRV(reference);
  OUTPUT:
    RETVAL

bool
is_running(SV *code)
  CODE:
    RETVAL = find_runcv(NULL) == (SvROK(code) ? (CV *)SvRV(code) : PL_main_cv);
  OUTPUT:
    RETVAL

const char *
label()
  CODE:
    RETVAL = CopLABEL(PL_curcop);
  OUTPUT:
    RETVAL

int
warns_of_void()
  CODE:
    RETVAL = cop_has_warning(PL_curcop, WARN_VOID);
  OUTPUT:
    RETVAL

int
is_compiling_integer()
  CODE:
    RETVAL = !!(CopHINTS_get(&PL_compiling) & HINT_INTEGER);
  OUTPUT:
    RETVAL

int
is_lvalue()
  CODE:
    RETVAL = !!is_lvalue_sub();
  OUTPUT:
    RETVAL
