//! Error numbers, and the errors that carry them.

use std::io;

pub use libc::{
    EACCES, EAGAIN, EBADF, ECHILD, EEXIST, EFAULT, EINTR, EINVAL, EISDIR, ELOOP, EMFILE, ENOENT, ENOEXEC, ENOMEM,
    ENOSYS, ENOTDIR, ENOTTY, EPERM, EPIPE, ESPIPE, ESRCH,
};

#[inline]
pub fn error(number: i32) -> io::Error {
    io::Error::from_raw_os_error(number)
}

/// Turns the -1 of a failed call to the C library into its error.
pub fn check<T: Copy + PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// For a call whose result does not tell whether it failed: the result, and the error if it set one.
pub(crate) fn watch<T>(call: impl FnOnce() -> T) -> (T, Option<io::Error>) {
    // SAFETY: the location of this thread's `errno` is always valid.
    unsafe { *libc::__errno_location() = 0 };
    (call(), Some(io::Error::last_os_error()).filter(|error| error.raw_os_error() != Some(0)))
}

#[cfg(test)]
pub(crate) fn of<T>(result: io::Result<T>) -> Option<i32> {
    result.err()?.raw_os_error()
}
