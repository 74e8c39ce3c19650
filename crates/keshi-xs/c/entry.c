/* The start and end of an interpreter and of each call into C, and the jump that a croak makes. */
#include "internal.h"

_Static_assert(sizeof(PerlInterpreter) <= offsetof(PerlInterpreter, Imarkstack) + 96 * 8,
               "Rust leaves room for 96 words");

__thread void *PL_current_context;

const char PL_Yes[] = "1", PL_No[] = "", PL_Zero[] = "0", PL_WARN_NONE = 0, PL_WARN_ALL = 0;
const char PL_no_modify[] = "Modification of a read-only value attempted";
const char PL_no_mem[] = "Out of memory!\n";
const char PL_no_usym[] = "Can't use an undefined value as %s reference";
const char PL_no_aelem[] = "Modification of non-creatable array value attempted, subscript %d";
const char PL_no_helem_sv[] = "Modification of non-creatable hash value attempted, subscript \"%" SVf "\"";
const char PL_no_func[] = "The %s function is unimplemented";
const char PL_no_symref[] = "Can't use string (\"%.32s\") as %s ref while \"strict refs\" in use";
const char PL_no_security[] = "Insecure dependency in %s%s";
const char PL_no_wrongref[] = "Can't use %s ref as %s ref";
const char PL_warn_uninit[] = "Use of uninitialized value%s%s%s";

void keshi_start_interpreter(pTHX) {
    keshi_start_stacks(aTHX);
    /* Perl's `rand` seeds itself. */
    PL_srand_called = TRUE;
    PL_runops = Perl_keshi_run_ops;
    PL_current_context = my_perl;
}

void keshi_end_interpreter(pTHX) {
    keshi_end_stacks(aTHX);
    keshi_free_contexts(aTHX);
    free(my_perl->keshi_call_op);
    if (PL_current_context == my_perl) PL_current_context = NULL;
}

void keshi_forget_last_array(void) {
    if (PERL_GET_THX) PERL_GET_THX->keshi_last_array = NULL;
}

/* What a call puts back when it ends, however that is. */
struct keshi_entry {
    void *context;
    struct keshi_stack *stack;
    SSize_t tmps_floor, marks;
    I32 saves, scopes, scope_floor;
};

_Static_assert(sizeof(struct keshi_entry) <= 6 * 8, "Rust leaves room for 6 words");

void keshi_begin_call(pTHX_ struct keshi_entry *entry) {
    *entry = (struct keshi_entry){
        PL_current_context, my_perl->keshi_stack, PL_tmps_floor, PL_markstack_ptr - PL_markstack,
        PL_savestack_ix, PL_scopestack_ix, my_perl->keshi_scope_floor,
    };
    PL_current_context = my_perl;
    PL_tmps_floor = PL_tmps_ix;
    my_perl->keshi_scope_floor = PL_scopestack_ix;
    keshi_push_stack();
    PUSHMARK(PL_stack_sp);
}

/* False if the function did not return. */
bool keshi_guard(pTHX_ DESTRUCTORFUNC_t function, void *argument) {
    JMPENV landing;
    landing.je_prev = PL_top_env;
    PL_top_env = &landing;
    if (_setjmp(landing.je_buf)) {
        PL_top_env = landing.je_prev;
        return FALSE;
    }
    function(aTHX_ argument);
    PL_top_env = landing.je_prev;
    return TRUE;
}

static void leave_call(pTHX_ void *entry) { leave_scope(((struct keshi_entry *)entry)->saves); }

/* False if undoing something threw, and there may be more to undo. */
bool keshi_unwind(pTHX_ struct keshi_entry *entry) {
    return PL_savestack_ix <= entry->saves || keshi_guard(aTHX_ leave_call, entry);
}

void keshi_end_call(pTHX_ struct keshi_entry *entry) {
    while (my_perl->keshi_stack != entry->stack) keshi_pop_stack();
    PL_tmps_floor = entry->tmps_floor;
    PL_markstack_ptr = PL_markstack + entry->marks;
    PL_scopestack_ix = entry->scopes;
    my_perl->keshi_scope_floor = entry->scope_floor;
    if (entry->context) PL_current_context = entry->context;
}

/* Rust has the exception, and has returned. */
API void Perl_keshi_jump(pTHX) {
    my_perl->keshi_is_failing = FALSE;
    _longjmp(PL_top_env->je_buf, 1);
}

API void Perl_croak_sv(pTHX_ SV *exception) {
    keshi_throw(exception);
    abort();
}

API OP *Perl_die_sv(pTHX_ SV *exception) { croak_sv(exception); }

API void Perl_my_exit(pTHX_ U32 status) {
    keshi_exit((I32)status);
    abort();
}

API void Perl_my_failure_exit(pTHX) { my_exit(errno & 255 ? errno : 255); }

/* It returns nothing, but is written where a pointer is wanted. The other arguments only count as used. */
API void *Perl_keshi_refuse(const char *what, ...) {
    Perl_croak_nocontext("An extension tried to %s, which Keshi does not offer to C", what);
}

API void Perl_keshi_accept(int unused, ...) { PERL_UNUSED_ARG(unused); }

/* The C library's blocks are aligned, and a string's buffer is not. Its scalar frees that. */
API void Perl_safesysfree(void *block) {
    if (PTR2UV(block) % 16 == 0) free(block);
}

API void *Perl_safesysrealloc(void *block, size_t size) {
    if (PTR2UV(block) % 16 != 0) return memcpy(safemalloc(size), block, MIN(size, keshi_room_at(block)));
    if (!size) {
        free(block);
        return NULL;
    }
    block = realloc(block, size);
    if (!block) Perl_croak_nocontext("%s", PL_no_mem);
    return block;
}
