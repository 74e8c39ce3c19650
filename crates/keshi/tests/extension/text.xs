/* Probes of the functions for characters, UTF-8 and C strings. Each describes its results as a string or a list. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

#define BYTES(sv) STRLEN length; const U8 *s = (const U8 *)SvPV(sv, length), *end PERL_UNUSED_DECL = s + length
#define EACH_CLASS(X) X(ALPHA) X(ALPHANUMERIC) X(ASCII) X(BLANK) X(CNTRL) X(DIGIT) X(GRAPH) X(IDCONT) X(IDFIRST) \
    X(LOWER) X(PRINT) X(PUNCT) X(SPACE) X(UPPER) X(WORDCHAR) X(XDIGIT)
#define PUSH_CLASS(name) \
    mXPUSHs(newSVpvs(#name)); \
    mXPUSHs(newSVpvf("%d%d%d%d", !!is##name(code), !!is##name##_L1(code), !!is##name##_uvchr(code), \
                     !!is##name##_utf8_safe(text, end)));
#define PUSH_CASE(name) \
    to##name##_uvchr(code, mapped, &length); \
    mXPUSHs(newSVpvn_utf8((char *)mapped, length, TRUE));

MODULE = Keshi::Test::Text  PACKAGE = Keshi::Test::Text

PROTOTYPES: DISABLE

void
classes(UV code)
  PPCODE:
    U8 text[UTF8_MAXBYTES + 1], *end = uvchr_to_utf8(text, code);
    EACH_CLASS(PUSH_CLASS)

void
cases(UV code)
  PPCODE:
    U8 mapped[UTF8_MAXBYTES_CASE + 1];
    STRLEN length;
    PUSH_CASE(LOWER) PUSH_CASE(UPPER) PUSH_CASE(TITLE) PUSH_CASE(FOLD)

void
decode(SV *text, U32 flags)
  PPCODE:
    BYTES(text);
    UV code;
    Size_t used;
    U32 errors;
    const bool is_accepted = utf8_to_uv_errors(s, end, &code, &used, flags, &errors);
    mXPUSHs(newSVpvf("%d %" UVxf " %d %x", is_accepted, code, (int)used, errors));

void
decode_old(SV *text, U32 flags)
  PPCODE:
    BYTES(text);
    STRLEN used;
    const UV code = flags == 1 ? utf8_to_uvchr_buf(s, end, &used) : utf8n_to_uvchr(s, length, &used, flags);
    mXPUSHs(newSVpvf("%" UVxf " %d", code, (int)used));

void
messages(SV *text, U32 flags)
  PPCODE:
    BYTES(text);
    UV code;
    AV *found = NULL;
    utf8_to_uv_msgs(s, end, &code, NULL, flags, NULL, &found);
    if (found) mXPUSHs(newRV_noinc((SV *)found));

void
encode(UV code, UV flags)
  PPCODE:
    U8 text[UTF8_MAXBYTES + 1], *end = uvchr_to_utf8_flags(text, code, flags);
    mXPUSHs(end ? newSVpvn((char *)text, end - text) : newSVpvs("refused"));
    mXPUSHi(UVCHR_SKIP(code));

void
check(SV *text)
  PPCODE:
    BYTES(text);
    const U8 *stop;
    STRLEN count;
    const bool is_valid = is_utf8_string_loclen(s, length, &stop, &count);
    mXPUSHs(newSVpvf("%d at %d of %d; %d%d%d%d%d; %d", is_valid, (int)(stop - s), (int)count,
                     is_strict_utf8_string(s, length), is_c9strict_utf8_string(s, length),
                     is_utf8_invariant_string(s, length), is_utf8_valid_partial_char(s, end),
                     is_utf8_fixed_width_buf_flags(s, length, UTF8_DISALLOW_SUPER), (int)isUTF8_CHAR(s, end)));

void
hop(SV *text, int from, int steps)
  PPCODE:
    BYTES(text);
    SSize_t left;
    const U8 *to = utf8_hop_overshoot(s + from, steps, s, end, &left);
    mXPUSHs(newSVpvf("%d %d", (int)(to - s), (int)left));

void
convert(SV *text)
  PPCODE:
    BYTES(text);
    STRLEN wide_length = length;
    bool is_utf8 = TRUE;
    U8 *wide = bytes_to_utf8(s, &wide_length), *narrow = bytes_from_utf8(s, &length, &is_utf8);
    mXPUSHp((char *)wide, wide_length);
    mXPUSHs(is_utf8 ? newSVpvs("wide") : newSVpvn((char *)narrow, length));
    mXPUSHi(utf8_length(wide, wide + wide_length));
    Safefree(wide);
    if (!is_utf8) Safefree(narrow);

void
compare(SV *left, SV *right)
  PPCODE:
    BYTES(left);
    STRLEN other_length;
    const char *other = SvPV(right, other_length);
    mXPUSHi(foldEQ_utf8((const char *)s, NULL, length, SvUTF8(left), other, NULL, other_length, SvUTF8(right)));
    if (!SvUTF8(left) && SvUTF8(right)) mXPUSHi(bytes_cmp_utf8(s, length, (const U8 *)other, other_length));

void
pretty(SV *text, UV limit, U32 flags)
  PPCODE:
    BYTES(text);
    SV *out = sv_2mortal(newSVpvs(""));
    pv_pretty(out, (const char *)s, length, limit, NULL, NULL, flags);
    XPUSHs(out);

void
display(SV *text, UV limit, UV flags)
  PPCODE:
    SV *out = sv_2mortal(newSVpvs(""));
    sv_uni_display(out, text, limit, flags);
    XPUSHs(out);

void
search(SV *big, SV *little)
  PPCODE:
    BYTES(big);
    const char *start = (const char *)s, *needle = SvPV_nolen(little), *needle_end = needle + SvCUR(little);
    const char *first = ninstr(start, start + length, needle, needle_end);
    const char *last = rninstr(start, start + length, needle, needle_end);
    mXPUSHs(newSVpvf("%d %d", first ? (int)(first - start) : -1, last ? (int)(last - start) : -1));

void
delimited(const char *text, int room)
  PPCODE:
    char copy[32];
    I32 length;
    const char *stop = delimcpy(copy, copy + room, text, text + strlen(text), ',', &length);
    mXPUSHs(length > room ? newSVpvs("full") : newSVpvf("%.*s %d", (int)length, copy, (int)(stop - text)));

bool
is_identifier(SV *name)
  CODE:
    RETVAL = valid_identifier_sv(name);
  OUTPUT:
    RETVAL

IV
table_sum(IV count)
  CODE:
    PTR_TBL_t *table = ptr_table_new();
    RETVAL = 0;
    for (IV i = 0; i < 2 * count; i++) ptr_table_store(table, INT2PTR(void *, 8 + i % count * 8), INT2PTR(void *, i));
    for (IV i = 0; i < 2 * count; i++) RETVAL += PTR2IV(ptr_table_fetch(table, INT2PTR(void *, 8 + i * 8)));
    ptr_table_free(table);
  OUTPUT:
    RETVAL

void
names(const char *signal)
  PPCODE:
    mXPUSHs(newSVpvf("%d %s %s", (int)whichsig_pv(signal), PL_op_name[OP_I_ADD], PL_op_desc[OP_ENTERSUB]));

void
move_position(SV *text, IV to, bool in_bytes)
  PPCODE:
    STRLEN position;
    const U32 flags = in_bytes ? SV_POSBYTES : 0;
    mXPUSHi(sv_regex_global_pos_get(text, &position, flags) ? (IV)position : -1);
    if (to) sv_regex_global_pos_set(text, to, flags);
    else sv_regex_global_pos_clear(text);

void
hints()
  PPCODE:
    COPHH *one = cophh_store_pvs(cophh_new_empty(), "a", sv_2mortal(newSViv(1)), 0);
    COPHH *two = cophh_delete_pvs(cophh_store_pvs(cophh_copy(one), "b", sv_2mortal(newSViv(2)), 0), "a", 0);
    XPUSHs(cophh_fetch_pvs(one, "a", 0));
    XPUSHs(cophh_fetch_pv(two, "b", 0, 0));
    mXPUSHi(cophh_exists_pvs(one, "b", 0) + cophh_exists_pvs(two, "a", 0));
    cophh_free(one);
    cophh_free(two);

void
counted(const char *text)
  PPCODE:
    char *first = rcpv_new(text, 0, RCPVf_USE_STRLEN), *current = rcpv_copy(first);
    ENTER;
    SAVERCPV(current);
    rcpv_free(current);
    current = rcpv_new("other", 5, 0);
    LEAVE;
    mXPUSHs(newSVpvf("%s %d", current, (int)RCPV_LEN(current)));
    rcpv_free(current);
    rcpv_free(first);
