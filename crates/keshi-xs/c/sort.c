/* A stable sort of scalars. It is not qsort, whose memory would leak if a comparison died. */
#include "internal.h"

/* `items` is a permutation whenever `compare` runs. */
static void merge_sort(pTHX_ SV **items, SV **spare, Size_t count, SVCOMPARE_t compare) {
    if (count < 2) return;
    const Size_t half = count / 2;
    merge_sort(aTHX_ items, spare, half, compare);
    merge_sort(aTHX_ items + half, spare, count - half, compare);
    Size_t left = 0, right = half, done = 0;
    while (left < half)
        spare[done++] = items[right < count && compare(aTHX_ items[left], items[right]) > 0 ? right++ : left++];
    Copy(spare, items, done, SV *);
}

API void Perl_sortsv(pTHX_ SV **items, Size_t count, SVCOMPARE_t compare) {
    SV **spare;
    ENTER;
    Newx(spare, count, SV *);
    SAVEFREEPV(spare);
    merge_sort(aTHX_ items, spare, count, compare);
    LEAVE;
}

API void Perl_sortsv_flags(pTHX_ SV **items, Size_t count, SVCOMPARE_t compare, U32 flags) {
    PERL_UNUSED_ARG(flags);
    sortsv(items, count, compare);
}
