/* What each file of the API starts with. */
#define KESHI_INTERNAL
#define PERL_NO_GET_CONTEXT
#include "EXTERN.h"
#include "perl.h"
#include "XSUB.h"

/* At the start of a line it marks a function for proto.h. */
#define API

/* These define the functions behind the macros. */
#undef av_len

void keshi_start_stacks(pTHX);
void keshi_end_stacks(pTHX);
void keshi_free_contexts(pTHX);
