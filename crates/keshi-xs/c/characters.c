/* The classes and cases of characters beyond ASCII, for the macros of characters.h. */
#include "internal.h"

static const struct {
    const char *property;
    int (*in_locale)(int);
} classes[] = {
    [KESHI_ALPHA] = {"XPosixAlpha", isalpha},  [KESHI_ALPHANUMERIC] = {"XPosixAlnum", isalnum},
    [KESHI_ASCII] = {"ASCII", isascii},        [KESHI_BLANK] = {"XPosixBlank", isblank},
    [KESHI_CNTRL] = {"XPosixCntrl", iscntrl},  [KESHI_DIGIT] = {"XPosixDigit", isdigit},
    [KESHI_GRAPH] = {"XPosixGraph", isgraph},  [KESHI_IDCONT] = {"XIDContinue", isalnum},
    [KESHI_IDFIRST] = {"XIDStart", isalpha},   [KESHI_LOWER] = {"XPosixLower", islower},
    [KESHI_PRINT] = {"XPosixPrint", isprint},  [KESHI_PUNCT] = {"XPosixPunct", ispunct},
    [KESHI_SPACE] = {"XPosixSpace", isspace},  [KESHI_UPPER] = {"XPosixUpper", isupper},
    [KESHI_WORDCHAR] = {"XPosixWord", isalnum}, [KESHI_XDIGIT] = {"XPosixXDigit", isxdigit},
};

/* For a character from 128 on. */
API bool Perl_keshi_is_upper_latin1(int kind, UV c) {
    if (c > 255) return false;
    const bool is_upper = inRANGE(c, 0xC0, 0xDE) && c != 0xD7;
    const bool is_lower = (c >= 0xDF && c != 0xF7) || c == 0xAA || c == 0xB5 || c == 0xBA;
    switch (kind) {
    case KESHI_ASCII: case KESHI_DIGIT: case KESHI_XDIGIT: return false;
    case KESHI_BLANK: return c == 0xA0;
    case KESHI_CNTRL: return c < 0xA0;
    case KESHI_GRAPH: return c > 0xA0;
    case KESHI_LOWER: return is_lower;
    case KESHI_PRINT: return c >= 0xA0;
    case KESHI_PUNCT: return memCHRs("\xA1\xA7\xAB\xB6\xB7\xBB\xBF", (int)c);
    case KESHI_SPACE: return c == 0x85 || c == 0xA0;
    case KESHI_UPPER: return is_upper;
    default: return is_upper || is_lower;
    }
}

API bool Perl_keshi_is_in_locale(int kind, UV c) {
    if (c < 128 || strEQ(nl_langinfo(CODESET), "UTF-8")) return keshi_is_latin1(kind, c);
    return c < 256 && classes[kind].in_locale((int)c);
}

API bool Perl_keshi_is_in_class(pTHX_ int kind, UV c, bool in_locale) {
    if (c < 256) return in_locale ? Perl_keshi_is_in_locale(kind, c) : keshi_is_latin1(kind, c);
    if (c > PERL_UNICODE_MAX || !Perl_keshi_has_property(aTHX_ c, classes[kind].property)) return false;
    return (kind != KESHI_IDFIRST && kind != KESHI_IDCONT) || Perl_keshi_has_property(aTHX_ c, "XPosixWord");
}

API bool Perl_keshi_starts_in_class(pTHX_ int kind, const U8 *s, const U8 *end, bool in_locale) {
    if (kind == KESHI_ASCII) return isASCII(*s);
    return Perl_keshi_is_in_class(aTHX_ kind, Perl_utf8_to_uv_or_die(s, end, NULL), in_locale);
}

/* Writes the whole mapping, and returns its first character. */
API UV Perl_keshi_recase(pTHX_ char kind, UV c, U8 *out, STRLEN *length) {
    STRLEN written;
    if (c < 128) c = kind == 'l' || kind == 'f' ? toLOWER(c) : toUPPER(c);
    else if (UNICODE_IS_SURROGATE(c))
        Perl_ck_warner_d(aTHX_ WARN_SURROGATE, "Operation \"%s\" returns its argument for UTF-16 surrogate U+%04lX",
                         OP_DESC(PL_op), c);
    else if (UNICODE_IS_SUPER(c))
        Perl_ck_warner_d(aTHX_ WARN_NON_UNICODE,
                         "Operation \"%s\" returns its argument for non-Unicode code point 0x%lX", OP_DESC(PL_op), c);
    if (c < 128 || c > PERL_UNICODE_MAX || UNICODE_IS_SURROGATE(c)) written = Perl_uv_to_utf8(aTHX_ out, c) - out;
    else written = Perl_keshi_change_case(aTHX_ c, kind, out);
    if (length) *length = written;
    return Perl_valid_utf8_to_uv(out, NULL);
}

API UV Perl_keshi_recase_utf8(pTHX_ char kind, const U8 *s, const U8 *end, U8 *out, STRLEN *length) {
    return Perl_keshi_recase(aTHX_ kind, Perl_utf8_to_uv_or_die(s, end, NULL), out, length);
}

API bool Perl_valid_identifier_pve(pTHX_ const char *s, const char *end, U32 flags) {
    Size_t step = 1;
    if (s >= end) return false;
    for (int kind = KESHI_IDFIRST; s < end; s += step, kind = KESHI_IDCONT) {
        if (!(flags & SVf_UTF8 ? KESHI_IS_CODE(kind, utf8_to_uv_or_die((const U8 *)s, (const U8 *)end, &step), false)
                               : KESHI_IS_A(kind, *s)))
            return false;
    }
    return true;
}

API bool Perl_valid_identifier_pvn(pTHX_ const char *s, STRLEN length, U32 flags) {
    return valid_identifier_pve(s, s + (length ? length : strlen(s)), flags);
}

API bool Perl_valid_identifier_sv(pTHX_ SV *sv) {
    STRLEN length = 0;
    const char *s = sv ? SvPV(sv, length) : "";
    return length && valid_identifier_pve(s, s + length, SvUTF8(sv));
}
