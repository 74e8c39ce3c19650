/* Magic that notes each call of its functions, on variables of every kind. */
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

/* Dies if $fatal names the call. */
static int note(pTHX_ const char *call) {
    av_push(get_av("Keshi::Test::Magic::calls", GV_ADD), newSVpv(call, 0));
    SV *const fatal = get_sv("Keshi::Test::Magic::fatal", GV_ADD);
    if (SvOK(fatal) && strEQ(SvPV_nolen(fatal), call)) croak("Fatal %s", call);
    return 0;
}

#define NOTING(name) \
    static int on_##name(pTHX_ SV *sv, MAGIC *mg) { \
        PERL_UNUSED_ARG(sv); \
        PERL_UNUSED_ARG(mg); \
        return note(aTHX_ PL_localizing == 1 ? #name "1" : PL_localizing == 2 ? #name "2" : #name); \
    }
NOTING(get)
NOTING(set)
NOTING(clear)
NOTING(free)
NOTING(local)

/* It hides the last element. */
static U32 on_len(pTHX_ SV *sv, MAGIC *mg) {
    PERL_UNUSED_ARG(mg);
    note(aTHX_ "len");
    return (U32)(av_len((AV *)sv) - 1);
}

static const MGVTBL scalar_table = {.svt_get = on_get, .svt_set = on_set};

static int on_copy(pTHX_ SV *sv, MAGIC *mg, SV *element, const char *key, I32 length) {
    PERL_UNUSED_ARG(sv);
    PERL_UNUSED_ARG(mg);
    sv_magicext(element, NULL, PERL_MAGIC_ext, &scalar_table, NULL, 0);
    return note(aTHX_ length == HEf_SVKEY ? form("copy %s", SvPV_nolen((SV *)key)) : form("copy %d", (int)length));
}

static const MGVTBL *table_for(const char *name) {
    static const MGVTBL set = {.svt_set = on_set}, free = {.svt_free = on_free}, len = {.svt_len = on_len},
                        container = {.svt_set = on_set, .svt_clear = on_clear}, copy = {.svt_copy = on_copy},
                        local = {.svt_set = on_set, .svt_local = on_local};
    return strEQ(name, "set") ? &set : strEQ(name, "free") ? &free : strEQ(name, "len") ? &len
         : strEQ(name, "container") ? &container : strEQ(name, "copy") ? &copy : strEQ(name, "local") ? &local
         : &scalar_table;
}

static I32 read_index(pTHX_ IV index, SV *sv) {
    sv_setiv(sv, index);
    return 0;
}

static I32 write_index(pTHX_ IV index, SV *sv) { return note(aTHX_ form("%d=%s", (int)index, SvPV_nolen(sv))); }

/* Keys lose all but their first letters. */
static I32 shorten_key(pTHX_ IV action, SV *hash) {
    MAGIC *const mg = mg_find(hash, PERL_MAGIC_uvar);
    mg->mg_obj = sv_2mortal(newSVpvn(SvPV_nolen(mg->mg_obj), 1));
    return note(aTHX_ action & HV_DELETE ? "delete" : action & HV_FETCH_ISEXISTS ? "exists"
                    : action & (HV_FETCH_ISSTORE | HV_FETCH_LVALUE) ? "store" : "fetch");
}

MODULE = Keshi::Test::Magic  PACKAGE = Keshi::Test::Magic

PROTOTYPES: DISABLE

void
attach(SV *reference, const char *name, SV *data = NULL)
  CODE:
    MAGIC *const mg = sv_magicext(SvRV(reference), data ? SvRV(data) : NULL, PERL_MAGIC_ext, table_for(name), name, strlen(name));
    if (mg->mg_virtual->svt_copy) mg->mg_flags |= MGf_COPY;
    if (mg->mg_virtual->svt_local) mg->mg_flags |= MGf_LOCAL;

void
detach(SV *reference, const char *name)
  CODE:
    sv_unmagicext(SvRV(reference), PERL_MAGIC_ext, (MGVTBL *)table_for(name));

const char *
attached(SV *reference, const char *name)
  CODE:
    const MAGIC *const mg = SvTYPE(SvRV(reference)) >= SVt_PVMG ? mg_findext(SvRV(reference), PERL_MAGIC_ext, table_for(name)) : NULL;
    RETVAL = mg ? mg->mg_ptr : NULL;
  OUTPUT:
    RETVAL

void
attach_uvar(SV *reference)
  CODE:
    const bool is_hash = SvTYPE(SvRV(reference)) == SVt_PVHV;
    const struct ufuncs functions = {is_hash ? shorten_key : read_index, is_hash ? NULL : write_index, 42};
    sv_magic(SvRV(reference), NULL, PERL_MAGIC_uvar, (const char *)&functions, sizeof functions);

void
tie_to(SV *reference, SV *object)
  CODE:
    const int kind = SvTYPE(SvRV(reference)) >= SVt_PVAV ? PERL_MAGIC_tied : PERL_MAGIC_tiedscalar;
    if (SvOK(object)) sv_magic(SvRV(reference), sv_mortalcopy(object), kind, NULL, 0);
    else sv_unmagic(SvRV(reference), kind);

void
use_array(AV *array)
  PPCODE:
    SV *const item = newSViv(7);
    av_push(array, item);
    mXPUSHi(*av_fetch(array, -1, FALSE) == item);
    mXPUSHi(!av_fetch(array, 9, FALSE));
    mXPUSHi(av_count(array));
    SvSETMAGIC((SV *)array);
    av_clear(array);

void
use_hash(HV *hash)
  PPCODE:
    SV *const item = newSViv(7);
    hv_stores(hash, "seven", item);
    mXPUSHi(*hv_fetchs(hash, "six", FALSE) == item);
    mXPUSHi(!hv_fetchs(hash, "nine", FALSE));
    hv_iterinit(hash);
    mXPUSHi(HeVAL(hv_iternext(hash)) == item);
