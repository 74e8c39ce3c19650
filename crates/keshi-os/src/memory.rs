//! Address space straight from the kernel.

use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};
use rustix::process::{Resource, getrlimit};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{io, ptr};

/// The size of a page on x86-64.
pub const PAGE: usize = 4096;

/// How many mappings can be [apart](Mapping::apart) at once. Each thread needs three.
const PLACES: usize = 2048;

/// Pages that stay at one address until this is dropped.
pub struct Mapping {
    start: *mut u8,
    size: usize,
}

// SAFETY: it owns its pages, which any thread may use or unmap.
unsafe impl Send for Mapping {}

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
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let starts = (0..PLACES).map(|_| (1 << 44) + ((NEXT.fetch_add(1, Ordering::Relaxed) % PLACES) << 35));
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

    /// Pages in the first 2 GB, whose addresses fit in an instruction. Only x86-64 offers them.
    pub fn low(size: usize) -> io::Result<Mapping> {
        #[cfg(target_arch = "x86_64")]
        return Mapping::new(0, size, MapFlags::from_bits_retain(libc::MAP_32BIT as u32));
        #[cfg(not(target_arch = "x86_64"))]
        Err(io::Error::new(io::ErrorKind::Unsupported, format!("no low memory for {size} bytes")))
    }

    /// Copies code to an offset, and lets it be run. No page is writable and executable at once.
    ///
    /// # Safety
    /// Nothing in the mapping runs meanwhile, nothing from `offset` on is in use, and a page is left after the code.
    pub unsafe fn add_code(&self, offset: usize, code: &[u8]) -> io::Result<()> {
        let (first, end) = (offset - offset % PAGE, (offset + code.len()).next_multiple_of(PAGE));
        // SAFETY: those pages are inside the mapping, and the code that the first may have is executable again at the end.
        unsafe {
            let allow = |pages: std::ops::Range<usize>, access: MprotectFlags| {
                mm::mprotect(self.start.add(pages.start).cast(), pages.len(), MprotectFlags::READ | access)
            };
            // A process can give up the right to make pages executable, and that would strand the earlier code.
            allow(end..end + PAGE, MprotectFlags::EXEC)?;
            allow(first..end + PAGE, MprotectFlags::WRITE)?;
            self.start.add(offset).copy_from_nonoverlapping(code.as_ptr(), code.len());
            Ok(allow(first..end, MprotectFlags::EXEC)?)
        }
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

#[cfg(test)]
mod tests {
    use super::Mapping;

    #[test]
    fn a_bad_size_is_refused() {
        assert!(Mapping::reserve(usize::MAX).is_err() && Mapping::low(0).is_err());
    }
}
