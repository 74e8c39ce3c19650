//! Memory for machine code, which is never writable and executable at once.

use keshi_vm::machine::Entry;
use std::ffi::c_void;

pub struct Executable {
    start: *mut c_void,
    size: usize,
}

impl Executable {
    pub fn new(code: &[u8]) -> Option<Executable> {
        let (size, flags) = (code.len(), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the mapping is new, and as long as the code that is copied into it.
        unsafe {
            let start = libc::mmap(std::ptr::null_mut(), size, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            let memory = (start != libc::MAP_FAILED).then(|| Executable { start, size })?;
            std::ptr::copy_nonoverlapping(code.as_ptr(), start.cast(), size);
            (libc::mprotect(start, size, libc::PROT_READ | libc::PROT_EXEC) == 0).then_some(memory)
        }
    }

    pub fn entry(&self) -> Entry {
        // SAFETY: the code starts with a function of this signature, and calling an `Entry` is itself unsafe.
        unsafe { std::mem::transmute::<*mut c_void, Entry>(self.start) }
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `new` made.
        unsafe { libc::munmap(self.start, self.size) };
    }
}
