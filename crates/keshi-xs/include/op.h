/* Ops, which Keshi does not offer to C.
 *
 * Extensions often have call checkers and custom ops that only speed up subs which also work when they are called. So
 * such code compiles, registering it succeeds, and it never runs. Nor does a run loop that is put in PL_runops.
 * Whatever needs a real op, or would hook the compiler, dies with a message that says so. The functions of the lexer
 * and the parser are not declared. */
#ifndef KESHI_OP_H
#define KESHI_OP_H

#define OPCODE U16
typedef U16 Optype;

#define BASEOP \
    OP *op_next, *op_sibparent; \
    Perl_ppaddr_t op_ppaddr; \
    PADOFFSET op_targ; \
    __extension__ U16 op_type : 9, op_opt : 1, op_slabbed : 1, op_savefree : 1, op_static : 1, op_folded : 1, \
        op_moresib : 1, op_spare : 1; \
    U8 op_flags, op_private; \
    U32 keshi_padding;

struct op { BASEOP };
typedef struct unop { BASEOP OP *op_first; } UNOP;
typedef struct binop { BASEOP OP *op_first, *op_last; } BINOP;
typedef struct logop { BASEOP OP *op_first, *op_other; } LOGOP;
typedef struct listop { BASEOP OP *op_first, *op_last; } LISTOP;
typedef struct svop { BASEOP SV *op_sv; } SVOP;
typedef struct padop { BASEOP PADOFFSET op_padix; } PADOP;
typedef struct pvop { BASEOP char *op_pv; } PVOP;
typedef struct pmop { BASEOP OP *op_first, *op_last; U32 op_pmflags; } PMOP;

#define OPf_WANT 3
#define OPf_WANT_VOID 1
#define OPf_WANT_SCALAR 2
#define OPf_WANT_LIST 3
#define OPf_KIDS 4
#define OPf_PARENS 8
#define OPf_REF 16
#define OPf_MOD 32
#define OPf_STACKED 64
#define OPf_SPECIAL 128
#define OPpENTERSUB_INARGS 0x01
#define OPpENTERSUB_HASTARG 0x04
#define OPpENTERSUB_AMPER 0x08
#define OPpENTERSUB_DB 0x40
#define OPpLVAL_INTRO 0x80
#define OPpCONST_BARE 0x20
#define OPpEARLY_CV 0x20
#define OPpASSIGN_BACKWARDS 0x40
#define OPpTRANS_FROM_UTF 0x01
#define OPpTRANS_TO_UTF 0x02
#define OPpTARGET_MY 0x10
#define OP_GIMME(op, otherwise) ((op)->op_flags & OPf_WANT ? (op)->op_flags & OPf_WANT : (otherwise))
#define OP_NAME(op) PL_op_name[(op)->op_type]
#define OP_DESC(op) PL_op_desc[(op)->op_type]
#define OP_TYPE_IS(op, type) ((op) && (op)->op_type == (type))
#define OP_TYPE_IS_OR_WAS(op, type) OP_TYPE_IS(op, type)

#define OA_CLASS_MASK (15 << 8)
#define OA_BASEOP (0 << 8)
#define OA_UNOP (1 << 8)
#define OA_BINOP (2 << 8)
#define OA_LOGOP (3 << 8)
#define OA_LISTOP (4 << 8)
#define OA_PMOP (5 << 8)
#define OA_SVOP (6 << 8)
#define OA_PADOP (7 << 8)
#define OA_PVOP_OR_SVOP (8 << 8)
#define OA_LOOP (9 << 8)
#define OA_COP (10 << 8)
#define OA_BASEOP_OR_UNOP (11 << 8)
#define OA_FILESTATOP (12 << 8)
#define OA_LOOPEXOP (13 << 8)
#define OA_METHOP (14 << 8)
#define OA_UNOP_AUX (15 << 8)
#define OP_CLASS(op) ((op)->op_type == OP_NEXTSTATE ? OA_COP : OA_UNOP)

#define cUNOPx(op) ((UNOP *)(op))
#define cBINOPx(op) ((BINOP *)(op))
#define cLOGOPx(op) ((LOGOP *)(op))
#define cLISTOPx(op) ((LISTOP *)(op))
#define cSVOPx(op) ((SVOP *)(op))
#define cPADOPx(op) ((PADOP *)(op))
#define cPVOPx(op) ((PVOP *)(op))
#define cPMOPx(op) ((PMOP *)(op))
#define cCOPx(op) ((COP *)(op))
#define cUNOP cUNOPx(PL_op)
#define cBINOP cBINOPx(PL_op)
#define cLOGOP cLOGOPx(PL_op)
#define cLISTOP cLISTOPx(PL_op)
#define cSVOP cSVOPx(PL_op)
#define cUNOPo cUNOPx(o)
#define cBINOPo cBINOPx(o)
#define cLISTOPo cLISTOPx(o)
#define cSVOPo cSVOPx(o)
#define cSVOPx_sv(op) (cSVOPx(op)->op_sv)
#define cSVOPo_sv cSVOPx_sv(o)
#define cSVOP_sv cSVOPx_sv(PL_op)
#define cGVOPx_gv(op) MUTABLE_GV(cSVOPx_sv(op))
#define OpHAS_SIBLING(op) cBOOL((op)->op_moresib)
#define OpSIBLING(op) ((op)->op_moresib ? (op)->op_sibparent : NULL)
#define OpMORESIB_set(op, sibling) ((op)->op_moresib = 1, (op)->op_sibparent = (sibling))
#define OpLASTSIB_set(op, parent) ((op)->op_moresib = 0, (op)->op_sibparent = (parent))
#define OpMAYBESIB_set(op, sibling, parent) ((sibling) ? OpMORESIB_set(op, sibling) : OpLASTSIB_set(op, parent))
#define OP_REFCNT_LOCK MUTEX_LOCK(&PL_op_mutex)
#define OP_REFCNT_UNLOCK MUTEX_UNLOCK(&PL_op_mutex)
#define OP_CHECK_MUTEX_LOCK MUTEX_LOCK(&PL_check_mutex)
#define OP_CHECK_MUTEX_UNLOCK MUTEX_UNLOCK(&PL_check_mutex)
#define RV2CVOPCV_MARK_EARLY 1
#define RV2CVOPCV_RETURN_NAME_GV 2
#define CALL_CHECKER_REQUIRE_GV 1

/* For the bodies of custom ops. */
#define PP(name) OP *name(pTHX)
#define NORMAL PL_op->op_next
#define RETURN return (PUTBACK, NORMAL)
#define RETURNOP(op) return (PUTBACK, (op))
#define DIE return Perl_die
#define MAXARG (PL_op->op_private & 15)

typedef void (*Perl_cpeep_t)(pTHX_ OP *, OP *);
typedef struct custom_op { const char *xop_name, *xop_desc; U32 xop_class; Perl_cpeep_t xop_peep; } XOP;
#define XopENTRY_set(xop, field, value) ((void)((xop)->field = (value)))
#define XopENTRY(xop, field) ((xop)->field)
#define Perl_custom_op_register(...) Perl_keshi_accept(0, __VA_ARGS__)
#define custom_op_register(...) Perl_keshi_accept(0, __VA_ARGS__)

START_EXTERN_C
extern Perl_ppaddr_t *const PL_ppaddr;
END_EXTERN_C

#define KESHI_BUILDS_OPS(...) ((OP *)Perl_keshi_refuse("build or change ops", __VA_ARGS__))
#define newOP KESHI_BUILDS_OPS
#define newUNOP KESHI_BUILDS_OPS
#define newUNOP_AUX KESHI_BUILDS_OPS
#define newBINOP KESHI_BUILDS_OPS
#define newLOGOP KESHI_BUILDS_OPS
#define newCONDOP KESHI_BUILDS_OPS
#define newLISTOP KESHI_BUILDS_OPS
#define newSVOP KESHI_BUILDS_OPS
#define newGVOP KESHI_BUILDS_OPS
#define newPVOP KESHI_BUILDS_OPS
#define newCVREF KESHI_BUILDS_OPS
#define newASSIGNOP KESHI_BUILDS_OPS
#define newSTATEOP KESHI_BUILDS_OPS
#define op_append_elem KESHI_BUILDS_OPS
#define op_prepend_elem KESHI_BUILDS_OPS
#define op_append_list KESHI_BUILDS_OPS
#define op_convert_list KESHI_BUILDS_OPS
#define op_contextualize KESHI_BUILDS_OPS
#define op_sibling_splice KESHI_BUILDS_OPS
#define op_linklist KESHI_BUILDS_OPS
#define op_lvalue KESHI_BUILDS_OPS
#define op_scope KESHI_BUILDS_OPS
#define op_parent KESHI_BUILDS_OPS
#define LINKLIST KESHI_BUILDS_OPS
#define op_free(op) ((void)KESHI_BUILDS_OPS(op))
#define op_null(op) ((void)KESHI_BUILDS_OPS(op))
#define rv2cv_op_cv(op, flags) ((CV *)KESHI_BUILDS_OPS(op, flags))
#define pad_alloc(type, kind) ((PADOFFSET)KESHI_BUILDS_OPS(type, kind))
#define PAD_SV(offset) ((SV *)KESHI_BUILDS_OPS(offset))
#define NewOp(slab, op, count, type) ((op) = (type *)KESHI_BUILDS_OPS(count))
#define FreeOp(op) op_free(op)

typedef int (*runops_proc_t)(pTHX);
typedef void (*peep_t)(pTHX_ OP *);
#define KESHI_HOOK(type, what) (*(type *)Perl_keshi_refuse(what))
#define PL_check ((Perl_check_t *)Perl_keshi_refuse("hook the checking of ops"))
#define wrap_op_checker(...) ((void)Perl_keshi_refuse("hook the checking of ops", __VA_ARGS__))
#define PL_peepp KESHI_HOOK(peep_t, "hook the optimiser")
#define PL_rpeepp KESHI_HOOK(peep_t, "hook the optimiser")
#define PL_runops (aTHX->Irunops)
#define CALLRUNOPS Perl_keshi_run_ops

#endif
