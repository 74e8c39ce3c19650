/* File handles. */
#ifndef KESHI_PERLIO_H
#define KESHI_PERLIO_H
typedef struct _PerlIO *PerlIO;
#endif
