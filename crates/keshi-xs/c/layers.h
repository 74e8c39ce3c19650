/* What the files about handles and layers share. */
#include "internal.h"
#include "perliol.h"

/* The parameters of a layer's Open after its table, and the same as arguments. */
#define OPENING const char *mode, int fd, int flags, int permissions, PerlIO *old, int count, SV **operands
#define AS_OPENING mode, fd, flags, permissions, old, count, operands

bool keshi_guard(pTHX_ DESTRUCTORFUNC_t function, void *argument);
void keshi_install_driver(pTHX);
PerlIO *keshi_push_directly(pTHX_ PerlIO *f, const PerlIO_funcs *table, const char *mode, SV *argument);
PerlIO *keshi_push_with_driver(pTHX_ PerlIO *f, const PerlIO_funcs *table, const char *mode, SV *argument);
void keshi_pop_foreign_layers(pTHX_ PerlIO *f);
SV *keshi_layer_argument(pTHX_ PerlIO *f);

/* Whether it has any layer. Unlike PerlIOValid this is true of a closed stream, which then reports its own errors. */
static inline bool has_layer(PerlIO *f) {
    if (!f || !*f) errno = EBADF;
    return f && *f;
}
