//! Reading, writing, copying and closing descriptors, by number. Every new one closes on `exec`.

use crate::errno::{ENOMEM, check, error};
use crate::raw::borrow;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::{CWD, MemfdFlags, Mode, OFlags};
use rustix::io::FdFlags;
use std::ffi::CStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, IntoRawFd, OwnedFd, RawFd};

pub use libc::{SEEK_CUR, SEEK_END, SEEK_SET};

/// One `read`. Returns the start of `room`, as far as it was filled.
#[inline]
pub fn read(number: RawFd, room: &mut [MaybeUninit<u8>]) -> io::Result<&mut [u8]> {
    Ok(rustix::io::read(borrow(number)?, room)?.0)
}

/// Appends at most `limit` bytes from one `read`.
#[inline]
pub fn read_onto(number: RawFd, buffer: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
    buffer.try_reserve(limit).map_err(|_| error(ENOMEM))?;
    let count = read(number, &mut buffer.spare_capacity_mut()[..limit])?.len();
    // SAFETY: that many of the spare bytes have been filled.
    unsafe { buffer.set_len(buffer.len() + count) };
    Ok(count)
}

#[inline]
pub fn write(number: RawFd, bytes: &[u8]) -> io::Result<usize> {
    Ok(rustix::io::write(borrow(number)?, bytes)?)
}

/// One `pread`, which leaves the file's position alone.
pub fn read_at(number: RawFd, room: &mut [u8], offset: u64) -> io::Result<usize> {
    Ok(rustix::io::pread(borrow(number)?, room, offset)?)
}

/// One `pwrite`.
pub fn write_at(number: RawFd, bytes: &[u8], offset: u64) -> io::Result<usize> {
    Ok(rustix::io::pwrite(borrow(number)?, bytes, offset)?)
}

pub fn seek(number: RawFd, offset: i64, whence: i32) -> io::Result<i64> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::lseek(number, offset, whence) })
}

pub fn close(number: RawFd) -> io::Result<()> {
    // SAFETY: see `raw`.
    Ok(unsafe { rustix::io::try_close(borrow(number)?.as_raw_fd()) }?)
}

/// The read end and the write end.
pub fn pipe() -> io::Result<(OwnedFd, OwnedFd)> {
    Ok(rustix::pipe::pipe_with(rustix::pipe::PipeFlags::CLOEXEC)?)
}

/// An empty file in memory. The name only shows in `/proc`.
pub fn memory_file(name: &CStr) -> io::Result<OwnedFd> {
    Ok(rustix::fs::memfd_create(name, MemfdFlags::CLOEXEC)?)
}

/// A copy with the first free number from `lowest` up.
pub fn duplicate(number: RawFd, lowest: u16) -> io::Result<OwnedFd> {
    Ok(rustix::io::fcntl_dupfd_cloexec(borrow(number)?, lowest.into())?)
}

/// `dup`. This copy stays open across `exec`.
pub fn copy(number: RawFd) -> io::Result<OwnedFd> {
    Ok(rustix::io::dup(borrow(number)?)?)
}

/// `dup2`. This copy stays open across `exec`.
pub fn copy_to(number: RawFd, target: RawFd) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::dup2(number, target) }).map(drop)
}

pub fn close_on_exec(number: RawFd) -> io::Result<()> {
    Ok(rustix::io::fcntl_setfd(borrow(number)?, FdFlags::CLOEXEC)?)
}

pub fn keep_on_exec(number: RawFd) -> io::Result<()> {
    Ok(rustix::io::fcntl_setfd(borrow(number)?, FdFlags::empty())?)
}

pub fn is_blocking(number: RawFd) -> io::Result<bool> {
    Ok(!rustix::fs::fcntl_getfl(borrow(number)?)?.contains(OFlags::NONBLOCK))
}

pub fn set_blocking(number: RawFd, blocks: bool) -> io::Result<()> {
    let mut flags = rustix::fs::fcntl_getfl(borrow(number)?)?;
    flags.set(OFlags::NONBLOCK, !blocks);
    Ok(rustix::fs::fcntl_setfl(borrow(number)?, flags)?)
}

/// `fsync`.
pub fn sync(number: RawFd) -> io::Result<()> {
    Ok(rustix::fs::fsync(borrow(number)?)?)
}

/// `isatty`, whose error tells why not.
pub fn check_terminal(number: RawFd) -> io::Result<()> {
    // SAFETY: no memory is passed.
    if unsafe { libc::isatty(number) } == 1 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// `flock`.
pub fn lock(number: RawFd, operation: i32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::flock(number, operation) }).map(drop)
}

/// Opens `/dev/null` for reading, and for good, on each of the first three numbers that is free.
pub fn fill_standard_numbers() -> io::Result<()> {
    let standard = [borrow(0)?, borrow(1)?, borrow(2)?];
    let mut standard = standard.map(|file| PollFd::from_borrowed_fd(file, PollFlags::empty()));
    rustix::event::poll(&mut standard, Some(&Timespec::default()))?;
    for _ in standard.iter().filter(|file| file.revents().contains(PollFlags::NVAL)) {
        _ = rustix::fs::openat(CWD, c"/dev/null", OFlags::RDONLY, Mode::empty())?.into_raw_fd();
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::errno::{self, EBADF, ENOTTY, ESPIPE};

    #[test]
    fn a_read_keeps_to_its_limit() {
        let ((reader, writer), mut buffer) = (pipe().unwrap(), Vec::with_capacity(64));
        buffer.push(b'>');
        assert_eq!(write(writer.as_raw_fd(), b"abcdef").unwrap(), 6);
        assert_eq!(read_onto(reader.as_raw_fd(), &mut buffer, 4).unwrap(), 4);
        assert_eq!(buffer, b">abcd");
        assert_eq!(errno::of(read_onto(reader.as_raw_fd(), &mut buffer, usize::MAX)), Some(ENOMEM));
        assert_eq!(errno::of(seek(reader.as_raw_fd(), 0, SEEK_CUR)), Some(ESPIPE));
        assert_eq!(errno::of(check_terminal(reader.as_raw_fd())), Some(ENOTTY));
    }

    #[test]
    fn any_number_is_refused_without_a_panic() {
        for number in [-1, -2, libc::AT_FDCWD, i32::MIN, i32::MAX] {
            assert_eq!(errno::of(read_onto(number, &mut Vec::new(), 1)), Some(EBADF));
            assert_eq!(errno::of(write(number, b"x")), Some(EBADF));
            assert_eq!(errno::of(duplicate(number, 0)), Some(EBADF));
            assert_eq!(errno::of(close(number)), Some(EBADF));
        }
    }

    #[test]
    fn a_new_descriptor_closes_on_exec() {
        let file = memory_file(c"test").unwrap();
        let copy = duplicate(file.as_raw_fd(), 3).unwrap();
        assert_eq!(rustix::io::fcntl_getfd(&copy), Ok(FdFlags::CLOEXEC));
        keep_on_exec(copy.as_raw_fd()).unwrap();
        assert_eq!(rustix::io::fcntl_getfd(&copy), Ok(FdFlags::empty()));
    }
}
