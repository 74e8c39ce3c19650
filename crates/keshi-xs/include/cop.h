/* Calls: their flags and contexts, the statements that made them, and MULTICALL. */
#ifndef KESHI_COP_H
#define KESHI_COP_H

#define G_VOID 1
#define G_SCALAR 2
#define G_LIST 3
#define G_ARRAY G_LIST
#define G_WANT 3
#define G_DISCARD 0x4
#define G_EVAL 0x8
#define G_NOARGS 0x10
#define G_KEEPERR 0x20
#define G_NODEBUG 0x40
#define G_METHOD 0x80
#define G_METHOD_NAMED 0x1000
#define G_RETHROW 0x2000
#define G_USEHINTS 0x4000
#define GIMME_V (aTHX->keshi_gimme)
#define GIMME (GIMME_V == G_LIST ? G_LIST : G_SCALAR)
#define block_gimme() GIMME_V
#define dowantarray() GIMME

#define PERL_LOADMOD_DENY 0x1
#define PERL_LOADMOD_NOIMPORT 0x2
#define PERL_LOADMOD_IMPORT_OPS 0x4
#define perl_call_sv call_sv
#define perl_call_pv call_pv
#define perl_call_argv call_argv
#define perl_call_method call_method
#define perl_eval_sv eval_sv
#define perl_eval_pv eval_pv
#define perl_require_pv require_pv
#define perl_atexit call_atexit

#define HINT_INTEGER 0x1
#define HINT_STRICT_REFS 0x2
#define HINT_LOCALE 0x4
#define HINT_BYTES 0x8
#define HINT_BLOCK_SCOPE 0x100
#define HINT_STRICT_SUBS 0x200
#define HINT_STRICT_VARS 0x400
#define HINT_UNI_8_BIT 0x800
#define HINT_LOCALIZE_HH 0x20000
#define HINT_UTF8 0x800000
#define IN_BYTES keshi_has_hint(HINT_BYTES)
#define IN_LOCALE keshi_has_hint(HINT_LOCALE)
#define IN_LOCALE_RUNTIME IN_LOCALE
#define IN_LOCALE_COMPILETIME IN_LOCALE
#define IN_PERL_COMPILETIME FALSE
#define IN_PERL_RUNTIME TRUE

/* A copy, which lasts until the call into C ends. */
struct cop {
    BASEOP
    line_t cop_line;
    U32 cop_hints;
    HV *cop_stash;
    char *cop_file;
    char *cop_warnings;
    HV *cop_hints_hash;
    U32 cop_seq;
    const void *keshi_position;
};

START_EXTERN_C
extern const char PL_WARN_NONE, PL_WARN_ALL;
END_EXTERN_C
#define pWARN_STD NULL
#define pWARN_NONE ((char *)&PL_WARN_NONE)
#define pWARN_ALL ((char *)&PL_WARN_ALL)
#define specialWARN(bits) ((bits) == pWARN_STD || (bits) == pWARN_NONE || (bits) == pWARN_ALL)

/* A copy too, and so C may not change it. */
#define PL_compiling (*(const COP *)keshi_compiling())

#define CopLABEL_len_flags(cop, length, flags) ((const char *)Perl_keshi_label((COP *)(cop), length, flags))
#define CopLABEL_len(cop, length) CopLABEL_len_flags(cop, length, NULL)
#define CopLABEL(cop) CopLABEL_len(cop, NULL)
#define cop_fetch_label CopLABEL_len_flags
#define CopLINE(cop) ((cop)->cop_line)
#define CopLINE_set(cop, line) (CopLINE(cop) = (line))
#define CopFILE(cop) ((cop)->cop_file)
#define CopFILE_LEN(cop) strlen(CopFILE(cop))
#define OutCopFILE(cop) CopFILE(cop)
#define CopFILEGV(cop) gv_fetchfile(CopFILE(cop))
#define CopFILESV(cop) GvSV(CopFILEGV(cop))
#define CopFILEAV(cop) GvAV(CopFILEGV(cop))
#define CopFILEAVn(cop) GvAVn(CopFILEGV(cop))
#define CopSTASH(cop) ((cop)->cop_stash)
#define CopSTASH_set(cop, stash) (CopSTASH(cop) = (stash))
#define CopSTASH_eq(cop, stash) (CopSTASH(cop) == (stash))
#define CopSTASHPV(cop) HvNAME(CopSTASH(cop))
#define CopHINTS_get(cop) ((cop)->cop_hints + 0)
#define cop_has_warning(cop, category) keshi_has_warning((cop)->cop_warnings, category)
#define COPHH_KEY_UTF8 1
#define cop_hints_fetch_pvs(cop, key, flags) cop_hints_fetch_pvn(cop, STR_WITH_LEN(key), 0, flags)
#define cop_hints_fetch_pv(cop, key, code, flags) cop_hints_fetch_pvn(cop, key, strlen(key), code, flags)
#define cop_hints_exists_pvn(...) (cop_hints_fetch_pvn(__VA_ARGS__) != &PL_sv_placeholder)
#define cop_hints_exists_pvs(...) (cop_hints_fetch_pvs(__VA_ARGS__) != &PL_sv_placeholder)
#define cop_hints_exists_pv(...) (cop_hints_fetch_pv(__VA_ARGS__) != &PL_sv_placeholder)
#define cop_hints_exists_sv(...) (cop_hints_fetch_sv(__VA_ARGS__) != &PL_sv_placeholder)

KESHI_INLINE bool keshi_has_warning(const char *bits, int category) {
    return specialWARN(bits) ? bits == pWARN_ALL : bits[category / 4] >> category % 4 * 2 & 1;
}

/* There is a context for each level of `caller`, and none for blocks or loops. */
struct context {
    U8 cx_type, blk_gimme;
    bool keshi_has_arguments;
    U16 keshi_old_op;
    COP *blk_oldcop;
    __extension__ union {
        struct { CV *cv; I32 olddepth; } blk_sub;
        struct { CV *cv; } blk_eval;
    };
};

struct stackinfo {
    PERL_CONTEXT *si_cxstack;
    PERL_SI *si_prev;
    I32 si_cxix, si_cxmax, si_type;
};

#define CXTYPEMASK 0xf
#define CXt_NULL 0
#define CXt_WHEN 1
#define CXt_BLOCK 2
#define CXt_GIVEN 3
#define CXt_LOOP_ARY 4
#define CXt_LOOP_LAZYSV 5
#define CXt_LOOP_LAZYIV 6
#define CXt_LOOP_LIST 7
#define CXt_LOOP_PLAIN 8
#define CXt_SUB 9
#define CXt_FORMAT 10
#define CXt_EVAL 11
#define CXt_SUBST 12
#define CXt_DEFER 13
#define CxTYPE(context) ((context)->cx_type & CXTYPEMASK)
#define CxTRYBLOCK(context) (CxTYPE(context) == CXt_EVAL && CxOLD_OP_TYPE(context) == OP_ENTERTRY)
#define CxEVALBLOCK CxTRYBLOCK
#define CxREALEVAL(context) (CxTYPE(context) == CXt_EVAL && CxOLD_OP_TYPE(context) == OP_ENTEREVAL)
#define CxHASARGS(context) ((context)->keshi_has_arguments)
#define CxOLD_OP_TYPE(context) ((context)->keshi_old_op)
#define cxstack (PL_curstackinfo->si_cxstack)
#define cxstack_ix (PL_curstackinfo->si_cxix)
#define cxstack_max (PL_curstackinfo->si_cxmax)
#define CX_CUR() (&cxstack[cxstack_ix])

#define PERLSI_UNKNOWN -1
#define PERLSI_UNDEF 0
#define PERLSI_MAIN 1
#define PERLSI_MAGIC 2
#define PERLSI_SORT 3
#define PERLSI_SIGNAL 4
#define PERLSI_OVERLOAD 5
#define PERLSI_DESTROY 6
#define PERLSI_WARNHOOK 7
#define PERLSI_DIEHOOK 8
#define PERLSI_REQUIRE 9
#define PERLSI_MULTICALL 10
#define PUSHSTACKi(kind) STMT_START { PUTBACK; keshi_push_stack(); SPAGAIN; } STMT_END
#define PUSHSTACK PUSHSTACKi(PERLSI_UNKNOWN)
#define POPSTACK keshi_pop_stack()

/* The op stands for the sub, and is the only one that CALLRUNOPS runs. */
#define dMULTICALL OP *multicall_cop PERL_UNUSED_DECL = NULL
#define PUSH_MULTICALL(cv) STMT_START { PUTBACK; multicall_cop = keshi_start_multicall(cv, gimme); SPAGAIN; } STMT_END
#define MULTICALL keshi_multicall((CV *)cSVOPx_sv(multicall_cop), multicall_cop->op_flags)
#define POP_MULTICALL STMT_START { LEAVE; POPSTACK; SPAGAIN; } STMT_END

#endif
