//! The one place where a descriptor's number becomes a Rust descriptor.
//!
//! A program may name any number, open or not, and may close one that something else still uses. That can send data to
//! the wrong file, but it cannot harm memory: nothing here maps a descriptor, and the kernel checks each number.

use crate::errno::{EBADF, check, error};
use std::io;
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd, RawFd};

/// Lends a number for one call. A negative one gets the kernel's answer here, because `BorrowedFd` and `rustix` panic
/// on it.
#[inline]
pub(crate) fn borrow(number: RawFd) -> io::Result<BorrowedFd<'static>> {
    // SAFETY: the number is not -1, and it goes only to the kernel, which refuses one that is closed.
    if number < 0 { Err(error(EBADF)) } else { Ok(unsafe { BorrowedFd::borrow_raw(number) }) }
}

/// # Safety
/// `result` is -1, or a new descriptor that the C library has just returned.
pub(crate) unsafe fn own(result: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: as the caller promises.
    check(result).map(|number| unsafe { OwnedFd::from_raw_fd(number) })
}
