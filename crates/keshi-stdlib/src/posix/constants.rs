//! The constants of POSIX.

use keshi_os::constants::{STANDARD, STANDARD_ERRORS};
use keshi_vm::Vm;
use std::f64::consts;

const MISSING: &str = "ARG_MAX CHILD_MAX CLK_TCK EOTHER EPROCLIM LINK_MAX OPEN_MAX STREAM_MAX TZNAME_MAX";

pub(super) fn install(vm: &mut Vm) {
    crate::define_constants(vm, "POSIX", STANDARD_ERRORS);
    crate::declare_missing(vm, "POSIX", MISSING.split(' '));
    crate::fcntl::share_standard(vm, "POSIX");
    crate::define_constants(vm, "POSIX", STANDARD);
    vm.define_constant("POSIX::ULONG_MAX", u64::MAX.into());
    let floats = [
        ("DBL_EPSILON", f64::EPSILON),
        ("DBL_MAX", f64::MAX),
        ("DBL_MIN", f64::MIN_POSITIVE),
        ("FLT_EPSILON", f32::EPSILON.into()),
        ("FLT_MAX", f32::MAX.into()),
        ("FLT_MIN", f32::MIN_POSITIVE.into()),
        ("LDBL_EPSILON", 1.0 / (1u64 << 63) as f64),
        ("LDBL_MAX", f64::INFINITY),
        ("LDBL_MIN", 0.0),
        ("HUGE_VAL", f64::INFINITY),
        ("INFINITY", f64::INFINITY),
        ("NAN", f64::NAN),
        ("Inf", f64::INFINITY),
        ("NaN", f64::NAN),
        ("M_1_PI", consts::FRAC_1_PI),
        ("M_2_PI", consts::FRAC_2_PI),
        ("M_2_SQRTPI", consts::FRAC_2_SQRT_PI),
        ("M_E", consts::E),
        ("M_LN10", consts::LN_10),
        ("M_LN2", consts::LN_2),
        ("M_LOG10E", consts::LOG10_E),
        ("M_LOG2E", consts::LOG2_E),
        ("M_PI", consts::PI),
        ("M_PI_2", consts::FRAC_PI_2),
        ("M_PI_4", consts::FRAC_PI_4),
        ("M_SQRT1_2", consts::FRAC_1_SQRT_2),
        ("M_SQRT2", consts::SQRT_2),
    ];
    for (name, value) in floats {
        vm.define_constant(&format!("POSIX::{name}"), value.into());
    }
    vm.define_constant("POSIX::NULL", 0.into());
}
