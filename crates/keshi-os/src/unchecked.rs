//! Calls whose meaning only their caller knows.
//!
//! **Nothing here is checked.** The kernel may take a number for an address, or write past the end of a buffer, and
//! so corrupt this process. These functions are not marked `unsafe` only because no caller could promise more: they
//! exist to pass on what an interpreted program asks for, and that program is answerable. Use them for nothing else.

use crate::errno::{EINVAL, check, error};
use std::io;
use std::os::fd::RawFd;

pub const MOST_OPERANDS: usize = 6;
/// Enough for every request that does not tell its size.
const LEAST_BUFFER: usize = 256;

pub enum Operand {
    Number(i64),
    /// The kernel gets its address, and may change it.
    Buffer(Vec<u8>),
}

impl Operand {
    /// Pads a buffer to `size` first.
    fn word(&mut self, size: usize) -> i64 {
        match self {
            Operand::Number(number) => *number,
            Operand::Buffer(buffer) => {
                buffer.resize(buffer.len().max(size), 0);
                buffer.as_mut_ptr() as i64
            }
        }
    }
}

/// Any system call at all, unchecked. During the call each buffer has a NUL after it.
pub fn system_call(call: i64, operands: &mut [Operand]) -> io::Result<i64> {
    if operands.len() > MOST_OPERANDS {
        return Err(error(EINVAL));
    }
    let mut words = [0; MOST_OPERANDS];
    for (word, operand) in words.iter_mut().zip(operands.iter_mut()) {
        if let Operand::Buffer(buffer) = operand {
            buffer.push(0);
        }
        *word = operand.word(0);
    }
    // SAFETY: the buffers outlive the call. The rest cannot be known: see the module's comment.
    let result = check(unsafe { libc::syscall(call, words[0], words[1], words[2], words[3], words[4], words[5]) });
    for operand in operands {
        if let Operand::Buffer(buffer) = operand {
            buffer.pop();
        }
    }
    result
}

/// Any `fcntl`, unchecked. A buffer grows to 256 bytes.
pub fn fcntl(number: RawFd, request: i64, operand: &mut Operand) -> io::Result<i32> {
    // SAFETY: a buffer is as large as any request needs. For a number, see the module's comment.
    check(unsafe { libc::fcntl(number, request as i32, operand.word(LEAST_BUFFER)) })
}

/// Any `ioctl`, unchecked. A buffer grows to 256 bytes, or to the size that the request tells.
pub fn ioctl(number: RawFd, request: i64, operand: &mut Operand) -> io::Result<i32> {
    let size = LEAST_BUFFER.max(request as usize >> 16 & 0x3fff);
    // SAFETY: a buffer is as large as the request says it must be. For the rest, see the module's comment.
    check(unsafe { libc::ioctl(number, request as _, operand.word(size)) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::fd::AsRawFd;

    #[test]
    fn buffers_go_both_ways() {
        let (reader, writer) = crate::descriptor::pipe().unwrap();
        let mut operands =
            [Operand::Number(writer.as_raw_fd().into()), Operand::Buffer(b"abc".into()), Operand::Number(4)];
        assert_eq!(system_call(libc::SYS_write, &mut operands).unwrap(), 4);
        assert!(matches!(&operands[1], Operand::Buffer(bytes) if bytes == b"abc"));
        let mut count = Operand::Buffer(Vec::new());
        ioctl(reader.as_raw_fd(), libc::FIONREAD as i64, &mut count).unwrap();
        assert!(matches!(count, Operand::Buffer(bytes) if bytes.len() == 256 && bytes[..4] == 4i32.to_ne_bytes()));
    }
}
