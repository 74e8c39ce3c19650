//! Sys::Syslog's constants, and its `native` way to the log.

use crate::system::{self, CText};
use keshi_os::{constants, log};
use keshi_vm::{Result, Vm, native};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::CStr;

pub fn install(vm: &mut Vm) -> Result<()> {
    let mut constants = system::values(constants::LOG);
    // The module's manual gives other systems' facilities these stand-ins.
    for (stand_in, names) in [
        (log::LOG_AUTH, "LOG_AUDIT LOG_REMOTEAUTH LOG_RAS LOG_SECURITY"),
        (log::LOG_USER, "LOG_CONSOLE LOG_INSTALL LOG_LFMT"),
        (log::LOG_DAEMON, "LOG_LAUNCHD LOG_NETINFO LOG_NTP"),
    ] {
        constants.extend(names.split(' ').map(|name| (name, stand_in.into())));
    }
    constants.push(("_PATH_LOG", "/dev/log".into()));
    for (name, value) in &constants {
        vm.define_constant(&format!("Sys::Syslog::{name}"), value.clone());
    }
    crate::define_constant_table(vm, "Sys::Syslog::constant", "Sys::Syslog", constants);
    vm.define_family("Sys::Syslog", &OPENLOG_XS, [("openlog_xs", Names::default())]);
    vm.define_subs("Sys::Syslog", &[MASK, UP_TO, PRIORITY, FACILITY, COMBINE, SYSLOG_XS, SETLOGMASK_XS, CLOSELOG_XS]);
    Ok(())
}

/// The library keeps the pointer to the program's name, so each distinct one lives for good.
#[derive(Default)]
struct Names(RefCell<BTreeSet<&'static CStr>>);

keshi_runtime::caches!(Names);

#[native]
fn openlog_xs(#[shared] Names(names): &Names, ident: CText, option: i32, facility: i32) {
    let mut names = names.borrow_mut();
    let name = names.get(&*ident).copied().unwrap_or_else(|| Box::leak(ident.0.into_boxed_c_str()));
    names.insert(name);
    log::open(name, option, facility);
}

#[native]
fn syslog_xs(priority: i32, message: CText) {
    log::write(priority, &message);
}

#[native]
fn setlogmask_xs(mask: i32) -> i32 {
    log::replace_mask(mask)
}

#[native]
fn closelog_xs() {
    log::close();
}

#[native(name = "LOG_MASK")]
fn mask(priority: i64) -> i64 {
    1 << (priority & 7)
}

#[native(name = "LOG_UPTO")]
fn up_to(priority: i64) -> i64 {
    (2 << (priority & 7)) - 1
}

#[native(name = "LOG_PRI")]
fn priority(combined: i64) -> i64 {
    combined & 7
}

#[native(name = "LOG_FAC")]
fn facility(combined: i32) -> i32 {
    (combined & log::LOG_FACMASK) >> 3
}

#[native(name = "LOG_MAKEPRI")]
fn combine(facility: i64, priority: i64) -> i64 {
    facility | priority
}
