//! The system log, through the C library.

use std::ffi::CStr;

pub use libc::{LOG_AUTH, LOG_DAEMON, LOG_FACMASK, LOG_USER};

/// The library keeps the pointer to the name.
pub fn open(name: &'static CStr, options: i32, facility: i32) {
    // SAFETY: the name ends in a NUL and is never freed.
    unsafe { libc::openlog(name.as_ptr(), options, facility) };
}

pub fn write(priority: i32, message: &CStr) {
    // SAFETY: the format takes one string, and both end in a NUL.
    unsafe { libc::syslog(priority, c"%s".as_ptr(), message.as_ptr()) };
}

/// Returns the mask that there was. Zero only asks.
pub fn replace_mask(mask: i32) -> i32 {
    // SAFETY: no memory is passed.
    unsafe { libc::setlogmask(mask) }
}

pub fn close() {
    // SAFETY: no memory is passed.
    unsafe { libc::closelog() };
}
