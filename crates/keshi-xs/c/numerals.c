/* Reading numerals, and casting numbers. */
#include "internal.h"

API IV Perl_cast_iv(NV number) {
    return number < IV_MAX_P1 ? (number < IV_MIN ? IV_MIN : (IV)number)
         : number < UV_MAX_P1 ? (IV)(UV)number : number > 0 ? (IV)UV_MAX : 0;
}

API UV Perl_cast_uv(NV number) { return cast_iv(number); }

API U32 Perl_cast_ulong(NV number) {
    return isnan(number) ? 0 : (U32)cast_iv(MIN(MAX(number, (NV)I32_MIN), (NV)U32_MAX));
}

API I32 Perl_cast_i32(NV number) { return cast_ulong(number); }

API bool Perl_isinfnan(NV number) { return !isfinite(number); }

/* The digits end where the buffer, of TYPE_CHARS(UV) bytes, does. */
API char *Perl_uiv_2buf(char *buffer, IV iv, UV uv, int is_uv, char **end) {
    char *s = *end = buffer + TYPE_CHARS(UV);
    if (!is_uv) uv = iv < 0 ? -(UV)iv : (UV)iv;
    do *--s = '0' + uv % 10;
    while (uv /= 10);
    if (!is_uv && iv < 0) *--s = '-';
    return s;
}

static const char *skip_digits(const char *s, const char *end) {
    while (s < end && isDIGIT(*s)) s++;
    return s;
}

static const char *skip_spaces(const char *s, const char *end) {
    while (s < end && isSPACE(*s)) s++;
    return s;
}

/* Steps over a word, which is given in lower case, if it is there in any case. */
static bool skip_word(const char **at, const char *end, const char *word) {
    const char *s = *at;
    for (; *word; s++, word++)
        if (s == end || toLOWER(*s) != *word) return false;
    *at = s;
    return true;
}

static bool read_decimal(const char *s, const char *end, UV *value) {
    for (*value = 0; s < end; s++)
        if (__builtin_mul_overflow(*value, 10, value) || __builtin_add_overflow(*value, *s - '0', value)) return false;
    return true;
}

API bool Perl_grok_atoUV(const char *s, UV *result, const char **limit) {
    const char *end = limit ? *limit : s + strlen(s), *stop = skip_digits(s, end);
    UV value;
    if (stop == s || (*s == '0' && stop - s > 1) || (!limit && stop < end) || !read_decimal(s, stop, &value))
        return false;
    if (limit) *limit = stop;
    *result = value;
    return true;
}

API bool Perl_grok_numeric_radix(pTHX_ const char **at, const char *end) {
    const char *s = *at;
    if (!skip_word(&s, end, ".") && !(s < end && skip_word(&s, end, nl_langinfo(RADIXCHAR)) && IN_LOCALE)) return false;
    *at = s;
    return true;
}

/* Steps over the "(123)", "(0x7b)" or "(0b1)" that may follow a NaN. */
static const char *skip_payload(const char *start, const char *end) {
    const char *s = start;
    if (!skip_word(&s, end, "(")) return start;
    const int base = skip_word(&s, end, "0x") ? 16 : skip_word(&s, end, "0b") ? 2 : 10;
    const char *digits = s = base == 10 ? skip_spaces(s, end) : s;
    while (s < end && ((isXDIGIT(*s) && XDIGIT_VALUE(*s) < base) || (*s == '_' && base != 10 && s > digits))) s++;
    if (s == digits) return start;
    s = skip_spaces(s, end);
    return skip_word(&s, end, ")") ? s : start;
}

API int Perl_grok_infnan(pTHX_ const char **at, const char *end) {
    PERL_UNUSED_CONTEXT;
    const char *s = *at;
    const bool is_negative = !skip_word(&s, end, "+") && skip_word(&s, end, "-");
    /* Microsoft's C library spells these as 1.#INF00 and 1.#IND00. */
    const bool is_odd = skip_word(&s, end, "1.#") || skip_word(&s, end, "1#");
    int found = IS_NUMBER_NAN;
    if (skip_word(&s, end, "inf")) {
        found = IS_NUMBER_INFINITY | (is_negative ? IS_NUMBER_NEG : 0);
        if (!skip_word(&s, end, "inity"))
            while (is_odd && skip_word(&s, end, "0")) {}
    } else if (is_odd && skip_word(&s, end, "ind")) {
        while (skip_word(&s, end, "0")) {}
    } else if (skip_word(&s, end, "nan") || skip_word(&s, end, "qnan") || skip_word(&s, end, "snan")) {
        if (!skip_word(&s, end, "q")) skip_word(&s, end, "s");
        s = skip_payload(s, end);
    } else {
        return 0;
    }
    *at = skip_spaces(s, end);
    return found | IS_NUMBER_NOT_INT | (*at < end ? IS_NUMBER_TRAILING : 0);
}

static const char *skip_exponent(const char *start, const char *end) {
    const char *s = start;
    if (!skip_word(&s, end, "e")) return start;
    if (!skip_word(&s, end, "+")) skip_word(&s, end, "-");
    return s < end && isDIGIT(*s) ? skip_digits(s, end) : start;
}

API int Perl_grok_number_flags(pTHX_ const char *text, STRLEN length, UV *result, U32 flags) {
    const char *end = text + length, *signed_start = skip_spaces(text, end), *s = signed_start;
    const int sign = !skip_word(&s, end, "+") && skip_word(&s, end, "-") ? IS_NUMBER_NEG : 0;
    const char *digits = s, *digits_end = s = skip_digits(s, end);
    UV value;
    int found = read_decimal(digits, s, &value) ? IS_NUMBER_IN_UV : IS_NUMBER_GREATER_THAN_UV_MAX;
    if (grok_numeric_radix(&s, end)) {
        if (digits == digits_end && (s == end || !isDIGIT(*s))) return 0;
        s = skip_digits(s, end);
        found |= IS_NUMBER_NOT_INT;
    }
    if (s == digits || (s < end && *s == '#')) {
        const int special = grok_infnan(&signed_start, end);
        if (special || s == digits) return special & IS_NUMBER_TRAILING && !(flags & PERL_SCAN_TRAILING) ? 0 : special;
    }
    if (result && found & IS_NUMBER_IN_UV) *result = value;
    const char *stop = skip_exponent(s, end);
    if (stop > s) found = IS_NUMBER_NOT_INT;
    if (skip_spaces(stop, end) == end || memEQs(text, length, "0 but true")) return found | sign;
    return flags & PERL_SCAN_TRAILING ? found | sign | IS_NUMBER_TRAILING : 0;
}

API int Perl_grok_number(pTHX_ const char *text, STRLEN length, UV *result) {
    return grok_number_flags(text, length, result, 0);
}

API bool Perl_isinfnansv(pTHX_ SV *sv) {
    if (SvNOKp(sv)) return isinfnan(SvNVX(sv));
    if (!SvPOKp(sv) || SvIOKp(sv)) return false;
    STRLEN length;
    const char *s = SvPV_nomg(sv, length);
    return grok_infnan(&s, s + length);
}

API NV Perl_my_strtod(const char *text, char **end) {
    dTHX;
    NV number;
    WITH_LC_NUMERIC_SET_TO_NEEDED(number = strtod(text, end));
    return number;
}

/* Unlike strtod, this reads no hexadecimal. A length of 0 means that a NUL ends the text. */
API char *Perl_my_atof3(pTHX_ const char *text, NV *number, STRLEN length) {
    const char *end = text + (length ? length : strlen(text)), *start = skip_spaces(text, end), *s = start;
    const int special = grok_infnan(&s, end);
    *number = special & IS_NUMBER_NAN ? NV_NAN : special & IS_NUMBER_NEG ? -NV_INF : NV_INF;
    if (special) return (char *)s;
    if (!skip_word(&s, end, "+")) skip_word(&s, end, "-");
    const char *point = s = skip_digits(s, end);
    const char *fraction = grok_numeric_radix(&s, end) ? s : point;
    s = skip_exponent(skip_digits(s, end), end);
    char small[64], *copy = s - start < (SSize_t)sizeof small - 1 ? small : safemalloc(s - start + 2);
    char *out = mempcpy(copy, start, point - start);
    *out++ = '.';
    *(char *)mempcpy(out, fraction, s - fraction) = 0;
    WITH_LC_NUMERIC_SET_TO_NEEDED_IN(false, *number = strtod(copy, NULL));
    if (copy != small) Safefree(copy);
    return (char *)s;
}

API NV Perl_my_atof(pTHX_ const char *text) {
    NV number;
    my_atof3(text, &number, 0);
    return number;
}

typedef struct {
    int base;
    char prefix;
    const char *name, *too_wide;
} Base;

static const Base binary = {2, 'b', "binary", "Binary number > 0b11111111111111111111111111111111"};
static const Base octal = {8, 0, "octal", "Octal number > 037777777777"};
static const Base hexadecimal = {16, 'x', "hexadecimal", "Hexadecimal number > 0xffffffff"};

static bool is_digit_of(const Base *base, const char *s, const char *end) {
    return s < end && isXDIGIT(*s) && XDIGIT_VALUE(*s) < base->base;
}

static UV read_in_base(pTHX_ const Base *base, const char *start, STRLEN *length, I32 *flags, NV *approximation) {
    const char *s = start, *end = start + *length, prefix[] = {'0', base->prefix, 0};
    const I32 options = *flags;
    UV value = 0;
    NV rough = 0;
    bool overflows = false;
    if (base->prefix && !(options & PERL_SCAN_DISALLOW_PREFIX) && !skip_word(&s, end, prefix + 1) && end - s > 2)
        skip_word(&s, end, prefix);
    for (;; s++) {
        if (options & PERL_SCAN_ALLOW_UNDERSCORES && s < end && *s == '_' && is_digit_of(base, s + 1, end)) s++;
        if (!is_digit_of(base, s, end)) break;
        if (!overflows && value > UV_MAX / base->base) overflows = true, rough = value;
        value = value * base->base + XDIGIT_VALUE(*s);
        rough = rough * base->base + XDIGIT_VALUE(*s);
    }
    *length = s - start;
    *flags = overflows ? PERL_SCAN_GREATER_THAN_UV_MAX : 0;
    if (overflows) Perl_ck_warner_d(aTHX_ WARN_OVERFLOW, "Integer overflow in %s number", base->name);
    if (s < end && *s && !(options & PERL_SCAN_SILENT_ILLDIGIT) && (base != &octal || isDIGIT(*s)))
        Perl_ck_warner(aTHX_ WARN_DIGIT, "Illegal %s digit '%c' ignored", base->name, *s);
    if (overflows || value > U32_MAX) Perl_ck_warner(aTHX_ WARN_PORTABLE, "%s non-portable", base->too_wide);
    if (overflows && approximation) *approximation = rough;
    return overflows ? UV_MAX : value;
}

/* On entry, `used` says whether underscores are allowed. */
static NV scan_in_base(pTHX_ const Base *base, const char *start, STRLEN length, STRLEN *used) {
    I32 flags = *used ? PERL_SCAN_ALLOW_UNDERSCORES : 0;
    NV rough = 0;
    *used = length;
    const UV value = read_in_base(aTHX_ base, start, used, &flags, &rough);
    return flags & PERL_SCAN_GREATER_THAN_UV_MAX ? rough : (NV)value;
}

API UV Perl_grok_bin(pTHX_ const char *start, STRLEN *length, I32 *flags, NV *approximation) {
    return read_in_base(aTHX_ &binary, start, length, flags, approximation);
}

API NV Perl_scan_bin(pTHX_ const char *start, STRLEN length, STRLEN *used) {
    return scan_in_base(aTHX_ &binary, start, length, used);
}

API UV Perl_grok_oct(pTHX_ const char *start, STRLEN *length, I32 *flags, NV *approximation) {
    return read_in_base(aTHX_ &octal, start, length, flags, approximation);
}

API NV Perl_scan_oct(pTHX_ const char *start, STRLEN length, STRLEN *used) {
    return scan_in_base(aTHX_ &octal, start, length, used);
}

API UV Perl_grok_hex(pTHX_ const char *start, STRLEN *length, I32 *flags, NV *approximation) {
    return read_in_base(aTHX_ &hexadecimal, start, length, flags, approximation);
}

API NV Perl_scan_hex(pTHX_ const char *start, STRLEN length, STRLEN *used) {
    return scan_in_base(aTHX_ &hexadecimal, start, length, used);
}
