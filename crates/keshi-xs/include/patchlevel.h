/* The version of Perl that Keshi implements. Some build scripts read these lines as text. */
#ifndef __PATCHLEVEL_H_INCLUDED__
#define __PATCHLEVEL_H_INCLUDED__

#define PERL_REVISION 5
#define PERL_VERSION 44
#define PERL_SUBVERSION 0
#define PERL_API_REVISION 5
#define PERL_API_VERSION 44
#define PERL_API_SUBVERSION 0

#endif

/* The oldest names, for a source that includes this file by itself. */
#if !defined(PATCHLEVEL) && (defined(KESHI_PORTABLE_H) || !defined(KESHI_CONFIG_H))
#define PATCHLEVEL PERL_VERSION
#define SUBVERSION PERL_SUBVERSION
#endif

#if !defined(LOCAL_PATCH_COUNT) && !defined(KESHI_INTERNAL)
static const char *const local_patches[] __attribute__((unused)) = {0, 0};
#define LOCAL_PATCH_COUNT 0
#endif
