/* Patterns. C can compile and match them, but cannot be an engine. */
#ifndef KESHI_REGEXP_H
#define KESHI_REGEXP_H

typedef struct regexp_paren_pair { SSize_t start, end; } regexp_paren_pair;

/* The offsets are those of the last match by pregexec. */
struct regexp {
    U32 extflags, nparens;
    regexp_paren_pair *offs;
    char *keshi_source;
    STRLEN keshi_source_length;
};

typedef enum {
    REGEX_DEPENDS_CHARSET, REGEX_LOCALE_CHARSET, REGEX_UNICODE_CHARSET, REGEX_ASCII_RESTRICTED_CHARSET,
    REGEX_ASCII_MORE_RESTRICTED_CHARSET
} regex_charset;

#define RXf_PMf_STD_PMMOD_SHIFT 0
#define RXf_PMf_MULTILINE 0x01
#define RXf_PMf_SINGLELINE 0x02
#define RXf_PMf_FOLD 0x04
#define RXf_PMf_EXTENDED 0x08
#define RXf_PMf_EXTENDED_MORE 0x10
#define RXf_PMf_NOCAPTURE 0x20
#define RXf_PMf_KEEPCOPY 0x40
#define RXf_PMf_CHARSET 0x380
#define RXf_PMf_STD_PMMOD 0x3f
#define RXf_PMf_COMPILETIME 0x3ff
#define PMf_MULTILINE RXf_PMf_MULTILINE
#define PMf_SINGLELINE RXf_PMf_SINGLELINE
#define PMf_FOLD RXf_PMf_FOLD
#define PMf_EXTENDED RXf_PMf_EXTENDED
#define PMf_EXTENDED_MORE RXf_PMf_EXTENDED_MORE
#define PMf_NOCAPTURE RXf_PMf_NOCAPTURE
#define PMf_KEEPCOPY RXf_PMf_KEEPCOPY
#define STD_PAT_MODS "msixxn"
#define INT_PAT_MODS STD_PAT_MODS "p"
#define MAX_CHARSET_NAME_LENGTH 2
#define get_regex_charset(flags) ((regex_charset)(((flags) & RXf_PMf_CHARSET) >> 7))
#define set_regex_charset(flags, set) (*(flags) = (*(flags) & ~RXf_PMf_CHARSET) | (set) << 7)

#define ReANY(rx) Perl_keshi_regexp(KESHI_SV(rx))
#define RX_EXTFLAGS(rx) (ReANY(rx)->extflags)
#define RX_COMPFLAGS(rx) RX_EXTFLAGS(rx)
#define RX_NPARENS(rx) (ReANY(rx)->nparens)
#define RX_PRECOMP(rx) (ReANY(rx)->keshi_source)
#define RX_PRECOMP_const(rx) ((const char *)RX_PRECOMP(rx))
#define RX_PRELEN(rx) (ReANY(rx)->keshi_source_length)
#define RX_WRAPPED(rx) SvPVX(rx)
#define RX_WRAPLEN(rx) SvCUR(rx)
#define RX_UTF8(rx) SvUTF8(rx)
#define RX_OFFS(rx) (ReANY(rx)->offs)
#define RX_OFFSp(rx) RX_OFFS(rx)
#define RX_OFFS_START(rx, group) (RX_OFFS(rx)[group].start)
#define RX_OFFS_END(rx, group) (RX_OFFS(rx)[group].end)
#define RX_OFFS_VALID(rx, group) (RX_OFFS_END(rx, group) != -1)
#define SvRX(sv) get_re_arg(sv)
#define SvRXOK(sv) (get_re_arg(sv) != NULL)
#define isREGEXP(sv) (SvTYPE(sv) == SVt_REGEXP)
#define ReREFCNT_inc(rx) ((REGEXP *)SvREFCNT_inc(rx))
#define ReREFCNT_dec(rx) SvREFCNT_dec(rx)
#define pregfree(rx) SvREFCNT_dec(rx)
#define re_compile(source, flags) pregcomp(source, flags)
#define CALLREGCOMP(source, flags) pregcomp(source, flags)

#endif
