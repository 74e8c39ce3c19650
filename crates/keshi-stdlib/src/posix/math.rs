//! The functions of C's `math.h`.

use keshi_os::math;
use keshi_runtime::{Number, Value};
use keshi_vm::native::{List, Native};
use keshi_vm::{Result, Vm, native};
use std::num::FpCategory;

const QUIET: u64 = 1 << 51;
const PAYLOAD: u64 = QUIET - 1;

#[rustfmt::skip]
const FUNCTIONS: &[Native] = &[
    ACOS, ASIN, ATAN, TAN, COSH, SINH, TANH, ACOSH, ASINH, ATANH, CBRT, CEIL, FLOOR, TRUNC, ROUND, RINT, NEARBYINT,
    LRINT, LROUND, FABS, ERF, ERFC, EXP2, EXPM1, LOG10, LOG1P, LOG2, LOGB, ILOGB, LGAMMA, TGAMMA, J0, J1, Y0, Y1, JN,
    YN, FMOD, REMAINDER, COPYSIGN, FDIM, FMAX, FMIN, HYPOT, NEXTAFTER, NEXTTOWARD, LDEXP, SCALBN, FMA, POW, ISFINITE,
    ISINF, ISNAN, ISNORMAL, SIGNBIT, ISGREATER, ISGREATEREQUAL, ISLESS, ISLESSEQUAL, ISLESSGREATER, ISUNORDERED,
    GETPAYLOAD, ISSIGNALING, FPCLASSIFY, NAN, MODF, FREXP, REMQUO, FEGETROUND, FESETROUND, FLT_ROUNDS, SETPAYLOAD,
    SETPAYLOADSIG,
];

pub(super) fn install(vm: &mut Vm) {
    vm.define_subs("POSIX", FUNCTIONS);
}

/// Natives that take only floats, named as their usage messages name them.
macro_rules! functions {
    ($($name:ident($($parameter:ident),*) $result:expr;)*) => {$(
        #[native(usage = concat!("POSIX::", stringify!($name), "(", stringify!($($parameter),*), ")"))]
        fn $name($($parameter: f64),*) -> Value {
            Value::from($result)
        }
    )*};
}

// As in perl, `rint` rounds the magnitude in the current mode, and `nearbyint` the number.
functions! {
    acos(x) x.acos();
    asin(x) x.asin();
    atan(x) x.atan();
    tan(x) x.tan();
    cosh(x) x.cosh();
    sinh(x) x.sinh();
    tanh(x) x.tanh();
    acosh(x) math::acosh(x);
    asinh(x) math::asinh(x);
    atanh(x) math::atanh(x);
    cbrt(x) x.cbrt();
    ceil(x) x.ceil();
    floor(x) x.floor();
    trunc(x) x.trunc();
    round(x) away_from_zero(x);
    rint(x) math::rint(x.abs()).copysign(x);
    nearbyint(x) math::rint(x);
    lrint(x) math::lrint(x);
    lround(x) math::lround(x);
    fabs(x) x.abs();
    erf(x) math::erf(x);
    erfc(x) math::erfc(x);
    exp2(x) x.exp2();
    expm1(x) x.exp_m1();
    log10(x) x.log10();
    log1p(x) x.ln_1p();
    log2(x) x.log2();
    logb(x) math::logb(x);
    ilogb(x) math::ilogb(x);
    lgamma(x) math::lgamma(x);
    tgamma(x) math::tgamma(x);
    j0(x) math::j0(x);
    j1(x) math::j1(x);
    y0(x) math::y0(x);
    y1(x) math::y1(x);
    jn(x, y) math::jn(x as i32, y);
    yn(x, y) math::yn(x as i32, y);
    fmod(x, y) x % y;
    remainder(x, y) math::remainder(x, y);
    copysign(x, y) x.copysign(y);
    fdim(x, y) math::fdim(x, y);
    fmax(x, y) x.max(y);
    fmin(x, y) x.min(y);
    hypot(x, y) x.hypot(y);
    nextafter(x, y) math::nextafter(x, y);
    nexttoward(x, y) math::nextafter(x, y);
    ldexp(num, exp) math::ldexp(num, exp as i32);
    scalbn(x, y) math::ldexp(x, y as i32);
    fma(x, y, z) x.mul_add(y, z);
    pow(x, exponent) Number::from_whole(x).power(Number::from_whole(exponent));
    isfinite(x) x.is_finite() as i64;
    isinf(x) x.is_infinite() as i64 * x.signum() as i64;
    isnan(x) x.is_nan() as i64;
    isnormal(x) x.is_normal() as i64;
    signbit(x) x.is_sign_negative() as i64;
    isgreater(x, y) (x > y) as i64;
    isgreaterequal(x, y) (x >= y) as i64;
    isless(x, y) (x < y) as i64;
    islessequal(x, y) (x <= y) as i64;
    islessgreater(x, y) x.partial_cmp(&y).is_some_and(|order| order.is_ne()) as i64;
    isunordered(x, y) x.partial_cmp(&y).is_none() as i64;
    getpayload(nv) nv.to_bits() & PAYLOAD;
    issignaling(nv) (nv.is_nan() && nv.to_bits() >> 51 & 1 == 0) as i64;
    fpclassify(x) match x.classify() {
        FpCategory::Nan => 0,
        FpCategory::Infinite => 1,
        FpCategory::Zero => 2,
        FpCategory::Subnormal => 3,
        FpCategory::Normal => 4,
    };
}

/// Halves go away from zero in every rounding mode, which `f64::round` does not promise.
fn away_from_zero(number: f64) -> f64 {
    if number.fract().abs() >= 0.5 { number.trunc() + number.signum() } else { number.trunc() }
}

#[native]
fn nan(payload: Option<u64>) -> f64 {
    f64::from_bits(f64::NAN.to_bits() | payload.unwrap_or(0) & PAYLOAD)
}

#[native(usage = "POSIX::modf(x)")]
fn modf(x: f64) -> List<[f64; 2]> {
    List([if x.is_infinite() { 0.0 } else { x.fract() }, x.trunc()])
}

#[native(usage = "POSIX::frexp(x)")]
fn frexp(x: f64) -> List<[Value; 2]> {
    let mut power = 0;
    List([math::frexp(x, &mut power).into(), power.into()])
}

#[native]
fn remquo(x: f64, y: f64) -> List<[Value; 2]> {
    let mut quotient = 0;
    List([math::remquo(x, y, &mut quotient).into(), quotient.into()])
}

#[native]
fn fegetround() -> i32 {
    math::fegetround()
}

#[native]
fn fesetround(mode: i32) -> i32 {
    math::fesetround(mode)
}

/// C numbers the modes in one order here, and in another in `FE_DOWNWARD` and the rest.
#[native(name = "FLT_ROUNDS", proto = "")]
fn flt_rounds() -> i32 {
    [1, 3, 2, 0][(math::fegetround() >> 10 & 3) as usize]
}

#[native(aliases)]
fn setpayload(vm: &mut Vm, variable: &Value, payload: u64) -> Result<()> {
    assign_nan(vm, variable, QUIET | payload & PAYLOAD)
}

#[native(aliases)]
fn setpayloadsig(vm: &mut Vm, variable: &Value, payload: u64) -> Result<()> {
    // With no bit set at all it would be infinity.
    assign_nan(vm, variable, (payload & PAYLOAD).max(1))
}

fn assign_nan(vm: &mut Vm, variable: &Value, bits: u64) -> Result<()> {
    vm.assign(variable, f64::from_bits(f64::INFINITY.to_bits() | bits).into())
}
