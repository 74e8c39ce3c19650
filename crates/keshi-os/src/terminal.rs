//! Terminals. Actions, queues and speeds are any numbers, which `rustix`'s types cannot hold.

use crate::errno::check;
use std::os::fd::RawFd;
use std::{io, mem};

/// C's `struct termios`.
pub struct Settings {
    /// For input, output, control and local modes.
    pub flags: [u32; 4],
    /// For input and output.
    pub speeds: [u32; 2],
    pub characters: [u8; libc::NCCS],
}

impl Settings {
    pub fn of(terminal: RawFd) -> io::Result<Settings> {
        // SAFETY: all zeros is a valid structure, and the pointers are to a local.
        unsafe {
            let mut it: libc::termios = mem::zeroed();
            check(libc::tcgetattr(terminal, &mut it))?;
            let speeds = [libc::cfgetispeed(&it), libc::cfgetospeed(&it)];
            Ok(Settings { flags: [it.c_iflag, it.c_oflag, it.c_cflag, it.c_lflag], speeds, characters: it.c_cc })
        }
    }

    pub fn apply(&self, terminal: RawFd, when: i32) -> io::Result<()> {
        // SAFETY: all zeros is a valid structure, and the pointers are to a local.
        unsafe {
            let mut it = libc::termios { c_cc: self.characters, ..mem::zeroed() };
            [it.c_iflag, it.c_oflag, it.c_cflag, it.c_lflag] = self.flags;
            libc::cfsetispeed(&mut it, self.speeds[0]);
            libc::cfsetospeed(&mut it, self.speeds[1]);
            check(libc::tcsetattr(terminal, when, &it)).map(drop)
        }
    }
}

/// `tcdrain`.
pub fn drain(terminal: RawFd) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::tcdrain(terminal) }).map(drop)
}

/// `tcflow`.
pub fn control_flow(terminal: RawFd, action: i32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::tcflow(terminal, action) }).map(drop)
}

/// `tcflush`.
pub fn discard(terminal: RawFd, queue: i32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::tcflush(terminal, queue) }).map(drop)
}

/// `tcsendbreak`.
pub fn send_break(terminal: RawFd, duration: i32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::tcsendbreak(terminal, duration) }).map(drop)
}

/// `tcgetpgrp`.
pub fn foreground_group(terminal: RawFd) -> io::Result<i32> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::tcgetpgrp(terminal) })
}

/// `tcsetpgrp`.
pub fn set_foreground_group(terminal: RawFd, group: i32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::tcsetpgrp(terminal, group) }).map(drop)
}

/// `ttyname`.
pub fn name(terminal: RawFd) -> io::Result<Vec<u8>> {
    let mut name = vec![0u8; libc::PATH_MAX as usize];
    // SAFETY: the pointer and length come from one vector.
    match unsafe { libc::ttyname_r(terminal, name.as_mut_ptr().cast(), name.len()) } {
        0 => Ok(crate::c_string(&name).into_bytes()),
        number => Err(crate::errno::error(number)),
    }
}
