/* The types. An SV, AV, HV, CV, GV or IO is one of Keshi's own objects, and has its real count. */
#ifndef KESHI_LAYOUT_H
#define KESHI_LAYOUT_H

/* Every symbol is bound when an extension is loaded, so its calls need no stub. */
#if __has_attribute(noplt) && !defined(KESHI_INTERNAL)
#define KESHI_DIRECT __attribute__((noplt))
#else
#define KESHI_DIRECT
#endif

typedef struct interpreter PerlInterpreter;
typedef struct sv SV;
typedef struct av AV;
typedef struct hv HV;
typedef struct cv CV;
typedef struct gv GV;
typedef struct io IO;
typedef struct gp GP;
typedef struct he HE;
typedef struct hek HEK;
typedef struct p5rx REGEXP;
typedef struct regexp regexp;
typedef struct magic MAGIC;
typedef struct mgvtbl MGVTBL;
typedef struct op OP;
typedef struct cop COP;
typedef struct context PERL_CONTEXT;
typedef struct stackinfo PERL_SI;
typedef struct clone_params CLONE_PARAMS;
typedef SSize_t PADOFFSET;
typedef I32 Stack_off_t;
struct xpvhv_aux;
struct keshi_padlist;

#define MULTIPLICITY
#define PERL_IMPLICIT_CONTEXT
#define tTHX PerlInterpreter *
#define pTHX PerlInterpreter *my_perl PERL_UNUSED_DECL
#define pTHX_ pTHX,
#define aTHX my_perl
#define aTHX_ aTHX,

typedef void (*XSUBADDR_t)(pTHX_ CV *);
typedef void (*XSINIT_t)(pTHX);
typedef void (*ATEXIT_t)(pTHX_ void *);
typedef void (*DESTRUCTORFUNC_t)(pTHX_ void *);
typedef void (*DESTRUCTORFUNC_NOCONTEXT_t)(void *);
typedef void (*SVFUNC_t)(pTHX_ SV *);
typedef I32 (*SVCOMPARE_t)(pTHX_ SV *const, SV *const);
typedef OP *(*Perl_ppaddr_t)(pTHX);
typedef OP *(*Perl_check_t)(pTHX_ OP *);
typedef OP *(*Perl_call_checker)(pTHX_ OP *, GV *, SV *);

typedef enum {
    SVt_NULL, SVt_IV, SVt_NV, SVt_PV, SVt_INVLIST, SVt_PVIV, SVt_PVNV, SVt_PVMG, SVt_REGEXP, SVt_PVGV, SVt_PVLV,
    SVt_PVAV, SVt_PVHV, SVt_PVCV, SVt_PVFM, SVt_PVIO, SVt_PVOBJ, SVt_LAST
} svtype;

typedef union any {
    void *any_ptr;
    SV *any_sv, **any_svp;
    GV *any_gv;
    AV *any_av;
    HV *any_hv;
    OP *any_op;
    char *any_pv, **any_pvp;
    I32 any_i32;
    U32 any_u32;
    IV any_iv;
    UV any_uv;
    long any_long;
    bool any_bool;
    Size_t any_size;
    SSize_t any_ssize;
    STRLEN any_strlen;
    DESTRUCTORFUNC_NOCONTEXT_t any_dptr;
    DESTRUCTORFUNC_t any_dxptr;
} ANY;

/* The kinds of object, the flags that all have, and the tags of a scalar's value. */
enum { KESHI_SCALAR, KESHI_ARRAY, KESHI_HASH, KESHI_CODE, KESHI_GLOB, KESHI_IO, KESHI_ARENA = 0xff };
enum { KESHI_MAGIC = 1, KESHI_READ_ONLY = 2, KESHI_WEAK = 4, KESHI_WATCHED = 0x10, KESHI_FOREIGN = 0x8000 };
enum {
    KESHI_UNDEF,
    KESHI_FALSE = 2,
    KESHI_TRUE,
    KESHI_INT,
    KESHI_FLOAT = 6,
    KESHI_STR = 11,
    KESHI_NUMIFIED,
    KESHI_RICH
};
enum { KESHI_GLOB_VALUE = 14, KESHI_CELL, KESHI_FIRST_REFERENCE };

enum { KESHI_LENT = 1, KESHI_OPEN = 2 };

struct keshi_extra { struct keshi_fields *fields; };

#define KESHI_HEAD \
    U32 sv_refcnt; U16 keshi_bits; U8 keshi_kind; U8 keshi_marks; void *keshi_class; struct keshi_extra *keshi_extra

/* A string. Its bytes follow, after those that have been skipped. */
struct hek {
    U32 keshi_count, keshi_hash, keshi_length, keshi_skipped, keshi_capacity_and_flag;
};

/* The fields of perl's scalars, which macros may assign to. Keshi reads them back before it next needs the value. */
struct keshi_mirror {
    void *release;
    U32 flags;
    IV iv;
    NV nv;
    char *pv;
    STRLEN cur, len;
    SV *rv;
    void *any;
};

struct sv {
    KESHI_HEAD;
    U64 keshi_tag;
    union {
        IV svu_iv;
        UV svu_uv;
        NV svu_nv;
        SV *svu_rv;
        HEK *keshi_text;
    } sv_u;
    struct keshi_mirror *keshi_mirror;
};

struct av { KESHI_HEAD; void *keshi_first; U32 keshi_length, keshi_capacity; };
struct hv { KESHI_HEAD; HE *keshi_first; U32 keshi_used, keshi_capacity, keshi_live, keshi_cursor; };
struct cv { KESHI_HEAD; U32 keshi_depth; };
struct gv { KESHI_HEAD; void *keshi_slots; GP *keshi_gp; };
struct io { KESHI_HEAD; };
struct p5rx { KESHI_HEAD; };

struct gp { void *keshi_origin; SV *gp_sv; CV *gp_cv; HV *gp_hv; AV *gp_av; IO *gp_io; CV *gp_form; };
struct he { HEK *hent_hek; U64 keshi_tag; union { SV *hent_val; Size_t hent_refcount; } he_valu; };

/* What only C keeps about an object. */
struct keshi_fields {
    MAGIC *magic;
    XSUBADDR_t function;
    ANY any;
    char *file;
    SV *target;
    STRLEN target_offset, target_length;
    U32 magic_flags, code_flags;
    char lvalue_type;
};

/* For code that takes the size or the offsets of perl's bodies. Nothing has these types. */
typedef struct xpv { HV *xmg_stash; MAGIC *xmg_magic; STRLEN xpv_cur, xpv_len; } XPV;
typedef struct xpviv { HV *xmg_stash; MAGIC *xmg_magic; STRLEN xpv_cur, xpv_len; IV xiv_iv; } XPVIV;

#endif
