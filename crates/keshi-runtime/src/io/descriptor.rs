//! A file descriptor that several streams may share.
//!
//! Invariant: the descriptor is closed once, by its last owner. `open $fh, "<&=", $fd` and threads are what
//! make more than one.

use super::{Access, Tap};
use crate::{Holder, Packer, Str, Unpacker, Walk};
use keshi_os::descriptor::{self, SEEK_SET};
use keshi_os::file::{self, File, O_APPEND};
use keshi_os::status::{FileType, Status};
use std::cell::{Cell, OnceCell};
use std::ffi::CStr;
use std::io;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{IntoRawFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU16, Ordering::AcqRel};

/// Linux transfers no more in one call.
const MOST_AT_ONCE: usize = 0x7fff_f000;

/// By its number, how many owners each descriptor has in the whole process. Only the pages in use take memory.
static OWNERS: [AtomicU16; 1 << 20] = [const { AtomicU16::new(0) }; 1 << 20];

fn add_owner(number: i32) {
    OWNERS.get(number as usize).map(|owners| owners.fetch_add(1, AcqRel));
}

/// Returns whether that was the last.
fn remove_owner(number: i32) -> bool {
    let remove = |owners: &AtomicU16| {
        owners.fetch_update(AcqRel, std::sync::atomic::Ordering::Acquire, |count| count.checked_sub(1))
    };
    OWNERS.get(number as usize).is_none_or(|owners| matches!(remove(owners), Ok(1) | Err(_)))
}

/// Keeps a descriptor open on its way to another thread.
struct Passing(i32);

impl Drop for Passing {
    fn drop(&mut self) {
        if remove_owner(self.0) && self.0 > 2 {
            drop(descriptor::close(self.0));
        }
    }
}

/// A `FILE` that code in C has on a descriptor. The two are closed together.
#[derive(Clone, Copy)]
pub struct Stdio {
    pub file: *mut std::ffi::c_void,
    pub close: fn(Stdio) -> io::Result<()>,
}

/// Unlike `OwnedFd`, this tolerates a number that the program closed behind its back, as
/// `POSIX::close` can.
pub struct Descriptor {
    number: Cell<i32>,
    standard: Cell<Option<i32>>,
    pub stdio: Cell<Option<Stdio>>,
    /// It is a frozen program's copy of its own source.
    pub is_program: Cell<bool>,
    /// The file that is locked in place of such a copy.
    pub locked_file: OnceCell<Box<Descriptor>>,
}

impl Descriptor {
    pub fn new(number: i32) -> Self {
        let standard = (0..=2).contains(&number).then_some(number);
        add_owner(number);
        let (stdio, is_program, locked_file) = Default::default();
        Descriptor { number: number.into(), standard: standard.into(), stdio, is_program, locked_file }
    }

    fn of_file(file: OwnedFd) -> Self {
        let file = Descriptor::new(file.into_raw_fd());
        file.standard.set(None);
        file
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
        self.is_program.set(original.is_program.get());
    }

    /// In a new process, makes this a copy of the same standard descriptor again.
    pub fn reopen_standard(&self) {
        match self.standard() {
            Some(standard) if self.number() > 2 => return self.become_copy_of(standard),
            Some(standard) if standard != self.number() => drop(Descriptor::new(standard).copy_to(self.number())),
            _ => {}
        }
        if self.number() <= 2 {
            add_owner(self.number());
        }
    }

    /// In a new process, makes this what [`Descriptor::holding`] gave, at an offset.
    pub fn refill(&self, bytes: &[u8], offset: i64) {
        match Descriptor::holding(bytes).and_then(|file| file.seek(offset, SEEK_SET).map(|_| file)) {
            Ok(file) if file.number() == self.number() => std::mem::forget(file),
            Ok(file) => self.become_copy_of(file.number()),
            Err(_) => self.number.set(-1),
        }
    }

    /// It keeps its number if that is free.
    fn become_copy_of(&self, original: i32) {
        let copy = descriptor::duplicate(original, self.number().try_into().unwrap_or(3));
        self.number.set(copy.map_or(-1, IntoRawFd::into_raw_fd));
        add_owner(self.number());
    }

    /// Tells the [`Tap`], and returns whether that is all.
    fn is_tapped(&self, verb: &'static str) -> bool {
        self.standard().is_some_and(|standard| Tap::takes_use(standard, verb))
    }

    /// A new file in memory with these contents.
    pub fn holding(mut bytes: &[u8]) -> io::Result<Descriptor> {
        let file = Descriptor::of_file(descriptor::memory_file(c"packed")?);
        while !bytes.is_empty() {
            bytes = &bytes[file.write(bytes)?..];
        }
        file.seek(0, SEEK_SET).map(|_| file)
    }

    /// Opens a file, to be closed on `exec`.
    pub fn open(path: &CStr, flags: i32, permissions: u32) -> io::Result<Descriptor> {
        file::open(path, flags, permissions).map(Descriptor::of_file)
    }

    /// A new file without a name.
    pub fn temporary(access: Access) -> io::Result<Descriptor> {
        let create =
            |directory: &Path| Descriptor::unique(&directory.join("PerlIO_"), if access.append { O_APPEND } else { 0 });
        let (file, name) = create(&std::env::temp_dir()).or_else(|_| create(Path::new("/tmp")))?;
        std::fs::remove_file(name).map(|()| file)
    }

    /// A new file that only its owner can read, and its name, which starts with `prefix`.
    pub(super) fn unique(prefix: &Path, flags: i32) -> io::Result<(Descriptor, PathBuf)> {
        file::create_unique(prefix, flags).map(|(file, name)| (Descriptor::of_file(file), name))
    }

    /// The read end and the write end of a new pipe. Both close on `exec`.
    pub fn pipe() -> io::Result<(Descriptor, Descriptor)> {
        descriptor::pipe().map(|(reader, writer)| (Descriptor::of_file(reader), Descriptor::of_file(writer)))
    }

    /// A copy of descriptor `number` that closes on `exec`.
    pub fn duplicate(number: i32) -> io::Result<Descriptor> {
        let copy = Descriptor::of_file(descriptor::duplicate(number, 0)?);
        copy.standard.set((number <= 2).then_some(number));
        Ok(copy)
    }

    /// Makes descriptor `target` refer to this file. The copy stays open across `exec`.
    pub fn copy_to(&self, target: i32) -> io::Result<()> {
        descriptor::copy_to(self.number(), target)
    }

    pub fn set_close_on_exec(&self, close: bool) {
        drop(if close { descriptor::close_on_exec(self.number()) } else { descriptor::keep_on_exec(self.number()) });
    }

    /// Appends at most `limit` bytes from one `read` call.
    pub fn read(&self, buffer: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        if self.is_tapped("reads") { Ok(0) } else { descriptor::read_onto(self.number(), buffer, limit) }
    }

    /// The same into a new string that begins with `prefix`, which saves holding a large text twice.
    pub fn read_text(&self, prefix: &[u8], limit: usize) -> io::Result<Str> {
        let limit = if self.is_tapped("reads") { 0 } else { limit.min(MOST_AT_ONCE) };
        // SAFETY: there is room for the prefix and `limit` bytes, and `read` returns the part that it has initialised.
        unsafe {
            Str::filled(prefix.len() + limit, |start| {
                start.copy_from_nonoverlapping(prefix.as_ptr(), prefix.len());
                let room = std::slice::from_raw_parts_mut(start.add(prefix.len()).cast::<MaybeUninit<u8>>(), limit);
                descriptor::read(self.number(), room).map(|filled| prefix.len() + filled.len())
            })
        }
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        let is_tapped = self.standard().is_some_and(|standard| Tap::takes_output(standard, bytes));
        if is_tapped { Ok(bytes.len()) } else { descriptor::write(self.number(), bytes) }
    }

    pub fn seek(&self, offset: i64, whence: i32) -> io::Result<i64> {
        if self.is_tapped("seeks in") { Ok(0) } else { descriptor::seek(self.number(), offset, whence) }
    }

    #[inline]
    pub fn status(&self) -> io::Result<Status> {
        Status::of(File::Open(self.number()))
    }

    pub(super) fn is_of_kind(&self, kind: FileType) -> bool {
        self.status().is_ok_and(|status| status.is(kind))
    }

    pub fn is_terminal(&self) -> bool {
        descriptor::check_terminal(self.number()).is_ok()
    }

    pub fn close(self) -> io::Result<()> {
        let mut file = ManuallyDrop::new(self);
        file.locked_file.take();
        if file.number() <= 2 && file.is_tapped("closes") { Ok(()) } else { file.release() }
    }

    fn release(&self) -> io::Result<()> {
        if !remove_owner(self.number()) {
            return Ok(());
        }
        self.stdio.take().map_or_else(|| descriptor::close(self.number()), |stdio| (stdio.close)(stdio))
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // The standard streams outlive their handles: messages at exit still need them.
        if self.number() > 2 {
            drop(self.release());
        } else {
            remove_owner(self.number());
        }
    }
}

impl Holder for Descriptor {
    fn visit(&self, _: &mut Walk) {}

    fn pack_into(&self, packer: &mut Packer) {
        add_owner(self.number());
        packer.plain(Passing(self.number()));
        packer.put(&(self.standard(), self.is_program.get()));
    }

    fn unpack_from(unpacker: &mut Unpacker) -> Option<Self> {
        let file = Descriptor::new(unpacker.shared::<Passing>()?.0);
        file.standard.set(unpacker.take()?);
        file.is_program.set(unpacker.take()?);
        Some(file)
    }
}
