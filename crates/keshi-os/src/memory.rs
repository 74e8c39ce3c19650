//! Address space straight from the kernel.

use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};
use rustix::process::{Resource, getrlimit};
use std::{io, ptr};

/// Pages that stay at one address until this is dropped.
pub struct Mapping {
    start: *mut u8,
    size: usize,
}

impl Mapping {
    fn new(hint: usize, size: usize, flags: MapFlags) -> io::Result<Mapping> {
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | flags);
        // SAFETY: the kernel takes the hint only where nothing is mapped, so this touches no existing memory.
        let start = unsafe { mm::mmap_anonymous(ptr::without_provenance_mut(hint), size, access, flags) }?;
        Ok(Mapping { start: start.cast(), size })
    }

    /// Zeroed and writable. The kernel supplies pages as they are first touched, and sets none aside.
    pub fn reserve(size: usize) -> io::Result<Mapping> {
        Mapping::new(0, size, MapFlags::NORESERVE)
    }

    /// The same, so far from anything else that it can grow either way.
    pub fn apart(size: usize) -> io::Result<Mapping> {
        // The kernel puts other mappings at the top of the address space, and the heap at the bottom.
        let starts = (0..1024).map(|index| (1 << 44) + (index << 35));
        let mapping = starts.filter_map(|start| Mapping::at(start, size).ok()).next();
        mapping.map_or_else(|| Mapping::reserve(size), Ok)
    }

    fn at(start: usize, size: usize) -> io::Result<Mapping> {
        let mapping = Mapping::new(start, size, MapFlags::NORESERVE)?;
        if mapping.start.expose_provenance() == start { Ok(mapping) } else { Err(io::ErrorKind::OutOfMemory.into()) }
    }

    /// Adds whole pages after the end.
    pub fn grow_up(&mut self, size: usize) -> io::Result<()> {
        std::mem::forget(Mapping::at(self.start.addr() + self.size, size)?);
        self.size += size;
        Ok(())
    }

    /// Adds whole pages before the start.
    pub fn grow_down(&mut self, size: usize) -> io::Result<()> {
        std::mem::forget(Mapping::at(self.start.addr() - size, size)?);
        (self.start, self.size) = (self.start.wrapping_sub(size), self.size + size);
        Ok(())
    }

    /// A copy of `code` that can be run. It is never writable and executable at once.
    pub fn executable(code: &[u8]) -> io::Result<Mapping> {
        let mapping = Mapping::new(0, code.len(), MapFlags::empty())?;
        // SAFETY: the mapping is new, and as long as the code.
        unsafe {
            mapping.start.copy_from_nonoverlapping(code.as_ptr(), code.len());
            mm::mprotect(mapping.start.cast(), mapping.size, MprotectFlags::READ | MprotectFlags::EXEC)?;
        }
        Ok(mapping)
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made.
        _ = unsafe { mm::munmap(self.start.cast(), self.size) };
    }
}

/// Whether the process has a limit on its address space or its data, against which even untouched pages count.
pub fn is_limited() -> bool {
    [Resource::As, Resource::Data].into_iter().any(|resource| getrlimit(resource).current.is_some())
}

/// Gives the kernel back what the C library's allocator has free.
pub fn release_free_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it touches only free memory.
    unsafe {
        libc::malloc_trim(0)
    };
}

#[cfg(test)]
mod tests {
    use super::Mapping;

    #[test]
    fn code_is_copied_and_a_bad_size_refused() {
        let code = Mapping::executable(b"abc").unwrap();
        // SAFETY: the mapping is readable, and has this size.
        assert_eq!(unsafe { std::slice::from_raw_parts(code.start(), code.size()) }, b"abc");
        assert!(Mapping::reserve(usize::MAX).is_err() && Mapping::executable(b"").is_err());
    }
}
