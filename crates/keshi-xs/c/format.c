/* Perl's printf for C arguments: sv_catpvf and its family. */
#include "internal.h"

typedef struct {
    bool is_left, has_zeros, is_alternate, is_vector;
    char sign, size, conversion;
    int width, precision; /* The precision is negative if there is none. */
} Field;

static void append(pTHX_ SV *out, const char *text, STRLEN length, bool is_utf8) {
    if (length) sv_catpvn_flags(out, text, length, is_utf8 ? SV_CATUTF8 : SV_CATBYTES);
}

static void pad(pTHX_ SV *out, char filler, SSize_t count) {
    char run[64];
    if (count > 0) memset(run, filler, sizeof run);
    for (; count > 0; count -= sizeof run) append(aTHX_ out, run, MIN(count, (SSize_t)sizeof run), false);
}

static void put_text(pTHX_ SV *out, const Field *field, const char *text, STRLEN length, bool is_utf8) {
    const U8 *start = (const U8 *)text;
    if (field->precision >= 0)
        length = is_utf8 ? (STRLEN)(utf8_hop_forward(start, field->precision, start + length) - start)
                         : MIN(length, (STRLEN)field->precision);
    const SSize_t gap = field->width ? field->width - (is_utf8 ? utf8_length(start, start + length) : length) : 0;
    if (!field->is_left) pad(aTHX_ out, field->has_zeros ? '0' : ' ', gap);
    append(aTHX_ out, text, length, is_utf8);
    if (field->is_left) pad(aTHX_ out, ' ', gap);
}

static void put_integer(pTHX_ SV *out, const Field *field, UV magnitude, char sign) {
    const char kind = field->conversion, *digits = kind == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    const int bits = toLOWER(kind) == 'x' || kind == 'p' ? 4 : toLOWER(kind) == 'o' ? 3 : toLOWER(kind) == 'b';
    char text[UV_BITS], *end = C_ARRAY_END(text), *start = end, prefix[2] = {sign, kind == 'p' ? 'x' : kind};
    int prefix_length = sign != 0;
    if (field->is_alternate && magnitude && bits && bits != 3) prefix[0] = '0', prefix_length = 2;
    for (UV rest = magnitude; rest; rest = bits ? rest >> bits : rest / 10)
        *--start = digits[bits ? rest & ((1 << bits) - 1) : rest % 10];
    if ((!magnitude && field->precision) || (field->is_alternate && bits == 3)) *--start = '0';
    SSize_t zeros = MAX(field->precision - (end - start), 0);
    SSize_t gap = field->width - prefix_length - zeros - (end - start);
    if (field->has_zeros && !field->is_left && field->precision < 0) zeros = gap, gap = 0;
    if (!field->is_left) pad(aTHX_ out, ' ', gap);
    append(aTHX_ out, prefix, prefix_length, false);
    pad(aTHX_ out, '0', zeros);
    append(aTHX_ out, start, end - start, false);
    if (field->is_left) pad(aTHX_ out, ' ', gap);
}

/* The field as a pattern again, with its width and precision spelled out. */
static void respell(char *pattern, const Field *field) {
    const char flags[] = {field->is_left ? '-' : 0, field->is_alternate ? '#' : 0, field->sign};
    *pattern++ = '%';
    for (int i = 0; i < 3; i++)
        if (flags[i]) *pattern++ = flags[i];
    if (field->has_zeros && !field->is_vector) *pattern++ = '0';
    if (field->is_vector) pattern = stpcpy(pattern, field->has_zeros ? "*v0" : "*v");
    if (field->width) pattern += sprintf(pattern, "%d", field->width);
    if (field->precision >= 0) pattern += sprintf(pattern, ".%d", field->precision);
    sprintf(pattern, "%c", field->conversion);
}

static void put_as_perl_does(pTHX_ SV *out, const Field *field, SV **arguments, Size_t count) {
    char pattern[40];
    respell(pattern, field);
    sv_catsv_nomg(out, Perl_keshi_sprintf(aTHX_ pattern, strlen(pattern), false, arguments, count));
}

static void put_float(pTHX_ SV *out, const Field *field, NV number) {
    char pattern[40], text[128];
    if (isfinite(number) && toLOWER(field->conversion) != 'a') {
        respell(pattern, field);
        const int length = snprintf(text, sizeof text, pattern, number);
        /* A comma would be the radix of a locale that some library has chosen. */
        if (length < (int)sizeof text && !memchr(text, ',', length)) return append(aTHX_ out, text, length, false);
    }
    SV *argument = sv_2mortal(newSVnv(number));
    put_as_perl_does(aTHX_ out, field, &argument, 1);
}

static void put_quoted(pTHX_ SV *out, const char *text, STRLEN length, bool is_utf8) {
    SV *quoted = sv_newmortal();
    pv_pretty(quoted, text, length, PERL_QUOTEDPREFIX_LEN, NULL, NULL,
              PERL_PV_PRETTY_QUOTEDPREFIX | (is_utf8 ? PERL_PV_ESCAPE_UNI : 0));
    append(aTHX_ out, SvPVX(quoted), SvCUR(quoted), is_utf8);
}

/* "%p" with a minus or a small width stands for something else: see SVf and its kin in portable.h. */
static void put_pointer(pTHX_ SV *out, const Field *field, void *pointer) {
    const int kind = field->width;
    const bool is_plain = !field->sign && !field->has_zeros && !field->is_alternate && field->precision < 0;
    const char *text = pointer;
    STRLEN length;
    bool is_utf8 = false;
    if (!is_plain || !(field->is_left || (inRANGE(kind, 1, 10) && kind != 4 && kind != 9)))
        return put_integer(aTHX_ out, field, PTR2UV(pointer), 0);
    if (!pointer) {
        text = "(null)", length = 6;
    } else if (field->is_left || kind == 5) {
        SV *sv = pointer == out ? sv_mortalcopy_flags(out, 0) : pointer;
        text = SvPV(sv, length), is_utf8 = DO_UTF8(sv);
    } else if (kind == 1) {
        length = strlen(text);
    } else if (kind == 6 || kind == 10) {
        HV *stash = pointer;
        text = HvNAME(stash), length = HvNAMELEN(stash), is_utf8 = HvNAMEUTF8(stash);
    } else {
        HEK *key = pointer;
        text = HEK_KEY(key), length = HEK_LEN(key), is_utf8 = HEK_UTF8(key);
    }
    if (!field->is_left && kind != 2 && kind != 3 && kind != 6) return put_quoted(aTHX_ out, text, length, is_utf8);
    const STRLEN limit = field->is_left && kind ? (STRLEN)kind : kind == 3 ? 256 : length;
    if (limit < length)
        for (length = limit; is_utf8 && length && UTF8_IS_CONTINUATION(text[length]);) length--;
    append(aTHX_ out, text, length, is_utf8);
}

static int read_count(pTHX_ const char **at, const char *end, va_list *arguments) {
    IV count = 0;
    if (*at < end && **at == '*') count = va_arg(*arguments, int), ++*at;
    else while (*at < end && isDIGIT(**at) && count < INT_MAX) count = count * 10 + *(*at)++ - '0';
    if (PERL_ABS(count) >= INT_MAX) Perl_croak(aTHX_ "Integer overflow in format for printf");
    if (*at < end && **at == '$') Perl_croak(aTHX_ "Cannot yet reorder sv_vcatpvfn() arguments from va_list");
    return count;
}

/* Reads from after the "%" to after the conversion, which is 0 if the pattern ends first. */
static Field read_field(pTHX_ const char **at, const char *end, va_list *arguments, SV **joiner) {
    Field field = {.precision = -1};
    const char *s = *at;
    for (; s < end && memCHRs("-0#+ ", *s); s++) {
        if (*s == '-') field.is_left = true;
        else if (*s == '0') field.has_zeros = true;
        else if (*s == '#') field.is_alternate = true;
        else if (field.sign != '+') field.sign = *s;
    }
    if (end - s > 1 && *s == '*' && s[1] == 'v') *joiner = va_arg(*arguments, SV *), s++;
    if (s < end && *s == 'v') field.is_vector = true, field.has_zeros |= ++s < end && *s == '0';
    field.width = read_count(aTHX_ &s, end, arguments);
    if (field.width < 0) field.is_left = true, field.width = -field.width;
    if (s < end && *s == '.') s++, field.precision = read_count(aTHX_ &s, end, arguments);
    if (s < end && memCHRs("hlqLVztj", *s)) field.size = *s++;
    if (s < end && *s == field.size && (*s == 'h' || *s == 'l')) field.size = *s++ == 'h' ? 'c' : 'q';
    if (s < end) field.conversion = *s++;
    *at = s;
    return field;
}

/* Returns false if the field is not valid. */
static bool put_field(pTHX_ SV *out, Field *field, va_list *arguments, SV *joiner) {
    const char kind = field->conversion, size = memCHRs("DUO", kind) ? 'l' : field->size;
    const bool is_narrow = !size || size == 'h' || size == 'c';
    if (field->is_vector) {
        if (!memCHRs("diDuUoOxXbB", kind)) return false;
        SV *both[] = {joiner ? joiner : newSVpvs_flags(".", SVs_TEMP), va_arg(*arguments, SV *)};
        put_as_perl_does(aTHX_ out, field, both, 2);
        return true;
    }
    switch (kind) {
    case 'd': case 'i': case 'D': {
        IV number = is_narrow ? va_arg(*arguments, int) : va_arg(*arguments, IV);
        number = size == 'h' ? (I16)number : size == 'c' ? (I8)number : number;
        put_integer(aTHX_ out, field, number < 0 ? -(UV)number : (UV)number, number < 0 ? '-' : field->sign);
        return true;
    }
    case 'u': case 'U': case 'o': case 'O': case 'x': case 'X': case 'b': case 'B': {
        const UV number = is_narrow ? va_arg(*arguments, unsigned) : va_arg(*arguments, UV);
        put_integer(aTHX_ out, field, size == 'h' ? (U16)number : size == 'c' ? (U8)number : number, 0);
        return true;
    }
    case 'e': case 'E': case 'f': case 'F': case 'g': case 'G': case 'a': case 'A':
        if (size && !memCHRs("lLqV", size)) return false;
        put_float(aTHX_ out, field,
                  size == 'L' || size == 'q' ? (NV)va_arg(*arguments, long double) : va_arg(*arguments, NV));
        return true;
    case 'c': {
        const unsigned code = va_arg(*arguments, unsigned);
        U8 text[UTF8_MAXBYTES] = {code};
        put_text(aTHX_ out, field, (char *)text, code > 255 ? uv_to_utf8(text, code) - text : 1, code > 255);
        return true;
    }
    case 's': {
        const char *text = va_arg(*arguments, const char *);
        if (!text) text = "(null)";
        put_text(aTHX_ out, field, text, field->precision < 0 ? strlen(text) : strnlen(text, field->precision), false);
        return true;
    }
    case '%':
        put_text(aTHX_ out, field, "%", 1, false);
        return true;
    case 'p':
        put_pointer(aTHX_ out, field, va_arg(*arguments, void *));
        return true;
    case 'n': Perl_croak(aTHX_ "Use of \"%%n\" in printf format not supported");
    }
    return false;
}

static void format(pTHX_ SV *out, const char *s, const char *end, va_list *arguments) {
    /* The pattern is taken to be encoded as the target is. */
    const bool is_utf8 = SvUTF8(out);
    const STRLEN utf8f_length = sizeof "%" UTF8f - 1;
    for (const char *start; (start = memchr(s, '%', end - s));) {
        append(aTHX_ out, s, start - s, is_utf8);
        s = start + 1;
        if ((STRLEN)(end - start) >= utf8f_length &&
            (memEQ(start, "%" UTF8f, utf8f_length) || memEQ(start, "%" UTF8f_QUOTEDPREFIX, utf8f_length))) {
            const bool is_text_utf8 = va_arg(*arguments, int);
            const UV length = va_arg(*arguments, UV);
            s = start + utf8f_length;
            (s[-2] == '4' ? append : put_quoted)(aTHX_ out, va_arg(*arguments, const char *), length, is_text_utf8);
        } else {
            SV *joiner = NULL;
            Field field = read_field(aTHX_ &s, end, arguments, &joiner);
            if (!put_field(aTHX_ out, &field, arguments, joiner)) append(aTHX_ out, start, s - start, is_utf8);
        }
    }
    append(aTHX_ out, s, end - s, is_utf8);
}

API void Perl_sv_vcatpvfn_flags(pTHX_ SV *sv, const char *pattern, STRLEN length, va_list *arguments, SV **scalars,
                                Size_t count, bool *maybe_tainted, U32 flags) {
    PERL_UNUSED_ARG(maybe_tainted);
    if (flags & SV_GMAGIC) SvGETMAGIC(sv);
    (void)SvPV_force_nomg_nolen(sv);
    if (!arguments) {
        sv_catsv_nomg(sv, Perl_keshi_sprintf(aTHX_ pattern, length, SvUTF8(sv), scalars, count));
    } else if (memEQs(pattern, length, "%s")) {
        /* Alone, and only then, a string is not upgraded to match the target. */
        const char *text = va_arg(*arguments, const char *);
        append(aTHX_ sv, text ? text : "(null)", text ? strlen(text) : 6, SvUTF8(sv));
    } else {
        format(aTHX_ sv, pattern, pattern + length, arguments);
    }
    if (flags & SV_SMAGIC) SvSETMAGIC(sv);
}

API void Perl_sv_vcatpvfn(pTHX_ SV *sv, const char *pattern, STRLEN length, va_list *arguments, SV **scalars,
                          Size_t count, bool *maybe_tainted) {
    sv_vcatpvfn_flags(sv, pattern, length, arguments, scalars, count, maybe_tainted, SV_GMAGIC | SV_SMAGIC);
}

API void Perl_sv_vsetpvfn(pTHX_ SV *sv, const char *pattern, STRLEN length, va_list *arguments, SV **scalars,
                          Size_t count, bool *maybe_tainted) {
    sv_setpvs(sv, "");
    sv_vcatpvfn_flags(sv, pattern, length, arguments, scalars, count, maybe_tainted, 0);
}

API void Perl_sv_vcatpvf(pTHX_ SV *sv, const char *pattern, va_list *arguments) {
    sv_vcatpvfn_flags(sv, pattern, strlen(pattern), arguments, NULL, 0, NULL, SV_GMAGIC);
}

API void Perl_sv_vcatpvf_mg(pTHX_ SV *sv, const char *pattern, va_list *arguments) {
    sv_vcatpvfn(sv, pattern, strlen(pattern), arguments, NULL, 0, NULL);
}

API void Perl_sv_vsetpvf(pTHX_ SV *sv, const char *pattern, va_list *arguments) {
    sv_vsetpvfn(sv, pattern, strlen(pattern), arguments, NULL, 0, NULL);
}

API void Perl_sv_vsetpvf_mg(pTHX_ SV *sv, const char *pattern, va_list *arguments) {
    sv_vsetpvf(sv, pattern, arguments);
    SvSETMAGIC(sv);
}

API SV *Perl_vnewSVpvf(pTHX_ const char *pattern, va_list *arguments) {
    SV *sv = newSVpvs("");
    sv_vcatpvf(sv, pattern, arguments);
    return sv;
}

/* The result is mortal from the start, since an argument's overloading may die. */
API SV *Perl_keshi_format(pTHX_ const char *pattern, va_list *arguments) {
    SV *sv = newSVpvs_flags("", SVs_TEMP);
    sv_vcatpvf(sv, pattern, arguments);
    return sv;
}

API char *Perl_vform(pTHX_ const char *pattern, va_list *arguments) {
    SV *sv = Perl_keshi_format(aTHX_ pattern, arguments);
    return SvPVX(sv);
}
