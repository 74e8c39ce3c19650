//! The C library's locale: classes and cases of bytes, collation, the decimal point and messages.
//!
//! There is one for the whole process, so no other thread may be using it while it changes.

use crate::text::{copy, pointer};
use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

pub use libc::{LC_ALL, LC_COLLATE, LC_CTYPE, LC_MESSAGES, LC_NUMERIC};

unsafe extern "C" {
    fn strerror_l(errno: i32, locale: libc::locale_t) -> *const c_char;
    safe fn __ctype_get_mb_cur_max() -> usize;
    fn mbrtowc(code: &mut i32, text: *const u8, length: usize, state: &mut [u64; 4]) -> isize;
    fn wcrtomb(text: &mut [u8; 16], code: i32, state: &mut [u64; 4]) -> isize;
}

/// Returns whether there is such a locale. An empty name stands for what the environment asks for.
pub fn set(category: i32, name: &CStr) -> bool {
    set_or_ask(category, Some(name)).is_some()
}

/// `setlocale`, which without a name only asks. Returns the name that the category now has.
pub fn set_or_ask(category: i32, name: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: the name and the answer are each null or end in a NUL, and no other thread uses the locale.
    let now = unsafe { copy(libc::setlocale(category, pointer(name))) };
    if name.is_some() {
        HAS_UNUSUAL_POINT.store(with_global_locale(unusual_decimal_point).is_some(), Ordering::Relaxed);
    }
    now
}

static HAS_UNUSUAL_POINT: AtomicBool = AtomicBool::new(false);

/// Runs code in C that expects, as under perl, that the C library reads and writes numbers with a full stop.
#[inline]
pub fn with_plain_numbers<T>(work: impl FnOnce() -> T) -> T {
    let _switch = HAS_UNUSUAL_POINT.load(Ordering::Relaxed).then(Switch::to_plain_numbers);
    work()
}

/// Undoes that, for the Perl code that C calls.
#[inline]
pub fn with_global_locale<T>(work: impl FnOnce() -> T) -> T {
    let _switch = HAS_UNUSUAL_POINT.load(Ordering::Relaxed).then(|| Switch::to(GLOBAL));
    work()
}

const GLOBAL: libc::locale_t = ptr::without_provenance_mut(usize::MAX);

/// The thread's locale until this is dropped, and the one before it.
struct Switch {
    own: libc::locale_t,
    old: libc::locale_t,
}

impl Switch {
    #[cold]
    fn to_plain_numbers() -> Switch {
        // SAFETY: `newlocale` takes over the copy. Either gives null if it fails, which `uselocale` ignores.
        Switch::to(unsafe { libc::newlocale(libc::LC_NUMERIC_MASK, c"C".as_ptr(), libc::duplocale(GLOBAL)) })
    }

    fn to(own: libc::locale_t) -> Switch {
        // SAFETY: it is null, the global locale, or one that lasts until the switch is undone.
        Switch { own, old: unsafe { libc::uselocale(own) } }
    }
}

impl Drop for Switch {
    fn drop(&mut self) {
        // SAFETY: switches are undone in order, so the old locale is alive, and this one is then out of use.
        unsafe {
            libc::uselocale(self.old);
            if !self.own.is_null() && self.own != GLOBAL {
                libc::freelocale(self.own);
            }
        }
    }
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

/// Whether the locale of `LC_TIME`, which need not be that of `LC_CTYPE`, is in UTF-8.
pub fn has_utf8_times() -> bool {
    /// glibc's `_NL_TIME_CODESET`.
    const TIME_CODESET: libc::nl_item = 0x2006e;
    // SAFETY: the answer is a string, even for an item that the library does not know.
    unsafe { CStr::from_ptr(libc::nl_langinfo(TIME_CODESET)) == c"UTF-8" }
}

/// `MB_CUR_MAX`.
pub fn longest_character() -> usize {
    __ctype_get_mb_cur_max()
}

/// `mbrtowc`: the length and the code of the first character. The length is -1 if the bytes are wrong, and -2 if they
/// end too soon.
pub fn decode_character(bytes: &[u8]) -> (isize, i32) {
    let mut code = 0;
    // SAFETY: the pointer and length come from one slice, and all zeros is the initial state.
    (unsafe { mbrtowc(&mut code, bytes.as_ptr(), bytes.len(), &mut [0; 4]) }, code)
}

/// `wcrtomb`.
pub fn encode_character(code: i32) -> Option<Vec<u8>> {
    let mut bytes = [0; 16];
    // SAFETY: the buffer has `MB_LEN_MAX` bytes, and all zeros is the initial state.
    let length = unsafe { wcrtomb(&mut bytes, code, &mut [0; 4]) };
    bytes.get(..length as usize).map(Vec::from)
}

/// A field of C's `struct lconv`.
pub enum Convention {
    Text(Vec<u8>),
    /// `None` if the locale does not say.
    Number(Option<i64>),
}

/// `localeconv`: how numbers and money are written, with the name of each field.
pub fn conventions() -> Vec<(&'static str, Convention)> {
    // SAFETY: the result is never null, and is copied at once.
    let it = unsafe { *libc::localeconv() };
    // SAFETY: each string ends in a NUL.
    let text = |field: *mut c_char| Convention::Text(unsafe { copy(field) }.unwrap_or_default());
    let number = |field: c_char| Convention::Number((field != c_char::MAX).then_some(field.into()));
    macro_rules! fields {
        ($($text:ident)*; $($number:ident)*) => {
            vec![$((stringify!($text), text(it.$text)),)* $((stringify!($number), number(it.$number)),)*]
        };
    }
    fields!(
        decimal_point thousands_sep grouping int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep
        mon_grouping positive_sign negative_sign;
        int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn
        int_p_cs_precedes int_p_sep_by_space int_n_cs_precedes int_n_sep_by_space int_p_sign_posn int_n_sign_posn
    )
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

/// `strcoll`.
pub fn collate(left: &CStr, right: &CStr) -> i32 {
    // SAFETY: both end in a NUL.
    unsafe { libc::strcoll(left.as_ptr(), right.as_ptr()) }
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
