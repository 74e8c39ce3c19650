/* The argument stack. Each call into C has one of its own. */
#ifndef KESHI_PP_H
#define KESHI_PP_H

#define SP sp
#define MARK mark
#define TARG targ
#define dSP SV **sp PERL_UNUSED_DECL = PL_stack_sp
#define djSP dSP
#define SPAGAIN sp = PL_stack_sp
#define PUTBACK PL_stack_sp = sp
#define dMARK SV **mark = PL_stack_base + POPMARK
#define dORIGMARK const SSize_t origmark = mark - PL_stack_base
#define ORIGMARK (PL_stack_base + origmark)
#define MSPAGAIN STMT_START { SPAGAIN; mark = ORIGMARK; } STMT_END
#define TOPMARK (*PL_markstack_ptr)
#define POPMARK (*PL_markstack_ptr--)
#define INCMARK (PL_markstack_ptr++)
#define PUSHMARK(place) \
    STMT_START { \
        if (UNLIKELY(++PL_markstack_ptr == PL_markstack_max)) markstack_grow(); \
        *PL_markstack_ptr = (Stack_off_t)((place) - PL_stack_base); \
    } STMT_END

#define EXTEND(from, count) \
    STMT_START { \
        const SSize_t keshi_more = (SSize_t)(count); \
        if (UNLIKELY(keshi_more < 0 || PL_stack_max - (from) < keshi_more)) sp = stack_grow(sp, from, keshi_more); \
    } STMT_END
#define MEXTEND(from, count) \
    STMT_START { \
        const SSize_t keshi_mark = mark - PL_stack_base; \
        EXTEND(from, count); \
        mark = PL_stack_base + keshi_mark; \
    } STMT_END

#define dTARG SV *targ
#define dTARGET SV *targ PERL_UNUSED_DECL = sv_newmortal()
#define dTOPss SV *sv = TOPs
#define dPOPss SV *sv = POPs

#define TOPs (*sp)
#define TOPm1s (sp[-1])
#define TOPp1s (sp[1])
#define TOPp SvPV_nolen(TOPs)
#define TOPpx TOPp
#define TOPn SvNV(TOPs)
#define TOPi SvIV(TOPs)
#define TOPu SvUV(TOPs)
#define TOPl ((long)SvIV(TOPs))
#define TOPul ((unsigned long)SvUV(TOPs))
#define POPs (*sp--)
#define POPp SvPV_nolen(POPs)
#define POPpx POPp
#define POPpconstx SvPV_nolen_const(POPs)
#define POPpbytex SvPVbyte_nolen(POPs)
#define POPn SvNV(POPs)
#define POPi SvIV(POPs)
#define POPu SvUV(POPs)
#define POPl ((long)SvIV(POPs))
#define POPul ((unsigned long)SvUV(POPs))

#define TARGi(number, may_taint) sv_setiv_mg(TARG, (IV)(number))
#define TARGu(number, may_taint) sv_setuv_mg(TARG, (UV)(number))
#define TARGn(number, may_taint) sv_setnv_mg(TARG, (NV)(number))

#define PUSHs(sv) (*++sp = (sv))
#define PUSHTARG STMT_START { SvSETMAGIC(TARG); PUSHs(TARG); } STMT_END
#define PUSHp(text, length) STMT_START { sv_setpvn(TARG, text, length); PUSHTARG; } STMT_END
#define PUSHpvs(text) PUSHp("" text "", sizeof(text) - 1)
#define PUSHn(number) STMT_START { TARGn(number, 1); PUSHs(TARG); } STMT_END
#define PUSHi(number) STMT_START { TARGi(number, 1); PUSHs(TARG); } STMT_END
#define PUSHu(number) STMT_START { TARGu(number, 1); PUSHs(TARG); } STMT_END
#define PUSHmortal PUSHs(sv_newmortal())
#define mPUSHs(sv) PUSHs(sv_2mortal(sv))
#define mPUSHp(text, length) PUSHs(newSVpvn_flags(text, length, SVs_TEMP))
#define mPUSHpvs(text) mPUSHp("" text "", sizeof(text) - 1)
#define mPUSHn(number) mPUSHs(newSVnv((NV)(number)))
#define mPUSHi(number) mPUSHs(newSViv((IV)(number)))
#define mPUSHu(number) mPUSHs(newSVuv((UV)(number)))

#define KESHI_EXTENDED(push) STMT_START { EXTEND(sp, 1); push; } STMT_END
#define XPUSHs(sv) KESHI_EXTENDED(PUSHs(sv))
#define XPUSHTARG KESHI_EXTENDED(PUSHTARG)
#define XPUSHp(text, length) KESHI_EXTENDED(PUSHp(text, length))
#define XPUSHpvs(text) KESHI_EXTENDED(PUSHpvs(text))
#define XPUSHn(number) KESHI_EXTENDED(PUSHn(number))
#define XPUSHi(number) KESHI_EXTENDED(PUSHi(number))
#define XPUSHu(number) KESHI_EXTENDED(PUSHu(number))
#define XPUSHundef XPUSHs(&PL_sv_undef)
#define XPUSHmortal KESHI_EXTENDED(PUSHmortal)
#define mXPUSHs(sv) KESHI_EXTENDED(mPUSHs(sv))
#define mXPUSHp(text, length) KESHI_EXTENDED(mPUSHp(text, length))
#define mXPUSHpvs(text) KESHI_EXTENDED(mPUSHpvs(text))
#define mXPUSHn(number) KESHI_EXTENDED(mPUSHn(number))
#define mXPUSHi(number) KESHI_EXTENDED(mPUSHi(number))
#define mXPUSHu(number) KESHI_EXTENDED(mPUSHu(number))

#define SETs(sv) (*sp = (sv))
#define SETTARG STMT_START { SvSETMAGIC(TARG); SETs(TARG); } STMT_END
#define SETp(text, length) STMT_START { sv_setpvn(TARG, text, length); SETTARG; } STMT_END
#define SETn(number) STMT_START { TARGn(number, 1); SETs(TARG); } STMT_END
#define SETi(number) STMT_START { TARGi(number, 1); SETs(TARG); } STMT_END
#define SETu(number) STMT_START { TARGu(number, 1); SETs(TARG); } STMT_END

/* The stack holds no counts, so these need none. */
#define rpp_stack_is_rc() FALSE
#define rpp_extend(count) keshi_extend(count)
#define rpp_push_1(sv) ((void)(*++PL_stack_sp = (sv)))
#define rpp_push_IMM(sv) rpp_push_1(sv)
#define rpp_push_1_norc(sv) rpp_push_1(sv_2mortal(sv))
#define rpp_push_2(first, second) (rpp_push_1(first), rpp_push_1(second))
#define rpp_xpush_1(sv) (rpp_extend(1), rpp_push_1(sv))
#define rpp_xpush_IMM(sv) rpp_xpush_1(sv)
#define rpp_xpush_2(first, second) (rpp_extend(2), rpp_push_2(first, second))
#define rpp_popfree_to(place) ((void)(PL_stack_sp = (place)))
#define rpp_popfree_to_NN(place) rpp_popfree_to(place)
#define rpp_popfree_1() ((void)PL_stack_sp--)
#define rpp_popfree_1_NN() rpp_popfree_1()
#define rpp_popfree_2() ((void)(PL_stack_sp -= 2))
#define rpp_popfree_2_NN() rpp_popfree_2()
#define rpp_pop_1_norc() SvREFCNT_inc(*PL_stack_sp--)
#define rpp_replace_at(place, sv) ((void)(*(place) = (sv)))
#define rpp_replace_at_NN(place, sv) rpp_replace_at(place, sv)
#define rpp_replace_at_norc(place, sv) rpp_replace_at(place, sv_2mortal(sv))
#define rpp_replace_at_norc_NN(place, sv) rpp_replace_at_norc(place, sv)
#define rpp_replace_1_1(sv) rpp_replace_at(PL_stack_sp, sv)
#define rpp_replace_1_1_NN(sv) rpp_replace_1_1(sv)
#define rpp_replace_1_IMM_NN(sv) rpp_replace_1_1(sv)
#define rpp_replace_2_1(sv) (rpp_popfree_1(), rpp_replace_1_1(sv))
#define rpp_replace_2_1_NN(sv) rpp_replace_2_1(sv)
#define rpp_replace_2_IMM_NN(sv) rpp_replace_2_1(sv)
#define rpp_is_lone(sv) ((void)(sv), FALSE)
#define rpp_invoke_xs(cv) CvXSUB(cv)(aTHX_ cv)

#endif
