//! The functions of C's `math.h`.

use keshi_runtime::{Number, Value};
use keshi_vm::{Arguments, LIST, Result, Vm};
use std::num::FpCategory;

unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
    safe fn erf(x: f64) -> f64;
    safe fn erfc(x: f64) -> f64;
    safe fn j0(x: f64) -> f64;
    safe fn j1(x: f64) -> f64;
    safe fn y0(x: f64) -> f64;
    safe fn y1(x: f64) -> f64;
    safe fn jn(order: i32, x: f64) -> f64;
    safe fn yn(order: i32, x: f64) -> f64;
    safe fn lgamma(x: f64) -> f64;
    safe fn tgamma(x: f64) -> f64;
    safe fn logb(x: f64) -> f64;
    safe fn ilogb(x: f64) -> i32;
    safe fn ldexp(x: f64, power: i32) -> f64;
    safe fn fdim(x: f64, y: f64) -> f64;
    safe fn nextafter(x: f64, y: f64) -> f64;
    safe fn remainder(x: f64, y: f64) -> f64;
    safe fn rint(x: f64) -> f64;
    safe fn lrint(x: f64) -> i64;
    safe fn lround(x: f64) -> i64;
    safe fn fegetround() -> i32;
    safe fn fesetround(mode: i32) -> i32;
    safe fn frexp(x: f64, power: &mut i32) -> f64;
    safe fn remquo(x: f64, y: f64, quotient: &mut i32) -> f64;
}

macro_rules! functions {
    ($vm:ident, $($name:ident($($parameter:ident),*) $result:expr;)*) => {
        $vm.define_natives("POSIX", &[$((stringify!($name), |vm, arguments, _| {
            let [$($parameter),*] = arguments else {
                return Err(vm.error(concat!("Usage: POSIX::", stringify!($name), "(", stringify!($($parameter),*), ")")));
            };
            $(let $parameter = vm.to_float($parameter)?;)*
            Ok($result.into())
        })),*])
    };
}

const QUIET: u64 = 1 << 51;
const PAYLOAD: u64 = QUIET - 1;

/// Halves go away from zero in every rounding mode, which `f64::round` does not promise.
fn round(number: f64) -> f64 {
    if number.fract().abs() >= 0.5 { number.trunc() + number.signum() } else { number.trunc() }
}

pub(super) fn install(vm: &mut Vm) {
    // As in perl, `rint` rounds the magnitude in the current mode, and `nearbyint` the number.
    functions!(vm,
        acos(x) x.acos(); asin(x) x.asin(); atan(x) x.atan(); tan(x) x.tan(); cosh(x) x.cosh(); sinh(x) x.sinh();
        tanh(x) x.tanh(); acosh(x) acosh(x); asinh(x) asinh(x); atanh(x) atanh(x); cbrt(x) x.cbrt(); ceil(x) x.ceil();
        floor(x) x.floor(); trunc(x) x.trunc(); round(x) round(x); rint(x) rint(x.abs()).copysign(x);
        nearbyint(x) rint(x); lrint(x) lrint(x); lround(x) lround(x); fabs(x) x.abs();
        erf(x) erf(x); erfc(x) erfc(x); exp2(x) x.exp2(); expm1(x) x.exp_m1(); log10(x) x.log10(); log1p(x) x.ln_1p();
        log2(x) x.log2(); logb(x) logb(x); ilogb(x) ilogb(x); lgamma(x) lgamma(x); tgamma(x) tgamma(x); j0(x) j0(x);
        j1(x) j1(x); y0(x) y0(x); y1(x) y1(x); jn(x, y) jn(x as i32, y); yn(x, y) yn(x as i32, y); fmod(x, y) x % y;
        remainder(x, y) remainder(x, y); copysign(x, y) x.copysign(y); fdim(x, y) fdim(x, y); fmax(x, y) x.max(y);
        fmin(x, y) x.min(y); hypot(x, y) x.hypot(y); nextafter(x, y) nextafter(x, y); nexttoward(x, y) nextafter(x, y);
        ldexp(num, exp) ldexp(num, exp as i32); scalbn(x, y) ldexp(x, y as i32); fma(x, y, z) x.mul_add(y, z);
        pow(x, exponent) Number::from_whole(x).power(Number::from_whole(exponent));
        isfinite(x) x.is_finite() as i64; isinf(x) x.is_infinite() as i64 * x.signum() as i64; isnan(x) x.is_nan() as i64;
        isnormal(x) x.is_normal() as i64; signbit(x) x.is_sign_negative() as i64; isgreater(x, y) (x > y) as i64;
        isgreaterequal(x, y) (x >= y) as i64; isless(x, y) (x < y) as i64; islessequal(x, y) (x <= y) as i64;
        islessgreater(x, y) x.partial_cmp(&y).is_some_and(|order| order.is_ne()) as i64;
        isunordered(x, y) x.partial_cmp(&y).is_none() as i64; getpayload(nv) nv.to_bits() & PAYLOAD;
        issignaling(nv) (nv.is_nan() && nv.to_bits() >> 51 & 1 == 0) as i64;
        fpclassify(x) match x.classify() {
            FpCategory::Nan => 0,
            FpCategory::Infinite => 1,
            FpCategory::Zero => 2,
            FpCategory::Subnormal => 3,
            FpCategory::Normal => 4,
        };
    );
    vm.define_natives(
        "POSIX",
        &[
            ("nan", |_, arguments, _| {
                Ok(f64::from_bits(f64::NAN.to_bits() | arguments.at(0).plain_number().to_unsigned() & PAYLOAD).into())
            }),
            ("modf", |vm, arguments, _| {
                vm.check_usage(arguments, 1..=1, "POSIX::modf(x)")?;
                let number = vm.to_float(arguments.at(0))?;
                vm.list([if number.is_infinite() { 0.0 } else { number.fract() }, number.trunc()])
            }),
            ("frexp", |vm, arguments, _| {
                vm.check_usage(arguments, 1..=1, "POSIX::frexp(x)")?;
                let mut power = 0;
                let fraction = frexp(vm.to_float(arguments.at(0))?, &mut power);
                vm.list([Value::from(fraction), power.into()])
            }),
            ("remquo", |vm, arguments, _| {
                let mut quotient = 0;
                let rest = remquo(vm.to_float(arguments.at(0))?, vm.to_float(arguments.at(1))?, &mut quotient);
                vm.list([Value::from(rest), quotient.into()])
            }),
            // The mode changes the last bit of results, and nothing in Keshi relies on that bit for safety.
            ("fegetround", |_, _, _| Ok(fegetround().into())),
            ("fesetround", |vm, arguments, _| Ok(fesetround(vm.to_int(arguments.at(0))? as i32).into())),
            // C numbers the modes in one order here, and in another in `FE_DOWNWARD` and the rest.
            ("FLT_ROUNDS ", |_, _, _| Ok([1, 3, 2, 0][(fegetround() >> 10 & 3) as usize].into())),
        ],
    );
    vm.define_aliasing_natives(
        "POSIX",
        &[
            ("setpayload", |vm, arguments, _| set_payload(vm, arguments, QUIET)),
            ("setpayloadsig", |vm, arguments, _| set_payload(vm, arguments, 0)),
        ],
    );
}

fn set_payload(vm: &mut Vm, arguments: &[Value], quiet: u64) -> Result<Value> {
    // With no bit set at all it would be infinity.
    let bits = (quiet | vm.to_number(arguments.at(1))?.to_unsigned() & PAYLOAD).max(1);
    vm.assign(arguments.at(0), f64::from_bits(f64::INFINITY.to_bits() | bits).into()).map(|()| LIST)
}
