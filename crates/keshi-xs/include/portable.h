/* What everything else is written in: system headers, scalar types, and ways to talk to the compiler. */
#ifndef KESHI_PORTABLE_H
#define KESHI_PORTABLE_H

/* Extensions count on their assertions being off unless they ask for them. */
#if !defined(DEBUGGING) && !defined(NDEBUG)
#define NDEBUG 1
#endif

/* Extensions use these without including them. */
#include <arpa/inet.h>
#include <assert.h>
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <grp.h>
#include <inttypes.h>
#include <langinfo.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <netdb.h>
#include <netinet/in.h>
#include <pthread.h>
#include <pwd.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/types.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

typedef I8TYPE I8;
typedef U8TYPE U8;
typedef I16TYPE I16;
typedef U16TYPE U16;
typedef I32TYPE I32;
typedef U32TYPE U32;
typedef I64TYPE I64;
typedef U64TYPE U64;
typedef IVTYPE IV;
typedef UVTYPE UV;
typedef NVTYPE NV;
typedef size_t STRLEN;
typedef U32 line_t;
typedef int_fast8_t PERL_INT_FAST8_T;
typedef int_fast16_t PERL_INT_FAST16_T;
typedef uint_fast8_t PERL_UINT_FAST8_T;
typedef uint_fast16_t PERL_UINT_FAST16_T;
typedef intmax_t PERL_INTMAX_T;
typedef uintmax_t PERL_UINTMAX_T;
typedef siginfo_t Siginfo_t;
typedef void (*Sighandler1_t)(int);
typedef void (*Sighandler3_t)(int, Siginfo_t *, void *);
typedef Sighandler1_t Sighandler_t;
typedef struct sigaction Sigsave_t;
typedef enum { UTF8NESS_UNKNOWN = -1, UTF8NESS_NO, UTF8NESS_IMMATERIAL, UTF8NESS_YES } utf8ness_t;
typedef struct ptr_tbl_ent {
    struct ptr_tbl_ent *next;
    const void *oldval;
    void *newval;
} PTR_TBL_ENT_t;
typedef struct ptr_tbl {
    PTR_TBL_ENT_t **tbl_ary;
    UV tbl_max, tbl_items;
} PTR_TBL_t;
#define MEM_SIZE Size_t
#define WIDEST_UTYPE U64
#define PTRV UV
#define ASCIIish
#define IV_IS_QUAD
#define UV_IS_QUAD
#undef TRUE
#undef FALSE
#define TRUE (1)
#define FALSE (0)

/* Limits. */
#define I8_MIN INT8_MIN
#define I8_MAX INT8_MAX
#define U8_MIN 0
#define U8_MAX UINT8_MAX
#define I16_MIN INT16_MIN
#define I16_MAX INT16_MAX
#define U16_MIN 0
#define U16_MAX UINT16_MAX
#define I32_MIN INT32_MIN
#define I32_MAX INT32_MAX
#define U32_MIN 0
#define U32_MAX UINT32_MAX
#define PERL_SHORT_MIN SHRT_MIN
#define PERL_SHORT_MAX SHRT_MAX
#define PERL_USHORT_MIN 0U
#define PERL_USHORT_MAX USHRT_MAX
#define PERL_INT_MIN INT_MIN
#define PERL_INT_MAX INT_MAX
#define PERL_UINT_MIN 0U
#define PERL_UINT_MAX UINT_MAX
#define PERL_LONG_MIN LONG_MIN
#define PERL_LONG_MAX LONG_MAX
#define PERL_ULONG_MIN 0U
#define PERL_ULONG_MAX ULONG_MAX
#define PERL_QUAD_MIN LONG_MIN
#define PERL_QUAD_MAX LONG_MAX
#define PERL_UQUAD_MIN 0U
#define PERL_UQUAD_MAX ULONG_MAX
#define PERL_UCHAR_MIN 0
#define PERL_UCHAR_MAX UCHAR_MAX
#define IV_MIN LONG_MIN
#define IV_MAX LONG_MAX
#define UV_MIN 0UL
#define UV_MAX ULONG_MAX
#define IV_BITS 64
#define UV_BITS 64
#define Size_t_MAX SIZE_MAX
#define SSize_t_MAX LONG_MAX
#define MEM_SIZE_MAX SIZE_MAX
#define NOLINE ((line_t)U32_MAX)
#define BIT_DIGITS(bits) ((bits) * 146 / 485 + 1)
#define TYPE_DIGITS(type) BIT_DIGITS(sizeof(type) * 8)
#define TYPE_CHARS(type) (TYPE_DIGITS(type) + 2)
#define IV_DIG BIT_DIGITS(IV_BITS)
#define UV_DIG BIT_DIGITS(UV_BITS)

/* Versions. A last part of '*' stands for every release of the series. */
#define PERL_VERSION_MAJOR PERL_REVISION
#define PERL_VERSION_MINOR PERL_VERSION
#define PERL_VERSION_PATCH PERL_SUBVERSION
#define KESHI_VERSION_ORDER(major, minor, patch) \
    ((PERL_REVISION - (major)) * 1000000 + (PERL_VERSION - (minor)) * 1000 + \
     ((patch) == '*' ? 0 : PERL_SUBVERSION - (patch)))
#define PERL_VERSION_EQ(major, minor, patch) (KESHI_VERSION_ORDER(major, minor, patch) == 0)
#define PERL_VERSION_NE(major, minor, patch) (KESHI_VERSION_ORDER(major, minor, patch) != 0)
#define PERL_VERSION_LT(major, minor, patch) (KESHI_VERSION_ORDER(major, minor, patch) < 0)
#define PERL_VERSION_LE(major, minor, patch) (KESHI_VERSION_ORDER(major, minor, patch) <= 0)
#define PERL_VERSION_GT(major, minor, patch) (KESHI_VERSION_ORDER(major, minor, patch) > 0)
#define PERL_VERSION_GE(major, minor, patch) (KESHI_VERSION_ORDER(major, minor, patch) >= 0)
#define KESHI_DOTTED(major, minor, patch) STRINGIFY(major) "." STRINGIFY(minor) "." STRINGIFY(patch)
#define PERL_VERSION_STRING KESHI_DOTTED(PERL_REVISION, PERL_VERSION, PERL_SUBVERSION)
#define PERL_API_VERSION_STRING KESHI_DOTTED(PERL_API_REVISION, PERL_API_VERSION, PERL_API_SUBVERSION)

/* Linkage. */
#ifdef __cplusplus
#define EXTERN_C extern "C"
#define START_EXTERN_C extern "C" {
#define END_EXTERN_C }
#else
#define EXTERN_C extern
#define START_EXTERN_C
#define END_EXTERN_C
#endif
#define STATIC static
#define VOL volatile
#define PERL_STATIC_INLINE static __inline__
#define PERL_STATIC_FORCE_INLINE static __inline__ __attribute__((__always_inline__))
#define PERL_STATIC_NO_RET static
#define PERL_STATIC_INLINE_NO_RET PERL_STATIC_INLINE
#define PERL_STATIC_FORCE_INLINE_NO_RET PERL_STATIC_FORCE_INLINE
#define PERL_THREAD_LOCAL __thread
#ifndef PERL_CALLCONV
#ifdef __cplusplus
#define PERL_CALLCONV extern "C"
#else
#define PERL_CALLCONV
#endif
#endif
#define PERL_CALLCONV_NO_RET PERL_CALLCONV
#define CAN_PROTOTYPE
#define STANDARD_C 1
#ifndef _
#define _(parameters) parameters
#endif
#define CPERLscope(name) name
#define CALL_FPTR(function) (*function)
#define MEMBER_TO_FPTR(name) name

/* Attributes and diagnostics. */
#define __attribute__always_inline__ __attribute__((__always_inline__))
#define __attribute__deprecated__ __attribute__((__deprecated__))
#define __attribute__format__(kind, pattern, first) __attribute__((__format__(kind, pattern, first)))
#define __attribute__format__null_ok__ __attribute__format__
#define __attribute__malloc__ __attribute__((__malloc__))
#define __attribute__nonnull__(index) __attribute__((__nonnull__(index)))
#define __attribute__noreturn__ __attribute__((__noreturn__))
#define __attribute__pure__ __attribute__((__pure__))
#define __attribute__unused__ __attribute__((__unused__))
#define __attribute__visibility__(kind) __attribute__((__visibility__(kind)))
#define __attribute__warn_unused_result__ __attribute__((__warn_unused_result__))
#define PERL_UNUSED_DECL __attribute__unused__
#define PERL_UNUSED_VAR(name) ((void)sizeof(name))
#define PERL_UNUSED_ARG(name) ((void)sizeof(name))
#define PERL_UNUSED_CONTEXT PERL_UNUSED_ARG(my_perl)
#define PERL_UNUSED_RESULT(call) do { __typeof__(call) keshi_result PERL_UNUSED_DECL = (call); } while (0)
#define GCC_DIAG_PRAGMA(words) _Pragma(#words)
#define GCC_DIAG_IGNORE(warning) _Pragma("GCC diagnostic push") GCC_DIAG_PRAGMA(GCC diagnostic ignored #warning)
#define GCC_DIAG_RESTORE _Pragma("GCC diagnostic pop")
#ifdef __clang__
#define CLANG_DIAG_IGNORE(warning) GCC_DIAG_IGNORE(warning)
#define CLANG_DIAG_RESTORE GCC_DIAG_RESTORE
#else
#define PERL_IS_GCC 1
#define CLANG_DIAG_IGNORE(warning)
#define CLANG_DIAG_RESTORE
#endif
#define MSVC_DIAG_IGNORE(warning)
#define MSVC_DIAG_RESTORE
#define GCC_DIAG_IGNORE_DECL(warning) GCC_DIAG_IGNORE(warning) dNOOP
#define GCC_DIAG_RESTORE_DECL GCC_DIAG_RESTORE dNOOP
#define GCC_DIAG_IGNORE_STMT(warning) GCC_DIAG_IGNORE(warning) NOOP
#define GCC_DIAG_RESTORE_STMT GCC_DIAG_RESTORE NOOP
#define CLANG_DIAG_IGNORE_DECL(warning) CLANG_DIAG_IGNORE(warning) dNOOP
#define CLANG_DIAG_RESTORE_DECL CLANG_DIAG_RESTORE dNOOP
#define CLANG_DIAG_IGNORE_STMT(warning) CLANG_DIAG_IGNORE(warning) NOOP
#define CLANG_DIAG_RESTORE_STMT CLANG_DIAG_RESTORE NOOP
#define MSVC_DIAG_IGNORE_DECL(warning) MSVC_DIAG_IGNORE(warning) dNOOP
#define MSVC_DIAG_RESTORE_DECL MSVC_DIAG_RESTORE dNOOP
#define MSVC_DIAG_IGNORE_STMT(warning) MSVC_DIAG_IGNORE(warning) NOOP
#define MSVC_DIAG_RESTORE_STMT MSVC_DIAG_RESTORE NOOP
#if !defined(__cplusplus) && !defined(__STRICT_ANSI__) && !defined(PERL_GCC_BRACE_GROUPS_FORBIDDEN)
#define PERL_USE_GCC_BRACE_GROUPS
#endif

/* Statements, hints and assertions. */
#define STMT_START do
#define STMT_END while (0)
#define NOOP ((void)0)
#define dNOOP struct keshi_nothing
#define cBOOL(value) ((bool)!!(value))
#define EXPECT(value, usual) __builtin_expect(value, usual)
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define NOT_REACHED __builtin_unreachable()
#define NORETURN_FUNCTION_END NOT_REACHED
#define Perl_assert(condition) assert(condition)
#ifdef DEBUGGING
#define assert_(condition) assert(condition),
#define PERL_DEB(code) code
#define PERL_DEB2(code, otherwise) code
#else
#define assert_(condition)
#define PERL_DEB(code)
#define PERL_DEB2(code, otherwise) otherwise
#endif
#define __ASSERT_(condition) assert_(condition)
#define STATIC_ASSERT_DECL(condition) \
    typedef char CAT2(keshi_assertion_, __COUNTER__)[(condition) ? 1 : -1] PERL_UNUSED_DECL
#define STATIC_ASSERT_STMT(condition) do { STATIC_ASSERT_DECL(condition); } while (0)
#define STATIC_ASSERT_EXPR(condition) ((void)sizeof(char[(condition) ? 1 : -1]))

/* Tokens, literals and casts. */
#define KESHI_QUOTE(token) #token
#define KESHI_PASTE(left, right) left##right
#define STRINGIFY(token) KESHI_QUOTE(token)
#define CAT2(left, right) KESHI_PASTE(left, right)
#define ASSERT_IS_LITERAL(text) ("" text "")
#define STR_WITH_LEN(text) ASSERT_IS_LITERAL(text), (sizeof(text) - 1)
#define C_ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define C_ARRAY_END(array) ((array) + C_ARRAY_LENGTH(array))
#define STRUCT_OFFSET(type, member) offsetof(type, member)
#define Perl_va_copy(from, to) __builtin_va_copy(to, from)
#define INT2PTR(type, number) (type)(number)
#define NUM2PTR(type, number) (type)(PTRV)(number)
#define PTR2IV(pointer) ((IV)(pointer))
#define PTR2UV(pointer) ((UV)(pointer))
#define PTR2NV(pointer) ((NV)(PTRV)(pointer))
#define PTR2nat(pointer) ((PTRV)(pointer))
#define PTR2ul(pointer) ((unsigned long)(pointer))
#define DPTR2FPTR(type, pointer) ((type)PTR2nat(pointer))
#define FPTR2DPTR(type, pointer) ((type)PTR2nat(pointer))

/* Perl's own conversions. They are spelled as pointers, so that a compiler's check of the format passes. */
#define UVf UVuf
#define LINE_Tf U32uf
#define SVf "-p"
#define SVf_(limit) "-" STRINGIFY(limit) "p"
#define SVf32 SVf_(32)
#define SVf256 SVf_(256)
#define PVf_QUOTEDPREFIX "1p"
#define HEKf "2p"
#define HEKf256 "3p"
#define UTF8f "d%" UVuf "%4p"
#define SVf_QUOTEDPREFIX "5p"
#define HvNAMEf "6p"
#define HEKf_QUOTEDPREFIX "7p"
#define HEKf256_QUOTEDPREFIX "8p"
#define UTF8f_QUOTEDPREFIX "d%" UVuf "%9p"
#define HvNAMEf_QUOTEDPREFIX "10p"
#define SVfARG(sv) ((void *)(sv))
#define HEKfARG(key) ((void *)(key))
#define HvNAMEfARG(stash) ((void *)(stash))
#define UTF8fARG(is_utf8, length, text) (int)cBOOL(is_utf8), (UV)(length), (void *)(text)

#include "host.h"

#endif
