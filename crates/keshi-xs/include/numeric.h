/* Numbers: their limits, the C library's mathematics, reading numerals, and the locale's decimal point. */
#ifndef KESHI_NUMERIC_H
#define KESHI_NUMERIC_H

#define NV_DIG DBL_DIG
#define NV_EPSILON DBL_EPSILON
#define NV_MANT_DIG DBL_MANT_DIG
#define NV_MAX DBL_MAX
#define NV_MAX_10_EXP DBL_MAX_10_EXP
#define NV_MAX_EXP DBL_MAX_EXP
#define NV_MIN DBL_MIN
#define NV_MIN_10_EXP DBL_MIN_10_EXP
#define NV_MIN_EXP DBL_MIN_EXP
#define NV_INF __builtin_inf()
#define NV_NAN __builtin_nan("")
#define I32_MAX_P1 2147483648.0
#define U32_MAX_P1 4294967296.0
#define IV_MAX_P1 9223372036854775808.0
#define UV_MAX_P1 18446744073709551616.0
#define ABS_IV_MIN ((UV)IV_MAX + 1)
#define PERL_ABS(number) ((number) < 0 ? -(number) : (number))
#define NEGATE_2IV(magnitude) ((IV)-(UV)(magnitude))
#define NEGATE_2UV(negative) (-(UV)(negative))

#define Perl_acos acos
#define Perl_asin asin
#define Perl_atan atan
#define Perl_atan2 atan2
#define Perl_ceil ceil
#define Perl_cos cos
#define Perl_cosh cosh
#define Perl_exp exp
#define Perl_fabs fabs
#define Perl_floor floor
#define Perl_fmod fmod
#define Perl_frexp frexp
#define Perl_ldexp ldexp
#define Perl_log log
#define Perl_log10 log10
#define Perl_modf modf
#define Perl_pow pow
#define Perl_sin sin
#define Perl_sinh sinh
#define Perl_sqrt sqrt
#define Perl_tan tan
#define Perl_tanh tanh
#define Perl_isfinite(number) __builtin_isfinite((NV)(number))
#define Perl_isinf(number) __builtin_isinf((NV)(number))
#define Perl_isnan(number) __builtin_isnan((NV)(number))
#define Perl_signbit(number) __builtin_signbit((NV)(number))

/* Casts that are defined for every number. */
#define I_V(number) Perl_cast_iv((NV)(number))
#define U_V(number) Perl_cast_uv((NV)(number))
#define I_32(number) Perl_cast_i32((NV)(number))
#define U_32(number) Perl_cast_ulong((NV)(number))
#define U_S(number) ((U16)U_32(number))
#define U_I U_32
#define U_L U_32

/* What grok_number finds. */
#define IS_NUMBER_IN_UV 0x01
#define IS_NUMBER_GREATER_THAN_UV_MAX 0x02
#define IS_NUMBER_NOT_INT 0x04
#define IS_NUMBER_NEG 0x08
#define IS_NUMBER_INFINITY 0x10
#define IS_NUMBER_NAN 0x20
#define IS_NUMBER_TRAILING 0x40

/* Flags to and from grok_hex and its kin. */
#define PERL_SCAN_ALLOW_UNDERSCORES 0x01
#define PERL_SCAN_DISALLOW_PREFIX 0x02
#define PERL_SCAN_GREATER_THAN_UV_MAX 0x04
#define PERL_SCAN_SILENT_ILLDIGIT 0x08
#define PERL_SCAN_TRAILING 0x10

#define PL_hexdigit ((const char *)"0123456789abcdef0123456789ABCDEF")
#define GROK_NUMERIC_RADIX grok_numeric_radix
#define Atof my_atof
#define Atol atol
#define Atoul(text) strtoul(text, NULL, 10)
#define Strtod my_strtod
#define Strtol strtol
#define Strtoul strtoul
#define Perl_strtod my_strtod
#define Perl_atof my_atof
#define Perl_atof2(text, number) my_atof3(text, &(number), 0)
#define my_atof2(text, number) my_atof3(text, number, 0)

#define Drand01() Perl_keshi_rand(aTHX)
#define seedDrand01(start) Perl_keshi_srand(aTHX_ (Rand_seed_t)(start))
#define Perl_drand48 Drand01
#define Perl_drand48_init seedDrand01

#define Perl_langinfo(item) Perl_langinfo8(item, NULL)
#define Perl_localeconv Perl_keshi_localeconv
#define Perl_setlocale Perl_keshi_setlocale

/* Between STORE and RESTORE, the C library's decimal point is a dot, or under `use locale` the locale's own. */
#define DECLARATION_FOR_LC_NUMERIC_MANIPULATION void *keshi_outer_locale = NULL
#define STORE_LC_NUMERIC_SET_STANDARD() ((void)(keshi_outer_locale = Perl_keshi_use_dot()))
#define STORE_LC_NUMERIC_SET_TO_NEEDED_IN(in_locale) ((in_locale) ? NOOP : STORE_LC_NUMERIC_SET_STANDARD())
#define STORE_LC_NUMERIC_SET_TO_NEEDED() STORE_LC_NUMERIC_SET_TO_NEEDED_IN(IN_LOCALE)
#define STORE_LC_NUMERIC_FORCE_TO_UNDERLYING() NOOP
#define LOCK_LC_NUMERIC_STANDARD() NOOP
#define UNLOCK_LC_NUMERIC_STANDARD() NOOP
#define RESTORE_LC_NUMERIC() Perl_keshi_restore_locale(&keshi_outer_locale)
#define WITH_LC_NUMERIC_SET_TO_NEEDED_IN(in_locale, block) \
    do { \
        DECLARATION_FOR_LC_NUMERIC_MANIPULATION; \
        STORE_LC_NUMERIC_SET_TO_NEEDED_IN(in_locale); \
        block; \
        RESTORE_LC_NUMERIC(); \
    } while (0)
#define WITH_LC_NUMERIC_SET_TO_NEEDED(block) WITH_LC_NUMERIC_SET_TO_NEEDED_IN(IN_LOCALE, block)

#endif
