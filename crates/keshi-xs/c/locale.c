/* The locale, which in Keshi is the C library's own, one for the whole process. */
#include "internal.h"

/* Gives this thread a dot for a decimal point. Returns the locale to go back to, or null if nothing changed. */
API void *Perl_keshi_use_dot(void) {
    if (strEQ(nl_langinfo(RADIXCHAR), ".")) return NULL;
    const locale_t dotted = newlocale(LC_NUMERIC_MASK, "C", duplocale(uselocale(NULL)));
    return dotted ? uselocale(dotted) : NULL;
}

API void Perl_keshi_restore_locale(void **outer) {
    if (*outer) freelocale(uselocale(*outer));
    *outer = NULL;
}

API void Perl_switch_to_global_locale(pTHX) {
    PERL_UNUSED_CONTEXT;
    uselocale(LC_GLOBAL_LOCALE);
}

API bool Perl_sync_locale(pTHX) {
    PERL_UNUSED_CONTEXT;
    return uselocale(LC_GLOBAL_LOCALE) == LC_GLOBAL_LOCALE;
}

static utf8ness_t encoding_of(const char *text) {
    if (is_ascii_string((const U8 *)text, 0)) return UTF8NESS_IMMATERIAL;
    return strEQ(nl_langinfo(CODESET), "UTF-8") && is_utf8_string((const U8 *)text, 0) ? UTF8NESS_YES : UTF8NESS_NO;
}

static SV *set_text(pTHX_ SV *sv, const char *text) {
    sv_setpv(sv, text);
    if (encoding_of(text) == UTF8NESS_YES) SvUTF8_on(sv);
    else SvUTF8_off(sv);
    return sv;
}

API const char *Perl_langinfo8(nl_item item, utf8ness_t *encoding) {
    const char *text = nl_langinfo(item);
    if (encoding) *encoding = encoding_of(text);
    return text;
}

API SV *Perl_sv_langinfo(pTHX_ nl_item item) { return set_text(aTHX_ newSV(0), nl_langinfo(item)); }

API SV *Perl_sv_string_from_errnum(pTHX_ int code, SV *target) {
    const locale_t plain = IN_LOCALE ? NULL : newlocale(LC_ALL_MASK, "C", NULL);
    char text[256];
    my_strlcpy(text, plain ? strerror_l(code, plain) : strerror(code), sizeof text);
    if (plain) freelocale(plain);
    return set_text(aTHX_ target ? target : sv_newmortal(), text);
}

/* The result is to be freed. It is null if it would be absurdly long. */
static char *format_time(const char *pattern, const struct tm *time) {
    const Size_t length = strlen(pattern);
    /* A last space tells an empty result from one that does not fit. */
    char *padded = safemalloc(length + 2), *text = NULL;
    strcpy(stpcpy(padded, pattern), length && pattern[length - 1] == '%' ? "" : " ");
    for (Size_t size = 2 * length + 64, used; !text && size < (length + 64) << 12; size *= 2) {
        text = safemalloc(size);
        if (!(used = strftime(text, size, padded, time))) free(text), text = NULL;
        else if (padded[length]) text[used - 1] = 0;
    }
    free(padded);
    if (!text) errno = EINVAL;
    return text;
}

static struct tm local_time(int second, int minute, int hour, int day, int month, int year, int is_summer) {
    struct tm time = {.tm_sec = second, .tm_min = minute, .tm_hour = hour, .tm_mday = day, .tm_mon = month,
                      .tm_year = year, .tm_isdst = is_summer};
    mini_mktime(&time);
    struct tm zoned = time;
    mktime(&zoned);
    if (is_summer) return zoned;
    time.tm_gmtoff = zoned.tm_gmtoff, time.tm_zone = zoned.tm_zone;
    return time;
}

API char *Perl_my_strftime(pTHX_ const char *pattern, int second, int minute, int hour, int day, int month, int year,
                           int weekday, int yearday, int is_summer) {
    PERL_UNUSED_CONTEXT, PERL_UNUSED_ARG(weekday), PERL_UNUSED_ARG(yearday);
    const struct tm time = local_time(second, minute, hour, day, month, year, is_summer);
    return format_time(pattern, &time);
}

API SV *Perl_sv_strftime_tm(pTHX_ SV *pattern, const struct tm *time) {
    char *text = format_time(SvPV_nolen(pattern), time);
    if (!text) return NULL;
    SV *result = set_text(aTHX_ newSV(0), text);
    if (SvUTF8(pattern) && is_utf8_string((const U8 *)text, 0)) SvUTF8_on(result);
    free(text);
    return result;
}

API SV *Perl_sv_strftime_ints(pTHX_ SV *pattern, int second, int minute, int hour, int day, int month, int year,
                              int is_summer) {
    const struct tm time = local_time(second, minute, hour, day, month, year, is_summer);
    return sv_strftime_tm(pattern, &time);
}
