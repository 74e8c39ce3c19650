/* Comparing text without regard to case. */
#include "internal.h"

API I32 Perl_foldEQ(pTHX_ const char *left, const char *right, I32 length) {
    PERL_UNUSED_CONTEXT;
    while (length-- > 0)
        if (toLOWER(*left++) != toLOWER(*right++)) return false;
    return true;
}

API I32 Perl_foldEQ_latin1(pTHX_ const char *left, const char *right, I32 length) {
    PERL_UNUSED_CONTEXT;
    while (length-- > 0)
        if (toLOWER_L1(*left++) != toLOWER_L1(*right++)) return false;
    return true;
}

API I32 Perl_foldEQ_locale(pTHX_ const char *left, const char *right, I32 length) {
    if (strEQ(nl_langinfo(CODESET), "UTF-8")) return foldEQ_latin1(left, right, length);
    while (length-- > 0)
        if (toLOWER_LC(*left++) != toLOWER_LC(*right++)) return false;
    return true;
}

/* One side of a comparison, which yields the bytes of its folded UTF-8. */
typedef struct {
    const U8 *next, *end;
    bool is_utf8, has_goal;
    STRLEN taken, length;
    U8 folded[UTF8_MAXBYTES_CASE + 1];
} Side;

static Side side(const char *s, char **limit, UV goal, bool is_utf8) {
    const char *end = goal ? s + goal : limit && *limit ? *limit : s;
    return (Side){.next = (const U8 *)s, .end = (const U8 *)end, .is_utf8 = is_utf8, .has_goal = goal};
}

static bool has_more(const Side *it) { return it->taken < it->length || it->next < it->end; }

static U8 take(pTHX_ Side *it) {
    if (it->taken == it->length) {
        Size_t step = 1;
        const UV code = it->is_utf8 ? utf8_to_uv_or_die(it->next, it->end, &step) : *it->next;
        toFOLD_uvchr(code, it->folded, &it->length);
        it->next += step;
        it->taken = 0;
    }
    return it->folded[it->taken++];
}

static bool is_done(const Side *it) { return it->has_goal ? !has_more(it) : it->taken == it->length; }

API I32 Perl_foldEQ_utf8(pTHX_ const char *s1, char **end1, UV goal1, bool is_utf8_1, const char *s2, char **end2,
                         UV goal2, bool is_utf8_2) {
    Side left = side(s1, end1, goal1, is_utf8_1), right = side(s2, end2, goal2, is_utf8_2);
    while (has_more(&left) && has_more(&right))
        if (take(aTHX_ &left) != take(aTHX_ &right)) return false;
    if (!is_done(&left) || !is_done(&right)) return false;
    if (end1) *end1 = (char *)left.next;
    if (end2) *end2 = (char *)right.next;
    return true;
}
