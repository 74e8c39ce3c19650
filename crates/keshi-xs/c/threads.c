/* What an extension has once for each interpreter, and its part in cloning one. */
#include "internal.h"

/* Keshi itself has no use for these, but extensions guard their statics with them. */
perl_mutex PL_op_mutex = PTHREAD_MUTEX_INITIALIZER, PL_check_mutex = PTHREAD_MUTEX_INITIALIZER;
perl_mutex PL_my_ctx_mutex = PTHREAD_MUTEX_INITIALIZER;

/* A module's context follows its size. */
struct own_data {
    size_t size;
    max_align_t contents[];
};

static struct own_data *context_at(pTHX_ int index) {
    char *const contents = PL_my_cxt_list[index];
    return contents ? (struct own_data *)(contents - offsetof(struct own_data, contents)) : NULL;
}

static void *add_context(pTHX_ int index, size_t size) {
    for (; my_perl->Imy_cxt_size <= index; my_perl->Imy_cxt_size++) {
        Renew(PL_my_cxt_list, my_perl->Imy_cxt_size + 1, void *);
        PL_my_cxt_list[my_perl->Imy_cxt_size] = NULL;
    }
    struct own_data *const context = safecalloc(1, sizeof *context + size);
    context->size = size;
    return PL_my_cxt_list[index] = context->contents;
}

/* A module has one index in all interpreters. */
API void *Perl_my_cxt_init(pTHX_ int *index, size_t size) {
    static int count;
    int none = -1;
    if (__atomic_load_n(index, __ATOMIC_SEQ_CST) == none) {
        const int next = __atomic_fetch_add(&count, 1, __ATOMIC_SEQ_CST);
        __atomic_compare_exchange_n(index, &none, next, FALSE, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
    }
    return add_context(aTHX_ *index, size);
}

void keshi_free_contexts(pTHX) {
    for (int index = 0; index < my_perl->Imy_cxt_size; index++) free(context_at(aTHX_ index));
    free(PL_my_cxt_list);
}

/* A clone gets a copy of every context at once, so none is left pointing into a thread that has ended. */
void keshi_inherit(pTHX_ PerlInterpreter *original) {
    for (int index = 0; index < original->Imy_cxt_size; index++) {
        const struct own_data *const context = context_at(original, index);
        if (context) memcpy(add_context(aTHX_ index, context->size), context->contents, context->size);
    }
    my_perl->keshi_original = original;
}

void keshi_note_copy(pTHX_ const void *original, void *copy) {
    if (!PL_ptr_table) PL_ptr_table = ptr_table_new();
    ptr_table_store(PL_ptr_table, original, copy);
}

void *keshi_find_copy(pTHX_ const void *original) { return PL_ptr_table ? ptr_table_fetch(PL_ptr_table, original) : NULL; }

void keshi_forget_copies(pTHX_ void *unused) {
    PERL_UNUSED_ARG(unused);
    if (PL_ptr_table) ptr_table_free(PL_ptr_table);
    PL_ptr_table = NULL;
    my_perl->keshi_original = NULL;
}

void keshi_run_dup_magic(pTHX_ SV *object) {
    PerlInterpreter *const original = my_perl->keshi_original;
    CLONE_PARAMS cloning = {NULL, original ? CLONEf_KEEP_PTR_TABLE : CLONEf_JOIN_IN, original, my_perl, NULL};
    for (MAGIC *mg = SvMAGIC(object); mg; mg = mg->mg_moremagic)
        if (mg->mg_flags & MGf_DUP && mg->mg_virtual && mg->mg_virtual->svt_dup) mg->mg_virtual->svt_dup(aTHX_ mg, &cloning);
}

API SV *Perl_sv_dup_inc(pTHX_ const SV *original, CLONE_PARAMS *cloning) {
    PERL_UNUSED_ARG(cloning);
    if (!original) return NULL;
    SV *const known = keshi_find_copy(aTHX_ original);
    return known ? SvREFCNT_inc(known) : keshi_duplicate_object((SV *)original);
}

/* A copy that nothing else holds keeps its one count, and so lasts. */
API SV *Perl_sv_dup(pTHX_ const SV *original, CLONE_PARAMS *cloning) {
    SV *const known = keshi_find_copy(aTHX_ original);
    return known ? known : Perl_sv_dup_inc(aTHX_ original, cloning);
}

API void *Perl_any_dup(pTHX_ void *original, const PerlInterpreter *from) {
    void *const known = original == from ? my_perl : keshi_find_copy(aTHX_ original);
    return known ? known : original;
}

API CLONE_PARAMS *Perl_clone_params_new(PerlInterpreter *from, PerlInterpreter *to) {
    CLONE_PARAMS *const cloning = safemalloc(sizeof *cloning);
    *cloning = (CLONE_PARAMS){NULL, 0, from, to, NULL};
    return cloning;
}

API void Perl_clone_params_del(CLONE_PARAMS *cloning) { free(cloning); }
