//! Sockets. Every new one closes on `exec`.
//!
//! Addresses and options are the bytes of the kernel's structures, of any family and length. `rustix` takes only those
//! that it knows, so these calls are the C library's.

use crate::errno::check;
use crate::raw::own;
use libc::{SOCK_CLOEXEC, sockaddr, socklen_t};
use std::os::fd::{OwnedFd, RawFd};
use std::{io, ptr};

pub use libc::{AF_INET, AF_INET6, AF_UNIX};

pub fn new(domain: i32, kind: i32, protocol: i32) -> io::Result<OwnedFd> {
    // SAFETY: no memory is passed, and the descriptor is new.
    unsafe { own(libc::socket(domain, kind | SOCK_CLOEXEC, protocol)) }
}

pub fn pair(domain: i32, kind: i32, protocol: i32) -> io::Result<[OwnedFd; 2]> {
    let mut ends = [0; 2];
    // SAFETY: `ends` has room for both, and they are new.
    unsafe {
        check(libc::socketpair(domain, kind | SOCK_CLOEXEC, protocol, ends.as_mut_ptr()))?;
        Ok([own(ends[0])?, own(ends[1])?])
    }
}

pub fn bind(socket: RawFd, address: &[u8]) -> io::Result<()> {
    // SAFETY: the pointer and length come from one slice.
    check(unsafe { libc::bind(socket, address.as_ptr().cast(), address.len() as socklen_t) }).map(drop)
}

pub fn connect(socket: RawFd, address: &[u8]) -> io::Result<()> {
    // SAFETY: the pointer and length come from one slice.
    check(unsafe { libc::connect(socket, address.as_ptr().cast(), address.len() as socklen_t) }).map(drop)
}

pub fn listen(socket: RawFd, backlog: i32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::listen(socket, backlog) }).map(drop)
}

pub fn shutdown(socket: RawFd, how: i32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::shutdown(socket, how) }).map(drop)
}

/// Lets `call` fill a buffer, given its address and size, and gives the part that it used.
fn filled<T>(call: impl FnOnce(*mut sockaddr, &mut socklen_t) -> io::Result<T>) -> io::Result<(T, Vec<u8>)> {
    let (mut buffer, mut length) = ([0u8; 1024], 1024);
    let result = call(buffer.as_mut_ptr().cast(), &mut length)?;
    Ok((result, buffer[..buffer.len().min(length as usize)].into()))
}

/// The new connection, and its peer's address.
pub fn accept(socket: RawFd) -> io::Result<(OwnedFd, Vec<u8>)> {
    // SAFETY: `filled` gives a buffer and its size, and the descriptor is new.
    filled(|buffer, length| unsafe { own(libc::accept4(socket, buffer, length, SOCK_CLOEXEC)) })
}

pub fn own_address(socket: RawFd) -> io::Result<Vec<u8>> {
    // SAFETY: `filled` gives a buffer and its size.
    Ok(filled(|buffer, length| check(unsafe { libc::getsockname(socket, buffer, length) }))?.1)
}

pub fn peer_address(socket: RawFd) -> io::Result<Vec<u8>> {
    // SAFETY: `filled` gives a buffer and its size.
    Ok(filled(|buffer, length| check(unsafe { libc::getpeername(socket, buffer, length) }))?.1)
}

pub fn option(socket: RawFd, level: i32, option: i32) -> io::Result<Vec<u8>> {
    // SAFETY: `filled` gives a buffer and its size.
    Ok(filled(|buffer, length| check(unsafe { libc::getsockopt(socket, level, option, buffer.cast(), length) }))?.1)
}

pub fn set_option(socket: RawFd, level: i32, option: i32, value: &[u8]) -> io::Result<()> {
    // SAFETY: the pointer and length come from one slice.
    check(unsafe { libc::setsockopt(socket, level, option, value.as_ptr().cast(), value.len() as socklen_t) }).map(drop)
}

pub fn send(socket: RawFd, data: &[u8], flags: i32, address: Option<&[u8]>) -> io::Result<usize> {
    let (to, size) = address.map_or((ptr::null(), 0), |address| (address.as_ptr(), address.len() as socklen_t));
    // SAFETY: each pointer and length come from one slice, or are null and zero.
    let count = check(unsafe { libc::sendto(socket, data.as_ptr().cast(), data.len(), flags, to.cast(), size) })?;
    Ok(count as usize)
}

/// Appends at most `limit` bytes, and returns the sender's address.
pub fn receive(socket: RawFd, buffer: &mut Vec<u8>, limit: usize, flags: i32) -> io::Result<Vec<u8>> {
    buffer.try_reserve(limit).map_err(|_| crate::errno::error(crate::errno::ENOMEM))?;
    // With `MSG_TRUNC`, a stream throws away the bytes that it counts.
    if flags & libc::MSG_TRUNC != 0 {
        buffer.spare_capacity_mut()[..limit].fill(std::mem::MaybeUninit::new(0));
    }
    let room = buffer.spare_capacity_mut().as_mut_ptr().cast();
    // SAFETY: `filled` gives a buffer and its size, and there is room for `limit` bytes.
    let (count, address) =
        filled(|from, size| check(unsafe { libc::recvfrom(socket, room, limit, flags, from, size) }))?;
    // SAFETY: that many have been filled. With `MSG_TRUNC` the kernel also counts what did not fit.
    unsafe { buffer.set_len(buffer.len() + limit.min(count as usize)) };
    Ok(address)
}

/// `sockatmark`: whether urgent data comes next.
pub fn is_at_mark(socket: RawFd) -> io::Result<bool> {
    unsafe extern "C" {
        safe fn sockatmark(socket: RawFd) -> i32;
    }
    check(sockatmark(socket)).map(|answer| answer != 0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::errno::{self, EBADF, EINVAL};
    use std::os::fd::AsRawFd;

    #[test]
    fn a_datagram_is_cut_to_the_buffer() {
        let (ends, mut buffer) = (pair(libc::AF_UNIX, libc::SOCK_DGRAM, 0).unwrap(), Vec::new());
        let [near, far] = ends.each_ref().map(AsRawFd::as_raw_fd);
        assert_eq!(send(near, b"hello", 0, None).unwrap(), 5);
        receive(far, &mut buffer, 3, libc::MSG_TRUNC).unwrap();
        assert_eq!(&buffer, b"hel");
        assert_eq!(option(near, libc::SOL_SOCKET, libc::SO_TYPE).unwrap(), libc::SOCK_DGRAM.to_ne_bytes());
    }

    #[test]
    fn the_kernel_judges_an_address() {
        let socket = new(libc::AF_UNIX, libc::SOCK_STREAM, 0).unwrap();
        assert_eq!(errno::of(bind(socket.as_raw_fd(), b"x")), Some(EINVAL));
        assert_eq!(errno::of(own_address(-1)), Some(EBADF));
    }
}
