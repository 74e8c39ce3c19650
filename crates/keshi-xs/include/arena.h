/* Walking the heap. The arenas have all scalars, arrays and hashes, but no subs, globs or handles.
 *
 * An arena's first block is not an object: its SvREFCNT is the number of blocks, and its SvANY is the next arena. A
 * block with a count of zero is free. */
#ifndef KESHI_ARENA_H
#define KESHI_ARENA_H

#define PL_sv_arenaroot ((SV *)Perl_keshi_first_arena(aTHX))

KESHI_INLINE U32 *keshi_flags_place(const SV *sv) {
    static __thread U32 of_freed;
    if (LIKELY(sv->sv_refcnt)) return Perl_keshi_all_flags(sv);
    of_freed = SVTYPEMASK;
    return &of_freed;
}

KESHI_INLINE void **keshi_any_place(const SV *sv) {
    static __thread void *of_freed;
    if (sv->keshi_kind == KESHI_ARENA) return (void **)(void *)&MUTABLE_SV(sv)->sv_u;
    if (LIKELY(sv->sv_refcnt)) return Perl_keshi_any(sv);
    of_freed = NULL;
    return &of_freed;
}

/* Walkers pass over perl's idle lexicals. Keshi has none, but makes a running sub's into objects as late as it can, and
 * they would seem to have leaked. So it is those that a walk is told to pass over. */
#define SvPADSTALE(sv) Perl_keshi_is_running_lexical(KESHI_SV(sv))

#endif
