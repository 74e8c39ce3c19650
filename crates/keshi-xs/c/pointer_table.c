/* Maps from one address to another. The number of buckets is a power of two, and at least that of the entries. */
#include "internal.h"

static PTR_TBL_ENT_t **bucket(const PTR_TBL_t *table, const void *key) {
    return &table->tbl_ary[(PTR2UV(key) * 0x9E3779B97F4A7C15) >> 32 & table->tbl_max];
}

static PTR_TBL_ENT_t *find(const PTR_TBL_t *table, const void *key) {
    PTR_TBL_ENT_t *entry = *bucket(table, key);
    while (entry && entry->oldval != key) entry = entry->next;
    return entry;
}

static void insert(PTR_TBL_t *table, PTR_TBL_ENT_t *entry) {
    PTR_TBL_ENT_t **head = bucket(table, entry->oldval);
    entry->next = *head;
    *head = entry;
}

API PTR_TBL_t *Perl_ptr_table_new(pTHX) {
    PERL_UNUSED_CONTEXT;
    PTR_TBL_t *table = safemalloc(sizeof *table);
    *table = (PTR_TBL_t){.tbl_ary = safecalloc(64, sizeof *table->tbl_ary), .tbl_max = 63};
    return table;
}

API void *Perl_ptr_table_fetch(pTHX_ PTR_TBL_t *table, const void *key) {
    PERL_UNUSED_CONTEXT;
    const PTR_TBL_ENT_t *entry = find(table, key);
    return entry ? entry->newval : NULL;
}

API void Perl_ptr_table_split(pTHX_ PTR_TBL_t *table) {
    PERL_UNUSED_CONTEXT;
    const PTR_TBL_t old = *table;
    table->tbl_max = 2 * old.tbl_max + 1;
    Newxz(table->tbl_ary, table->tbl_max + 1, PTR_TBL_ENT_t *);
    for (UV i = 0; i <= old.tbl_max; i++) {
        for (PTR_TBL_ENT_t *entry = old.tbl_ary[i], *next; entry; entry = next) {
            next = entry->next;
            insert(table, entry);
        }
    }
    free(old.tbl_ary);
}

API void Perl_ptr_table_store(pTHX_ PTR_TBL_t *table, const void *key, void *value) {
    PTR_TBL_ENT_t *entry = find(table, key);
    if (!entry) {
        if (table->tbl_items++ > table->tbl_max) ptr_table_split(table);
        Newx(entry, 1, PTR_TBL_ENT_t);
        entry->oldval = key;
        insert(table, entry);
    }
    entry->newval = value;
}

API void Perl_ptr_table_free(pTHX_ PTR_TBL_t *table) {
    PERL_UNUSED_CONTEXT;
    if (!table) return;
    for (UV i = 0; i <= table->tbl_max; i++)
        for (PTR_TBL_ENT_t *entry = table->tbl_ary[i], *next; entry; entry = next) next = entry->next, free(entry);
    free(table->tbl_ary);
    free(table);
}
