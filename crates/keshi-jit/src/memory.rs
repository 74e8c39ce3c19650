//! Memory for machine code, which is never writable and executable at once.

use keshi_os::memory::Mapping;
use keshi_vm::machine::Entry;

pub struct Executable(Mapping);

impl Executable {
    pub fn new(code: &[u8]) -> Option<Executable> {
        Mapping::executable(code).ok().map(Executable)
    }

    pub fn entry(&self) -> Entry {
        // SAFETY: the code starts with a function of this signature, and calling an `Entry` is itself unsafe.
        unsafe { std::mem::transmute::<*mut u8, Entry>(self.0.start()) }
    }
}
