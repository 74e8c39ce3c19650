/* Classes of characters, and changes of case. Each macro evaluates its character once. */
#ifndef KESHI_CHARACTERS_H
#define KESHI_CHARACTERS_H

enum {
    KESHI_ALPHA, KESHI_ALPHANUMERIC, KESHI_ASCII, KESHI_BLANK, KESHI_CNTRL, KESHI_DIGIT, KESHI_GRAPH, KESHI_IDCONT,
    KESHI_IDFIRST, KESHI_LOWER, KESHI_PRINT, KESHI_PUNCT, KESHI_SPACE, KESHI_UPPER, KESHI_WORDCHAR, KESHI_XDIGIT
};

/* A plain char may be signed, and still means a byte. */
#define KESHI_ORD(c) (sizeof(c) == 1 ? (UV)(U8)(c) : (UV)(c))
#define FITS_IN_8_BITS(c) (KESHI_ORD(c) < 256)
#define inRANGE(c, low, high) (KESHI_ORD(c) - (UV)(low) <= (UV)(high) - (UV)(low))
#define withinCOUNT(c, low, count) (KESHI_ORD(c) - (UV)(low) <= (UV)(count))

/* The class is always a constant, so only one line of this is left. */
PERL_STATIC_FORCE_INLINE bool keshi_is_ascii(int kind, UV c) {
    const bool is_letter = (c | 32) - 'a' < 26, is_digit = c - '0' < 10;
    switch (kind) {
    case KESHI_ALPHA: return is_letter;
    case KESHI_ALPHANUMERIC: return is_letter || is_digit;
    case KESHI_ASCII: return c < 128;
    case KESHI_BLANK: return c == ' ' || c == '\t';
    case KESHI_CNTRL: return c < ' ' || c == 127;
    case KESHI_DIGIT: return is_digit;
    case KESHI_GRAPH: return inRANGE(c, '!', '~');
    case KESHI_IDFIRST: return is_letter || c == '_';
    case KESHI_LOWER: return inRANGE(c, 'a', 'z');
    case KESHI_PRINT: return inRANGE(c, ' ', '~');
    case KESHI_PUNCT: return inRANGE(c, '!', '~') && !is_letter && !is_digit;
    case KESHI_SPACE: return c == ' ' || inRANGE(c, '\t', '\r');
    case KESHI_UPPER: return inRANGE(c, 'A', 'Z');
    case KESHI_XDIGIT: return is_digit || (c | 32) - 'a' < 6;
    default: return is_letter || is_digit || c == '_';
    }
}
PERL_STATIC_FORCE_INLINE bool keshi_is_latin1(int kind, UV c) {
    return c < 128 ? keshi_is_ascii(kind, c) : Perl_keshi_is_upper_latin1(kind, c);
}
#define KESHI_IS_A(kind, c) keshi_is_ascii(kind, KESHI_ORD(c))
#define KESHI_IS_L1(kind, c) keshi_is_latin1(kind, KESHI_ORD(c))
#define KESHI_IS_LC(kind, c) Perl_keshi_is_in_locale(kind, KESHI_ORD(c))
#define KESHI_IS_CODE(kind, c, in_locale) Perl_keshi_is_in_class(aTHX_ kind, KESHI_ORD(c), in_locale)
#define KESHI_IS_UTF8(kind, s, end, in_locale) \
    Perl_keshi_starts_in_class(aTHX_ kind, (const U8 *)(s), (const U8 *)(end), in_locale)

#define isALPHA(c) KESHI_IS_A(KESHI_ALPHA, c)
#define isALPHA_A(c) KESHI_IS_A(KESHI_ALPHA, c)
#define isALPHA_L1(c) KESHI_IS_L1(KESHI_ALPHA, c)
#define isALPHA_LC(c) KESHI_IS_LC(KESHI_ALPHA, c)
#define isALPHA_uvchr(c) KESHI_IS_CODE(KESHI_ALPHA, c, false)
#define isALPHA_LC_uvchr(c) KESHI_IS_CODE(KESHI_ALPHA, c, true)
#define isALPHA_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_ALPHA, s, end, false)
#define isALPHA_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_ALPHA, s, end, true)
#define isALPHA_utf8 isALPHA_utf8_safe
#define isALPHA_uni isALPHA_uvchr

#define isALPHANUMERIC(c) KESHI_IS_A(KESHI_ALPHANUMERIC, c)
#define isALPHANUMERIC_A(c) KESHI_IS_A(KESHI_ALPHANUMERIC, c)
#define isALPHANUMERIC_L1(c) KESHI_IS_L1(KESHI_ALPHANUMERIC, c)
#define isALPHANUMERIC_LC(c) KESHI_IS_LC(KESHI_ALPHANUMERIC, c)
#define isALPHANUMERIC_uvchr(c) KESHI_IS_CODE(KESHI_ALPHANUMERIC, c, false)
#define isALPHANUMERIC_LC_uvchr(c) KESHI_IS_CODE(KESHI_ALPHANUMERIC, c, true)
#define isALPHANUMERIC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_ALPHANUMERIC, s, end, false)
#define isALPHANUMERIC_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_ALPHANUMERIC, s, end, true)
#define isALPHANUMERIC_utf8 isALPHANUMERIC_utf8_safe
#define isALPHANUMERIC_uni isALPHANUMERIC_uvchr

#define isASCII(c) KESHI_IS_A(KESHI_ASCII, c)
#define isASCII_A(c) KESHI_IS_A(KESHI_ASCII, c)
#define isASCII_L1(c) KESHI_IS_L1(KESHI_ASCII, c)
#define isASCII_LC(c) KESHI_IS_LC(KESHI_ASCII, c)
#define isASCII_uvchr(c) KESHI_IS_CODE(KESHI_ASCII, c, false)
#define isASCII_LC_uvchr(c) KESHI_IS_CODE(KESHI_ASCII, c, true)
#define isASCII_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_ASCII, s, end, false)
#define isASCII_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_ASCII, s, end, true)
#define isASCII_utf8 isASCII_utf8_safe
#define isASCII_uni isASCII_uvchr

#define isBLANK(c) KESHI_IS_A(KESHI_BLANK, c)
#define isBLANK_A(c) KESHI_IS_A(KESHI_BLANK, c)
#define isBLANK_L1(c) KESHI_IS_L1(KESHI_BLANK, c)
#define isBLANK_LC(c) KESHI_IS_LC(KESHI_BLANK, c)
#define isBLANK_uvchr(c) KESHI_IS_CODE(KESHI_BLANK, c, false)
#define isBLANK_LC_uvchr(c) KESHI_IS_CODE(KESHI_BLANK, c, true)
#define isBLANK_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_BLANK, s, end, false)
#define isBLANK_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_BLANK, s, end, true)
#define isBLANK_utf8 isBLANK_utf8_safe
#define isBLANK_uni isBLANK_uvchr

#define isCNTRL(c) KESHI_IS_A(KESHI_CNTRL, c)
#define isCNTRL_A(c) KESHI_IS_A(KESHI_CNTRL, c)
#define isCNTRL_L1(c) KESHI_IS_L1(KESHI_CNTRL, c)
#define isCNTRL_LC(c) KESHI_IS_LC(KESHI_CNTRL, c)
#define isCNTRL_uvchr(c) KESHI_IS_CODE(KESHI_CNTRL, c, false)
#define isCNTRL_LC_uvchr(c) KESHI_IS_CODE(KESHI_CNTRL, c, true)
#define isCNTRL_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_CNTRL, s, end, false)
#define isCNTRL_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_CNTRL, s, end, true)
#define isCNTRL_utf8 isCNTRL_utf8_safe
#define isCNTRL_uni isCNTRL_uvchr

#define isDIGIT(c) KESHI_IS_A(KESHI_DIGIT, c)
#define isDIGIT_A(c) KESHI_IS_A(KESHI_DIGIT, c)
#define isDIGIT_L1(c) KESHI_IS_L1(KESHI_DIGIT, c)
#define isDIGIT_LC(c) KESHI_IS_LC(KESHI_DIGIT, c)
#define isDIGIT_uvchr(c) KESHI_IS_CODE(KESHI_DIGIT, c, false)
#define isDIGIT_LC_uvchr(c) KESHI_IS_CODE(KESHI_DIGIT, c, true)
#define isDIGIT_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_DIGIT, s, end, false)
#define isDIGIT_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_DIGIT, s, end, true)
#define isDIGIT_utf8 isDIGIT_utf8_safe
#define isDIGIT_uni isDIGIT_uvchr

#define isGRAPH(c) KESHI_IS_A(KESHI_GRAPH, c)
#define isGRAPH_A(c) KESHI_IS_A(KESHI_GRAPH, c)
#define isGRAPH_L1(c) KESHI_IS_L1(KESHI_GRAPH, c)
#define isGRAPH_LC(c) KESHI_IS_LC(KESHI_GRAPH, c)
#define isGRAPH_uvchr(c) KESHI_IS_CODE(KESHI_GRAPH, c, false)
#define isGRAPH_LC_uvchr(c) KESHI_IS_CODE(KESHI_GRAPH, c, true)
#define isGRAPH_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_GRAPH, s, end, false)
#define isGRAPH_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_GRAPH, s, end, true)
#define isGRAPH_utf8 isGRAPH_utf8_safe
#define isGRAPH_uni isGRAPH_uvchr

#define isIDCONT(c) KESHI_IS_A(KESHI_IDCONT, c)
#define isIDCONT_A(c) KESHI_IS_A(KESHI_IDCONT, c)
#define isIDCONT_L1(c) KESHI_IS_L1(KESHI_IDCONT, c)
#define isIDCONT_LC(c) KESHI_IS_LC(KESHI_IDCONT, c)
#define isIDCONT_uvchr(c) KESHI_IS_CODE(KESHI_IDCONT, c, false)
#define isIDCONT_LC_uvchr(c) KESHI_IS_CODE(KESHI_IDCONT, c, true)
#define isIDCONT_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_IDCONT, s, end, false)
#define isIDCONT_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_IDCONT, s, end, true)
#define isIDCONT_utf8 isIDCONT_utf8_safe
#define isIDCONT_uni isIDCONT_uvchr

#define isIDFIRST(c) KESHI_IS_A(KESHI_IDFIRST, c)
#define isIDFIRST_A(c) KESHI_IS_A(KESHI_IDFIRST, c)
#define isIDFIRST_L1(c) KESHI_IS_L1(KESHI_IDFIRST, c)
#define isIDFIRST_LC(c) KESHI_IS_LC(KESHI_IDFIRST, c)
#define isIDFIRST_uvchr(c) KESHI_IS_CODE(KESHI_IDFIRST, c, false)
#define isIDFIRST_LC_uvchr(c) KESHI_IS_CODE(KESHI_IDFIRST, c, true)
#define isIDFIRST_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_IDFIRST, s, end, false)
#define isIDFIRST_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_IDFIRST, s, end, true)
#define isIDFIRST_utf8 isIDFIRST_utf8_safe
#define isIDFIRST_uni isIDFIRST_uvchr

#define isLOWER(c) KESHI_IS_A(KESHI_LOWER, c)
#define isLOWER_A(c) KESHI_IS_A(KESHI_LOWER, c)
#define isLOWER_L1(c) KESHI_IS_L1(KESHI_LOWER, c)
#define isLOWER_LC(c) KESHI_IS_LC(KESHI_LOWER, c)
#define isLOWER_uvchr(c) KESHI_IS_CODE(KESHI_LOWER, c, false)
#define isLOWER_LC_uvchr(c) KESHI_IS_CODE(KESHI_LOWER, c, true)
#define isLOWER_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_LOWER, s, end, false)
#define isLOWER_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_LOWER, s, end, true)
#define isLOWER_utf8 isLOWER_utf8_safe
#define isLOWER_uni isLOWER_uvchr

#define isPRINT(c) KESHI_IS_A(KESHI_PRINT, c)
#define isPRINT_A(c) KESHI_IS_A(KESHI_PRINT, c)
#define isPRINT_L1(c) KESHI_IS_L1(KESHI_PRINT, c)
#define isPRINT_LC(c) KESHI_IS_LC(KESHI_PRINT, c)
#define isPRINT_uvchr(c) KESHI_IS_CODE(KESHI_PRINT, c, false)
#define isPRINT_LC_uvchr(c) KESHI_IS_CODE(KESHI_PRINT, c, true)
#define isPRINT_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_PRINT, s, end, false)
#define isPRINT_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_PRINT, s, end, true)
#define isPRINT_utf8 isPRINT_utf8_safe
#define isPRINT_uni isPRINT_uvchr

#define isPSXSPC(c) KESHI_IS_A(KESHI_SPACE, c)
#define isPSXSPC_A(c) KESHI_IS_A(KESHI_SPACE, c)
#define isPSXSPC_L1(c) KESHI_IS_L1(KESHI_SPACE, c)
#define isPSXSPC_LC(c) KESHI_IS_LC(KESHI_SPACE, c)
#define isPSXSPC_uvchr(c) KESHI_IS_CODE(KESHI_SPACE, c, false)
#define isPSXSPC_LC_uvchr(c) KESHI_IS_CODE(KESHI_SPACE, c, true)
#define isPSXSPC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_SPACE, s, end, false)
#define isPSXSPC_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_SPACE, s, end, true)
#define isPSXSPC_utf8 isPSXSPC_utf8_safe
#define isPSXSPC_uni isPSXSPC_uvchr

#define isPUNCT(c) KESHI_IS_A(KESHI_PUNCT, c)
#define isPUNCT_A(c) KESHI_IS_A(KESHI_PUNCT, c)
#define isPUNCT_L1(c) KESHI_IS_L1(KESHI_PUNCT, c)
#define isPUNCT_LC(c) KESHI_IS_LC(KESHI_PUNCT, c)
#define isPUNCT_uvchr(c) KESHI_IS_CODE(KESHI_PUNCT, c, false)
#define isPUNCT_LC_uvchr(c) KESHI_IS_CODE(KESHI_PUNCT, c, true)
#define isPUNCT_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_PUNCT, s, end, false)
#define isPUNCT_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_PUNCT, s, end, true)
#define isPUNCT_utf8 isPUNCT_utf8_safe
#define isPUNCT_uni isPUNCT_uvchr

#define isSPACE(c) KESHI_IS_A(KESHI_SPACE, c)
#define isSPACE_A(c) KESHI_IS_A(KESHI_SPACE, c)
#define isSPACE_L1(c) KESHI_IS_L1(KESHI_SPACE, c)
#define isSPACE_LC(c) KESHI_IS_LC(KESHI_SPACE, c)
#define isSPACE_uvchr(c) KESHI_IS_CODE(KESHI_SPACE, c, false)
#define isSPACE_LC_uvchr(c) KESHI_IS_CODE(KESHI_SPACE, c, true)
#define isSPACE_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_SPACE, s, end, false)
#define isSPACE_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_SPACE, s, end, true)
#define isSPACE_utf8 isSPACE_utf8_safe
#define isSPACE_uni isSPACE_uvchr

#define isUPPER(c) KESHI_IS_A(KESHI_UPPER, c)
#define isUPPER_A(c) KESHI_IS_A(KESHI_UPPER, c)
#define isUPPER_L1(c) KESHI_IS_L1(KESHI_UPPER, c)
#define isUPPER_LC(c) KESHI_IS_LC(KESHI_UPPER, c)
#define isUPPER_uvchr(c) KESHI_IS_CODE(KESHI_UPPER, c, false)
#define isUPPER_LC_uvchr(c) KESHI_IS_CODE(KESHI_UPPER, c, true)
#define isUPPER_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_UPPER, s, end, false)
#define isUPPER_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_UPPER, s, end, true)
#define isUPPER_utf8 isUPPER_utf8_safe
#define isUPPER_uni isUPPER_uvchr

#define isWORDCHAR(c) KESHI_IS_A(KESHI_WORDCHAR, c)
#define isWORDCHAR_A(c) KESHI_IS_A(KESHI_WORDCHAR, c)
#define isWORDCHAR_L1(c) KESHI_IS_L1(KESHI_WORDCHAR, c)
#define isWORDCHAR_LC(c) KESHI_IS_LC(KESHI_WORDCHAR, c)
#define isWORDCHAR_uvchr(c) KESHI_IS_CODE(KESHI_WORDCHAR, c, false)
#define isWORDCHAR_LC_uvchr(c) KESHI_IS_CODE(KESHI_WORDCHAR, c, true)
#define isWORDCHAR_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_WORDCHAR, s, end, false)
#define isWORDCHAR_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_WORDCHAR, s, end, true)
#define isWORDCHAR_utf8 isWORDCHAR_utf8_safe
#define isWORDCHAR_uni isWORDCHAR_uvchr

#define isXDIGIT(c) KESHI_IS_A(KESHI_XDIGIT, c)
#define isXDIGIT_A(c) KESHI_IS_A(KESHI_XDIGIT, c)
#define isXDIGIT_L1(c) KESHI_IS_L1(KESHI_XDIGIT, c)
#define isXDIGIT_LC(c) KESHI_IS_LC(KESHI_XDIGIT, c)
#define isXDIGIT_uvchr(c) KESHI_IS_CODE(KESHI_XDIGIT, c, false)
#define isXDIGIT_LC_uvchr(c) KESHI_IS_CODE(KESHI_XDIGIT, c, true)
#define isXDIGIT_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_XDIGIT, s, end, false)
#define isXDIGIT_LC_utf8_safe(s, end) KESHI_IS_UTF8(KESHI_XDIGIT, s, end, true)
#define isXDIGIT_utf8 isXDIGIT_utf8_safe
#define isXDIGIT_uni isXDIGIT_uvchr

/* Older names. */
#define isALNUM isWORDCHAR
#define isALNUM_A isWORDCHAR_A
#define isALNUM_LC isWORDCHAR_LC
#define isALNUM_LC_uvchr isWORDCHAR_LC_uvchr
#define isALNUM_uni isWORDCHAR_uni
#define isALNUM_utf8 isWORDCHAR_utf8
#define isALNUM_utf8_safe isWORDCHAR_utf8_safe
#define isALNUMC isALPHANUMERIC
#define isALNUMC_A isALPHANUMERIC_A
#define isALNUMC_L1 isALPHANUMERIC_L1
#define isALNUMC_LC isALPHANUMERIC_LC
#define isALNUMC_LC_uvchr isALPHANUMERIC_LC_uvchr
#define isIDFIRST_lazy_if_safe(s, end, is_utf8) ((is_utf8) ? isIDFIRST_utf8_safe(s, end) : isIDFIRST(*(s)))
#define isIDCONT_lazy_if_safe(s, end, is_utf8) ((is_utf8) ? isIDCONT_utf8_safe(s, end) : isIDCONT(*(s)))
#define isWORDCHAR_lazy_if_safe(s, end, is_utf8) ((is_utf8) ? isWORDCHAR_utf8_safe(s, end) : isWORDCHAR(*(s)))
#define isALNUM_lazy_if_safe isWORDCHAR_lazy_if_safe
#define isALNUMU isWORDCHAR_L1
#define isALPHAU isALPHA_L1

#define isOCTAL(c) inRANGE(c, '0', '7')
#define isOCTAL_A isOCTAL
#define isOCTAL_L1 isOCTAL
#define isALPHA_FOLD_EQ(left, right) (((left) | 32) == ((right) | 32))
#define isALPHA_FOLD_NE(left, right) (!isALPHA_FOLD_EQ(left, right))
PERL_STATIC_INLINE U8 keshi_hex_value(U8 c) { return (U8)(c <= '9' ? c - '0' : (c | 32) - 'a' + 10); }
#define XDIGIT_VALUE(c) keshi_hex_value((U8)(c))
#define READ_XDIGIT(s) XDIGIT_VALUE(*(s)++)
#define OCTAL_VALUE(c) ((c) & 7)

PERL_STATIC_INLINE UV keshi_lower(UV c) { return isUPPER(c) ? c + 32 : c; }
PERL_STATIC_INLINE UV keshi_upper(UV c) { return isLOWER(c) ? c - 32 : c; }
PERL_STATIC_INLINE UV keshi_lower_latin1(UV c) { return isUPPER_L1(c) ? c + 32 : c; }
PERL_STATIC_INLINE UV keshi_lower_in_locale(UV c) { return c < 256 ? (UV)tolower((int)c) : c; }
PERL_STATIC_INLINE UV keshi_upper_in_locale(UV c) { return c < 256 ? (UV)toupper((int)c) : c; }
/* The result has the promoted type of the argument, so that it compares equal to an unchanged signed char. */
#define toLOWER(c) ((__typeof__((c) + 0))keshi_lower((UV)(c)))
#define toUPPER(c) ((__typeof__((c) + 0))keshi_upper((UV)(c)))
#define toLOWER_L1(c) ((__typeof__((c) + 0))keshi_lower_latin1(KESHI_ORD(c)))
#define toLOWER_LC(c) ((__typeof__((c) + 0))keshi_lower_in_locale(KESHI_ORD(c)))
#define toUPPER_LC(c) ((__typeof__((c) + 0))keshi_upper_in_locale(KESHI_ORD(c)))
#define toLOWER_LATIN1 toLOWER_L1
#define toFOLD_LC toLOWER_LC
#define toFOLD toLOWER
#define toTITLE toUPPER
#define toCTRL(c) (toUPPER((U8)(c)) ^ 64)
#define fromCTRL toCTRL

#define KESHI_RECASE(kind, s, end, out, length) \
    Perl_keshi_recase_utf8(aTHX_ kind, (const U8 *)(s), (const U8 *)(end), (U8 *)(out), length)
#define toLOWER_A toLOWER
#define toLOWER_uvchr(c, out, length) Perl_keshi_recase(aTHX_ 'l', c, (U8 *)(out), length)
#define toLOWER_uni toLOWER_uvchr
#define to_uni_lower toLOWER_uvchr
#define toLOWER_utf8_safe(s, end, out, length) KESHI_RECASE('l', s, end, out, length)
#define toLOWER_utf8 toLOWER_utf8_safe
#define toUPPER_A toUPPER
#define toUPPER_uvchr(c, out, length) Perl_keshi_recase(aTHX_ 'u', c, (U8 *)(out), length)
#define toUPPER_uni toUPPER_uvchr
#define to_uni_upper toUPPER_uvchr
#define toUPPER_utf8_safe(s, end, out, length) KESHI_RECASE('u', s, end, out, length)
#define toUPPER_utf8 toUPPER_utf8_safe
#define toTITLE_A toTITLE
#define toTITLE_uvchr(c, out, length) Perl_keshi_recase(aTHX_ 't', c, (U8 *)(out), length)
#define toTITLE_uni toTITLE_uvchr
#define to_uni_title toTITLE_uvchr
#define toTITLE_utf8_safe(s, end, out, length) KESHI_RECASE('t', s, end, out, length)
#define toTITLE_utf8 toTITLE_utf8_safe
#define toFOLD_A toFOLD
#define toFOLD_uvchr(c, out, length) Perl_keshi_recase(aTHX_ 'f', c, (U8 *)(out), length)
#define toFOLD_uni toFOLD_uvchr
#define toFOLD_utf8_safe(s, end, out, length) KESHI_RECASE('f', s, end, out, length)
#define toFOLD_utf8 toFOLD_utf8_safe

#endif
