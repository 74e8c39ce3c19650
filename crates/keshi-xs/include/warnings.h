/* Categories of warnings, numbered as in %warnings::Offsets, and the tests of whether they are on. */
#ifndef KESHI_WARNINGS_H
#define KESHI_WARNINGS_H

#define WARN_ALL 0
#define WARN_CLOSURE 1
#define WARN_DEPRECATED 2
#define WARN_EXITING 3
#define WARN_GLOB 4
#define WARN_IO 5
#define WARN_CLOSED 6
#define WARN_EXEC 7
#define WARN_LAYER 8
#define WARN_NEWLINE 9
#define WARN_PIPE 10
#define WARN_UNOPENED 11
#define WARN_MISC 12
#define WARN_NUMERIC 13
#define WARN_ONCE 14
#define WARN_OVERFLOW 15
#define WARN_PACK 16
#define WARN_PORTABLE 17
#define WARN_RECURSION 18
#define WARN_REDEFINE 19
#define WARN_REGEXP 20
#define WARN_SEVERE 21
#define WARN_DEBUGGING 22
#define WARN_INPLACE 23
#define WARN_INTERNAL 24
#define WARN_MALLOC 25
#define WARN_SIGNAL 26
#define WARN_SUBSTR 27
#define WARN_SYNTAX 28
#define WARN_AMBIGUOUS 29
#define WARN_BAREWORD 30
#define WARN_DIGIT 31
#define WARN_PARENTHESIS 32
#define WARN_PRECEDENCE 33
#define WARN_PRINTF 34
#define WARN_PROTOTYPE 35
#define WARN_QW 36
#define WARN_RESERVED 37
#define WARN_SEMICOLON 38
#define WARN_TAINT 39
#define WARN_THREADS 40
#define WARN_UNINITIALIZED 41
#define WARN_UNPACK 42
#define WARN_UNTIE 43
#define WARN_UTF8 44
#define WARN_VOID 45
#define WARN_IMPRECISION 46
#define WARN_ILLEGALPROTO 47
#define WARN_DEPRECATED__UNICODE_PROPERTY_NAME 48
#define WARN_NON_UNICODE 49
#define WARN_NONCHAR 50
#define WARN_SURROGATE 51
#define WARN_EXPERIMENTAL 52
#define WARN_EXPERIMENTAL__REGEX_SETS 53
#define WARN_SYSCALLS 54
#define WARN_EXPERIMENTAL__RE_STRICT 55
#define WARN_EXPERIMENTAL__REFALIASING 56
#define WARN_LOCALE 57
#define WARN_MISSING 58
#define WARN_REDUNDANT 59
#define WARN_EXPERIMENTAL__DECLARED_REFS 60
#define WARN_DEPRECATED__DOT_IN_INC 61
#define WARN_SHADOW 62
#define WARN_EXPERIMENTAL__PRIVATE_USE 63
#define WARN_EXPERIMENTAL__UNIPROP_WILDCARDS 64
#define WARN_EXPERIMENTAL__VLB 65
#define WARN_EXPERIMENTAL__TRY 66
#define WARN_EXPERIMENTAL__ARGS_ARRAY_WITH_SIGNATURES 67
#define WARN_EXPERIMENTAL__BUILTIN 68
#define WARN_EXPERIMENTAL__DEFER 69
#define WARN_EXPERIMENTAL__EXTRA_PAIRED_DELIMITERS 70
#define WARN_SCALAR 71
#define WARN_DEPRECATED__VERSION_DOWNGRADE 72
#define WARN_DEPRECATED__DELIMITER_WILL_BE_PAIRED 73
#define WARN_EXPERIMENTAL__CLASS 74
#define WARN_DEPRECATED__SUBSEQUENT_USE_VERSION 75
#define WARN_EXPERIMENTAL__KEYWORD_ALL 76
#define WARN_EXPERIMENTAL__KEYWORD_ANY 77
#define WARN_EXPERIMENTAL__ENHANCED_XX 78
#define WARN_EXPERIMENTAL__SIGNATURE_NAMED_PARAMETERS 79
#define WARN_MISSING_IMPORT 80

/* Bits of PL_dowarn. */
#define G_WARN_OFF 0
#define G_WARN_ON 1
#define G_WARN_ALL_ON 2
#define G_WARN_ALL_OFF 4
#define G_WARN_ONCE 8
#define G_WARN_ALL_MASK (G_WARN_ALL_ON | G_WARN_ALL_OFF)
#define isWARN_ONCE (PL_dowarn & (G_WARN_ON | G_WARN_ONCE))

/* Up to four categories travel in one word, a byte each. */
#define WARNshift 8
#define packWARN(a) (a)
#define packWARN2(a, b) ((a) | (b) << WARNshift)
#define packWARN3(a, b, c) packWARN2(a, packWARN2(b, c))
#define packWARN4(a, b, c, d) packWARN2(a, packWARN3(b, c, d))
#define unpackWARN1(word) ((U8)(word))
#define unpackWARN2(word) ((U8)((word) >> 8))
#define unpackWARN3(word) ((U8)((word) >> 16))
#define unpackWARN4(word) ((U8)((word) >> 24))
#define ckWARN(a) Perl_ckwarn(aTHX_ packWARN(a))
#define ckWARN2(a, b) Perl_ckwarn(aTHX_ packWARN2(a, b))
#define ckWARN3(a, b, c) Perl_ckwarn(aTHX_ packWARN3(a, b, c))
#define ckWARN4(a, b, c, d) Perl_ckwarn(aTHX_ packWARN4(a, b, c, d))
#define ckWARN_d(a) Perl_ckwarn_d(aTHX_ packWARN(a))
#define ckWARN2_d(a, b) Perl_ckwarn_d(aTHX_ packWARN2(a, b))
#define ckWARN3_d(a, b, c) Perl_ckwarn_d(aTHX_ packWARN3(a, b, c))
#define ckWARN4_d(a, b, c, d) Perl_ckwarn_d(aTHX_ packWARN4(a, b, c, d))

#endif
