/* Walking the heap, and the variable for the run loop. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

typedef void (*Visitor)(pTHX_ SV *block, IV *total);

static IV walk(pTHX_ Visitor visit) {
    IV total = 0;
    for (SV *arena = PL_sv_arenaroot; arena; arena = (SV *)SvANY(arena))
        for (U32 index = 1; index < SvREFCNT(arena); index++) visit(aTHX_ arena + index, &total);
    return total;
}

static void count(pTHX_ SV *block, IV *total) {
    PERL_UNUSED_CONTEXT;
    *total += !SvIS_FREED(block) && !SvPADSTALE(block);
}

static void count_disagreements(pTHX_ SV *block, IV *total) {
    const bool is_free = SvIS_FREED(block);
    PERL_UNUSED_CONTEXT;
    *total += is_free != (SvTYPE(block) == (svtype)SVTYPEMASK) || (is_free && SvFLAGS(block) != SVTYPEMASK);
}

static bool is_marked(pTHX_ SV *block) {
    PERL_UNUSED_CONTEXT;
    return !SvIS_FREED(block) && SvOBJECT(block) && strEQ(HvNAME(SvSTASH(block)), "Marked");
}

static void count_marked(pTHX_ SV *block, IV *total) { *total += is_marked(aTHX_ block); }

/* Calls `meddle` at each marked object. */
static void interrupt(pTHX_ SV *block, IV *total) {
    dSP;
    if (!is_marked(aTHX_ block)) return;
    ++*total;
    PUSHMARK(SP);
    call_pv("Keshi::Test::Heap::meddle", G_VOID | G_DISCARD);
}

static runops_proc_t usual_loop;
static int own_loop(pTHX) { return usual_loop(aTHX); }

MODULE = Keshi::Test::Heap  PACKAGE = Keshi::Test::Heap

PROTOTYPES: DISABLE

IV
living(...)
ALIAS:
    disagreements = 1
    marked = 2
    interrupted = 3
CODE:
    const Visitor visitors[] = {count, count_disagreements, count_marked, interrupt};
    RETVAL = walk(aTHX_ visitors[ix]);
OUTPUT:
    RETVAL

void
make(int type, bool is_leaked)
CODE:
    SV *const made = newSV(0);
    sv_upgrade(made, type == 2 ? SVt_PVHV : type == 1 ? SVt_PVAV : SVt_PV);
    if (!is_leaked) SvREFCNT_dec(made);

bool
is_freed_at_once()
CODE:
    SV *const made = newSViv(1);
    const bool was_free = SvIS_FREED(made);
    SvREFCNT_dec(made);
    RETVAL = !was_free && SvIS_FREED(made);
OUTPUT:
    RETVAL

bool
replace_loop()
CODE:
    usual_loop = PL_runops;
    PL_runops = own_loop;
    RETVAL = usual_loop && usual_loop != own_loop;
OUTPUT:
    RETVAL

bool
has_own_loop()
CODE:
    RETVAL = PL_runops == own_loop;
OUTPUT:
    RETVAL
