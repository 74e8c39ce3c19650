/* Reading UTF-8: decoding a character, checking strings, and saying what is wrong with them. */
#include "internal.h"

#define DOUBTS UTF8_DISALLOW_ILLEGAL_INTERCHANGE
#define MALFORMATIONS (UTF8_ALLOW_ANY | UTF8_GOT_EMPTY)

/* The bytes at one place. An unfinished character has the troubles that all its completions would have. */
typedef struct {
    const U8 *start;
    UV code;
    U32 troubles;
    int available, needed, used;
} Sequence;

static Sequence examine(const U8 *s, const U8 *end) {
    Sequence it = {.start = s};
    if (s >= end) return it.troubles = UTF8_GOT_EMPTY, it;
    it.used = 1;
    it.needed = UTF8SKIP(s);
    it.available = MIN(end - s, it.needed);
    if (*s < 0xC0) return it.code = *s, it.troubles = *s < 0x80 ? 0 : UTF8_GOT_CONTINUATION, it;
    unsigned __int128 least = *s & UTF_START_MASK(it.needed);
    while (it.used < it.available && UTF8_IS_CONTINUATION(s[it.used])) least = UTF8_ACCUMULATE(least, s[it.used++]);
    const int missing_bits = 6 * (it.needed - it.used);
    const unsigned __int128 most = ((least + 1) << missing_bits) - 1;
    least <<= missing_bits;
    it.code = (UV)least;
    if (it.available < it.needed) it.troubles |= UTF8_GOT_SHORT;
    if (it.used < it.available) it.troubles |= UTF8_GOT_NON_CONTINUATION;
    if (least > IV_MAX) it.troubles |= UTF8_GOT_OVERFLOW;
    if (most <= IV_MAX && (int)UVCHR_SKIP(most) < it.needed) it.troubles |= UTF8_GOT_LONG;
    if (least > PERL_UNICODE_MAX || (*s > 0xF4 && !(it.troubles & UTF8_GOT_LONG))) it.troubles |= UTF8_GOT_SUPER;
    if (*s >= 0xFE) it.troubles |= UTF8_GOT_PERL_EXTENDED;
    if (least >= UNICODE_SURROGATE_FIRST && most <= UNICODE_SURROGATE_LAST) it.troubles |= UTF8_GOT_SURROGATE;
    if (!missing_bits && least <= PERL_UNICODE_MAX && UNICODE_IS_NONCHAR(least)) it.troubles |= UTF8_GOT_NONCHAR;
    return it;
}

/* The length of a character that no flag could object to, or 0 to have it examined. */
static inline int read_ordinary(const U8 *s, const U8 *end, UV *code) {
    if (s >= end) return 0;
    if (*s < 0x80) return *code = *s, 1;
    if (end - s < 2 || !UTF8_IS_CONTINUATION(s[1])) return 0;
    if (inRANGE(*s, 0xC2, 0xDF)) return *code = TWO_BYTE_UTF8_TO_NATIVE(*s, s[1]), 2;
    if (!inRANGE(*s, 0xE1, 0xEC) || end - s < 3 || !UTF8_IS_CONTINUATION(s[2])) return 0;
    return *code = UTF8_ACCUMULATE(UTF8_ACCUMULATE(*s & 0xF, s[1]), s[2]), 3;
}

static const char *spell(char *text, const U8 *bytes, int count) {
    for (int i = 0; i < count; i++) sprintf(text + 4 * i, "\\x%02x", bytes[i]);
    return text;
}

static SV *describe_malformation(pTHX_ const Sequence *it, U32 trouble) {
    char shown[4 * UTF8_MAXBYTES + 1], other[sizeof shown];
    const U8 *s = it->start;
    SV *text = newSVpvs_flags("Malformed UTF-8 character: ", SVs_TEMP);
    /* Nothing after a NUL is shown, since the caller's length may be only a guess. */
    if (it->available) sv_catpv(text, spell(shown, s, MIN(it->available, (int)strnlen((char *)s, it->available) + 1)));
    switch (trouble) {
    case UTF8_GOT_EMPTY: sv_catpvs(text, "(empty string)"); break;
    case UTF8_GOT_OVERFLOW: sv_catpvs(text, " (overflows)"); break;
    case UTF8_GOT_CONTINUATION:
        sv_catpvf(text, " (unexpected continuation byte 0x%02x, with no preceding start byte)", *s);
        break;
    case UTF8_GOT_SHORT:
        sv_catpvf(text, " (too short; %d byte%s available, need %d)", it->available, it->available == 1 ? "" : "s",
                  it->needed);
        break;
    case UTF8_GOT_NON_CONTINUATION:
        snprintf(other, sizeof other, it->used == 1 ? "immediately" : "%d bytes", it->used);
        sv_catpvf(text, " (unexpected non-continuation byte 0x%02x, %s after start byte 0x%02x; need %d bytes, got %d)",
                  s[it->used], other, *s, it->needed, it->used);
        break;
    default:
        if (it->used < it->needed) {
            sv_catpvf(text, " (any UTF-8 sequence that starts with \"%s\" is overlong which can and should be "
                      "represented with a different, shorter sequence)", spell(other, s, it->used));
        } else {
            U8 right[UTF8_MAXBYTES];
            spell(other, right, uv_to_utf8(right, it->code) - right);
            sv_catpvf(text, " (overlong; instead use %s to represent %s%0*" UVXf ")", other,
                      UNICODE_IS_SUPER(it->code) ? "0x" : "U+", it->code < 256 ? 2 : 4, it->code);
        }
    }
    return text;
}

/* The warning about a doubtful code point, as a mortal, and its categories. */
API SV *Perl_keshi_describe_doubt(pTHX_ U32 doubt, UV code, U32 *categories) {
    *categories = doubt == UTF8_GOT_SURROGATE ? WARN_SURROGATE
                : doubt == UTF8_GOT_NONCHAR   ? WARN_NONCHAR
                : doubt == UTF8_GOT_SUPER     ? WARN_NON_UNICODE
                                              : packWARN2(WARN_NON_UNICODE, WARN_PORTABLE);
    return sv_2mortal(newSVpvf(
        doubt == UTF8_GOT_SURROGATE ? "UTF-16 surrogate U+%04lX"
        : doubt == UTF8_GOT_NONCHAR ? "Unicode non-character U+%04lX is not recommended for open interchange"
        : doubt == UTF8_GOT_SUPER   ? "Code point 0x%lX is not Unicode, may not be portable"
        : "Code point 0x%lX is not Unicode, requires a Perl extension, and so is not portable", code));
}

static SV *describe(pTHX_ const Sequence *it, U32 trouble, U32 *categories) {
    char shown[4 * UTF8_MAXBYTES + 1];
    *categories = WARN_UTF8;
    if (trouble & MALFORMATIONS) return describe_malformation(aTHX_ it, trouble);
    const bool is_extended = it->troubles & UTF8_GOT_PERL_EXTENDED;
    SV *text = Perl_keshi_describe_doubt(aTHX_ is_extended ? UTF8_GOT_PERL_EXTENDED : trouble, it->code, categories);
    *categories = unpackWARN1(*categories);
    if (it->used == it->needed && (!is_extended || UNICODE_IS_PERL_EXTENDED(it->code))) return text;
    spell(shown, it->start, it->used);
    if (trouble == UTF8_GOT_SURROGATE)
        sv_setpvf(text, "UTF-16 surrogate (any UTF-8 sequence that starts with \"%s\" is for a surrogate)", shown);
    else
        sv_setpvf(text, "Any UTF-8 sequence that starts with \"%s\" is %s", shown,
                  is_extended ? "a Perl extension, and so is not portable"
                              : "for a non-Unicode code point, may not be portable");
    return text;
}

static void report(pTHX_ const Sequence *it, U32 troubles, U32 flags, AV **messages) {
    const bool is_forced = flags & (UTF8_DIE_IF_MALFORMED | UTF8_FORCE_WARN_IF_MALFORMED);
    /* Of these three, each says all that the next would. */
    if (troubles & UTF8_GOT_OVERFLOW) troubles &= ~(UTF8_GOT_PERL_EXTENDED | UTF8_GOT_SUPER);
    if (troubles & UTF8_GOT_PERL_EXTENDED) troubles &= ~UTF8_GOT_SUPER;
    for (; troubles; troubles &= troubles - 1) {
        const U32 trouble = troubles & -troubles;
        const bool is_wanted = trouble & (MALFORMATIONS | flags >> 1);
        U32 categories;
        if (!is_wanted && !messages) continue;
        SV *text = describe(aTHX_ it, trouble, &categories);
        if (messages) {
            HV *entry = newHV();
            (void)hv_stores(entry, "text", SvREFCNT_inc(text));
            (void)hv_stores(entry, "warn_categories", newSVuv(categories));
            (void)hv_stores(entry, "flag_bit", newSVuv(trouble));
            if (!*messages) *messages = newAV();
            av_push(*messages, newRV_noinc((SV *)entry));
        } else if (is_forced || Perl_ckwarn_d(aTHX_ categories)) {
            Perl_warner(aTHX_ categories, "%" SVf " in %s", SVfARG(text), OP_DESC(PL_op));
        }
    }
}

static bool decode_unusual(const U8 *s, const U8 *end, UV *code, Size_t *advance, U32 flags, U32 *errors,
                           AV **messages) {
    const Sequence it = examine(s, end);
    const U32 allowed = flags & (MALFORMATIONS | UTF8_ALLOW_LONG_AND_ITS_VALUE);
    U32 found = it.troubles & (MALFORMATIONS | ((flags | flags >> 1) & DOUBTS));
    if (found & UTF8_GOT_LONG && flags & UTF8_ALLOW_LONG_AND_ITS_VALUE)
        found ^= UTF8_GOT_LONG | UTF8_GOT_LONG_WITH_VALUE;
    const bool is_accepted = !(found & ~allowed & (MALFORMATIONS | flags));
    if (advance) *advance = it.used;
    if (errors) *errors = found;
    *code = found & MALFORMATIONS || !is_accepted ? UNICODE_REPLACEMENT : it.code;
    if (found & ~allowed && (messages || flags & UTF8_DIE_IF_MALFORMED || !(flags & UTF8_CHECK_ONLY))) {
        dTHX;
        report(aTHX_ &it, found & ~allowed, flags, messages);
        if (!is_accepted && !messages && flags & UTF8_DIE_IF_MALFORMED) croak("Malformed UTF-8 character (fatal)");
    }
    return is_accepted;
}

API bool Perl_utf8_to_uv_msgs(const U8 *s, const U8 *end, UV *code, Size_t *advance, U32 flags, U32 *errors,
                              AV **messages) {
    const int length = read_ordinary(s, end, code);
    if (messages) *messages = NULL;
    if (!length) return decode_unusual(s, end, code, advance, flags, errors, messages);
    if (advance) *advance = length;
    if (errors) *errors = 0;
    return true;
}

API bool Perl_utf8_to_uv_errors(const U8 *s, const U8 *end, UV *code, Size_t *advance, U32 flags, U32 *errors) {
    return utf8_to_uv_msgs(s, end, code, advance, flags, errors, NULL);
}

API bool Perl_utf8_to_uv_flags(const U8 *s, const U8 *end, UV *code, Size_t *advance, U32 flags) {
    return utf8_to_uv_msgs(s, end, code, advance, flags, NULL, NULL);
}

API bool Perl_utf8_to_uv(const U8 *s, const U8 *end, UV *code, Size_t *advance) {
    return utf8_to_uv_flags(s, end, code, advance, 0);
}

API bool Perl_strict_utf8_to_uv(const U8 *s, const U8 *end, UV *code, Size_t *advance) {
    return utf8_to_uv_flags(s, end, code, advance, UTF8_DISALLOW_ILLEGAL_INTERCHANGE);
}

API bool Perl_c9strict_utf8_to_uv(const U8 *s, const U8 *end, UV *code, Size_t *advance) {
    return utf8_to_uv_flags(s, end, code, advance, UTF8_DISALLOW_ILLEGAL_C9_INTERCHANGE);
}

API UV Perl_utf8_to_uv_or_die(const U8 *s, const U8 *end, Size_t *advance) {
    UV code;
    utf8_to_uv_flags(s, end, &code, advance, UTF8_DIE_IF_MALFORMED);
    return code;
}

API UV Perl_valid_utf8_to_uv(const U8 *s, STRLEN *used) {
    const int length = UTF8SKIP(s);
    UV code = length == 1 ? *s : *s & UTF_START_MASK(length);
    for (int i = 1; i < length; i++) code = UTF8_ACCUMULATE(code, s[i]);
    if (used) *used = length;
    return code;
}

/* The older family, which returns 0 for a failure. */

API UV Perl_utf8n_to_uvchr_msgs(const U8 *s, STRLEN length, STRLEN *used, U32 flags, U32 *errors, AV **messages) {
    UV code;
    if (utf8_to_uv_msgs(s, s + MIN(length, UTF8_MAXBYTES), &code, used, flags, errors, messages)) return code;
    if (used && flags & UTF8_CHECK_ONLY) *used = (STRLEN)-1;
    return 0;
}

API UV Perl_utf8n_to_uvchr_error(const U8 *s, STRLEN length, STRLEN *used, U32 flags, U32 *errors) {
    return utf8n_to_uvchr_msgs(s, length, used, flags, errors, NULL);
}

API UV Perl_utf8n_to_uvchr(const U8 *s, STRLEN length, STRLEN *used, U32 flags) {
    return utf8n_to_uvchr_msgs(s, length, used, flags, NULL, NULL);
}

API UV Perl_utf8_to_uvchr_buf(pTHX_ const U8 *s, const U8 *end, STRLEN *used) {
    UV code;
    if (utf8_to_uv(s, end, &code, used) || !ckWARN_d(WARN_UTF8)) return code;
    if (used) *used = (STRLEN)-1;
    return 0;
}

API UV Perl_utf8_to_uvchr(pTHX_ const U8 *s, STRLEN *used) {
    return utf8_to_uvchr_buf(s, s + UTF8_CHK_SKIP(s), used);
}

/* Checks, which never warn. */

API Size_t Perl_isUTF8_CHAR_flags(const U8 *s, const U8 *end, U32 flags) {
    UV code;
    const int length = read_ordinary(s, end, &code);
    if (length) return length;
    const Sequence it = examine(s, end);
    return it.troubles & (MALFORMATIONS | (flags & DOUBTS)) ? 0 : it.used;
}

API Size_t Perl_isUTF8_CHAR(const U8 *s, const U8 *end) { return isUTF8_CHAR_flags(s, end, 0); }

API Size_t Perl_isSTRICT_UTF8_CHAR(const U8 *s, const U8 *end) { return isUTF8_CHAR_flags(s, end, DOUBTS); }

API Size_t Perl_isC9_STRICT_UTF8_CHAR(const U8 *s, const U8 *end) {
    return isUTF8_CHAR_flags(s, end, UTF8_DISALLOW_ILLEGAL_C9_INTERCHANGE);
}

API Size_t Perl_keshi_utf8_is(const U8 *s, const U8 *end, U32 doubt) {
    return isUTF8_CHAR_flags(s, end, doubt) ? 0 : isUTF8_CHAR(s, end);
}

API bool Perl_is_utf8_valid_partial_char_flags(const U8 *s, const U8 *end, U32 flags) {
    return (examine(s, end).troubles & (MALFORMATIONS | (flags & DOUBTS))) == UTF8_GOT_SHORT;
}

API bool Perl_is_utf8_valid_partial_char(const U8 *s, const U8 *end) {
    return is_utf8_valid_partial_char_flags(s, end, 0);
}

static inline const U8 *skip_ascii(const U8 *s, const U8 *end) {
    for (U64 word; end - s >= 8 && (memcpy(&word, s, 8), !(word & 0x8080808080808080)); s += 8) {}
    while (s < end && *s < 0x80) s++;
    return s;
}

/* Here and below, a length of 0 means that a NUL ends the string. */
API bool Perl_is_utf8_invariant_string_loc(const U8 *s, STRLEN length, const U8 **stop) {
    const U8 *end = s + (length ? length : strlen((const char *)s)), *first = skip_ascii(s, end);
    if (stop && first < end) *stop = first;
    return first == end;
}

API bool Perl_is_utf8_string_loclen_flags(const U8 *s, STRLEN length, const U8 **stop, STRLEN *count, U32 flags) {
    const U8 *end = s + (length ? length : strlen((const char *)s));
    STRLEN characters = 0;
    while (s < end) {
        const bool is_ascii = *s < 0x80;
        const Size_t step = is_ascii ? (Size_t)(skip_ascii(s, end) - s) : isUTF8_CHAR_flags(s, end, flags);
        if (!step) break;
        characters += is_ascii ? step : 1;
        s += step;
    }
    if (stop) *stop = s;
    if (count) *count = characters;
    return s == end;
}

API bool Perl_is_utf8_fixed_width_buf_loclen_flags(const U8 *s, STRLEN length, const U8 **stop, STRLEN *count,
                                                   U32 flags) {
    const U8 *own_stop;
    if (!stop) stop = &own_stop;
    return is_utf8_string_loclen_flags(s, length, stop, count, flags) ||
           is_utf8_valid_partial_char_flags(*stop, s + length, flags);
}

API bool Perl_is_utf8_string_flags(const U8 *s, STRLEN length, U32 flags) {
    return is_utf8_string_loclen_flags(s, length, NULL, NULL, flags);
}

API bool Perl_is_utf8_string_loc_flags(const U8 *s, STRLEN length, const U8 **stop, U32 flags) {
    return is_utf8_string_loclen_flags(s, length, stop, NULL, flags);
}

API bool Perl_is_utf8_fixed_width_buf_flags(const U8 *s, STRLEN length, U32 flags) {
    return is_utf8_fixed_width_buf_loclen_flags(s, length, NULL, NULL, flags);
}

API bool Perl_is_utf8_fixed_width_buf_loc_flags(const U8 *s, STRLEN length, const U8 **stop, U32 flags) {
    return is_utf8_fixed_width_buf_loclen_flags(s, length, stop, NULL, flags);
}

API bool Perl_is_utf8_string(const U8 *s, STRLEN length) {
    return is_utf8_string_loclen_flags(s, length, NULL, NULL, 0);
}

API bool Perl_is_utf8_string_loc(const U8 *s, STRLEN length, const U8 **stop) {
    return is_utf8_string_loclen_flags(s, length, stop, NULL, 0);
}

API bool Perl_is_utf8_string_loclen(const U8 *s, STRLEN length, const U8 **stop, STRLEN *count) {
    return is_utf8_string_loclen_flags(s, length, stop, count, 0);
}

API bool Perl_is_strict_utf8_string(const U8 *s, STRLEN length) {
    return is_utf8_string_loclen_flags(s, length, NULL, NULL, DOUBTS);
}

API bool Perl_is_strict_utf8_string_loc(const U8 *s, STRLEN length, const U8 **stop) {
    return is_utf8_string_loclen_flags(s, length, stop, NULL, DOUBTS);
}

API bool Perl_is_strict_utf8_string_loclen(const U8 *s, STRLEN length, const U8 **stop, STRLEN *count) {
    return is_utf8_string_loclen_flags(s, length, stop, count, DOUBTS);
}

API bool Perl_is_c9strict_utf8_string(const U8 *s, STRLEN length) {
    return is_utf8_string_loclen_flags(s, length, NULL, NULL, UTF8_DISALLOW_ILLEGAL_C9_INTERCHANGE);
}

API bool Perl_is_c9strict_utf8_string_loc(const U8 *s, STRLEN length, const U8 **stop) {
    return is_utf8_string_loclen_flags(s, length, stop, NULL, UTF8_DISALLOW_ILLEGAL_C9_INTERCHANGE);
}

API bool Perl_is_c9strict_utf8_string_loclen(const U8 *s, STRLEN length, const U8 **stop, STRLEN *count) {
    return is_utf8_string_loclen_flags(s, length, stop, count, UTF8_DISALLOW_ILLEGAL_C9_INTERCHANGE);
}
