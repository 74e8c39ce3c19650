/* The little that C sees of ops: a call that is running, statements, and call checkers that are kept and never run. */
#include "internal.h"

static OP *run_op(pTHX) { return keshi_refuse("run an op"); }

static Perl_ppaddr_t op_functions[MAXO] = {[0 ... MAXO - 1] = run_op};
Perl_ppaddr_t *const PL_ppaddr = op_functions;

/* Its function is not the usual one, so an extension that would replace that leaves it alone. */
API OP **Perl_keshi_running_op(pTHX) {
    if (!my_perl->keshi_call_op) my_perl->keshi_call_op = safecalloc(1, sizeof(PMOP));
    OP *const op = my_perl->keshi_call_op;
    if (!my_perl->keshi_is_in_multicall || !my_perl->keshi_op) my_perl->keshi_op = op;
    op->op_type = OP_ENTERSUB;
    op->op_flags = GIMME_V | OPf_STACKED;
    return &my_perl->keshi_op;
}

API OP *Perl_keshi_start_multicall(pTHX_ CV *cv, U8 gimme) {
    SVOP *op;
    keshi_push_stack();
    ENTER;
    SAVETMPS;
    Newxz(op, 1, SVOP);
    SAVEFREEPV(op);
    SAVEFREESV(op->op_sv = SvREFCNT_inc(cv));
    SAVEVPTR(my_perl->keshi_op);
    SAVEBOOL(my_perl->keshi_is_in_multicall);
    my_perl->keshi_is_in_multicall = TRUE;
    op->op_type = OP_ANONCODE;
    op->op_flags = gimme;
    return (OP *)op;
}

API int Perl_keshi_run_ops(pTHX) {
    const OP *const op = PL_op;
    if (op->op_type != OP_ANONCODE) keshi_refuse("run an op");
    keshi_multicall((CV *)cSVOPx_sv(op), op->op_flags);
    return 0;
}

void keshi_make_statement(COP *cop) { cop->op_type = OP_NEXTSTATE; }

/* The op that started a block, a string or a file, by its initial. */
U16 keshi_eval_op(char kind) {
    return kind == 'b' ? OP_ENTERTRY : kind == 's' ? OP_ENTEREVAL : kind == 'r' ? OP_REQUIRE : OP_NULL;
}

API OP *Perl_ck_entersub_args_proto_or_list(pTHX_ OP *call, GV *name, SV *prototype) {
    return KESHI_BUILDS_OPS(call, name, prototype);
}

API OP *Perl_ck_entersub_args_proto(pTHX_ OP *call, GV *name, SV *prototype) {
    return KESHI_BUILDS_OPS(call, name, prototype);
}
API OP *Perl_ck_entersub_args_list(pTHX_ OP *call) { return KESHI_BUILDS_OPS(call); }

API void Perl_cv_set_call_checker_flags(pTHX_ CV *cv, Perl_call_checker checker, SV *object, U32 flags) {
    SV *const old = sv_2mortal(SvREFCNT_inc(object == (SV *)cv ? NULL : object));
    sv_unmagic((SV *)cv, PERL_MAGIC_checkcall);
    if (checker == Perl_ck_entersub_args_proto_or_list && !old) return;
    sv_magicext((SV *)cv, object, PERL_MAGIC_checkcall, NULL, FPTR2DPTR(char *, checker), 0)->mg_private = (U16)flags;
}

API void Perl_cv_set_call_checker(pTHX_ CV *cv, Perl_call_checker checker, SV *object) {
    cv_set_call_checker_flags(cv, checker, object, CALL_CHECKER_REQUIRE_GV);
}

API void Perl_cv_get_call_checker_flags(pTHX_ CV *cv, U32 wanted, Perl_call_checker *checker, SV **object, U32 *flags) {
    const MAGIC *const mg = mg_find((SV *)cv, PERL_MAGIC_checkcall);
    *checker = mg ? DPTR2FPTR(Perl_call_checker, mg->mg_ptr) : Perl_ck_entersub_args_proto_or_list;
    *object = mg ? mg->mg_obj : (SV *)cv;
    *flags = ((mg ? mg->mg_private : 0) | wanted) & CALL_CHECKER_REQUIRE_GV;
}

API void Perl_cv_get_call_checker(pTHX_ CV *cv, Perl_call_checker *checker, SV **object) {
    U32 flags;
    cv_get_call_checker_flags(cv, CALL_CHECKER_REQUIRE_GV, checker, object, &flags);
}
