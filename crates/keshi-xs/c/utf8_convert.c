/* Writing UTF-8, converting between it and bytes, and stepping through it. */
#include "internal.h"

API U8 *Perl_uv_to_utf8(pTHX_ U8 *out, UV code) {
    if (code < 0x80) return *out = code, out + 1;
    if (code > MAX_LEGAL_CP)
        Perl_croak(aTHX_ "Use of code point 0x%" UVXf " is not allowed; the permissible max is 0x%" UVXf, code,
                   MAX_LEGAL_CP);
    const int length = UVCHR_SKIP(code);
    for (int i = length - 1; i; i--, code >>= 6) out[i] = UTF8_TWO_BYTE_LO(code);
    *out = UTF_START_MARK(length) | code;
    return out + length;
}

API U8 *Perl_uv_to_utf8_msgs(pTHX_ U8 *out, UV code, UV flags, HV **message) {
    const U32 kinds = UNICODE_IS_SURROGATE(code)       ? UNICODE_GOT_SURROGATE
                    : UNICODE_IS_NONCHAR(code)         ? UNICODE_GOT_NONCHAR
                    : UNICODE_IS_PERL_EXTENDED(code)   ? UNICODE_GOT_SUPER | UNICODE_GOT_PERL_EXTENDED
                    : UNICODE_IS_SUPER(code)           ? UNICODE_GOT_SUPER : 0;
    if (message) *message = NULL;
    if (code > MAX_LEGAL_CP) return uv_to_utf8(out, code);
    if (kinds & flags << 4) {
        const U32 doubt = kinds == UNICODE_GOT_SURROGATE ? UTF8_GOT_SURROGATE
                        : kinds == UNICODE_GOT_NONCHAR   ? UTF8_GOT_NONCHAR
                        : kinds == UNICODE_GOT_SUPER     ? UTF8_GOT_SUPER : UTF8_GOT_PERL_EXTENDED;
        const U32 extended = kinds & (flags | flags << 4) & UNICODE_GOT_PERL_EXTENDED;
        U32 categories;
        SV *text = Perl_keshi_describe_doubt(aTHX_ doubt, code, &categories);
        if (message) {
            *message = newHV();
            (void)hv_stores(*message, "text", SvREFCNT_inc(text));
            (void)hv_stores(*message, "warn_categories", newSVuv(categories));
            (void)hv_stores(*message, "flag_bit", newSVuv(extended ? extended : kinds & -kinds));
        } else {
            Perl_ck_warner_d(aTHX_ categories, "%" SVf, SVfARG(text));
        }
    }
    return kinds & flags ? NULL : uv_to_utf8(out, code);
}

API U8 *Perl_uv_to_utf8_flags(pTHX_ U8 *out, UV code, UV flags) { return uv_to_utf8_msgs(out, code, flags, NULL); }

API void Perl_append_utf8_from_native_byte(U8 byte, U8 **out) {
    if (byte >= 0x80) *(*out)++ = UTF8_TWO_BYTE_HI(byte);
    *(*out)++ = byte >= 0x80 ? UTF8_TWO_BYTE_LO(byte) : byte;
}

API U8 *Perl_bytes_to_utf8_free_me(pTHX_ const U8 *s, STRLEN *length, void **free_me) {
    PERL_UNUSED_CONTEXT;
    const STRLEN before = *length;
    STRLEN after = before;
    for (STRLEN i = 0; i < before; i++) after += s[i] >> 7;
    if (free_me && after == before) return *free_me = NULL, (U8 *)s;
    U8 *result = safemalloc(after + 1), *out = result;
    for (STRLEN i = 0; i < before; i++) append_utf8_from_native_byte(s[i], &out);
    *out = 0;
    *length = after;
    if (free_me) *free_me = result;
    return result;
}

API U8 *Perl_bytes_to_utf8(pTHX_ const U8 *s, STRLEN *length) { return bytes_to_utf8_free_me(s, length, NULL); }

API U8 *Perl_bytes_to_utf8_temp_pv(pTHX_ const U8 *s, STRLEN *length) {
    void *made;
    U8 *result = bytes_to_utf8_free_me(s, length, &made);
    if (made) SAVEFREEPV(made);
    return result;
}

/* The length that the text would have as bytes, or -1 if it cannot be bytes. */
static SSize_t length_as_bytes(const U8 *s, STRLEN length) {
    for (const U8 *end = s + length; s < end; s++) {
        if (*s < 0x80) continue;
        if (!UTF8_IS_NEXT_CHAR_DOWNGRADEABLE(s, end)) return -1;
        s++, length--;
    }
    return length;
}

/* `out` may be `s`. */
static U8 *narrow(U8 *out, const U8 *s, STRLEN count) {
    for (STRLEN i = 0; i < count; i++) {
        const U8 first = *s++;
        out[i] = first < 0x80 ? first : EIGHT_BIT_UTF8_TO_NATIVE(first, *s++);
    }
    out[count] = 0;
    return out;
}

API bool Perl_utf8_to_bytes_overwrite(pTHX_ U8 **s, STRLEN *length) {
    PERL_UNUSED_CONTEXT;
    const SSize_t count = length_as_bytes(*s, *length);
    if (count >= 0 && (STRLEN)count < *length) narrow(*s, *s, *length = count);
    return count >= 0;
}

API bool Perl_utf8_to_bytes_new_pv(pTHX_ const U8 **s, STRLEN *length, void **free_me) {
    PERL_UNUSED_CONTEXT;
    const SSize_t count = length_as_bytes(*s, *length);
    *free_me = NULL;
    if (count >= 0 && (STRLEN)count < *length) *s = *free_me = narrow(safemalloc(count + 1), *s, *length = count);
    return count >= 0;
}

API bool Perl_utf8_to_bytes_temp_pv(pTHX_ const U8 **s, STRLEN *length) {
    void *made;
    const bool is_bytes = utf8_to_bytes_new_pv(s, length, &made);
    if (made) SAVEFREEPV(made);
    return is_bytes;
}

API U8 *Perl_utf8_to_bytes(pTHX_ U8 *s, STRLEN *length) {
    if (utf8_to_bytes_overwrite(&s, length)) return s;
    *length = (STRLEN)-1;
    return NULL;
}

API U8 *Perl_bytes_from_utf8(pTHX_ const U8 *s, STRLEN *length, bool *is_utf8) {
    PERL_UNUSED_CONTEXT;
    const SSize_t count = *is_utf8 ? length_as_bytes(s, *length) : -1;
    if (count < 0) return (U8 *)s;
    *is_utf8 = false;
    return narrow(safemalloc(count + 1), s, *length = count);
}

API int Perl_bytes_cmp_utf8(pTHX_ const U8 *bytes, STRLEN count, const U8 *text, STRLEN length) {
    PERL_UNUSED_CONTEXT;
    const U8 *bytes_end = bytes + count, *end = text + length;
    for (Size_t step; bytes < bytes_end && text < end; bytes++, text += step) {
        UV code;
        if (!utf8_to_uv(text, end, &code, &step) || *bytes < code) return -2;
        if (*bytes > code) return 2;
    }
    return (bytes < bytes_end) - (text < end);
}

API STRLEN Perl_utf8_length(pTHX_ const U8 *s, const U8 *end) {
    STRLEN count = 0;
    for (; s < end && UTF8SKIP(s) <= end - s; s += UTF8SKIP(s)) count++;
    if (s != end)
        Perl_ck_warner_d(aTHX_ WARN_UTF8, "Malformed UTF-8 character (unexpected end of string) in %s",
                         OP_DESC(PL_op));
    return count;
}

API IV Perl_utf8_distance(pTHX_ const U8 *to, const U8 *from) {
    return to < from ? -(IV)utf8_length(to, from) : (IV)utf8_length(from, to);
}

/* A hop from inside a character spends one step on leaving it. */
API U8 *Perl_utf8_hop_forward_overshoot(const U8 *s, SSize_t steps, const U8 *end, SSize_t *remaining) {
    if (steps > 0 && s < end && UTF8_IS_CONTINUATION(*s)) {
        while (s < end && UTF8_IS_CONTINUATION(*s)) s++;
        steps -= s < end;
    }
    for (; steps > 0 && s < end; steps--) {
        if (UTF8SKIP(s) > end - s) {
            s = end;
            break;
        }
        s += UTF8SKIP(s);
    }
    if (remaining) *remaining = steps;
    return (U8 *)s;
}

API U8 *Perl_utf8_hop_back_overshoot(const U8 *s, SSize_t steps, const U8 *start, SSize_t *remaining) {
    for (; steps < 0 && s > start; steps++)
        while (--s > start && UTF8_IS_CONTINUATION(*s)) {}
    if (remaining) *remaining = steps;
    return (U8 *)s;
}

API U8 *Perl_utf8_hop_overshoot(const U8 *s, SSize_t steps, const U8 *start, const U8 *end, SSize_t *remaining) {
    return steps > 0 ? utf8_hop_forward_overshoot(s, steps, end, remaining)
                     : utf8_hop_back_overshoot(s, steps, start, remaining);
}

API U8 *Perl_utf8_hop_forward(const U8 *s, SSize_t steps, const U8 *end) {
    return utf8_hop_forward_overshoot(s, steps, end, NULL);
}

API U8 *Perl_utf8_hop_back(const U8 *s, SSize_t steps, const U8 *start) {
    return utf8_hop_back_overshoot(s, steps, start, NULL);
}

API U8 *Perl_utf8_hop_safe(const U8 *s, SSize_t steps, const U8 *start, const U8 *end) {
    return utf8_hop_overshoot(s, steps, start, end, NULL);
}

API U8 *Perl_utf8_hop(const U8 *s, SSize_t steps) {
    return utf8_hop_overshoot(s, steps, NULL, (const U8 *)IV_MAX, NULL);
}
