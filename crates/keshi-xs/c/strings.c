/* Allocating, copying and searching C strings. */
#include "internal.h"

API void *Perl_safesysmalloc(Size_t size) {
    void *memory = malloc(size ? size : 1);
    if (!memory) Perl_noperl_die("Out of memory!\n");
    return memory;
}

API void *Perl_safesyscalloc(Size_t count, Size_t each) {
    void *memory = calloc(MAX(keshi_bytes_for(count, each), 1), 1);
    if (!memory) Perl_noperl_die("Out of memory!\n");
    return memory;
}

/* Without a text, the result is zeros. */
API char *Perl_savepvn(pTHX_ const char *text, Size_t length) {
    PERL_UNUSED_CONTEXT;
    if (length == Size_t_MAX) Perl_croak_memory_wrap();
    if (!text) return safecalloc(length + 1, 1);
    char *copy = memcpy(safemalloc(length + 1), text, length);
    copy[length] = 0;
    return copy;
}

API char *Perl_savepv(pTHX_ const char *text) { return text ? savepvn(text, strlen(text)) : NULL; }

API char *Perl_savesvpv(pTHX_ SV *sv) {
    STRLEN length;
    const char *text = SvPV(sv, length);
    return savepvn(text, length);
}

API char *Perl_savesharedpvn(pTHX_ const char *text, STRLEN length) { return savepvn(text, length); }

API char *Perl_savesharedpv(pTHX_ const char *text) { return savepv(text); }

API char *Perl_savesharedsvpv(pTHX_ SV *sv) { return savesvpv(sv); }

API Size_t Perl_my_strlcpy(char *to, const char *from, Size_t size) {
    const Size_t length = strlen(from);
    if (size) *(char *)mempcpy(to, from, MIN(length, size - 1)) = 0;
    return length;
}

API Size_t Perl_my_strlcat(char *to, const char *from, Size_t size) {
    const Size_t used = strlen(to);
    return used + my_strlcpy(to + used, from, size > used ? size - used : 0);
}

API void Perl_repeatcpy(char *to, const char *from, SSize_t length, IV count) {
    if (count < 0) Perl_croak_memory_wrap();
    if (length == 1) memset(to, *from, count);
    else while (length && count--) to = mempcpy(to, from, length);
}

API char *Perl_delimcpy(char *to, const char *to_end, const char *from, const char *end, int delimiter, I32 *length) {
    const SSize_t room = to_end - to;
    SSize_t count = 0;
    for (bool is_escaped = false; from < end && (is_escaped || *from != (char)delimiter); from++) {
        is_escaped = !is_escaped && *from == '\\';
        if (is_escaped && from + 1 < end && from[1] == (char)delimiter) continue;
        if (count == room) return *length = room + 1, (char *)from;
        to[count++] = *from;
    }
    if (count < room) to[count] = 0;
    *length = count;
    return (char *)from;
}

API char *Perl_instr(const char *big, const char *little) { return strstr(big, little); }

API char *Perl_ninstr(const char *big, const char *big_end, const char *little, const char *little_end) {
    return memmem(big, big_end - big, little, little_end - little);
}

API char *Perl_rninstr(const char *big, const char *big_end, const char *little, const char *little_end) {
    const SSize_t length = little_end - little;
    for (SSize_t at = big_end - big - length; at >= 0; at--)
        if (memEQ(big + at, little, length)) return (char *)big + at;
    return NULL;
}

/* memmem needs no table, so only the string is made ready. */
API void Perl_fbm_compile(pTHX_ SV *sv, U32 flags) {
    if (flags) Perl_croak(aTHX_ "Keshi does not implement the flags of fbm_compile");
    if (!SvROK(sv) && !SvREADONLY(sv)) (void)SvPV_force_nolen(sv);
}

API char *Perl_fbm_instr(pTHX_ unsigned char *big, unsigned char *big_end, SV *little, U32 flags) {
    PERL_UNUSED_ARG(flags);
    STRLEN length;
    const char *text = SvPV(little, length);
    return memmem(big, big_end - big, text, length);
}

API bool Perl_is_safe_syscall(pTHX_ const char *text, STRLEN length, const char *what, const char *operation) {
    const char *nul = length > 1 ? memchr(text, 0, length - 1) : NULL;
    if (!nul) return true;
    Perl_ck_warner(aTHX_ WARN_SYSCALLS, "Invalid \\0 character in %s for %s: %s\\0%s", what, operation, text, nul + 1);
    errno = ENOENT;
    return false;
}
