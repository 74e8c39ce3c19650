/* The stacks of arguments, marks and temporaries. */
#include "internal.h"

/* Stacks that have been popped stay in the list, to be used again. */
struct keshi_stack {
    SV **base, **sp, **max;
    struct keshi_stack *outer, *inner;
};

/* Room that perl's stack nearly always has, and that extensions use without asking. */
enum { SLACK = 64, FIRST_SIZE = 64 };

static struct keshi_stack *new_stack(struct keshi_stack *outer) {
    struct keshi_stack *stack;
    Newxz(stack, 1, struct keshi_stack);
    Newxz(stack->base, FIRST_SIZE + SLACK, SV *);
    stack->max = stack->base + FIRST_SIZE;
    stack->outer = outer;
    return stack;
}

static void switch_to(pTHX_ struct keshi_stack *stack, SV **sp) {
    my_perl->keshi_stack = stack;
    PL_stack_base = stack->base;
    PL_stack_max = stack->max;
    PL_stack_sp = sp;
}

void keshi_start_stacks(pTHX) {
    struct keshi_stack *stack = new_stack(NULL);
    switch_to(aTHX_ stack, stack->base);
    Newxz(PL_markstack, FIRST_SIZE, Stack_off_t);
    PL_markstack_ptr = PL_markstack;
    PL_markstack_max = PL_markstack + FIRST_SIZE;
}

void keshi_end_stacks(pTHX) {
    for (struct keshi_stack *stack = my_perl->keshi_stack, *inner; stack; stack = inner) {
        inner = stack->inner;
        free(stack->base);
        free(stack);
    }
    free(PL_markstack);
    free(PL_tmps_stack);
    free(PL_scopestack);
    free(my_perl->keshi_saved);
}

API void Perl_keshi_push_stack(pTHX) {
    struct keshi_stack *outer = my_perl->keshi_stack;
    outer->sp = PL_stack_sp;
    if (!outer->inner) outer->inner = new_stack(outer);
    outer->inner->base[0] = &PL_sv_undef;
    switch_to(aTHX_ outer->inner, outer->inner->base);
}

API void Perl_keshi_pop_stack(pTHX) {
    struct keshi_stack *outer = my_perl->keshi_stack->outer;
    switch_to(aTHX_ outer, outer->sp);
}

API SV **Perl_stack_grow(pTHX_ SV **sp, SV **from, SSize_t count) {
    struct keshi_stack *stack = my_perl->keshi_stack;
    const SSize_t height = sp - stack->base, used = from - stack->base;
    if (count < 0 || count > I32_MAX - used) Perl_croak(aTHX_ "Out of memory during stack extend");
    const SSize_t size = used + count + used / 2;
    Renew(stack->base, size + SLACK, SV *);
    stack->max = stack->base + size;
    switch_to(aTHX_ stack, stack->base + height);
    return PL_stack_sp;
}

API void Perl_keshi_extend(pTHX_ SSize_t count) {
    dSP;
    EXTEND(sp, count);
}

API Stack_off_t *Perl_markstack_grow(pTHX) {
    const SSize_t height = PL_markstack_ptr - PL_markstack;
    Renew(PL_markstack, 2 * height, Stack_off_t);
    PL_markstack_max = PL_markstack + 2 * height;
    return PL_markstack_ptr = PL_markstack + height;
}

API SSize_t Perl_tmps_grow_p(pTHX_ SSize_t index) {
    if (index >= PL_tmps_max) {
        PL_tmps_max = index + index / 2 + FIRST_SIZE;
        Renew(PL_tmps_stack, PL_tmps_max, SV *);
    }
    return index;
}

API SV *Perl_sv_2mortal(pTHX_ SV *sv) {
    if (!sv || (SvREADONLY(sv) && SvIMMORTAL(sv))) return sv;
    if (UNLIKELY(++PL_tmps_ix >= PL_tmps_max)) tmps_grow_p(PL_tmps_ix);
    return PL_tmps_stack[PL_tmps_ix] = sv;
}

API void Perl_free_tmps(pTHX) {
    while (PL_tmps_ix > PL_tmps_floor) SvREFCNT_dec(PL_tmps_stack[PL_tmps_ix--]);
}
