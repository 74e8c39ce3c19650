/* An interpreter and its variables. */
#ifndef KESHI_INTERPRETER_H
#define KESHI_INTERPRETER_H

/* Where a croak lands. */
typedef struct jmpenv {
    struct jmpenv *je_prev;
    jmp_buf je_buf;
} JMPENV;

struct interpreter {
    /* These are also Rust's. */
    bool keshi_is_failing, Itainted, Itainting;
    U8 keshi_gimme;
    SV **Istack_sp, **Istack_base, **Istack_max;
    Stack_off_t *Imarkstack_ptr;
    SV **Itmps_stack;
    SSize_t Itmps_ix, Itmps_floor, Itmps_max;
    SV *keshi_undef, *keshi_no, *keshi_yes, *keshi_zero, *keshi_placeholder;
    GV *Idefgv, *Ierrgv;
    HV *Idefstash, *Imodglobal;
    AV *keshi_last_array;
    SV **keshi_last_items;

    Stack_off_t *Imarkstack, *Imarkstack_max;
    struct keshi_stack *keshi_stack;
    struct keshi_saved *keshi_saved;
    I32 Isavestack_ix, Isavestack_max;
    I32 *Iscopestack, Iscopestack_ix, Iscopestack_max, keshi_scope_floor;
    JMPENV *Itop_env;
    void **Imy_cxt_list;
    int Imy_cxt_size;
    OP *keshi_op, *keshi_call_op;
    HV *keshi_curstash;
    GV *Ifirstgv, *Isecondgv, *IDBsub, *IDBgv;
    SV *ISv, *IDBsingle, *IDBtrace, *Ierrors;
    HV *Idebstash;
    STRLEN Ina;
    U32 Iperldb;
    PTR_TBL_t *Iptr_table;
    void *Icurpm;
    bool Isrand_called, keshi_is_in_multicall;
    signed char Iperl_destruct_level;
    U8 Iexit_flags, Ilocalizing;
    /* For the API's functions for handles. */
    void *keshi_handles;
    int (*Irunops)(pTHX);
    /* The interpreter that this one is being cloned from. */
    struct interpreter *keshi_original;
};

START_EXTERN_C
extern __thread void *PL_current_context __attribute__((tls_model("initial-exec")));
extern const char PL_Yes[], PL_No[], PL_Zero[], PL_no_modify[], PL_no_mem[], PL_no_usym[], PL_no_aelem[];
extern const char PL_no_func[], PL_no_symref[], PL_no_helem_sv[], PL_no_security[], PL_no_wrongref[], PL_warn_uninit[];
END_EXTERN_C

#define PERL_GET_CONTEXT PL_current_context
#define PERL_GET_THX ((PerlInterpreter *)PERL_GET_CONTEXT)
#define PERL_GET_INTERP PERL_GET_THX
#define PERL_SET_CONTEXT(perl) ((void)(PL_current_context = (void *)(perl)))
#define PERL_SET_THX(perl) PERL_SET_CONTEXT(perl)
#define PERL_SET_INTERP(perl) PERL_SET_CONTEXT(perl)
#define Perl_get_context() PERL_GET_CONTEXT
#define Perl_set_context(perl) PERL_SET_CONTEXT(perl)
#define PL_curinterp PERL_GET_THX
#define dTHX pTHX = PERL_GET_THX
#define dTHXa(perl) pTHX = (PerlInterpreter *)(perl)
#define aTHXa(perl) (my_perl = (PerlInterpreter *)(perl))
#define dTHR dNOOP
#define dVAR dNOOP
#define dTHXo dTHX
#define dTHXoa(perl) dTHXa(perl)
#define dTHXs dTHX
#define pTHXo pTHX
#define pTHXo_ pTHX_
#define aTHXo aTHX
#define aTHXo_ aTHX_
#define pTHXx pTHX
#define pTHXx_ pTHX_
#define aTHXx aTHX
#define aTHXx_ aTHX_
#define pTHX_1 2
#define pTHX_2 3
#define pTHX_3 4
#define pTHX_4 5

#define PL_stack_sp (aTHX->Istack_sp)
#define PL_stack_base (aTHX->Istack_base)
#define PL_stack_max (aTHX->Istack_max)
#define PL_markstack (aTHX->Imarkstack)
#define PL_markstack_ptr (aTHX->Imarkstack_ptr)
#define PL_markstack_max (aTHX->Imarkstack_max)
#define PL_tmps_stack (aTHX->Itmps_stack)
#define PL_tmps_ix (aTHX->Itmps_ix)
#define PL_tmps_floor (aTHX->Itmps_floor)
#define PL_tmps_max (aTHX->Itmps_max)
#define PL_savestack_ix (aTHX->Isavestack_ix)
#define PL_scopestack (aTHX->Iscopestack)
#define PL_scopestack_ix (aTHX->Iscopestack_ix)
#define PL_top_env (aTHX->Itop_env)
#define PL_sv_undef (*aTHX->keshi_undef)
#define PL_sv_no (*aTHX->keshi_no)
#define PL_sv_yes (*aTHX->keshi_yes)
#define PL_sv_zero (*aTHX->keshi_zero)
#define PL_sv_placeholder (*PERL_GET_THX->keshi_placeholder)
#define PL_defgv (aTHX->Idefgv)
#define PL_errgv (aTHX->Ierrgv)
#define PL_defstash (aTHX->Idefstash)
#define PL_modglobal (aTHX->Imodglobal)
#define PL_firstgv (aTHX->Ifirstgv)
#define PL_secondgv (aTHX->Isecondgv)
#define PL_DBsub (aTHX->IDBsub)
#define PL_DBgv (aTHX->IDBgv)
#define PL_DBsingle (aTHX->IDBsingle)
#define PL_DBtrace (aTHX->IDBtrace)
#define PL_debstash (aTHX->Idebstash)
#define PL_perldb (aTHX->Iperldb)
#define PL_errors (aTHX->Ierrors)
#define PL_Sv (aTHX->ISv)
#define PL_na (aTHX->Ina)
#define PL_ptr_table (aTHX->Iptr_table)
#define PL_curpm (aTHX->Icurpm)
#define PL_srand_called (aTHX->Isrand_called)
#define PL_perl_destruct_level (aTHX->Iperl_destruct_level)
#define PL_exit_flags (aTHX->Iexit_flags)
#define PL_localizing (aTHX->Ilocalizing)
#define PL_tainted (aTHX->Itainted)
#define PL_tainting (aTHX->Itainting)
#define PL_my_cxt_list (aTHX->Imy_cxt_list)

/* These stand for what Keshi keeps in another form. */
#define PL_rs (*keshi_separator(0))
#define PL_ors_sv (*keshi_separator(1))
#define PL_dowarn (*keshi_dowarn())
#define PL_curstash (*keshi_curstash_place())
#define PL_curcop (*keshi_curcop())
#define PL_curstackinfo (*keshi_calls())
#define PL_op (*keshi_running_op())
#define PL_dirty keshi_is_destructing()
#define PL_phase keshi_phase()
#define PL_in_eval keshi_is_in_eval()
#define PL_hints ((U32)SvUV(get_sv("\010", GV_ADD)))
#define PL_sub_generation (HvMROMETA(PL_defstash)->cache_gen)
#define PL_parser ((yy_parser *)NULL)
#define PL_strtab PL_modglobal
#define PL_hintgv gv_fetchpv("\010", GV_ADD, SVt_PVHV)
#define PL_incgv gv_fetchpv("INC", GV_ADD, SVt_PVAV)
#define PL_envgv gv_fetchpv("ENV", GV_ADD, SVt_PVHV)
#define PL_argvgv gv_fetchpv("ARGV", GV_ADD, SVt_PVAV)
#define PL_stdingv gv_fetchpv("STDIN", GV_ADD, SVt_PVIO)
#define PL_stderrgv gv_fetchpv("STDERR", GV_ADD, SVt_PVIO)
#define PL_ofsgv gv_fetchpv(",", GV_ADD, SVt_PV)
#define PL_origfilename SvPV_nolen(get_sv("0", GV_ADD))
#define PL_patchlevel get_sv("\026", GV_ADD)
#define PL_diehook keshi_hook("__DIE__")
#define PL_warnhook keshi_hook("__WARN__")

enum perl_phase {
    PERL_PHASE_CONSTRUCT, PERL_PHASE_START, PERL_PHASE_CHECK, PERL_PHASE_INIT, PERL_PHASE_RUN, PERL_PHASE_END,
    PERL_PHASE_DESTRUCT
};

/* Nothing runs under perl's debugger. */
#define PERLDBf_SUB 0x01
#define PERLDBf_LINE 0x02
#define PERLDBf_NOOPT 0x04
#define PERLDBf_INTER 0x08
#define PERLDBf_SUBLINE 0x10
#define PERLDBf_SINGLE 0x20
#define PERLDBf_NONAME 0x40
#define PERLDBf_GOTO 0x80
#define PERLDBf_NAMEEVAL 0x100
#define PERLDBf_NAMEANON 0x200
#define PERLDB_SUB (PL_perldb & PERLDBf_SUB)
#define PERLDB_LINE (PL_perldb & PERLDBf_LINE)
#define PERLDB_SUBLINE (PL_perldb & PERLDBf_SUBLINE)
#define PERLDB_NAMEANON (PL_perldb & PERLDBf_NAMEANON)
#define DEBUG_l(statement)
#define DEBUG_v(statement)
#define DEBUG_m(statement)
#define DEBUG_r(statement)
#define DEBUG_S(statement)

#define PERL_ASYNC_CHECK() despatch_signals()

#define TAINT (PL_tainted = PL_tainting)
#define TAINT_NOT (PL_tainted = FALSE)
#define TAINT_IF(condition) if (UNLIKELY(condition)) { TAINT; }
#define TAINT_PROPER(operation) if (UNLIKELY(PL_tainting)) { taint_proper(NULL, operation); }
#define TAINT_get PL_tainted
#define TAINT_set(truth) (PL_tainted = cBOOL(truth))
#define TAINTING_get PL_tainting
#define TAINTING_set(truth) (PL_tainting = cBOOL(truth))

/* A module's own data, once for each interpreter. */
#define START_MY_CXT static int my_cxt_index = -1;
#define MY_CXT_INDEX my_cxt_index
#define MY_CXT_INIT_ARG &my_cxt_index
#define dMY_CXT_INTERP(perl) my_cxt_t *my_cxtp PERL_UNUSED_DECL = (my_cxt_t *)(perl)->Imy_cxt_list[my_cxt_index]
#define dMY_CXT dMY_CXT_INTERP(aTHX)
#define dMY_CXT_SV dNOOP
#define MY_CXT_INIT \
    my_cxt_t *my_cxtp PERL_UNUSED_DECL = (my_cxt_t *)Perl_my_cxt_init(aTHX_ &my_cxt_index, sizeof(my_cxt_t))
/* A clone has its own copy already. */
#define MY_CXT_CLONE dMY_CXT
#define MY_CXT (*my_cxtp)
#define pMY_CXT my_cxt_t *my_cxtp
#define pMY_CXT_ pMY_CXT,
#define _pMY_CXT , pMY_CXT
#define aMY_CXT my_cxtp
#define aMY_CXT_ aMY_CXT,
#define _aMY_CXT , aMY_CXT

#endif
