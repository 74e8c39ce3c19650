/* Perl's C API, as Keshi offers it. perlapi, perlguts, perlcall and perlapio describe what is here.
 *
 * proto.h is generated, and has every function. Names that start with keshi_ or KESHI_ are not for extensions. */
#ifndef H_PERL
#define H_PERL 1

/* For code that wants to know where it is. */
#define KESHI 1
#define KESHI_INTERFACE_VERSION 2

#include "config.h"
#include "patchlevel.h"
#include "portable.h"

/* A function that is missing is to stop the build, and not the program. */
#ifndef __cplusplus
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#endif

/* The loader looks for this before it opens an object. */
#ifndef KESHI_INTERNAL
#if __has_attribute(retain)
__attribute__((retain))
#endif
static const char keshi_stamp[] __attribute__((used)) =
    "Keshi's C interface, version " STRINGIFY(KESHI_INTERFACE_VERSION);
#endif

#include "layout.h"
#include "interpreter.h"
#include "perlio.h"
#include "proto.h"
#include "jumps.h"

#include "sv.h"
#include "arena.h"
#include "av.h"
#include "hv.h"
#include "gv.h"
#include "cv.h"
#include "mg.h"
#include "scope.h"
#include "pp.h"
#include "opnames.h"
#include "op.h"
#include "cop.h"
#include "pad.h"
#include "regexp.h"

#include "handy.h"
#include "utf8.h"
#include "numeric.h"
#include "warnings.h"
#include "conveniences.h"

#endif
