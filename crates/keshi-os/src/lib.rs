//! System calls behind small safe functions. Nothing here knows of Perl.
//!
//! Descriptors, flags, process ids and signals are the numbers that the system uses, and any number may be passed: the
//! kernel refuses a wrong one, and nothing panics. A call that a signal interrupts is not made again.
//!
//! Calls go through `rustix`, which does not touch C's `errno`. They go through the C library where that has state of
//! its own to keep right, or where `rustix` has no call that takes every number.
//!
//! Two limits are the caller's to keep. The environment and the locale belong to the whole process, so only one thread
//! may use them while they change. And [`unchecked`] does whatever it is asked to.

pub mod command;
pub mod constants;
pub mod crypt;
pub mod databases;
pub mod delivery;
pub mod descriptor;
pub mod directory;
pub mod environment;
pub mod errno;
pub mod file;
pub mod identity;
pub mod ipc;
pub mod ipc_status;
pub mod langinfo;
pub mod locale;
pub mod log;
pub mod math;
pub mod memory;
pub mod numerals;
pub mod process;
mod raw;
pub mod readiness;
pub mod resolver;
pub mod signal;
pub mod socket;
pub mod status;
pub mod system;
pub mod terminal;
mod text;
pub mod time;
pub mod timer;
pub mod title;
pub mod unchecked;

use std::ffi::CString;

/// The bytes before the first NUL, which are all that C would see.
pub fn c_string(bytes: &[u8]) -> CString {
    CString::new(bytes).or_else(|error| CString::new(&bytes[..error.nul_position()])).unwrap_or_default()
}
