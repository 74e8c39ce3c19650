/* Perl's UTF-8, which also spells surrogates and, with the start bytes FE and FF, every number up to IV_MAX. */
#ifndef KESHI_UTF8_H
#define KESHI_UTF8_H

#define UTF8_MAXBYTES 13
#define UTF8_MAXLEN UTF8_MAXBYTES
#define UTF8_MAXBYTES_CASE UTF8_MAXBYTES
#define UTF8_MAX_FOLD_CHAR_EXPAND 3
#define MAX_UNICODE_UTF8_BYTES 4
#define PERL_UNICODE_MAX 0x10FFFF
#define MAX_LEGAL_CP ((UV)IV_MAX)
#define UNICODE_SURROGATE_FIRST 0xD800
#define UNICODE_SURROGATE_LAST 0xDFFF
#define UNICODE_BYTE_ORDER_MARK 0xFEFF
#define UNICODE_REPLACEMENT 0xFFFD
#define BOM_UTF8 "\xEF\xBB\xBF"
#define REPLACEMENT_CHARACTER_UTF8 "\xEF\xBF\xBD"

/* The native character set is Unicode. */
#define NATIVE_TO_UNI(c) ((UV)(c))
#define UNI_TO_NATIVE(c) ((UV)(c))
#define NATIVE_TO_LATIN1(c) ((U8)(c))
#define LATIN1_TO_NATIVE(c) ((U8)(c))
#define NATIVE_TO_ASCII(c) ((U8)(c))
#define ASCII_TO_NATIVE(c) ((U8)(c))
#define NATIVE_TO_UTF(c) ((U8)(c))
#define UTF_TO_NATIVE(c) ((U8)(c))
#define NATIVE_UTF8_TO_I8(c) ((U8)(c))
#define I8_TO_NATIVE_UTF8(c) ((U8)(c))

/* Code points. */
PERL_STATIC_INLINE unsigned keshi_utf8_size(UV c) {
    return c < 0x80 ? 1 : c >> 36 ? UTF8_MAXBYTES : (unsigned)(67 - __builtin_clzl(c)) / 5;
}
PERL_STATIC_INLINE bool keshi_is_noncharacter(UV c) {
    return c <= PERL_UNICODE_MAX && ((c & 0xFFFE) == 0xFFFE || inRANGE(c, 0xFDD0, 0xFDEF));
}
#define UVCHR_SKIP(c) keshi_utf8_size((UV)(c))
#define UNISKIP UVCHR_SKIP
#define OFFUNISKIP UVCHR_SKIP
#define NATIVE_SKIP UVCHR_SKIP
#define UVCHR_IS_INVARIANT(c) ((UV)(c) < 0x80)
#define UNI_IS_INVARIANT UVCHR_IS_INVARIANT
#define OFFUNI_IS_INVARIANT UVCHR_IS_INVARIANT
#define NATIVE_IS_INVARIANT UVCHR_IS_INVARIANT
#define NATIVE_BYTE_IS_INVARIANT UVCHR_IS_INVARIANT
#define UNICODE_IS_SURROGATE(c) inRANGE((UV)(c), UNICODE_SURROGATE_FIRST, UNICODE_SURROGATE_LAST)
#define UNICODE_IS_NONCHAR(c) keshi_is_noncharacter((UV)(c))
#define UNICODE_IS_SUPER(c) ((UV)(c) > PERL_UNICODE_MAX)
#define UNICODE_IS_PERL_EXTENDED(c) ((UV)(c) > 0x7FFFFFFF)
#define UNICODE_IS_REPLACEMENT(c) ((UV)(c) == UNICODE_REPLACEMENT)
#define UNICODE_IS_BYTE_ORDER_MARK(c) ((UV)(c) == UNICODE_BYTE_ORDER_MARK)

/* Bytes. */
#define KESHI_4(n) n, n, n, n
#define KESHI_16(n) KESHI_4(n), KESHI_4(n), KESHI_4(n), KESHI_4(n)
#define KESHI_64(n) KESHI_16(n), KESHI_16(n), KESHI_16(n), KESHI_16(n)
static const U8 PL_utf8skip[256] PERL_UNUSED_DECL = {
    KESHI_64(1), KESHI_64(1), KESHI_64(1), KESHI_16(2), KESHI_16(2), KESHI_16(3),
    KESHI_4(4), KESHI_4(4), KESHI_4(5), 6, 6, 7, UTF8_MAXBYTES
};
#define UTF8SKIP(s) PL_utf8skip[*(const U8 *)(s)]
#define UTF8_SKIP UTF8SKIP
#define UTF8_CHK_SKIP(s) (*(s) ? strnlen((const char *)(s), UTF8SKIP(s)) : 1)
#define UTF8_SAFE_SKIP(s, end) ((end) <= (s) ? 0 : MIN((end) - (s), UTF8SKIP(s)))
#define UTF_ACCUMULATION_SHIFT 6
#define UTF_CONTINUATION_MARK 0x80
#define UTF_CONTINUATION_MASK 0x3F
#define UTF_IS_CONTINUATION_MASK 0xC0
#define UTF_MIN_START_BYTE 0xC2
#define UTF_MIN_ABOVE_LATIN1_BYTE 0xC4
#define UTF_START_MARK(length) ((U8)(0xFF00 >> MIN(length, 8)))
#define UTF_START_MASK(length) (0x7F >> (length))
#define UTF8_ACCUMULATE(sum, byte) ((sum) << 6 | ((U8)(byte) & 0x3F))
#define UTF8_IS_INVARIANT UVCHR_IS_INVARIANT
#define UTF8_IS_CONTINUED(byte) ((U8)(byte) >= 0x80)
#define UTF8_IS_CONTINUATION(byte) (((U8)(byte) & 0xC0) == 0x80)
#define UTF8_IS_START(byte) ((U8)(byte) >= 0xC2)
#define UTF8_IS_DOWNGRADEABLE_START(byte) (((U8)(byte) & 0xFE) == 0xC2)
#define UTF8_IS_ABOVE_LATIN1(byte) ((U8)(byte) >= 0xC4)
#define UTF8_IS_NEXT_CHAR_DOWNGRADEABLE(s, end) \
    (UTF8_IS_DOWNGRADEABLE_START(*(s)) && (end) - (s) > 1 && UTF8_IS_CONTINUATION((s)[1]))
#define UTF8_TWO_BYTE_HI(c) ((U8)(0xC0 | KESHI_ORD(c) >> 6))
#define UTF8_TWO_BYTE_LO(c) ((U8)(0x80 | ((c) & 0x3F)))
#define UTF8_EIGHT_BIT_HI UTF8_TWO_BYTE_HI
#define UTF8_EIGHT_BIT_LO UTF8_TWO_BYTE_LO
#define TWO_BYTE_UTF8_TO_NATIVE(high, low) UTF8_ACCUMULATE((high) & 0x1F, low)
#define TWO_BYTE_UTF8_TO_UNI TWO_BYTE_UTF8_TO_NATIVE
#define EIGHT_BIT_UTF8_TO_NATIVE(high, low) ((U8)TWO_BYTE_UTF8_TO_NATIVE(high, low))

/* The length of a well-formed character of the kind, or 0. */
#define KESHI_UTF8_IS(s, end, kind) Perl_keshi_utf8_is((const U8 *)(s), (const U8 *)(end), kind)
#define UTF8_IS_NONCHAR(s, end) KESHI_UTF8_IS(s, end, UTF8_GOT_NONCHAR)
#define UTF8_IS_SUPER(s, end) KESHI_UTF8_IS(s, end, UTF8_GOT_SUPER)
#define UTF8_IS_SURROGATE(s, end) KESHI_UTF8_IS(s, end, UTF8_GOT_SURROGATE)
#define UTF8_IS_REPLACEMENT(s, end) ((end) - (s) >= 3 && memEQ(s, REPLACEMENT_CHARACTER_UTF8, 3))

/* What a decoder finds. A malformation's bit is also the flag that allows it. */
#define UTF8_GOT_OVERFLOW 0x1U
#define UTF8_GOT_EMPTY 0x2U
#define UTF8_GOT_CONTINUATION 0x4U
#define UTF8_GOT_SHORT 0x8U
#define UTF8_GOT_NON_CONTINUATION 0x10U
#define UTF8_GOT_LONG 0x2000U
#define UTF8_GOT_LONG_WITH_VALUE 0x4000U
#define UTF8_ALLOW_OVERFLOW UTF8_GOT_OVERFLOW
#define UTF8_ALLOW_EMPTY UTF8_GOT_EMPTY
#define UTF8_ALLOW_CONTINUATION UTF8_GOT_CONTINUATION
#define UTF8_ALLOW_SHORT UTF8_GOT_SHORT
#define UTF8_ALLOW_NON_CONTINUATION UTF8_GOT_NON_CONTINUATION
#define UTF8_ALLOW_LONG UTF8_GOT_LONG
#define UTF8_ALLOW_LONG_AND_ITS_VALUE UTF8_GOT_LONG_WITH_VALUE
#define UTF8_ALLOW_ANY \
    (UTF8_GOT_OVERFLOW | UTF8_GOT_CONTINUATION | UTF8_GOT_SHORT | UTF8_GOT_NON_CONTINUATION | UTF8_GOT_LONG)
#define UTF8_CHECK_ONLY 0x8000U
#define UTF8_DIE_IF_MALFORMED 0x10000U
#define UTF8_FORCE_WARN_IF_MALFORMED 0x20000U

/* Doubtful code points, when decoding. The bit of a kind forbids it, and the next bit asks for a warning. */
#define UTF8_GOT_SURROGATE 0x20U
#define UTF8_GOT_PERL_EXTENDED 0x80U
#define UTF8_GOT_SUPER 0x200U
#define UTF8_GOT_NONCHAR 0x800U
#define UTF8_DISALLOW_SURROGATE UTF8_GOT_SURROGATE
#define UTF8_WARN_SURROGATE (UTF8_GOT_SURROGATE << 1)
#define UTF8_DISALLOW_PERL_EXTENDED UTF8_GOT_PERL_EXTENDED
#define UTF8_WARN_PERL_EXTENDED (UTF8_GOT_PERL_EXTENDED << 1)
#define UTF8_DISALLOW_SUPER UTF8_GOT_SUPER
#define UTF8_WARN_SUPER (UTF8_GOT_SUPER << 1)
#define UTF8_DISALLOW_NONCHAR UTF8_GOT_NONCHAR
#define UTF8_WARN_NONCHAR (UTF8_GOT_NONCHAR << 1)
#define UTF8_DISALLOW_ILLEGAL_C9_INTERCHANGE (UTF8_GOT_SURROGATE | UTF8_GOT_PERL_EXTENDED | UTF8_GOT_SUPER)
#define UTF8_DISALLOW_ILLEGAL_INTERCHANGE (UTF8_DISALLOW_ILLEGAL_C9_INTERCHANGE | UTF8_GOT_NONCHAR)
#define UTF8_WARN_ILLEGAL_C9_INTERCHANGE (UTF8_DISALLOW_ILLEGAL_C9_INTERCHANGE << 1)
#define UTF8_WARN_ILLEGAL_INTERCHANGE (UTF8_DISALLOW_ILLEGAL_INTERCHANGE << 1)

/* The same when encoding, where the flag that warns is four bits lower. */
#define UNICODE_GOT_SURROGATE 0x10
#define UNICODE_GOT_NONCHAR 0x20
#define UNICODE_GOT_SUPER 0x40
#define UNICODE_GOT_PERL_EXTENDED 0x80
#define UNICODE_DISALLOW_SURROGATE UNICODE_GOT_SURROGATE
#define UNICODE_WARN_SURROGATE (UNICODE_GOT_SURROGATE >> 4)
#define UNICODE_DISALLOW_NONCHAR UNICODE_GOT_NONCHAR
#define UNICODE_WARN_NONCHAR (UNICODE_GOT_NONCHAR >> 4)
#define UNICODE_DISALLOW_SUPER UNICODE_GOT_SUPER
#define UNICODE_WARN_SUPER (UNICODE_GOT_SUPER >> 4)
#define UNICODE_DISALLOW_PERL_EXTENDED UNICODE_GOT_PERL_EXTENDED
#define UNICODE_WARN_PERL_EXTENDED (UNICODE_GOT_PERL_EXTENDED >> 4)
#define UNICODE_DISALLOW_ILLEGAL_C9_INTERCHANGE (UNICODE_GOT_SURROGATE | UNICODE_GOT_SUPER)
#define UNICODE_DISALLOW_ILLEGAL_INTERCHANGE (UNICODE_DISALLOW_ILLEGAL_C9_INTERCHANGE | UNICODE_GOT_NONCHAR)
#define UNICODE_WARN_ILLEGAL_C9_INTERCHANGE (UNICODE_DISALLOW_ILLEGAL_C9_INTERCHANGE >> 4)
#define UNICODE_WARN_ILLEGAL_INTERCHANGE (UNICODE_DISALLOW_ILLEGAL_INTERCHANGE >> 4)

/* Older names, and flags for what is now allowed anyway. */
#define UTF8_GOT_ABOVE_31_BIT UTF8_GOT_PERL_EXTENDED
#define UTF8_DISALLOW_ABOVE_31_BIT UTF8_DISALLOW_PERL_EXTENDED
#define UTF8_WARN_ABOVE_31_BIT UTF8_WARN_PERL_EXTENDED
#define UNICODE_DISALLOW_ABOVE_31_BIT UNICODE_DISALLOW_PERL_EXTENDED
#define UNICODE_WARN_ABOVE_31_BIT UNICODE_WARN_PERL_EXTENDED
#define UTF8_DISALLOW_FE_FF UTF8_DISALLOW_PERL_EXTENDED
#define UTF8_WARN_FE_FF UTF8_WARN_PERL_EXTENDED
#define UTF8_ALLOW_ANYUV 0
#define UTF8_ALLOW_DEFAULT 0
#define UTF8_ALLOW_FE_FF 0
#define UTF8_ALLOW_FFFF 0
#define UTF8_ALLOW_SURROGATE 0
#define UNICODE_ALLOW_ANY 0
#define UNICODE_ALLOW_SUPER 0
#define UNICODE_ALLOW_SURROGATE 0
#define is_utf8_invariant_string(s, length) is_utf8_invariant_string_loc(s, length, NULL)
#define is_ascii_string is_utf8_invariant_string
#define is_invariant_string is_utf8_invariant_string
#define is_utf8_char_buf isUTF8_CHAR
#define valid_utf8_to_uvchr valid_utf8_to_uv
#define Perl_valid_utf8_to_uvchr Perl_valid_utf8_to_uv
#define extended_utf8_to_uv utf8_to_uv
#define Perl_extended_utf8_to_uv Perl_utf8_to_uv
#define utf8_to_uvuni utf8_to_uvchr
#define utf8n_to_uvuni utf8n_to_uvchr
#define Perl_utf8n_to_uvuni(context, s, length, used, flags) Perl_utf8n_to_uvchr(s, length, used, flags)
#define uvchr_to_utf8 uv_to_utf8
#define Perl_uvchr_to_utf8 Perl_uv_to_utf8
#define uvuni_to_utf8 uv_to_utf8
#define uvuni_to_utf8_flags uv_to_utf8_flags
#define Perl_uvuni_to_utf8 Perl_uv_to_utf8
#define uvchr_to_utf8_flags uv_to_utf8_flags
#define Perl_uvchr_to_utf8_flags Perl_uv_to_utf8_flags
#define uvoffuni_to_utf8_flags uv_to_utf8_flags
#define Perl_uvoffuni_to_utf8_flags Perl_uv_to_utf8_flags
#define uvchr_to_utf8_flags_msgs uv_to_utf8_msgs
#define Perl_uvchr_to_utf8_flags_msgs Perl_uv_to_utf8_msgs
#define ibcmp(left, right, length) (!foldEQ(left, right, length))
#define ibcmp_locale(left, right, length) (!foldEQ_locale(left, right, length))
#define ibcmp_utf8(s1, end1, l1, u1, s2, end2, l2, u2) (!foldEQ_utf8(s1, end1, l1, u1, s2, end2, l2, u2))

/* Flags of pv_uni_display, pv_escape and pv_pretty. */
#define UNI_DISPLAY_ISPRINT 1
#define UNI_DISPLAY_BACKSLASH 2
#define UNI_DISPLAY_BACKSPACE 4
#define UNI_DISPLAY_REGEX (UNI_DISPLAY_ISPRINT | UNI_DISPLAY_BACKSLASH)
#define UNI_DISPLAY_QQ (UNI_DISPLAY_REGEX | UNI_DISPLAY_BACKSPACE)
#define PERL_PV_PRETTY_QUOTE 0x1
#define PERL_PV_PRETTY_ELLIPSES 0x2
#define PERL_PV_PRETTY_LTGT 0x4
#define PERL_PV_PRETTY_EXACTSIZE 0x8
#define PERL_PV_ESCAPE_QUOTE PERL_PV_PRETTY_QUOTE
#define PERL_PV_ESCAPE_UNI 0x100
#define PERL_PV_ESCAPE_UNI_DETECT 0x200
#define PERL_PV_ESCAPE_NONASCII 0x400
#define PERL_PV_ESCAPE_FIRSTCHAR 0x800
#define PERL_PV_ESCAPE_ALL 0x1000
#define PERL_PV_ESCAPE_NOBACKSLASH 0x2000
#define PERL_PV_ESCAPE_NOCLEAR 0x4000
#define PERL_PV_ESCAPE_RE 0x8000
#define PERL_PV_ESCAPE_DWIM 0x10000
#define PERL_PV_ESCAPE_DWIM_ALL_HEX 0x20000
#define PERL_PV_ESCAPE_NON_WC 0x40000
#define PERL_PV_ESCAPE_TRUNC_MIDDLE 0x80000
#define PERL_PV_PRETTY_NOCLEAR PERL_PV_ESCAPE_NOCLEAR
#define PERL_PV_PRETTY_DUMP (PERL_PV_PRETTY_QUOTE | PERL_PV_PRETTY_ELLIPSES)
#define PERL_PV_PRETTY_REGPROP \
    (PERL_PV_PRETTY_LTGT | PERL_PV_PRETTY_ELLIPSES | PERL_PV_ESCAPE_NONASCII | PERL_PV_ESCAPE_RE)
#define PERL_PV_PRETTY_QUOTEDPREFIX \
    (PERL_PV_PRETTY_DUMP | PERL_PV_ESCAPE_NONASCII | PERL_PV_ESCAPE_NON_WC | PERL_PV_ESCAPE_TRUNC_MIDDLE)
#define PERL_QUOTEDPREFIX_LEN 256

#endif
