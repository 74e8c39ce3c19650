#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

MODULE = Builder    PACKAGE = Builder

PROTOTYPES: DISABLE

SV *
answer(int start)
    CODE:
        RETVAL = newSVpvf("%d from C", start + 2);
    OUTPUT:
        RETVAL
