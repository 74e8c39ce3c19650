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
    fn new(size: usize, flags: MapFlags) -> io::Result<Mapping> {
        let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | flags);
        // SAFETY: an anonymous mapping at an address of the kernel's choosing touches no existing memory.
        let start = unsafe { mm::mmap_anonymous(ptr::null_mut(), size, access, flags) }?;
        Ok(Mapping { start: start.cast(), size })
    }

    /// Zeroed and writable. The kernel supplies pages as they are first touched, and sets none aside.
    pub fn reserve(size: usize) -> io::Result<Mapping> {
        Mapping::new(size, MapFlags::NORESERVE)
    }

    /// A copy of `code` that can be run. It is never writable and executable at once.
    pub fn executable(code: &[u8]) -> io::Result<Mapping> {
        let mapping = Mapping::new(code.len(), MapFlags::empty())?;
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

/// The bytes of address space that the process may have, if there is a limit.
pub fn address_space_limit() -> Option<u64> {
    getrlimit(Resource::As).current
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
