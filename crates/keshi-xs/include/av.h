/* Arrays. AvARRAY and AvFILLp are of a shadow, which lasts until the call into C ends. */
#ifndef KESHI_AV_H
#define KESHI_AV_H

KESHI_INLINE SV **keshi_items(AV *av) {
    return PERL_GET_THX->keshi_last_array == av ? PERL_GET_THX->keshi_last_items : Perl_keshi_av_items(av);
}

#define AvARRAY(av) keshi_items(MUTABLE_AV(av))
#define AvALLOC(av) AvARRAY(av)
#define AvFILLp(av) (*Perl_keshi_av_fill(MUTABLE_AV(av)))
#define AvMAX(av) ((SSize_t)MUTABLE_AV(av)->keshi_capacity - 1)
#define AvREAL(av) ((void)(av), 1)
#define AvREAL_on(av) ((void)(av))
#define AvREAL_only(av) ((void)(av))
#define AvREALISH(av) AvREAL(av)
#define AvREIFY(av) ((void)(av), 0)
#define AvREIFY_off(av) ((void)(av))
#define av_reify(av) ((void)(av))
#define NEGATIVE_INDICES_VAR "NEGATIVE_INDICES"

KESHI_INLINE SSize_t keshi_last_index(pTHX_ AV *av) {
    return (av->keshi_bits & (KESHI_MAGIC | KESHI_FOREIGN) ? (SSize_t)Perl_av_count(aTHX_ av) : av->keshi_length) - 1;
}

#define AvFILL(av) keshi_last_index(aTHX_ MUTABLE_AV(av))
#undef av_len
#define av_len(av) AvFILL(av)
#define av_top_index(av) AvFILL(av)
#define av_tindex(av) AvFILL(av)
#define av_top_index_skip_len_mg(av) AvFILL(av)
#define av_tindex_skip_len_mg(av) AvFILL(av)
#define av_fetch_simple(av, index, creates) av_fetch(av, index, creates)
#define av_store_simple(av, index, sv) av_store(av, index, sv)
#define av_push_simple(av, sv) av_push(av, sv)
#define newAV_alloc_x(size) av_new_alloc(size, FALSE)
#define newAV_alloc_xz(size) av_new_alloc(size, TRUE)
#define newAV_mortal() MUTABLE_AV(sv_2mortal(MUTABLE_SV(newAV())))
#define AvREFCNT_inc(av) MUTABLE_AV(SvREFCNT_inc(av))

#endif
