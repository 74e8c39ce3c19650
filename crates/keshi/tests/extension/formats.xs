/* Probes of sv_catpvf and its family, and of the errors and warnings that are made with them. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

MODULE = Keshi::Test::Formats  PACKAGE = Keshi::Test::Formats

PROTOTYPES: DISABLE

void
append(SV *start, const char *pattern, char type, SV *value)
  PPCODE:
    SV *out = sv_mortalcopy(start);
    STRLEN length;
    const char *text;
    switch (type) {
    case 'i': sv_catpvf(out, pattern, (int)SvIV(value)); break;
    case 'l': sv_catpvf(out, pattern, SvIV(value)); break;
    case 'n': sv_catpvf(out, pattern, SvNV(value)); break;
    case 'L': sv_catpvf(out, pattern, (long double)SvNV(value)); break;
    case 's': sv_catpvf(out, pattern, SvOK(value) ? SvPV_nolen(value) : NULL); break;
    case '*': sv_catpvf(out, pattern, (int)SvIV(value), "text"); break;
    case 'h': sv_catpvf(out, pattern, HvNAMEfARG(gv_stashsv(value, GV_ADD))); break;
    case 'u':
        text = SvPV(value, length);
        sv_catpvf(out, pattern, UTF8fARG(SvUTF8(value), length, text));
        break;
    default: sv_catpvf(out, pattern, SVfARG(value));
    }
    XPUSHs(out);

void
with_scalars(const char *pattern, ...)
  PPCODE:
    SV *out = sv_newmortal();
    sv_vsetpvfn(out, pattern, strlen(pattern), NULL, &ST(1), items - 1, NULL);
    XPUSHs(out);

void
report(char how, SV *text)
  CODE:
    switch (how) {
    case 'c': croak("<%" SVf, SVfARG(text));
    case 'e': croak(NULL);
    case 'm': croak_no_modify();
    case 'w': warn("<%" SVf, SVfARG(text)); break;
    case 'k': Perl_ck_warner(aTHX_ packWARN(WARN_MISC), "%s", form("<%" SVf, SVfARG(text))); break;
    case 'd': Perl_ck_warner_d(aTHX_ packWARN2(WARN_IO, WARN_MISC), "<%" SVf, SVfARG(text)); break;
    }

void
repacked(const char *from, const char *to, ...)
  PPCODE:
    SV *packed = sv_2mortal(newSVpvs("<"));
    packlist(packed, from, from + strlen(from), &ST(2), &ST(items));
    PUTBACK;
    unpackstring(to, to + strlen(to), SvPVX(packed), SvEND(packed), 0);
    SPAGAIN;

void
joined(SV *separator, ...)
  PPCODE:
    SV *out = sv_newmortal();
    do_join(out, separator, &ST(0), &ST(items - 1));
    XPUSHs(out);

void
recoded(SV *text, SV *encoding)
  PPCODE:
    SV *out = sv_mortalcopy(text);
    sv_recode_to_utf8(out, encoding);
    XPUSHs(out);
