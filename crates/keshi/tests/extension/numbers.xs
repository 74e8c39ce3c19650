/* Probes of the functions for numerals, casts, times, versions and sorting. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

/* A compiler does not know "%vd". */
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wformat-extra-args"

static I32 by_integer(pTHX_ SV *const left, SV *const right) { return SvIV(left) - SvIV(right); }

MODULE = Keshi::Test::Numbers  PACKAGE = Keshi::Test::Numbers

PROTOTYPES: DISABLE

void
number(const char *text, U32 flags)
  PPCODE:
    UV value = 0;
    const int found = grok_number_flags(text, strlen(text), &value, flags);
    mXPUSHs(newSVpvf("%x %" UVuf, found, found & IS_NUMBER_IN_UV ? value : 0));

void
in_base(int base, const char *text, I32 flags)
  PPCODE:
    STRLEN length = strlen(text);
    NV rough = 0;
    const UV value = base == 2 ? grok_bin(text, &length, &flags, &rough)
                   : base == 8 ? grok_oct(text, &length, &flags, &rough) : grok_hex(text, &length, &flags, &rough);
    mXPUSHs(newSVpvf("%" UVxf " %d %d %g", value, (int)length, flags & PERL_SCAN_GREATER_THAN_UV_MAX, rough));

void
whole(const char *text)
  PPCODE:
    UV value = 0;
    const char *end = text + strlen(text);
    const bool is_whole = grok_atoUV(text, &value, NULL), has_start = grok_atoUV(text, &value, &end);
    mXPUSHs(newSVpvf("%d %d %" UVuf " %d", is_whole, has_start, value, (int)(end - text)));

NV
to_float(const char *text)
  CODE:
    RETVAL = my_atof(text);
  OUTPUT:
    RETVAL

void
casts(NV number)
  PPCODE:
    mXPUSHs(newSVpvf("%" IVdf " %" UVuf " %d %u", I_V(number), U_V(number), I_32(number), U_32(number)));

void
date(SV *pattern, int second, int day, int month, int year, int is_summer)
  PPCODE:
    mXPUSHs(sv_strftime_ints(pattern, second, 30, 2, day, month, year, is_summer));

void
error_text(int code)
  PPCODE:
    XPUSHs(sv_string_from_errnum(code, NULL));

void
versions(SV *left, SV *right, bool is_dotted)
  PPCODE:
    SV *one = sv_2mortal(new_version(left)), *other = upg_version(sv_mortalcopy(right), is_dotted);
    mXPUSHs(vstringify(one));
    mXPUSHs(vnormal(SvRV(other)));
    mXPUSHs(vnumify(other));
    mXPUSHi(vcmp(one, other));

void
random_pair(U32 start)
  PPCODE:
    seedDrand01(start);
    mXPUSHn(Drand01());
    mXPUSHn(Drand01());

void
sorted(...)
  PPCODE:
    sortsv(&ST(0), items, by_integer);
    XSRETURN(items);

void
locale_facts()
  PPCODE:
    mXPUSHs(newSVpv(Perl_setlocale(LC_NUMERIC, "C"), 0));
    XPUSHs(*hv_fetchs(Perl_localeconv(aTHX), "decimal_point", 0));
    mXPUSHs(sv_langinfo(MON_2));

void
relations(SV *left, SV *right)
  PPCODE:
    PUTBACK;
    SV *all = newSVpvf("%d%d%d%d%d %d", sv_numlt(left, right), sv_numle(left, right), sv_numne(left, right),
                       sv_numge(left, right), sv_numgt(left, right), (int)sv_numcmp(left, right));
    SPAGAIN;
    mXPUSHs(all);

void
vstring(const char *text)
  PPCODE:
    SV *out = sv_2mortal(newSV(16));
    const char *rest = scan_vstring(text, text + strlen(text), out);
    mXPUSHs(newSVpvf("%vd %d %s", out, SvVOK(out) ? 1 : 0, rest));
