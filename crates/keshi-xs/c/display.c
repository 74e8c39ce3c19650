/* Strings spelled with escapes, for messages and dumps. */
#include "internal.h"

/* The letter of a control character's escape, or 0. */
static char escape_letter(UV c, const char *controls, const char *letters) {
    const char *found = c && c < 128 ? strchr(controls, (int)c) : NULL;
    return found ? letters[found - controls] : 0;
}

/* One character as pv_escape spells it, and how many bytes of the input it used. */
typedef struct {
    char text[32];
    STRLEN length, used;
} Spelling;

static Spelling spell(pTHX_ const U8 *s, const U8 *end, bool is_utf8, U32 flags) {
    Spelling it = {.used = 1};
    const char mark = flags & PERL_PV_ESCAPE_RE ? '%' : '\\';
    const char *hex = flags & PERL_PV_ESCAPE_DWIM_ALL_HEX && !is_utf8 ? "%cx%02lX"
                    : flags & PERL_PV_ESCAPE_DWIM && !is_utf8         ? "%cx%02lx" : "%cx{%02lx}";
    const U32 hex_flags = PERL_PV_ESCAPE_NONASCII | PERL_PV_ESCAPE_DWIM;
    UV c = *s;
    if (is_utf8 && !utf8_to_uv_flags(s, end, &c, &it.used, UTF8_CHECK_ONLY)) c = *s, it.used = 1;
    const char letter = escape_letter(c, "\v\t\r\n\f", "vtrnf");
    if (c > 255 || flags & PERL_PV_ESCAPE_ALL || (c > 127 && flags & hex_flags)) {
        if (flags & PERL_PV_ESCAPE_FIRSTCHAR) {
            sprintf(it.text, "%" UVxf, c);
        } else if (flags & PERL_PV_ESCAPE_NON_WC && is_utf8 && isWORDCHAR_uvchr(c)) {
            memcpy(it.text, s, it.used);
        } else {
            sprintf(it.text, hex, mark, c);
        }
    } else if (flags & PERL_PV_ESCAPE_NOBACKSLASH) {
        it.text[0] = c;
        it.length = 1;
    } else if (letter || c == (UV)mark || (c == '"' && flags & PERL_PV_ESCAPE_QUOTE)) {
        sprintf(it.text, "%c%c", mark, letter ? letter : (char)c);
    } else if (isPRINT(c)) {
        it.text[0] = c;
    } else if (flags & PERL_PV_ESCAPE_DWIM_ALL_HEX || (flags & PERL_PV_ESCAPE_DWIM && c)) {
        sprintf(it.text, hex, mark, c);
    } else {
        sprintf(it.text, s + it.used < end && isDIGIT(s[it.used]) ? "%c%03lo" : "%c%lo", mark, c);
    }
    if (!it.length) it.length = strlen(it.text);
    return it;
}

/* Appends what fits in `room` bytes, and returns where it stopped. */
static const U8 *escape(pTHX_ SV *out, const U8 *s, const U8 *end, bool is_utf8, STRLEN room, U32 flags) {
    while (s < end) {
        const Spelling it = spell(aTHX_ s, end, is_utf8, flags);
        if (it.length > room) break;
        if (out) sv_catpvn_flags(out, it.text, it.length, it.length == 1 ? SV_CATBYTES : 0);
        room -= it.length;
        s += it.used;
        if (flags & PERL_PV_ESCAPE_FIRSTCHAR) break;
    }
    return s;
}

API char *Perl_pv_escape(pTHX_ SV *out, const char *text, STRLEN length, STRLEN limit, STRLEN *escaped, U32 flags) {
    const U8 *start = (const U8 *)text, *end = start + length, *stop;
    const bool is_utf8 = flags & PERL_PV_ESCAPE_UNI ||
                         (flags & PERL_PV_ESCAPE_UNI_DETECT && length && is_utf8_string(start, length));
    if (out && !(flags & PERL_PV_ESCAPE_NOCLEAR)) sv_setpvs(out, "");
    if (!limit) limit = Size_t_MAX;
    if (flags & PERL_PV_ESCAPE_TRUNC_MIDDLE && limit > 3 &&
        escape(aTHX_ NULL, start, end, is_utf8, limit - 1, flags) < end) {
        const STRLEN head = (limit + 1) / 2;
        const U8 *middle = escape(aTHX_ out, start, end, is_utf8, head, flags), *tail = end;
        for (STRLEN left = limit - head - 1; left && tail > middle; left--)
            tail = is_utf8 ? utf8_hop_back(tail, -1, middle) : tail - 1;
        const char *gap = flags & PERL_PV_PRETTY_QUOTE ? "\"...\"" : flags & PERL_PV_PRETTY_LTGT ? ">...<" : "...";
        if (out) sv_catpv(out, gap);
        stop = escape(aTHX_ out, tail, end, is_utf8, Size_t_MAX, flags);
    } else {
        stop = escape(aTHX_ out, start, end, is_utf8, limit, flags);
    }
    if (escaped) *escaped = stop - start;
    return out ? SvPVX(out) : NULL;
}

API char *Perl_pv_pretty(pTHX_ SV *out, const char *text, STRLEN length, STRLEN limit, const char *start_color,
                         const char *end_color, U32 flags) {
    const char *quotes = flags & PERL_PV_PRETTY_QUOTE ? "\"\"" : flags & PERL_PV_PRETTY_LTGT ? "<>" : NULL;
    STRLEN escaped, room = limit;
    if (!(flags & PERL_PV_PRETTY_NOCLEAR)) sv_setpvs(out, "");
    const STRLEN before = SvCUR(out);
    if (flags & PERL_PV_PRETTY_EXACTSIZE) {
        if (quotes) room -= 2;
        pv_escape(NULL, text, length, room, &escaped, flags);
        if (length > room) room -= 3;
    }
    if (quotes) sv_catpvn(out, quotes, 1);
    if (start_color) sv_catpv(out, start_color);
    pv_escape(out, text, length, room, &escaped, flags | PERL_PV_ESCAPE_NOCLEAR);
    if (end_color) sv_catpv(out, end_color);
    if (quotes) sv_catpvn(out, quotes + 1, 1);
    if (flags & PERL_PV_PRETTY_ELLIPSES && escaped < length) sv_catpvs(out, "...");
    while (flags & PERL_PV_PRETTY_EXACTSIZE && SvCUR(out) - before < limit) sv_catpvs(out, " ");
    return SvPVX(out);
}

API char *Perl_pv_display(pTHX_ SV *out, const char *text, STRLEN length, STRLEN capacity, STRLEN limit) {
    pv_pretty(out, text, length, limit, NULL, NULL, PERL_PV_PRETTY_DUMP);
    if (capacity > length && !text[length]) sv_catpvs(out, "\\0");
    return SvPVX(out);
}

API char *Perl_pv_uni_display(pTHX_ SV *out, const U8 *s, STRLEN length, STRLEN limit, UV flags) {
    const U8 *end = s + length;
    sv_setpvs(out, "");
    SvUTF8_off(out);
    for (Size_t step; s < end && (!limit || SvCUR(out) < limit); s += step) {
        UV c;
        utf8_to_uv(s, end, &c, &step);
        const char letter = escape_letter(c, flags & UNI_DISPLAY_BACKSPACE ? "\n\r\t\f\a\033\\\b" : "\n\r\t\f\a\033\\",
                                          "nrtfae\\b");
        if (letter && flags & UNI_DISPLAY_BACKSLASH) sv_catpvf(out, "\\%c", letter);
        else if (isPRINT(c) && flags & UNI_DISPLAY_ISPRINT) sv_catpvf(out, "%c", (int)c);
        else sv_catpvf(out, "\\x{%" UVxf "}", c);
    }
    if (s < end) sv_catpvs(out, "...");
    return SvPVX(out);
}

API char *Perl_sv_uni_display(pTHX_ SV *out, SV *text, STRLEN limit, UV flags) {
    STRLEN length;
    const char *s = SvPV_nomg(text, length);
    return pv_uni_display(out, (const U8 *)s, length, limit, flags);
}
