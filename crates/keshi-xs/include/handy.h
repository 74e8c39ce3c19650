/* Memory and C strings. Memory is the C library's, since extensions mix these macros with malloc and free. */
#ifndef KESHI_HANDY_H
#define KESHI_HANDY_H

#include "characters.h"

PERL_STATIC_INLINE Size_t keshi_bytes_for(Size_t count, Size_t each) {
    Size_t bytes;
    if (UNLIKELY(__builtin_mul_overflow(count, each, &bytes))) Perl_croak_memory_wrap();
    return bytes;
}
#define KESHI_BYTES(count, type) keshi_bytes_for((Size_t)(count), sizeof(type))
#define MEM_WRAP_CHECK(count, type) ((void)KESHI_BYTES(count, type))
#define MEM_WRAP_CHECK_(count, type) MEM_WRAP_CHECK(count, type),

#define safemalloc Perl_safesysmalloc
#define safecalloc Perl_safesyscalloc
#define saferealloc Perl_safesysrealloc
#define safefree Perl_safesysfree
#define Newxc(pointer, count, type, cast) (pointer = (cast *)Perl_safesysmalloc(KESHI_BYTES(count, type)))
#define Newx(pointer, count, type) Newxc(pointer, count, type, type)
#define Newxz(pointer, count, type) (pointer = (type *)Perl_safesyscalloc(KESHI_BYTES(count, type), 1))
#define Renewc(pointer, count, type, cast) \
    (pointer = (cast *)Perl_safesysrealloc((void *)(pointer), KESHI_BYTES(count, type)))
#define Renew(pointer, count, type) Renewc(pointer, count, type, type)
#define Safefree(pointer) Perl_safesysfree((void *)(pointer))

#define CopyD(from, to, count, type) memcpy((void *)(to), (const void *)(from), KESHI_BYTES(count, type))
#define MoveD(from, to, count, type) memmove((void *)(to), (const void *)(from), KESHI_BYTES(count, type))
#define ZeroD(to, count, type) memset((void *)(to), 0, KESHI_BYTES(count, type))
#define Copy(from, to, count, type) ((void)CopyD(from, to, count, type))
#define Move(from, to, count, type) ((void)MoveD(from, to, count, type))
#define Zero(to, count, type) ((void)ZeroD(to, count, type))
#define NewCopy(from, to, count, type) do { Newx(to, count, type); Copy(from, to, count, type); } while (0)
#define StructCopy(from, to, type) (*(type *)(to) = *(type *)(from))
#define memzero(to, length) memset(to, 0, length)
#define PoisonWith(to, count, type, byte) ((void)memset((void *)(to), (U8)(byte), KESHI_BYTES(count, type)))
#define PoisonNew(to, count, type) PoisonWith(to, count, type, 0xAB)
#define PoisonFree(to, count, type) PoisonWith(to, count, type, 0xEF)
#define Poison PoisonFree

#define strEQ(left, right) (strcmp(left, right) == 0)
#define strNE(left, right) (strcmp(left, right) != 0)
#define strLT(left, right) (strcmp(left, right) < 0)
#define strLE(left, right) (strcmp(left, right) <= 0)
#define strGT(left, right) (strcmp(left, right) > 0)
#define strGE(left, right) (strcmp(left, right) >= 0)
#define memEQ(left, right, length) (memcmp((const void *)(left), (const void *)(right), length) == 0)
#define memNE(left, right, length) (memcmp((const void *)(left), (const void *)(right), length) != 0)
#define memLT(left, right, length) (memcmp((const void *)(left), (const void *)(right), length) < 0)
#define memLE(left, right, length) (memcmp((const void *)(left), (const void *)(right), length) <= 0)
#define memGT(left, right, length) (memcmp((const void *)(left), (const void *)(right), length) > 0)
#define memGE(left, right, length) (memcmp((const void *)(left), (const void *)(right), length) >= 0)
#define strnEQ(left, right, length) (strncmp(left, right, length) == 0)
#define strnNE(left, right, length) (strncmp(left, right, length) != 0)
#define memEQs(text, length, literal) \
    ((Size_t)(length) == sizeof(literal) - 1 && memEQ(text, ASSERT_IS_LITERAL(literal), sizeof(literal) - 1))
#define memNEs(text, length, literal) (!memEQs(text, length, literal))
#define memCHRs(literal, byte) ((const char *)memchr(ASSERT_IS_LITERAL(literal), byte, sizeof(literal) - 1))
#define savepvs(literal) Perl_savepvn(aTHX_ STR_WITH_LEN(literal))
#define savesharedpvs(literal) Perl_savesharedpvn(aTHX_ STR_WITH_LEN(literal))
#define my_sprintf sprintf
#define my_strnlen strnlen
#define IS_SAFE_SYSCALL is_safe_syscall
#define IS_SAFE_PATHNAME(text, length, operation) is_safe_syscall(text, length, "pathname", operation)

/* FNV-1a. */
PERL_STATIC_INLINE U32 keshi_hash_bytes(const U8 *bytes, STRLEN length) {
    U32 hash = 2166136261U;
    while (length--) hash = (hash ^ *bytes++) * 16777619U;
    return hash;
}
#define PERL_HASH(hash, text, length) ((hash) = keshi_hash_bytes((const U8 *)(text), (length)))

/* Deprecated spellings. The first argument of the allocators was a tag for finding leaks. */
#define New(tag, pointer, count, type) Newx(pointer, count, type)
#define Newz(tag, pointer, count, type) Newxz(pointer, count, type)
#define Newc(tag, pointer, count, type, cast) Newxc(pointer, count, type, cast)
#define NEWSV(tag, length) newSV(length)
#define Null(type) ((type)NULL)
#define Nullch Null(char *)
#define Nullfp Null(PerlIO *)
#define Nullsv Null(SV *)
#define Nullav Null(AV *)
#define Nullhv Null(HV *)
#define Nullcv Null(CV *)
#define Nullgv Null(GV *)
#define Nullhe Null(HE *)
#define Nullop Null(OP *)

#endif
