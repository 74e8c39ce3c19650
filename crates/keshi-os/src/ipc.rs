//! System V message queues, semaphores and shared memory.

use crate::errno::{EFAULT, EINVAL, check, error};
use libc::{GETALL, IPC_SET, IPC_STAT, SETALL, SETVAL};
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::{io, mem};

/// A message starts with its type, which has this many bytes.
pub const MESSAGE_HEADER: usize = size_of::<libc::c_long>();

/// `ftok`.
pub fn key(path: &CStr, project: i32) -> io::Result<i32> {
    // SAFETY: the name ends in a NUL.
    check(unsafe { libc::ftok(path.as_ptr(), project) })
}

/// `msgget`.
pub fn queue(key: i32, flags: i32) -> io::Result<i32> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::msgget(key, flags) })
}

/// `semget`.
pub fn semaphores(key: i32, count: i32, flags: i32) -> io::Result<i32> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::semget(key, count, flags) })
}

/// `shmget`.
pub fn segment(key: i32, size: usize, flags: i32) -> io::Result<i32> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::shmget(key, size, flags) })
}

pub fn send(id: i32, message: &[u8], flags: i32) -> io::Result<()> {
    let length = message.len().checked_sub(MESSAGE_HEADER).ok_or_else(|| error(EINVAL))?;
    // SAFETY: the message is a type and then `length` bytes.
    check(unsafe { libc::msgsnd(id, message.as_ptr().cast(), length, flags) }).map(drop)
}

/// A message of at most `size` bytes after its header.
pub fn receive(id: i32, size: u32, kind: i64, flags: i32) -> io::Result<Vec<u8>> {
    let mut message = vec![0u8; MESSAGE_HEADER + size as usize];
    // SAFETY: the buffer has room for a type and then `size` bytes.
    let length = check(unsafe { libc::msgrcv(id, message.as_mut_ptr().cast(), size as usize, kind, flags) })?;
    message.truncate(MESSAGE_HEADER + length as usize);
    Ok(message)
}

/// `semop`, given the bytes of one or more whole `struct sembuf`.
pub fn operate(id: i32, operations: &[u8]) -> io::Result<()> {
    let size = size_of::<libc::sembuf>();
    let count = if operations.len().is_multiple_of(size) { operations.len() / size } else { 0 };
    // SAFETY: the slice holds `count` operations, which the kernel only reads. It refuses a count of zero.
    check(unsafe { libc::semop(id, operations.as_ptr().cast_mut().cast(), count) }).map(drop)
}

#[derive(Clone, Copy)]
pub enum Object {
    Queue(i32),
    Semaphore { set: i32, index: i32 },
    Segment(i32),
}

/// What a command takes.
#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    Nothing,
    Number,
    /// This many bytes, which it reads.
    Input(usize),
    /// This many bytes, which it fills.
    Output(usize),
}

/// A call of `msgctl`, `semctl` or `shmctl` that waits for its operand.
pub struct Control {
    object: Object,
    command: i32,
    operand: Operand,
}

impl Control {
    pub fn new(object: Object, command: i32) -> io::Result<Control> {
        let status_size = match object {
            Object::Queue(_) => size_of::<libc::msqid_ds>(),
            Object::Semaphore { .. } => size_of::<libc::semid_ds>(),
            Object::Segment(_) => size_of::<libc::shmid_ds>(),
        };
        let operand = match (object, command) {
            (_, IPC_STAT) => Operand::Output(status_size),
            (_, IPC_SET) => Operand::Input(status_size),
            (Object::Semaphore { set, .. }, GETALL) => Operand::Output(2 * semaphore_count(set)?),
            (Object::Semaphore { set, .. }, SETALL) => Operand::Input(2 * semaphore_count(set)?),
            (Object::Semaphore { .. }, SETVAL) => Operand::Number,
            _ => Operand::Nothing,
        };
        Ok(Control { object, command, operand })
    }

    pub fn operand(&self) -> Operand {
        self.operand
    }

    /// Uses `number` or `buffer`, whichever the command takes. A buffer must have exactly its size.
    pub fn run(self, number: i64, buffer: &mut [u8]) -> io::Result<i32> {
        let word = match self.operand {
            Operand::Nothing => 0,
            Operand::Number => number as usize,
            Operand::Input(size) | Operand::Output(size) if size == buffer.len() => buffer.as_mut_ptr() as usize,
            _ => return Err(error(EINVAL)),
        };
        // SAFETY: the operand is null, a plain value, or a buffer of the size that the command takes.
        check(unsafe {
            match self.object {
                Object::Queue(id) => libc::msgctl(id, self.command, word as _),
                Object::Semaphore { set, index } => libc::semctl(set, index, self.command, word),
                Object::Segment(id) => libc::shmctl(id, self.command, word as _),
            }
        })
    }
}

fn semaphore_count(id: i32) -> io::Result<usize> {
    // SAFETY: all zeros is a valid record, and the pointer is to it.
    unsafe {
        let mut status: libc::semid_ds = mem::zeroed();
        check(libc::semctl(id, 0, IPC_STAT, &mut status)).map(|_| status.sem_nsems as usize)
    }
}

/// A segment that is mapped until this is dropped.
struct Attached {
    start: *mut u8,
    size: usize,
    is_writable: bool,
}

impl Attached {
    /// `shmat`, at `address` unless that is zero. It never replaces a mapping.
    fn new(id: i32, address: usize, flags: i32) -> io::Result<Attached> {
        // SAFETY: all zeros is a valid record, the pointer is to it, and without `SHM_REMAP` no mapping is replaced.
        unsafe {
            let mut status: libc::shmid_ds = mem::zeroed();
            check(libc::shmctl(id, IPC_STAT, &mut status))?;
            let start = libc::shmat(id, address as _, flags & !libc::SHM_REMAP);
            check(start as i64)?;
            Ok(Attached { start: start.cast(), size: status.shm_segsz, is_writable: flags & libc::SHM_RDONLY == 0 })
        }
    }

    /// The address of `length` bytes, if the segment has them.
    fn span(&self, offset: usize, length: usize) -> Option<*mut u8> {
        (offset.saturating_add(length) <= self.size).then(|| self.start.wrapping_add(offset))
    }

    fn read(&self, offset: usize, length: usize) -> Option<Vec<u8>> {
        let span = self.span(offset, length)?;
        let mut bytes = vec![0; length];
        // SAFETY: both have `length` bytes.
        unsafe { span.copy_to(bytes.as_mut_ptr(), length) };
        Some(bytes)
    }

    fn write(&self, offset: usize, length: usize, bytes: &[u8]) -> Option<()> {
        let (span, given) = (self.span(offset, length).filter(|_| self.is_writable)?, bytes.len().min(length));
        // SAFETY: the span has `length` bytes, and `given` is no more than that or than the slice has.
        unsafe {
            span.copy_from(bytes.as_ptr(), given);
            span.add(given).write_bytes(0, length - given);
        }
        Some(())
    }
}

impl Drop for Attached {
    fn drop(&mut self) {
        // SAFETY: nothing else points into the segment.
        unsafe { libc::shmdt(self.start.cast()) };
    }
}

pub fn read_segment(id: i32, offset: usize, length: usize) -> io::Result<Vec<u8>> {
    Attached::new(id, 0, libc::SHM_RDONLY)?.read(offset, length).ok_or_else(|| error(EFAULT))
}

/// Cuts `bytes` to `length`, or pads them with NULs.
pub fn write_segment(id: i32, offset: usize, length: usize, bytes: &[u8]) -> io::Result<()> {
    Attached::new(id, 0, 0)?.write(offset, length, bytes).ok_or_else(|| error(EFAULT))
}

/// Segments that stay attached, by address. Any other address is refused.
#[derive(Default)]
pub struct Attachments(BTreeMap<usize, Attached>);

// SAFETY: a segment is attached to the whole process, and this owns each of its attachments.
unsafe impl Send for Attachments {}

impl Attachments {
    /// Attaches a segment at `address`, unless that is zero, and returns where it is.
    pub fn attach(&mut self, id: i32, address: usize, flags: i32) -> io::Result<usize> {
        let segment = Attached::new(id, address, flags)?;
        let address = segment.start.addr();
        // An older entry was detached behind our back, and dropping it would detach the new one.
        mem::forget(self.0.insert(address, segment));
        Ok(address)
    }

    pub fn detach(&mut self, address: usize) -> io::Result<()> {
        self.0.remove(&address).map(drop).ok_or_else(|| error(EINVAL))
    }

    pub fn read(&self, address: usize, offset: usize, length: usize) -> Option<Vec<u8>> {
        self.0.get(&address)?.read(offset, length)
    }

    /// Cuts `bytes` to `length`, or pads them with NULs.
    pub fn write(&self, address: usize, offset: usize, length: usize, bytes: &[u8]) -> Option<()> {
        self.0.get(&address)?.write(offset, length, bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::errno;

    #[test]
    fn only_an_attached_address_can_be_used() {
        let (id, mut segments) = (segment(libc::IPC_PRIVATE, 4, 0o600).unwrap(), Attachments::default());
        let attached = [0, libc::SHM_RDONLY].map(|flags| segments.attach(id, 0, flags));
        Control::new(Object::Segment(id), libc::IPC_RMID).unwrap().run(0, &mut []).unwrap();
        let [writable, readable] = attached.map(Result::unwrap);
        assert_eq!([writable, readable].map(|at| segments.write(at, 1, 2, b"abc")), [Some(()), None]);
        assert_eq!(segments.read(readable, 0, 4).unwrap(), b"\0ab\0");
        segments.detach(readable).unwrap();
        assert_eq!((segments.read(readable, 0, 1), errno::of(segments.detach(readable))), (None, Some(EINVAL)));
    }

    #[test]
    fn a_segment_keeps_to_its_bounds() {
        let id = segment(libc::IPC_PRIVATE, 8, 0o600).unwrap();
        let written = write_segment(id, 0, 8, b"abcdefghij").and_then(|()| write_segment(id, 2, 3, b"X"));
        let (read, beyond) = (read_segment(id, 1, 7), read_segment(id, 1, usize::MAX));
        let short = Control::new(Object::Segment(id), IPC_STAT).and_then(|control| control.run(0, &mut [0; 4]));
        Control::new(Object::Segment(id), libc::IPC_RMID).unwrap().run(0, &mut []).unwrap();
        assert_eq!(written.and(read).unwrap(), b"bX\0\0fgh");
        assert_eq!((errno::of(beyond), errno::of(short)), (Some(EFAULT), Some(EINVAL)));
    }
}
