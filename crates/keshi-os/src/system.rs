//! The system's names and limits.

use crate::errno::watch;
use std::ffi::CStr;
use std::io;
use std::os::fd::RawFd;

/// `uname`: the system, node, release, version and machine.
pub fn names() -> [Vec<u8>; 5] {
    let it = rustix::system::uname();
    [it.sysname(), it.nodename(), it.release(), it.version(), it.machine()].map(|name| name.to_bytes().into())
}

pub fn c_library_version() -> &'static [u8] {
    // SAFETY: the C library returns a constant string.
    unsafe { CStr::from_ptr(libc::gnu_get_libc_version()) }.to_bytes()
}

fn limit_from(call: impl FnOnce() -> i64) -> io::Result<Option<i64>> {
    match watch(call) {
        (-1, error) => error.map_or(Ok(None), Err),
        (limit, _) => Ok(Some(limit)),
    }
}

/// `sysconf`. Here and below, `None` means that there is no limit.
pub fn limit(name: i32) -> io::Result<Option<i64>> {
    // SAFETY: no memory is passed.
    limit_from(|| unsafe { libc::sysconf(name) })
}

/// `pathconf`.
pub fn path_limit(path: &CStr, name: i32) -> io::Result<Option<i64>> {
    // SAFETY: the path ends in a NUL.
    limit_from(|| unsafe { libc::pathconf(path.as_ptr(), name) })
}

/// `fpathconf`.
pub fn file_limit(number: RawFd, name: i32) -> io::Result<Option<i64>> {
    // SAFETY: no memory is passed.
    limit_from(|| unsafe { libc::fpathconf(number, name) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::errno::{self, EINVAL};

    #[test]
    fn no_limit_is_not_an_error() {
        assert_eq!(errno::of(limit(-5)), Some(EINVAL));
        assert_eq!(limit(libc::_SC_TZNAME_MAX).unwrap(), None);
        assert_eq!(path_limit(c"/", libc::_PC_PIPE_BUF).unwrap(), Some(4096));
    }
}
