//! Strings that may be null, on their way to and from the C library.

use std::ffi::{CStr, c_char};

pub(crate) fn pointer(text: Option<&CStr>) -> *const c_char {
    text.map_or(std::ptr::null(), CStr::as_ptr)
}

/// # Safety
/// `text` is null or ends in a NUL.
pub(crate) unsafe fn copy(text: *const c_char) -> Option<Vec<u8>> {
    // SAFETY: as the caller promises.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes().into())
}
