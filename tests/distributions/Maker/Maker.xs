#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

MODULE = Maker    PACKAGE = Maker

PROTOTYPES: DISABLE

SV *
answer(int start)
    CODE:
        RETVAL = newSVpvf("%d from C", start + 2);
    OUTPUT:
        RETVAL
