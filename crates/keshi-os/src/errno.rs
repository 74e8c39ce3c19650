//! Error numbers, and the errors that carry them.

use std::io;

pub use libc::{
    EACCES, EAGAIN, EBADF, ECHILD, EEXIST, EFAULT, EINTR, EINVAL, EISDIR, EMFILE, ENOENT, ENOEXEC, ENOMEM, ENOSYS,
    ENOTDIR, ENOTTY, EPERM, EPIPE, ESPIPE, ESRCH,
};

#[inline]
pub fn error(number: i32) -> io::Error {
    io::Error::from_raw_os_error(number)
}

/// Turns the -1 of a failed call to the C library into its error.
pub fn check<T: Copy + PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}

#[cfg(test)]
pub(crate) fn of<T>(result: io::Result<T>) -> Option<i32> {
    result.err()?.raw_os_error()
}
