/* Names that are only another way to say something that the other headers offer. */
#ifndef KESHI_CONVENIENCES_H
#define KESHI_CONVENIENCES_H

/* Values. */
#define AvREFCNT_inc_simple AvREFCNT_inc
#define AvREFCNT_inc_simple_NN AvREFCNT_inc
#define CvREFCNT_inc_simple CvREFCNT_inc
#define CvREFCNT_inc_simple_NN CvREFCNT_inc
#define GvREFCNT_inc_simple GvREFCNT_inc
#define GvREFCNT_inc_simple_NN GvREFCNT_inc
#define HvREFCNT_inc_simple HvREFCNT_inc
#define HvREFCNT_inc_simple_NN HvREFCNT_inc
#define GV_FROM_REF(reference) MUTABLE_GV(SvRV(reference))
#define BOOL_INTERNALS_sv_isbool SvIsBOOL
#define BOOL_INTERNALS_sv_isbool_true(sv) (SvIsBOOL(sv) && SvTRUE_nomg(sv))
#define BOOL_INTERNALS_sv_isbool_false(sv) (SvIsBOOL(sv) && !SvTRUE_nomg(sv))
#define SvPVXtrue(sv) (SvCUR(sv) > 1 || (SvCUR(sv) && *SvPVX(sv) != '0'))
#define SvOKp(sv) (SvNIOKp(sv) || SvPOKp(sv))
#define SvNIOK_nog(sv) (SvNIOK(sv) && !SvGMAGICAL(sv))
#define SvUOK_nog(sv) (SvUOK(sv) && !SvGMAGICAL(sv))
#define SvPOK_byte_nog(sv) (SvPOK_nog(sv) && !SvUTF8(sv))
#define SvPOK_utf8_nog(sv) (SvPOK_nog(sv) && SvUTF8(sv))
#define Sv_Grow sv_grow
#define newSVsv_flags_NN newSVsv_flags
#define sv_catpvn_nomg_maybeutf8(sv, text, length, is_utf8) \
    sv_catpvn_flags(sv, text, length, (is_utf8) ? SV_CATUTF8 : SV_CATBYTES)
#define sv_setptrobj(reference, pointer, class_name) sv_setref_iv(reference, class_name, PTR2IV(pointer))
#define sv_setptrref(reference, pointer) sv_setptrobj(reference, pointer, NULL)
#define sv_destroyable(sv) ((void)(sv), TRUE)
#define sv_nosharing(sv) ((void)(sv))
#define SV_UTF8_NO_ENCODING 0
#define SV_POSBYTES SV_CATBYTES
#define HvENAME_HEK_NN HvENAME_HEK
#define HvNAME_HEK_NN HvNAME_HEK
#define GvENAMELEN(gv) GvNAMELEN(GvEGV(gv))
#define GvENAMEUTF8(gv) GvNAMEUTF8(GvEGV(gv))
#define CvGvNAME_HEK(cv) GvNAME_HEK(CvGV(cv))
#define CvNOWARN_AMBIGUOUS CvMETHOD
#define CvNOWARN_AMBIGUOUS_on CvMETHOD_on
#define CvNOWARN_AMBIGUOUS_off CvMETHOD_off
#define Nullhek Null(HEK *)
#define PERL_MAGIC_debugvar '*'
#define PERL_MAGIC_hook 'Z'
#define PERL_MAGIC_hookelem 'z'

/* Comparing numbers. */
#define SV_FORCE_OVERLOAD 0x10000
#define AMGf_force_overload SV_FORCE_OVERLOAD
#define AMG_CALLunary_flags(sv, operation, flags) \
    amagic_call(sv, &PL_sv_undef, operation, AMGf_noright | AMGf_unary | (flags))
#define sv_numne_flags(left, right, flags) (keshi_relate(left, right, ne_amg, flags) != 0)
#define sv_numlt_flags(left, right, flags) (keshi_relate(left, right, lt_amg, flags) != 0)
#define sv_numle_flags(left, right, flags) (keshi_relate(left, right, le_amg, flags) != 0)
#define sv_numgt_flags(left, right, flags) (keshi_relate(left, right, gt_amg, flags) != 0)
#define sv_numge_flags(left, right, flags) (keshi_relate(left, right, ge_amg, flags) != 0)
#define sv_numcmp_flags(left, right, flags) keshi_relate(left, right, ncmp_amg, flags)
#define sv_numne(left, right) sv_numne_flags(left, right, SV_GMAGIC)
#define sv_numlt(left, right) sv_numlt_flags(left, right, SV_GMAGIC)
#define sv_numle(left, right) sv_numle_flags(left, right, SV_GMAGIC)
#define sv_numgt(left, right) sv_numgt_flags(left, right, SV_GMAGIC)
#define sv_numge(left, right) sv_numge_flags(left, right, SV_GMAGIC)
#define sv_numcmp(left, right) sv_numcmp_flags(left, right, SV_GMAGIC)

/* The stack. */
#define PERL_STACK_OFFSET_DEFINED
#define Stack_off_t_MAX I32_MAX
#define PERL_STACK_REALIGN
#define PERL_STACK_OVERFLOW_CHECK() NOOP
#define dTOPiv IV value = TOPi
#define dPOPiv IV value = POPi
#define dTOPuv UV value = TOPu
#define dPOPuv UV value = POPu
#define dTOPnv NV value = TOPn
#define dPOPnv NV value = POPn
#define RETPUSHYES return (PUSHs(&PL_sv_yes), PUTBACK, NORMAL)
#define RETSETYES return (SETs(&PL_sv_yes), PUTBACK, NORMAL)
#define RETPUSHNO return (PUSHs(&PL_sv_no), PUTBACK, NORMAL)
#define RETSETNO return (SETs(&PL_sv_no), PUTBACK, NORMAL)
#define RETPUSHUNDEF return (PUSHs(&PL_sv_undef), PUTBACK, NORMAL)
#define RETSETUNDEF return (SETs(&PL_sv_undef), PUTBACK, NORMAL)
#define MY_CXT_INIT_INTERP(perl) \
    my_cxt_t *my_cxtp PERL_UNUSED_DECL = (my_cxt_t *)Perl_my_cxt_init(perl, &my_cxt_index, sizeof(my_cxt_t))

/* Memory that lasts until the end of the scope. It never moves, so its offset is its address. */
#define SSNEW(size) save_alloc(size, 0)
#define SSNEWa(size, alignment) SSNEW(size)
#define SSNEWt(count, type) SSNEW(KESHI_BYTES(count, type))
#define SSNEWat(count, type, alignment) SSNEWt(count, type)
#define SSPTR(offset, type) (STATIC_ASSERT_EXPR(sizeof(offset) == sizeof(SSize_t)), (type)(offset))
#define SSPTRt(offset, type) SSPTR(offset, type *)

/* Counted strings. Their length includes the NUL. */
typedef struct rcpv { UV refcount; STRLEN len; char pv[8]; } RCPV;
#define RCPVf_USE_STRLEN 1
#define RCPVf_NO_COPY 2
#define RCPVf_ALLOW_EMPTY 4
#define RCPVx(text) ((RCPV *)(void *)((char *)(text) - offsetof(RCPV, pv)))
#define RCPV_REFCOUNT(text) (RCPVx(text)->refcount)
#define RCPV_LEN(text) (RCPVx(text)->len - 1)
#define RCPV_REFCNT_inc rcpv_copy
#define RCPV_REFCNT_dec rcpv_free
#define SAVERCPV(variable) save_rcpv(&(variable))
#define SAVEFREERCPV save_freercpv

/* Statements. The name of a file lasts as long as its glob. */
#define CopFILEGV_set(cop, gv) (CopFILE(cop) = GvNAME(gv) + 2)
#define CopFILE_set(cop, name) CopFILEGV_set(cop, gv_fetchfile(name))
#define CopFILE_setn(cop, name, length) CopFILEGV_set(cop, gv_fetchfile_flags(name, length, 0))
#define CopFILE_copy(cop, source) (CopFILE(cop) = CopFILE(source))
#define CopFILE_free(cop) (CopFILE(cop) = NULL)
#define CopSTASHPV_set(cop, name) CopSTASH_set(cop, gv_stashpv(name, GV_ADD))
#define SAVECOPFILE_FREE SAVECOPFILE
#define phase_name(phase) Perl_keshi_phase_name(phase)

/* ppport.h declares a variable of this type. With no fields, code that reads the parser does not build. */
typedef struct yy_parser { U8 error_count; } yy_parser;

/* Hashes of hints. One that is changed is copied first, and the caller's count passes to the copy. */
typedef HV COPHH;
#define cophh_new_empty() ((COPHH *)NULL)
#define cophh_copy(hints) HvREFCNT_inc(hints)
#define cophh_free(hints) SvREFCNT_dec(hints)
#define cophh_2hv(hints, flags) ((hints) ? newHVhv(hints) : newHV())
#define cophh_store_sv(hints, key, code, value, flags) keshi_change_hint(hints, key, value, FALSE)
#define cophh_delete_sv(hints, key, code, flags) keshi_change_hint(hints, key, NULL, TRUE)
#define cophh_fetch_sv(hints, key, code, flags) keshi_find_hint(hints, key)
#define cophh_exists_sv(hints, key, code, flags) (keshi_find_hint(hints, key) != &PL_sv_placeholder)
#define KESHI_HINT_KEY(key, length, flags) \
    newSVpvn_flags(key, length, SVs_TEMP | ((flags) & COPHH_KEY_UTF8 ? SVf_UTF8 : 0))
#define cophh_store_pvn(hints, key, length, code, value, flags) \
    cophh_store_sv(hints, KESHI_HINT_KEY(key, length, flags), 0, value, 0)
#define cophh_store_pv(hints, key, code, value, flags) cophh_store_pvn(hints, key, strlen(key), 0, value, flags)
#define cophh_store_pvs(hints, key, value, flags) cophh_store_pvn(hints, key, sizeof(key) - 1, 0, value, flags)
#define cophh_delete_pvn(hints, key, length, code, flags) \
    cophh_delete_sv(hints, KESHI_HINT_KEY(key, length, flags), 0, 0)
#define cophh_delete_pv(hints, key, code, flags) cophh_delete_pvn(hints, key, strlen(key), 0, flags)
#define cophh_delete_pvs(hints, key, flags) cophh_delete_pvn(hints, key, sizeof(key) - 1, 0, flags)
#define cophh_fetch_pvn(hints, key, length, code, flags) cophh_fetch_sv(hints, KESHI_HINT_KEY(key, length, flags), 0, 0)
#define cophh_fetch_pv(hints, key, code, flags) cophh_fetch_pvn(hints, key, strlen(key), 0, flags)
#define cophh_fetch_pvs(hints, key, flags) cophh_fetch_pvn(hints, key, sizeof(key) - 1, 0, flags)
#define cophh_exists_pvn(hints, key, length, code, flags) \
    cophh_exists_sv(hints, KESHI_HINT_KEY(key, length, flags), 0, 0)
#define cophh_exists_pv(hints, key, code, flags) cophh_exists_pvn(hints, key, strlen(key), 0, flags)
#define cophh_exists_pvs(hints, key, flags) cophh_exists_pvn(hints, key, sizeof(key) - 1, 0, flags)

/* Debugging, as in a perl that was built without it. */
#define av_dump(av) sv_dump(MUTABLE_SV(av))
#define hv_dump(hv) sv_dump(MUTABLE_SV(hv))
#define gv_dump(gv) sv_dump(MUTABLE_SV(gv))
#define Perl_deb(...) NOOP
#define deb Perl_deb
#define deb_nocontext Perl_deb
#define vdeb Perl_deb
#define debstack() 0
#define DEBUG_U(statement)
#define DEBUG_Uv(statement)
#define DEBUG_U_TEST 0
#define DEBUG_Uv_TEST 0

/* Signals are always deferred to a safe point. */
#define PERL_SIGNALS_UNSAFE_FLAG 1
#define PL_signals ((U32)0)

#endif
