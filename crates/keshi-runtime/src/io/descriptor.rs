//! A file descriptor that several streams may share.
//!
//! Invariant: the descriptor is closed once, by its last owner. `open $fh, "<&=", $fd` is what
//! makes more than one.

use crate::Str;
use std::cell::Cell;
use std::ffi::{CStr, OsStr};
use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Linux transfers no more in one call.
const MOST_AT_ONCE: usize = 0x7fff_f000;

/// Turns the -1 of a failed system call into its error.
pub fn check<T: Copy + PartialEq + From<i8>>(result: T) -> io::Result<T> {
    if result == T::from(-1) { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Unlike `OwnedFd`, this tolerates a number that the program closed behind its back, as
/// `POSIX::close` can.
pub struct Descriptor {
    number: Cell<i32>,
    standard: Cell<Option<i32>>,
}

impl Descriptor {
    pub fn new(number: i32) -> Self {
        Descriptor { number: number.into(), standard: (0..=2).contains(&number).then_some(number).into() }
    }

    fn of_file(number: i32) -> Self {
        Descriptor { number: number.into(), standard: None.into() }
    }

    pub fn number(&self) -> i32 {
        self.number.get()
    }

    /// Which of the process's first three descriptors this is, or is a copy of. A frozen program can keep only those.
    pub fn standard(&self) -> Option<i32> {
        self.standard.get()
    }

    pub fn take_origin_from(&self, original: &Descriptor) {
        self.standard.set(original.standard());
    }

    /// In a new process, makes this a copy of the same standard descriptor again.
    pub fn reopen_standard(&self) {
        match self.standard() {
            Some(standard) if self.number() > 2 => {
                // SAFETY: no memory is passed.
                self.number.set(unsafe { libc::fcntl(standard, libc::F_DUPFD_CLOEXEC, 3) });
            }
            Some(standard) if standard != self.number() => drop(Descriptor::new(standard).copy_to(self.number())),
            _ => {}
        }
    }

    /// A new file in memory with these contents.
    pub fn holding(mut bytes: &[u8]) -> io::Result<Descriptor> {
        // SAFETY: the name ends in a NUL.
        let file = Descriptor::of_file(check(unsafe { libc::memfd_create(c"packed".as_ptr(), libc::MFD_CLOEXEC) })?);
        while !bytes.is_empty() {
            bytes = &bytes[file.write(bytes)?..];
        }
        file.seek(0, libc::SEEK_SET).map(|_| file)
    }

    /// Opens a file, to be closed on `exec`.
    pub fn open(path: &CStr, flags: i32, permissions: u32) -> io::Result<Descriptor> {
        // SAFETY: `path` ends in a NUL.
        check(unsafe { libc::open(path.as_ptr(), flags | libc::O_CLOEXEC, permissions) }).map(Descriptor::of_file)
    }

    /// A new file without a name.
    pub fn temporary(append: bool) -> io::Result<Descriptor> {
        let create =
            |directory: &Path| Descriptor::unique(&directory.join("PerlIO_"), if append { libc::O_APPEND } else { 0 });
        let (file, name) = create(&std::env::temp_dir()).or_else(|_| create(Path::new("/tmp")))?;
        std::fs::remove_file(name).map(|()| file)
    }

    /// A new file that only its owner can read, and its name, which starts with `prefix`.
    pub(super) fn unique(prefix: &Path, flags: i32) -> io::Result<(Descriptor, PathBuf)> {
        let mut name = [prefix.as_os_str().as_bytes(), b"XXXXXX\0"].concat();
        // SAFETY: `name` ends in a NUL.
        let file = check(unsafe { libc::mkostemp(name.as_mut_ptr().cast(), libc::O_CLOEXEC | flags) })?;
        Ok((Descriptor::of_file(file), OsStr::from_bytes(&name[..name.len() - 1]).into()))
    }

    /// The read end and the write end of a new pipe. Both close on `exec`.
    pub fn pipe() -> io::Result<(Descriptor, Descriptor)> {
        let mut ends = [0; 2];
        // SAFETY: `ends` has room for the two descriptors.
        check(unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_CLOEXEC) })?;
        Ok((Descriptor::of_file(ends[0]), Descriptor::of_file(ends[1])))
    }

    /// A copy of descriptor `number` that closes on `exec`.
    pub fn duplicate(number: i32) -> io::Result<Descriptor> {
        // SAFETY: no memory is passed.
        let copy = Descriptor::of_file(check(unsafe { libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) })?);
        copy.standard.set((number <= 2).then_some(number));
        Ok(copy)
    }

    /// Makes descriptor `target` refer to this file. The copy stays open across `exec`.
    pub fn copy_to(&self, target: i32) -> io::Result<()> {
        // SAFETY: no memory is passed.
        check(unsafe { libc::dup2(self.number(), target) }).map(drop)
    }

    pub fn set_close_on_exec(&self, close: bool) {
        // SAFETY: no memory is passed.
        unsafe { libc::fcntl(self.number(), libc::F_SETFD, if close { libc::FD_CLOEXEC } else { 0 }) };
    }

    /// Appends at most `limit` bytes from one `read` call.
    pub fn read(&self, buffer: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        buffer.try_reserve(limit).map_err(|_| io::Error::from_raw_os_error(libc::ENOMEM))?;
        // SAFETY: the buffer has `limit` spare bytes, and the kernel initialises `count` of them.
        unsafe {
            let count =
                check(libc::read(self.number(), buffer.spare_capacity_mut().as_mut_ptr().cast(), limit))? as usize;
            buffer.set_len(buffer.len() + count);
            Ok(count)
        }
    }

    /// The same into a new string, which saves holding a large text twice.
    pub fn read_text(&self, limit: usize) -> io::Result<Str> {
        let limit = limit.min(MOST_AT_ONCE);
        // SAFETY: there is room for `limit` bytes, and the kernel initialises as many as it says.
        unsafe {
            Str::filled(limit, |room| check(libc::read(self.number(), room.cast(), limit)).map(|count| count as usize))
        }
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the pointer and length come from one slice.
        check(unsafe { libc::write(self.number(), bytes.as_ptr().cast(), bytes.len()) }).map(|count| count as usize)
    }

    pub fn seek(&self, offset: i64, whence: i32) -> io::Result<i64> {
        // SAFETY: no memory is passed.
        check(unsafe { libc::lseek(self.number(), offset, whence) })
    }

    pub fn status(&self) -> io::Result<libc::stat> {
        let mut status = MaybeUninit::uninit();
        // SAFETY: `fstat` fills the structure when it succeeds.
        unsafe { check(libc::fstat(self.number(), status.as_mut_ptr())).map(|_| status.assume_init()) }
    }

    pub(super) fn is_of_kind(&self, kind: u32) -> bool {
        self.status().is_ok_and(|status| status.st_mode & libc::S_IFMT == kind)
    }
    pub fn is_terminal(&self) -> bool {
        // SAFETY: no memory is passed.
        unsafe { libc::isatty(self.number()) == 1 }
    }

    pub fn close(self) -> io::Result<()> {
        // SAFETY: no memory is passed, and `Drop` will not close the number again.
        check(unsafe { libc::close(ManuallyDrop::new(self).number()) }).map(drop)
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // The standard streams outlive their handles: messages at exit still need them.
        if self.number() > 2 {
            // SAFETY: no memory is passed.
            unsafe { libc::close(self.number()) };
        }
    }
}
