/* Probes of scalars, references, arrays, hashes and globs. It finds its interpreter at each use. */
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

/* A structure that lives in a string's buffer, past its length. */
typedef struct { U32 flags; IV total; } counter;

static SV *kept;
static const char *kept_text;

static void call_back(SV *code) {
    dSP;
    PUSHMARK(sp);
    PUTBACK;
    call_sv(code, G_VOID | G_DISCARD);
}

static SV *after(SV *code, SV *sv) {
    call_back(code);
    return sv;
}

MODULE = Keshi::Test::Values  PACKAGE = Keshi::Test::Values

PROTOTYPES: DISABLE

void
describe(SV *sv)
PPCODE:
    mXPUSHs(newSVpvf("%s%s%s%s%s%s%s%s", SvOK(sv) ? "" : "undef", SvIOK(sv) ? "I" : "", SvUOK(sv) ? "U" : "",
                     SvNOK(sv) ? "N" : "", SvPOK(sv) ? "P" : "", SvROK(sv) ? "R" : "", SvUTF8(sv) ? "8" : "",
                     SvIsBOOL(sv) ? "B" : ""));

void
convert(SV *sv)
PPCODE:
    STRLEN length;
    const char *text = SvPV(sv, length);
    mXPUSHs(newSVpvn_utf8(text, length, SvUTF8(sv)));
    mXPUSHi(text[length]);
    mXPUSHi(SvIV(sv));
    mXPUSHn(SvNV(sv));
    mXPUSHi(SvTRUE(sv));

void
identify(SV *sv)
PPCODE:
    mXPUSHi(sv == &PL_sv_undef ? 0 : sv == &PL_sv_no ? 1 : sv == &PL_sv_yes ? 2 : -1);

void
referent(SV *reference)
PPCODE:
    mXPUSHu(PTR2UV(SvRV(reference)));
    mXPUSHu(SvREFCNT(SvRV(reference)));
    mXPUSHs(newSVpv(sv_reftype(SvRV(reference), TRUE), 0));

void
dualvars()
PPCODE:
    SV *first = sv_newmortal(), *second = sv_newmortal(), *third = sv_2mortal(newSVpvs("three"));
    sv_setiv(first, 1);
    sv_setpvs(first, "one");
    SvIOK_on(first);
    sv_setpvs(second, "two");
    sv_setnv(second, 2.5);
    SvPOK_on(second);
    SvUPGRADE(third, SVt_PVIV);
    SvIV_set(third, 3);
    SvIOK_on(third);
    XPUSHs(first);
    XPUSHs(second);
    XPUSHs(third);

void
fill(char *buffer)
CODE:
    buffer[0] = '7';

void
shout(SV *sv)
CODE:
    STRLEN length;
    char *text = SvPV_force(sv, length);
    while (length--) text[length] = toUPPER(text[length]);
    SvSETMAGIC(sv);

SV *
build(SV *code, int count)
CODE:
    RETVAL = newSV(count);
    SvPOK_only(RETVAL);
    char *end = SvPVX(RETVAL);
    for (int index = 0; index < count; index++) {
        *end++ = 'a' + index;
        call_back(code);
    }
    SvCUR_set(RETVAL, end - SvPVX(RETVAL));
    end = SvGROW(RETVAL, 5000) + SvCUR(RETVAL);
    strcpy(end, "!");
    SvCUR(RETVAL)++;
OUTPUT:
    RETVAL

void
edit(SV *sv)
CODE:
    sv_catpvn(sv, SvPV_nolen(sv), 2);
    sv_insert(sv, 1, 1, "--", 2);
    sv_chop(sv, SvPVX(sv) + 1);
    sv_catpvn_flags(sv, "\xc3\xa9", 2, SV_CATUTF8);

void
give_buffers(SV *first, SV *second)
CODE:
    sv_usepvn(first, savepv("used"), 4);
    sv_setpvs(second, "old");
    Safefree(SvPVX(second));
    SvPV_set(second, savepv("replaced"));
    SvCUR_set(second, 8);
    SvLEN_set(second, 9);

SV *
new_counter()
CODE:
    SV *body = newSV(sizeof(counter));
    SvPOK_only(body);
    Zero(SvPVX(body), 1, counter);
    RETVAL = sv_bless(newRV_noinc(body), gv_stashpvs("Counter", GV_ADD));
OUTPUT:
    RETVAL

IV
count(SV *object, IV more)
CODE:
    counter *self = (counter *)SvPVX(SvRV(object));
    RETVAL = (self->total += more) * 10 + self->flags++;
OUTPUT:
    RETVAL

void
keep(SV *sv)
CODE:
    SvREFCNT_dec(kept);
    kept = SvOK(sv) ? newSVsv(sv) : NULL;
    kept_text = kept && !SvROK(kept) ? SvPV_nolen(kept) : "";

const char *
kept()
CODE:
    RETVAL = kept_text;
OUTPUT:
    RETVAL

void
repoint(SV *reference, SV *other, SV *code)
CODE:
    SV *old = SvRV(reference);
    SvRV(reference) = SvREFCNT_inc(after(code, SvRV(other)));
    SvREFCNT_dec(old);

void
free_then_set(SV *reference)
CODE:
    SvREFCNT_dec(SvRV(reference));
    SvRV_set(reference, (SV *)newHV());

void
skip_start(SV *sv, SV *code)
CODE:
    SvPV_set(sv, SvPV_force_nolen(sv) + 3);
    SvCUR_set(sv, SvCUR(sv) - 3);
    call_back(code);
    SvPV_set(sv, SvPVX(sv) - 3);
    SvCUR_set(sv, SvCUR(sv) + 3);

SV *
upgraded()
CODE:
    SV *inner = newSV(0);
    RETVAL = newSV_type(SVt_IV);
    SvRV_set(RETVAL, inner);
    SvROK_on(RETVAL);
    sv_upgrade(inner, SVt_PVAV);
    av_push((AV *)inner, newSViv(5));
OUTPUT:
    RETVAL

int
weaken(SV *sv)
CODE:
    RETVAL = SvWEAKREF(sv_rvweaken(sv));
OUTPUT:
    RETVAL

void
set(SV *sv, SV *value)
CODE:
    sv_setsv_mg(sv, value);

void
step(SV *up, SV *down)
CODE:
    sv_inc(up);
    sv_dec(down);

void
recode(SV *sv)
PPCODE:
    STRLEN length;
    (void)SvPVutf8(sv, length);
    mXPUSHu(length);
    (void)SvPVbyte(sv, length);
    mXPUSHu(length);

void
rearrange(AV *av)
CODE:
    av_unshift(av, 2);
    av_store(av, 0, av_pop(av));
    av_push(av, newSViv(av_top_index(av)));
    sv_setpvs(*av_fetch(av, 1, TRUE), "made");
    av_delete(av, 2, G_DISCARD);

void
reverse_directly(AV *av, SV *code)
CODE:
    SV **items = AvARRAY(av);
    for (SSize_t low = 0, high = AvFILLp(av); low < high; low++, high--) {
        SV *item = items[low];
        items[low] = items[high];
        items[high] = item;
    }
    call_back(code);

SV *
squares(int count)
CODE:
    AV *av = newAV();
    av_extend(av, count - 1);
    for (int index = 0; index < count; index++) AvARRAY(av)[index] = newSViv(index * index);
    AvFILLp(av) = count - 1;
    RETVAL = newRV_noinc((SV *)av);
OUTPUT:
    RETVAL

void
entries(HV *hv)
PPCODE:
    hv_iterinit(hv);
    for (HE *entry; (entry = hv_iternext(hv));) {
        SV *line = newSVsv(hv_iterkeysv(entry));
        sv_catpvf(line, "=%" SVf, SVfARG(hv_iterval(hv, entry)));
        mXPUSHs(line);
    }

void
put(HV *hv, SV *key, SV *value)
CODE:
    SV *copy = newSVsv(value);
    if (!hv_store_ent(hv, key, copy, 0)) sv_2mortal(copy);
    SvSETMAGIC(copy);

SV *
fetch_across_growth(HV *hv, SV *code)
CODE:
    SV **place = hv_fetchs(hv, "first", FALSE);
    call_back(code);
    RETVAL = newSVsv(*place);
OUTPUT:
    RETVAL

void
take(HV *hv, const char *key)
PPCODE:
    mXPUSHi(hv_exists(hv, key, strlen(key)));
    SV *old = hv_delete(hv, key, strlen(key), 0);
    if (old) XPUSHs(old);

void
private_container(SV *code)
PPCODE:
    HV *hv = (HV *)sv_2mortal((SV *)newHV());
    AV *av = newAV();
    hv_stores(hv, "array", (SV *)av);
    av_push(av, SvREFCNT_inc(SvRV(code)));
    mXPUSHi(*hv_fetchs(hv, "array", FALSE) == (SV *)av);
    mXPUSHi(SvTYPE(*av_fetch(av, 0, FALSE)) == SVt_PVCV);

void
variables(const char *name)
PPCODE:
    GV *gv = gv_fetchpv(name, 0, SVt_PV);
    if (!gv) XSRETURN_EMPTY;
    sv_setiv(GvSVn(gv), 4);
    av_push(get_av(name, GV_ADD), newSVpv(GvNAME(gv), 0));
    mXPUSHs(newSVpv(HvNAME(GvSTASH(gv)), 0));
    XPUSHs((SV *)gv);

void
rename(CV *code, const char *name)
CODE:
    GV *gv = (GV *)sv_newmortal();
    gv_init_pv(gv, gv_stashpvs("Elsewhere", GV_ADD), name, GV_ADDMULTI);
    CvANON_off(code);
    CvGV_set(code, gv);

void
match(SV *pattern, SV *text)
PPCODE:
    REGEXP *rx = SvRXOK(pattern) ? SvRX(pattern) : (REGEXP *)sv_2mortal((SV *)pregcomp(pattern, RXf_PMf_FOLD));
    char *start = SvPV_nolen(text);
    if (!pregexec(rx, start, SvEND(text), start, 0, text, TRUE)) XSRETURN_EMPTY;
    mXPUSHi(RX_OFFS_START(rx, 1));
    mXPUSHi(RX_OFFS_END(rx, 1));
