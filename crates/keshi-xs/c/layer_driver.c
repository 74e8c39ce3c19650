/* How Perl code uses a layer in C. The handle's stream moves to a hidden one, on which the layer is pushed, and a relay
 * takes its place. These are the methods of that relay's driver: see PerlIO/Relay.pm.
 *
 * A driver is a hash with the hidden handle in `lower`. Its magic has that too, and closes it at the end. */
#include "layers.h"

#define CLASS "PerlIO::Relay::foreign"

static int free_driver(pTHX_ SV *driver, MAGIC *magic) {
    PERL_UNUSED_ARG(driver);
    PerlIO *const stack = keshi_io_file(MUTABLE_IO(magic->mg_obj));
    if (keshi_port_on(stack)) return 0;
    dSAVE_ERRNO;
    const int status = keshi_swap_child_status(0);
    PerlIO_close(stack);
    keshi_swap_child_status(status);
    errno = saved_errno;
    return 0;
}

static const MGVTBL driver_magic = {.svt_free = free_driver};

static IO *lower_of(pTHX_ SV *driver) {
    MAGIC *const magic = SvTYPE(driver) == SVt_PVHV ? mg_findext(driver, PERL_MAGIC_ext, &driver_magic) : NULL;
    if (!magic) croak("Not the driver of a layer");
    return MUTABLE_IO(magic->mg_obj);
}

/* What PerlIOBase shows of a stream: the layer in C that is on top of it, nothing if it is closed, or else itself. */
API PerlIO *Perl_keshi_look_through(PerlIO *f) {
    dTHX;
    IO *const io = keshi_port_on(f)->io;
    SV *const driver = keshi_io_driver(io);
    if (driver) return keshi_shown(keshi_io_file(lower_of(aTHX_ driver)));
    return keshi_io_port(io)->layer.base.flags ? f : &(*f)->next;
}

struct pushing {
    PerlIO *stack;
    const PerlIO_funcs *table;
    const char *mode;
    SV *argument;
    bool is_done;
};

static void try_push(pTHX_ void *state) {
    struct pushing *const it = state;
    it->is_done = keshi_push_directly(aTHX_ it->stack, it->table, it->mode, it->argument);
    if (it->is_done && !keshi_port_on(it->stack)) it->argument = keshi_layer_argument(aTHX_ it->stack);
}

PerlIO *keshi_push_with_driver(pTHX_ PerlIO *f, const PerlIO_funcs *table, const char *mode, SV *argument) {
    keshi_install_driver(aTHX);
    ENTER;
    SAVETMPS;
    IO *const io = MUTABLE_IO(sv_2mortal(SvREFCNT_inc(keshi_port_on(f)->io)));
    SV *const handle = keshi_io_sink(io);
    IO *const lower = GvIO(SvRV(handle));
    struct pushing it = {keshi_io_file(lower), table, mode, argument, FALSE};
    keshi_port_on(it.stack)->is_inner = TRUE;
    const bool has_returned = keshi_guard(aTHX_ try_push, &it);
    dSAVE_ERRNO;
    if (!has_returned || !it.is_done) keshi_pop_foreign_layers(aTHX_ it.stack);
    if (keshi_port_on(it.stack)) {
        keshi_io_move(lower, io);
    } else {
        HV *const fields = newHV();
        SV *const driver = sv_bless(sv_2mortal(newRV_noinc(MUTABLE_SV(fields))), gv_stashpvs(CLASS, GV_ADD));
        hv_stores(fields, "lower", newSVsv(handle));
        sv_magicext(MUTABLE_SV(fields), MUTABLE_SV(lower), PERL_MAGIC_ext, &driver_magic, NULL, 0);
        /* A layer without a Pushed has no directions of its own. */
        const U32 both = PERLIO_F_CANREAD | PERLIO_F_CANWRITE;
        if (!((*it.stack)->flags & both)) PerlIOBase_pushed(aTHX_ it.stack, mode, argument, NULL);
        keshi_io_relay(io, lower, driver, (*it.stack)->tab->name, it.argument, (*it.stack)->flags);
    }
    if (!has_returned) keshi_jump();
    FREETMPS;
    LEAVE;
    errno = saved_errno;
    return it.is_done ? f : NULL;
}

static PerlIO_funcs *table_named(pTHX_ SV *name) {
    PerlIO_funcs *const table = PerlIO_find_layer(aTHX_ SvPV_nolen(name), 0, FALSE);
    if (!table) croak("Unknown PerlIO layer \"%" SVf "\"", SVfARG(name));
    return table;
}

/* A reference to the object behind a handle that C has opened, which is then no longer C's. */
static SV *given_to_perl(pTHX_ PerlIO *f) {
    if (!keshi_port_on(f)) return &PL_sv_no;
    SV *const reference = sv_2mortal(newRV_inc(MUTABLE_SV(keshi_port_on(f)->io)));
    keshi_io_release(keshi_port_on(f)->io);
    return reference;
}

XS_INTERNAL(driver_push) {
    dXSARGS;
    char mode[8];
    if (items != 4) croak_xs_usage(cv, "class, handle, name, argument");
    PerlIO *const f = keshi_io_file(sv_2io(ST(1)));
    const bool is_pushed = PerlIO_push(aTHX_ f, table_named(aTHX_ ST(2)), PerlIO_modestr(f, mode), ST(3));
    ST(0) = boolSV(is_pushed);
    XSRETURN(1);
}

XS_INTERNAL(driver_open) {
    dXSARGS;
    if (items != 6) croak_xs_usage(cv, "class, name, argument, layers, mode, path");
    PerlIO_funcs *const table = table_named(aTHX_ ST(1));
    if (!table->Open || table->Open == PerlIOBase_open || table->Open == PerlIOBuf_open) XSRETURN_UNDEF;
    PerlIO_list_t *const list = PerlIO_list_alloc(aTHX);
    SAVEDESTRUCTOR_X(PerlIO_list_free, list);
    PerlIO_list_push(aTHX_ list, PERLIO_FUNCS_CAST(&PL_keshi_stream_layer), ST(3));
    PerlIO_list_push(aTHX_ list, table, ST(2));
    SV *path = ST(5);
    PerlIO *const f = table->Open(aTHX_ table, list, 1, SvPV_nolen(ST(4)), -1, 0, 0, NULL, 1, &path);
    SV *const opened = given_to_perl(aTHX_ f);
    ST(0) = opened;
    XSRETURN(1);
}

/* All that the layer has in its buffer, or else what is wanted. Empty at the end, undefined after an error. */
static SV *fill(pTHX_ PerlIO *f, SSize_t wanted) {
    if (PerlIO_fast_gets(f)) {
        while (PerlIO_get_cnt(f) <= 0) {
            if (PerlIO_fill(f) != 0) return PerlIO_error(f) ? &PL_sv_undef : &PL_sv_no;
        }
        wanted = PerlIO_get_cnt(f);
    }
    SV *const bytes = sv_2mortal(newSVpvs(""));
    char *const buffer = safemalloc(wanted);
    SAVEFREEPV(buffer);
    const SSize_t count = PerlIO_read(f, buffer, wanted);
    if (count < 0) return &PL_sv_undef;
    sv_setpvn(bytes, buffer, count);
    return bytes;
}

/* Stepping back keeps the layer's own idea of the position, which its Unread may not. */
static void give_back(PerlIO *f, const char *bytes, SSize_t count) {
    STDCHAR *const next = PerlIO_fast_gets(f) && PerlIO_has_base(f) ? PerlIO_get_ptr(f) : NULL;
    if (next && next - PerlIO_get_base(f) >= count && memEQ(next - count, bytes, count)) {
        PerlIO_set_ptrcnt(f, next - count, PerlIO_get_cnt(f) + count);
    } else {
        PerlIO_unread(f, bytes, count);
    }
}

/* Whether the layer has left, as all do but those that pass bytes as they are. What is below is made raw too. */
static bool make_raw(pTHX_ PerlIO *f) {
    while (!keshi_port_on(f)) {
        PerlIOl *const layer = *f;
        if (layer->tab->Binmode) layer->tab->Binmode(aTHX_ f);
        else PerlIO_pop(aTHX_ f);
        if (*f != layer) continue;
        PerlIO_apply_layers(aTHX_ &layer->next, NULL, ":raw");
        return FALSE;
    }
    return TRUE;
}

#define METHODS(X) \
    X(fill) X(unread) X(write) X(flush) X(seek) X(tell) X(fileno) X(error) X(clearerr) X(duplicate) X(close) X(pop) \
    X(binmode)
#define AS_CONSTANT(name) DO_##name,
#define AS_NAME(name) CLASS "::" #name,
enum { METHODS(AS_CONSTANT) };

static SV *perform(pTHX_ int method, HV *driver, PerlIO *f, SV *first, SV *second) {
    STRLEN length = 0;
    const char *const bytes = method == DO_write || method == DO_unread ? SvPV_const(first, length) : NULL;
    switch (method) {
    case DO_fill: return fill(aTHX_ f, MAX(SvIV(first), 1));
    case DO_unread: give_back(f, bytes, length); return &PL_sv_yes;
    case DO_write: return boolSV(PerlIO_write(f, bytes, length) > 0 && !PerlIO_error(f));
    case DO_flush: return boolSV(PerlIO_flush(f) == 0);
    case DO_seek: return boolSV(PerlIO_seek(f, SvIV(first), (int)SvIV(second)) >= 0);
    case DO_tell: return sv_2mortal(newSViv(PerlIO_tell(f)));
    case DO_fileno: return sv_2mortal(newSViv(PerlIO_fileno(f)));
    case DO_error: return boolSV(PerlIO_error(f));
    case DO_clearerr: PerlIO_clearerr(f); return &PL_sv_yes;
    case DO_duplicate: return given_to_perl(aTHX_ PerlIO_fdupopen(aTHX_ f, NULL, SvTRUE(first) ? 0 : PERLIO_DUP_FD));
    case DO_close: {
        const bool has_failed = !keshi_port_on(f) && PerlIO_error(f);
        const int number = (*f)->err;
        const bool is_closed = PerlIO_close(f) == 0;
        if (has_failed && number) errno = number;
        return boolSV(is_closed && !has_failed);
    }
    default:
        PerlIO_flush(f);
        if (method == DO_binmode && !make_raw(aTHX_ f)) return &PL_sv_undef;
        keshi_pop_foreign_layers(aTHX_ f);
        return *hv_fetchs(driver, "lower", TRUE);
    }
}

XS_INTERNAL(driver_method) {
    dXSARGS;
    dXSI32;
    if (!items || !SvROK(ST(0))) croak_xs_usage(cv, "driver, ...");
    SV *const driver = SvRV(ST(0));
    PerlIO *const stack = keshi_io_file(lower_of(aTHX_ driver)), *bottom = stack;
    while (!keshi_port_on(bottom)) bottom = &(*bottom)->next;
    struct keshi_port *const port = keshi_port_on(bottom);
    /* Perl code that the layer has set off must not free it. A close is then left until the driver is freed. */
    if (port->depth && ix >= DO_close) {
        if (ix == DO_close) XSRETURN_YES;
        croak("Can't remove a layer that is in use");
    }
    SAVEI32(port->depth);
    port->depth++;
    SV *const none = &PL_sv_undef;
    SV *const result = perform(aTHX_ ix, MUTABLE_HV(driver), stack, items > 1 ? ST(1) : none, items > 2 ? ST(2) : none);
    ST(0) = result;
    XSRETURN(1);
}

void keshi_install_driver(pTHX) {
    static const char *const names[] = {METHODS(AS_NAME)};
    if (get_cvs(CLASS "::push", 0)) return;
    newXS(CLASS "::push", driver_push, __FILE__);
    newXS(CLASS "::open", driver_open, __FILE__);
    for (size_t index = 0; index < C_ARRAY_LENGTH(names); index++) {
        CV *const method = newXS(names[index], driver_method, __FILE__);
        CvXSUBANY(method).any_i32 = (I32)index;
    }
}
