//! The C library's locale: classes and cases of bytes, collation, the decimal point and messages.
//!
//! There is one for the whole process, so no other thread may be using it while it changes.

use std::ffi::{CStr, c_char};
use std::ptr;

pub use libc::{LC_ALL, LC_COLLATE, LC_CTYPE, LC_MESSAGES, LC_NUMERIC};

unsafe extern "C" {
    fn strerror_l(errno: i32, locale: libc::locale_t) -> *const c_char;
}

/// Returns whether there is such a locale. An empty name stands for what the environment asks for.
pub fn set(category: i32, name: &CStr) -> bool {
    // SAFETY: the name ends in a NUL, and no other thread uses the locale.
    unsafe { !libc::setlocale(category, name.as_ptr()).is_null() }
}

/// The name of a category's locale, unless that is the C locale.
pub fn name(category: i32) -> Option<Box<[u8]>> {
    // SAFETY: a null name only asks. The answer is null or ends in a NUL, and is copied at once.
    let name = unsafe { CStr::from_ptr(Some(libc::setlocale(category, ptr::null())).filter(|it| !it.is_null())?) };
    (name != c"C" && name != c"POSIX").then(|| name.to_bytes().into())
}

/// Loads a locale for the time of `work`, without making it current.
fn with_locale<T>(name: &CStr, work: impl FnOnce(libc::locale_t) -> T) -> Option<T> {
    // SAFETY: the name ends in a NUL.
    let locale = unsafe { libc::newlocale(libc::LC_ALL_MASK, name.as_ptr(), ptr::null_mut()) };
    let result = (!locale.is_null()).then(|| work(locale))?;
    // SAFETY: the locale was made above, and is not used again.
    unsafe { libc::freelocale(locale) };
    Some(result)
}

pub fn exists(name: &CStr) -> bool {
    with_locale(name, drop).is_some()
}

pub fn is_utf8() -> bool {
    // SAFETY: the result is never null, ends in a NUL, and is read at once.
    unsafe { CStr::from_ptr(libc::nl_langinfo(libc::CODESET)) == c"UTF-8" }
}

/// The decimal point, unless it is a full stop.
pub fn unusual_decimal_point() -> Option<Vec<u8>> {
    // SAFETY: the result is never null, ends in a NUL, and is copied at once.
    let point = unsafe { CStr::from_ptr(libc::nl_langinfo(libc::RADIXCHAR)) }.to_bytes();
    (!matches!(point, b"." | b"")).then(|| point.into())
}

pub fn error_message(errno: i32) -> Vec<u8> {
    // SAFETY: the result ends in a NUL, and is copied at once.
    unsafe { CStr::from_ptr(libc::strerror(errno)) }.to_bytes().into()
}

pub fn english_error_message(errno: i32) -> String {
    // SAFETY: the text ends in a NUL, and is copied before the locale is freed.
    with_locale(c"C", |locale| unsafe { CStr::from_ptr(strerror_l(errno, locale)) }.to_string_lossy().into_owned())
        .unwrap_or_default()
}

/// `strxfrm`, of the bytes before the first NUL.
pub fn collation_key(text: &[u8]) -> Vec<u8> {
    let text = [text, b"\0"].concat();
    // SAFETY: the text ends in a NUL. The first call only measures, and the second is told the buffer's size.
    unsafe {
        let mut key = vec![0u8; libc::strxfrm(ptr::null_mut(), text.as_ptr().cast(), 0) + 1];
        let length = libc::strxfrm(key.as_mut_ptr().cast(), text.as_ptr().cast(), key.len());
        key.truncate(length);
        key
    }
}

pub fn uppercase(byte: u8) -> u8 {
    // SAFETY: the function is defined for every unsigned byte.
    unsafe { libc::toupper(byte.into()) as u8 }
}

pub fn lowercase(byte: u8) -> u8 {
    // SAFETY: the function is defined for every unsigned byte.
    unsafe { libc::tolower(byte.into()) as u8 }
}

#[derive(Clone, Copy)]
pub enum Class {
    Alpha,
    Alphanumeric,
    Blank,
    Control,
    Digit,
    Graph,
    HexDigit,
    Lower,
    Print,
    Punctuation,
    Space,
    Upper,
}

impl Class {
    pub fn contains(self, byte: u8) -> bool {
        let test = match self {
            Class::Alpha => libc::isalpha,
            Class::Alphanumeric => libc::isalnum,
            Class::Blank => libc::isblank,
            Class::Control => libc::iscntrl,
            Class::Digit => libc::isdigit,
            Class::Graph => libc::isgraph,
            Class::HexDigit => libc::isxdigit,
            Class::Lower => libc::islower,
            Class::Print => libc::isprint,
            Class::Punctuation => libc::ispunct,
            Class::Space => libc::isspace,
            Class::Upper => libc::isupper,
        };
        // SAFETY: each function is defined for every unsigned byte.
        unsafe { test(byte.into()) != 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_starts_in_the_c_locale() {
        assert_eq!((name(LC_CTYPE), unusual_decimal_point(), is_utf8()), (None, None, false));
        assert_eq!((uppercase(b'a'), uppercase(0xe9), collation_key(b"ab\0c")), (b'A', 0xe9, b"ab".into()));
        assert!(Class::Alpha.contains(b'a') && !Class::Alpha.contains(0xe9));
        assert!(exists(c"C") && !exists(c"no such locale"));
        assert_eq!(english_error_message(libc::ENOENT), "No such file or directory");
    }
}
