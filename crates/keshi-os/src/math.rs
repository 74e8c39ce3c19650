//! The functions of C's `math.h` and `fenv.h` that `f64` lacks, or computes less exactly.
//!
//! The rounding mode changes the last bit of results, and nothing in Keshi relies on that bit for safety.

unsafe extern "C" {
    pub safe fn acosh(x: f64) -> f64;
    pub safe fn asinh(x: f64) -> f64;
    pub safe fn atanh(x: f64) -> f64;
    pub safe fn erf(x: f64) -> f64;
    pub safe fn erfc(x: f64) -> f64;
    pub safe fn j0(x: f64) -> f64;
    pub safe fn j1(x: f64) -> f64;
    pub safe fn y0(x: f64) -> f64;
    pub safe fn y1(x: f64) -> f64;
    pub safe fn jn(order: i32, x: f64) -> f64;
    pub safe fn yn(order: i32, x: f64) -> f64;
    pub safe fn lgamma(x: f64) -> f64;
    pub safe fn tgamma(x: f64) -> f64;
    pub safe fn logb(x: f64) -> f64;
    pub safe fn ilogb(x: f64) -> i32;
    pub safe fn ldexp(x: f64, power: i32) -> f64;
    pub safe fn fdim(x: f64, y: f64) -> f64;
    pub safe fn nextafter(x: f64, y: f64) -> f64;
    pub safe fn remainder(x: f64, y: f64) -> f64;
    pub safe fn rint(x: f64) -> f64;
    pub safe fn lrint(x: f64) -> i64;
    pub safe fn lround(x: f64) -> i64;
    pub safe fn fegetround() -> i32;
    pub safe fn fesetround(mode: i32) -> i32;
    pub safe fn frexp(x: f64, power: &mut i32) -> f64;
    pub safe fn remquo(x: f64, y: f64, quotient: &mut i32) -> f64;
}
