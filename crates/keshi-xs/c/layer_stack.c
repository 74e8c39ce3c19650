/* Defining layers, lists of them, and pushing and popping them. */
#include "layers.h"

/* The tables that extensions have defined, by name. */
static HV *registry(pTHX) {
    SV *const slot = *hv_fetchs(PL_modglobal, "PerlIO::layers", TRUE);
    if (!SvROK(slot)) sv_setrv_noinc(slot, MUTABLE_SV(newHV()));
    return MUTABLE_HV(SvRV(slot));
}

API void PerlIO_define_layer(pTHX_ PerlIO_funcs *table) {
    keshi_install_driver(aTHX);
    hv_store(registry(aTHX), table->name, (I32)strlen(table->name), newSViv(PTR2IV(table)), 0);
    keshi_announce_layer(table->name);
}

API PerlIO_funcs *PerlIO_find_layer(pTHX_ const char *name, STRLEN length, int loads) {
    if ((SSize_t)length <= 0) length = strlen(name);
    PerlIO_funcs *const built_in = keshi_built_in_layer(name, length);
    if (built_in) return built_in;
    if (loads) keshi_load_layer(name, length);
    SV **const found = hv_fetch(registry(aTHX), name, (I32)length, FALSE);
    return found ? INT2PTR(PerlIO_funcs *, SvIV(*found)) : NULL;
}

PerlIO *keshi_push_directly(pTHX_ PerlIO *f, const PerlIO_funcs *table, const char *mode, SV *argument) {
    PerlIOl *const layer = table->size ? safecalloc(1, table->size) : NULL;
    if (layer) {
        *layer = (PerlIOl){.next = *f, .tab = PERLIO_FUNCS_CAST(table)};
        *f = layer;
    }
    if (!table->Pushed || table->Pushed(aTHX_ f, mode, argument, PERLIO_FUNCS_CAST(table)) == 0) return f;
    dSAVE_ERRNO;
    if (layer && *f == layer) PerlIO_pop(aTHX_ f);
    errno = saved_errno;
    return NULL;
}

API PerlIO *PerlIO_push(pTHX_ PerlIO *f, const PerlIO_funcs *table, const char *mode, SV *argument) {
    if (table->fsize != sizeof(PerlIO_funcs) || (table->size && table->size < sizeof(PerlIOl))) {
        croak("PerlIO layer \"%s\" has a table or an instance of the wrong size", table->name);
    }
    if (!f) return NULL;
    struct keshi_port *const port = keshi_port_on(f);
    if (!port || port->is_inner || !table->size) return keshi_push_directly(aTHX_ f, table, mode, argument);
    if (table == &PerlIO_perlio || table == &PL_keshi_stream_layer) {
        return keshi_io_apply_layers(port->io, ":perlio") ? f : NULL;
    }
    return keshi_push_with_driver(aTHX_ f, table, mode, argument);
}

API void PerlIO_pop(pTHX_ PerlIO *f) {
    if (keshi_port_on(f)) {
        keshi_io_apply_layers(keshi_port_on(f)->io, ":pop");
        return;
    }
    PerlIOl *const layer = *f;
    /* A layer that does not answer 0 keeps its memory. */
    if (!layer || (layer->tab->Popped && layer->tab->Popped(aTHX_ f) != 0)) return;
    *f = layer->next;
    Safefree(layer);
}

void keshi_pop_foreign_layers(pTHX_ PerlIO *f) {
    while (f && *f && !keshi_port_on(f)) {
        PerlIOl *const layer = *f;
        PerlIO_pop(aTHX_ f);
        if (*f == layer) *f = layer->next;
    }
}

/* What the top layer says it was pushed with, as a mortal, or null. */
SV *keshi_layer_argument(pTHX_ PerlIO *f) {
    SV *const argument = (*f)->tab->Getarg ? (*f)->tab->Getarg(aTHX_ f, NULL, 0) : NULL;
    return argument ? sv_2mortal(argument) : NULL;
}

API PerlIO_list_t *PerlIO_list_alloc(pTHX) {
    PerlIO_list_t *const list = safecalloc(1, sizeof *list);
    list->refcnt = 1;
    return list;
}

API void PerlIO_list_free(pTHX_ PerlIO_list_t *list) {
    if (!list || --list->refcnt) return;
    for (IV index = 0; index < list->cur; index++) SvREFCNT_dec(list->array[index].arg);
    Safefree(list->array);
    Safefree(list);
}

API void PerlIO_list_push(pTHX_ PerlIO_list_t *list, PerlIO_funcs *table, SV *argument) {
    if (list->cur == list->len) {
        list->len = 2 * list->len + 4;
        Renew(list->array, list->len, PerlIO_pair_t);
    }
    list->array[list->cur++] = (PerlIO_pair_t){table, SvREFCNT_inc(argument)};
}

API SV *PerlIO_arg_fetch(PerlIO_list_t *list, IV index) {
    dTHX;
    return list && index >= 0 && index < list->cur && list->array[index].arg ? list->array[index].arg : &PL_sv_undef;
}

API PerlIO_funcs *PerlIO_layer_fetch(pTHX_ PerlIO_list_t *list, IV index, PerlIO_funcs *otherwise) {
    if (list && index >= 0 && index < list->cur) return list->array[index].funcs;
    if (!otherwise) croak("panic: PerlIO layer array corrupt");
    return otherwise;
}

API PerlIO_funcs *PerlIO_default_layer(pTHX_ I32 index) {
    return PERLIO_FUNCS_CAST(index == 0 || index == -2 ? &PerlIO_unix : &PL_keshi_stream_layer);
}

API SV *PerlIO_sv_dup(pTHX_ SV *argument, CLONE_PARAMS *cloning) {
    PERL_UNUSED_ARG(cloning);
    return argument ? newSVsv(argument) : NULL;
}

API int PerlIO_parse_layers(pTHX_ PerlIO_list_t *list, const char *names) {
    while (names && *(names += strspn(names, ": \t\n"))) {
        const char *end = names;
        while (isWORDCHAR(*end)) end++;
        const int length = (int)(end - names);
        const char *const closing = *end == '(' ? strchr(end, ')') : NULL;
        if (!length || (*end == '(' && !closing)) {
            ck_warner(packWARN(WARN_LAYER), "Invalid PerlIO layer specification %s", names);
            errno = EINVAL;
            return -1;
        }
        PerlIO_funcs *const table = PerlIO_find_layer(aTHX_ names, length, TRUE);
        if (!table) {
            ck_warner(packWARN(WARN_LAYER), "Unknown PerlIO layer \"%.*s\"", length, names);
            errno = ENOENT;
            return -1;
        }
        PerlIO_list_push(aTHX_ list, table, closing ? newSVpvn_flags(end + 1, closing - end - 1, SVs_TEMP) : NULL);
        names = closing ? closing + 1 : end;
    }
    return 0;
}

API int PerlIO_apply_layera(pTHX_ PerlIO *f, const char *mode, PerlIO_list_t *layers, IV n, IV end) {
    for (; n < end; n++) {
        if (!PerlIO_push(aTHX_ f, PerlIO_layer_fetch(aTHX_ layers, n, NULL), mode, PerlIOArg)) return -1;
    }
    return 0;
}

API int PerlIO_apply_layers(pTHX_ PerlIO *f, const char *mode, const char *names) {
    if (!f || !names) return 0;
    if (keshi_port_on(f)) return keshi_io_apply_layers(keshi_port_on(f)->io, names) ? 0 : -1;
    PerlIO_list_t *const list = PerlIO_list_alloc(aTHX);
    ENTER;
    SAVEDESTRUCTOR_X(PerlIO_list_free, list);
    int result = PerlIO_parse_layers(aTHX_ list, names);
    if (result == 0) result = PerlIO_apply_layera(aTHX_ f, mode, list, 0, list->cur);
    LEAVE;
    return result;
}

API int PerlIO_binmode(pTHX_ PerlIO *f, int type, int mode, const char *names) {
    PERL_UNUSED_ARG(type);
    PERL_UNUSED_ARG(mode);
    return PerlIO_apply_layers(aTHX_ f, NULL, names ? names : ":raw") == 0;
}

static void describe(pTHX_ PerlIO *f, AV *list) {
    if (keshi_port_on(f)) {
        keshi_io_layers(keshi_port_on(f)->io, list);
    } else if (f && *f) {
        describe(aTHX_ &(*f)->next, list);
        SV *const argument = keshi_layer_argument(aTHX_ f);
        av_push(list, newSVpv((*f)->tab->name, 0));
        av_push(list, argument ? newSVsv(argument) : newSV(0));
        av_push(list, newSViv((*f)->flags));
    }
}

API AV *PerlIO_get_layers(pTHX_ PerlIO *f) {
    AV *const list = newAV();
    describe(aTHX_ f, list);
    return list;
}
