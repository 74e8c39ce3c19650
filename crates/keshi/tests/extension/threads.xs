/* What an extension keeps for each interpreter, and magic that is copied into threads. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

#define MY_CXT_KEY "Keshi::Test::Threads::_guts"
typedef struct { IV calls, generation; HV *stash; } my_cxt_t;
START_MY_CXT

/* Only C holds the payload. */
struct box { SV *payload; };

static int live_boxes;

static int free_box(pTHX_ SV *owner, MAGIC *mg) {
    struct box *box = (struct box *)mg->mg_ptr;
    PERL_UNUSED_ARG(owner);
    SvREFCNT_dec(box->payload);
    Safefree(box);
    __atomic_fetch_sub(&live_boxes, 1, __ATOMIC_SEQ_CST);
    return 0;
}

static struct box *new_box(SV *payload) {
    struct box *box;
    Newx(box, 1, struct box);
    box->payload = payload;
    __atomic_fetch_add(&live_boxes, 1, __ATOMIC_SEQ_CST);
    return box;
}

static int copy_box(pTHX_ MAGIC *mg, CLONE_PARAMS *cloning) {
    mg->mg_ptr = (char *)new_box(SvREFCNT_inc(sv_dup(((struct box *)mg->mg_ptr)->payload, cloning)));
    return 0;
}

static int count_read(pTHX_ SV *sv, MAGIC *mg) {
    sv_inc(mg->mg_obj);
    sv_setpvf(sv, "%s %" IVdf, mg->mg_ptr, SvIV(mg->mg_obj));
    return 0;
}

static MGVTBL box_table = {.svt_free = free_box, .svt_dup = copy_box};
static MGVTBL counter_table = {.svt_get = count_read};

MODULE = Keshi::Test::Threads  PACKAGE = Keshi::Test::Threads

PROTOTYPES: DISABLE

BOOT:
{
    MY_CXT_INIT;
    MY_CXT.stash = gv_stashpvs("Made", GV_ADD);
    sv_setiv(*hv_fetchs(PL_modglobal, "Keshi::Test::Threads", TRUE), 7);
}

void
CLONE(...)
  CODE:
    MY_CXT_CLONE;
    PERL_UNUSED_VAR(items);
    MY_CXT.generation++;
    MY_CXT.stash = gv_stashpvs("Made", GV_ADD);

void
context()
  ALIAS:
    context_by_alias = 5
  PREINIT:
    dMY_CXT;
  PPCODE:
    mXPUSHi(++MY_CXT.calls);
    mXPUSHi(MY_CXT.generation);
    mXPUSHi(ix);
    XPUSHs(*hv_fetchs(PL_modglobal, "Keshi::Test::Threads", FALSE));
    mXPUSHi(PERL_GET_THX == aTHX);

SV *
boxed(SV *payload)
  PREINIT:
    dMY_CXT;
  CODE:
    SV *holder = newSV(0);
    sv_magicext(holder, NULL, PERL_MAGIC_ext, &box_table, (char *)new_box(newSVsv(payload)), 0)->mg_flags |= MGf_DUP;
    RETVAL = sv_bless(newRV_noinc(holder), MY_CXT.stash);
  OUTPUT:
    RETVAL

SV *
payload(SV *object)
  CODE:
    RETVAL = newSVsv(((struct box *)mg_findext(SvRV(object), PERL_MAGIC_ext, &box_table)->mg_ptr)->payload);
  OUTPUT:
    RETVAL

int
boxes()
  CODE:
    RETVAL = __atomic_load_n(&live_boxes, __ATOMIC_SEQ_CST);
  OUTPUT:
    RETVAL

void
count_reads(SV *sv)
  CODE:
    sv_magicext(sv, sv_2mortal(newSViv(0)), PERL_MAGIC_ext, &counter_table, "read", 4);

SV *
hidden(IV number)
  CODE:
    SV *holder = newSV(sizeof number);
    memcpy(SvPVX(holder), &number, sizeof number);
    RETVAL = newRV_noinc(holder);
  OUTPUT:
    RETVAL

IV
revealed(SV *reference)
  CODE:
    memcpy(&RETVAL, SvPVX(SvRV(reference)), sizeof RETVAL);
  OUTPUT:
    RETVAL
