//! Reading a number from the start of a string as C does, in the current locale.

use crate::errno::watch;
use std::ffi::{CStr, c_char};
use std::io;

pub struct Scanned<T> {
    pub number: T,
    /// How many bytes were left over.
    pub unparsed: usize,
    /// There is a number even so: the nearest that fits.
    pub error: Option<io::Error>,
}

fn scan<T>(text: &CStr, read: impl FnOnce(*const c_char, &mut *mut c_char) -> T) -> Scanned<T> {
    let mut end = text.as_ptr().cast_mut();
    let (number, error) = watch(|| read(text.as_ptr(), &mut end));
    Scanned { number, unparsed: text.count_bytes() - (end.addr() - text.as_ptr().addr()), error }
}

/// `strtod`.
pub fn float(text: &CStr) -> Scanned<f64> {
    // SAFETY: `scan` gives a string that ends in a NUL, and room for a pointer.
    scan(text, |text, end| unsafe { libc::strtod(text, end) })
}

/// `strtol`.
pub fn signed(text: &CStr, base: i32) -> Scanned<i64> {
    // SAFETY: `scan` gives a string that ends in a NUL, and room for a pointer.
    scan(text, |text, end| unsafe { libc::strtol(text, end, base) })
}

/// `strtoul`.
pub fn unsigned(text: &CStr, base: i32) -> Scanned<u64> {
    // SAFETY: `scan` gives a string that ends in a NUL, and room for a pointer.
    scan(text, |text, end| unsafe { libc::strtoul(text, end, base) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_overflow_still_has_a_number() {
        let (large, small) = (signed(c"99999999999999999999xy", 10), unsigned(c"0x1fz", 0));
        assert_eq!((large.number, large.unparsed, large.error.is_some()), (i64::MAX, 2, true));
        assert_eq!((small.number, small.unparsed, small.error.is_some()), (31, 1, false));
    }
}
