//! Sys::Syslog's constants, and its `native` way to the log.

use crate::posix::c_string;
use keshi_vm::{Arguments, LIST, Result, Vm};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::ffi::CStr;

pub fn install(vm: &mut Vm) -> Result<()> {
    let mut constants = system_values!(
        LOG_ALERT LOG_CRIT LOG_DEBUG LOG_EMERG LOG_ERR LOG_INFO LOG_NOTICE LOG_WARNING LOG_AUTH LOG_AUTHPRIV LOG_CRON LOG_DAEMON
        LOG_FTP LOG_KERN LOG_LOCAL0 LOG_LOCAL1 LOG_LOCAL2 LOG_LOCAL3 LOG_LOCAL4 LOG_LOCAL5 LOG_LOCAL6 LOG_LOCAL7 LOG_LPR LOG_MAIL
        LOG_NEWS LOG_SYSLOG LOG_USER LOG_UUCP LOG_CONS LOG_PID LOG_NDELAY LOG_NOWAIT LOG_ODELAY LOG_PERROR LOG_FACMASK
        LOG_NFACILITIES LOG_PRIMASK
    );
    // The module's manual gives other systems' facilities these stand-ins.
    for (stand_in, names) in [
        (libc::LOG_AUTH, "LOG_AUDIT LOG_REMOTEAUTH LOG_RAS LOG_SECURITY"),
        (libc::LOG_USER, "LOG_CONSOLE LOG_INSTALL LOG_LFMT"),
        (libc::LOG_DAEMON, "LOG_LAUNCHD LOG_NETINFO LOG_NTP"),
    ] {
        constants.extend(names.split(' ').map(|name| (name, stand_in.into())));
    }
    constants.push(("_PATH_LOG", "/dev/log".into()));
    for (name, value) in &constants {
        vm.define_constant(&format!("Sys::Syslog::{name}"), value.clone());
    }
    crate::define_constant_table(vm, "Sys::Syslog::constant", "Sys::Syslog", constants);
    // The library keeps the pointer to the name, so each distinct one lives for good.
    let names = RefCell::new(BTreeSet::<&'static CStr>::new());
    crate::define_closure(vm, "Sys::Syslog::openlog_xs", move |vm, arguments, _| {
        let (name, facility) = (c_string(vm, arguments.at(0))?, vm.to_int(arguments.at(2))? as i32);
        let name = names.borrow().get(&*name).copied().unwrap_or_else(|| Box::leak(name.into_boxed_c_str()));
        names.borrow_mut().insert(name);
        // SAFETY: the name ends in a NUL and is never freed.
        unsafe { libc::openlog(name.as_ptr(), arguments.at(1).plain_number().clamped() as i32, facility) };
        Ok(LIST)
    });
    vm.define_natives(
        "Sys::Syslog",
        &[
            ("LOG_MASK", |vm, arguments, _| Ok((1 << (vm.to_int(arguments.at(0))? & 7)).into())),
            ("LOG_UPTO", |vm, arguments, _| Ok(((2 << (vm.to_int(arguments.at(0))? & 7)) - 1).into())),
            ("LOG_PRI", |vm, arguments, _| Ok((vm.to_int(arguments.at(0))? & 7).into())),
            ("LOG_FAC", |vm, arguments, _| {
                Ok(((vm.to_int(arguments.at(0))? & i64::from(libc::LOG_FACMASK)) >> 3).into())
            }),
            ("LOG_MAKEPRI", |vm, arguments, _| Ok((vm.to_int(arguments.at(0))? | vm.to_int(arguments.at(1))?).into())),
            ("syslog_xs", |vm, arguments, _| {
                let (priority, message) = (vm.to_int(arguments.at(0))? as i32, c_string(vm, arguments.at(1))?);
                // SAFETY: the format takes one string, and both end in a NUL.
                unsafe { libc::syslog(priority, c"%s".as_ptr(), message.as_ptr()) };
                Ok(LIST)
            }),
            ("setlogmask_xs", |vm, arguments, _| {
                // SAFETY: no memory is passed.

                Ok(unsafe { libc::setlogmask(vm.to_int(arguments.at(0))? as i32) }.into())
            }),
            ("closelog_xs", |_, _, _| {
                // SAFETY: no memory is passed.
                unsafe { libc::closelog() };
                Ok(LIST)
            }),
        ],
    );
    Ok(())
}
