//! The C library's locale: classes and cases of bytes, collation, the decimal point and messages.
//!
//! The first thread has the process's locale. Any other is [set apart](set_apart), and never uses that.

use crate::text::{copy, pointer};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::{Mutex, PoisonError};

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
    let _steady = name.map(|_| crate::environment::reading());
    let now = match OWN.get() {
        // SAFETY: the name and the answer are each null or end in a NUL, and no other thread uses this locale.
        GLOBAL => unsafe { copy(libc::setlocale(category, pointer(name))) },
        _ => name.map_or(Some(()), |name| set_own(category, name)).and_then(|()| own_name(category)),
    };
    if name.is_some() {
        HAS_UNUSUAL_POINT.set(with_global_locale(unusual_decimal_point).is_some());
    }
    now
}

thread_local! {
    static HAS_UNUSUAL_POINT: Cell<bool> = const { Cell::new(false) };
    /// The locale of this thread's Perl code.
    static OWN: Cell<libc::locale_t> = const { Cell::new(GLOBAL) };
    /// How many switches are in force. Each may go back to a locale that was this thread's own.
    static SWITCHES: Cell<usize> = const { Cell::new(0) };
}

/// By their numbers. That of `LC_ALL` is among them.
const CATEGORIES: [&str; 13] = [
    "CTYPE",
    "NUMERIC",
    "TIME",
    "COLLATE",
    "MONETARY",
    "MESSAGES",
    "ALL",
    "PAPER",
    "NAME",
    "ADDRESS",
    "TELEPHONE",
    "MEASUREMENT",
    "IDENTIFICATION",
];

/// Frees a thread's own locale.
pub struct Apart(std::marker::PhantomData<libc::locale_t>);

/// Gives this thread a locale of its own, which starts as the C locale.
pub fn set_apart() -> Apart {
    // SAFETY: the name ends in a NUL. The C locale takes no memory, so this cannot fail.
    adopt(unsafe { libc::newlocale(libc::LC_ALL_MASK, c"C".as_ptr(), ptr::null_mut()) });
    Apart(std::marker::PhantomData)
}

impl Drop for Apart {
    fn drop(&mut self) {
        adopt(GLOBAL);
    }
}

fn adopt(locale: libc::locale_t) {
    let old = OWN.replace(locale);
    // SAFETY: the new locale lasts until it is replaced, and the old one is then out of use unless a switch has it.
    unsafe {
        libc::uselocale(locale);
        if old != GLOBAL && SWITCHES.get() == 0 {
            libc::freelocale(old);
        }
    }
}

fn set_own(category: i32, name: &CStr) -> Option<()> {
    CATEGORIES.get(category as usize)?;
    let mask = if category == LC_ALL { libc::LC_ALL_MASK } else { 1 << category };
    // SAFETY: the name ends in a NUL. `newlocale` takes the copy over unless it fails.
    unsafe {
        let copy = Some(libc::duplocale(OWN.get())).filter(|copy| !copy.is_null())?;
        let changed = libc::newlocale(mask, name.as_ptr(), copy);
        if changed.is_null() {
            libc::freelocale(copy)
        } else {
            adopt(changed)
        }
        (!changed.is_null()).then_some(())
    }
}

/// What `setlocale` would say, were this thread's locale the process's.
fn own_name(category: i32) -> Option<Vec<u8>> {
    CATEGORIES.get(category as usize)?;
    if category != LC_ALL {
        // SAFETY: the item is glibc's `_NL_LOCALE_NAME`, whose answer ends in a NUL and is copied at once.
        return unsafe { copy(libc::nl_langinfo_l(category << 16 | 0xffff, OWN.get())) };
    }
    let parts = (0..).zip(CATEGORIES).filter(|part| part.0 != LC_ALL);
    let parts: Vec<_> = parts.map(|(number, label)| Some((label, own_name(number)?))).collect::<Option<_>>()?;
    if parts.iter().all(|part| part.1 == parts[0].1) {
        return Some(parts[0].1.clone());
    }
    let setting = |(label, name): &(&str, Vec<u8>)| [b"LC_", label.as_bytes(), b"=", name].concat();
    Some(parts.iter().map(setting).collect::<Vec<_>>().join(&b';'))
}

/// Runs code in C that expects, as under perl, that the C library reads and writes numbers with a full stop.
#[inline]
pub fn with_plain_numbers<T>(work: impl FnOnce() -> T) -> T {
    let _switch = HAS_UNUSUAL_POINT.get().then(Switch::to_plain_numbers);
    work()
}

/// Undoes that, for the Perl code that C calls.
#[inline]
pub fn with_global_locale<T>(work: impl FnOnce() -> T) -> T {
    let _switch = HAS_UNUSUAL_POINT.get().then(|| Switch::to(OWN.get(), false));
    work()
}

const GLOBAL: libc::locale_t = ptr::without_provenance_mut(usize::MAX);

/// The thread's locale until this is dropped, and the one before it.
struct Switch {
    own: libc::locale_t,
    is_temporary: bool,
    old: libc::locale_t,
}

impl Switch {
    #[cold]
    fn to_plain_numbers() -> Switch {
        // SAFETY: `newlocale` takes over the copy. Either gives null if it fails, which `uselocale` ignores.
        Switch::to(unsafe { libc::newlocale(libc::LC_NUMERIC_MASK, c"C".as_ptr(), libc::duplocale(OWN.get())) }, true)
    }

    fn to(own: libc::locale_t, is_temporary: bool) -> Switch {
        SWITCHES.set(SWITCHES.get() + 1);
        // SAFETY: it is null, the global locale, or one that lasts until the switch is undone.
        Switch { own, is_temporary, old: unsafe { libc::uselocale(own) } }
    }
}

impl Drop for Switch {
    fn drop(&mut self) {
        // SAFETY: switches are undone in order, so the old locale is alive, and this one is then out of use.
        unsafe {
            SWITCHES.set(SWITCHES.get() - 1);
            libc::uselocale(if SWITCHES.get() == 0 && OWN.get() != GLOBAL { OWN.get() } else { self.old });
            if !self.own.is_null() && self.is_temporary {
                libc::freelocale(self.own);
            }
        }
    }
}

/// The name of a category's locale, unless that is the C locale.
pub fn name(category: i32) -> Option<Box<[u8]>> {
    if OWN.get() != GLOBAL {
        return own_name(category).filter(|name| name != b"C").map(Vec::into);
    }
    // SAFETY: a null name only asks. The answer is null or ends in a NUL, and is copied at once.
    let name = unsafe { CStr::from_ptr(Some(libc::setlocale(category, ptr::null())).filter(|it| !it.is_null())?) };
    (name != c"C" && name != c"POSIX").then(|| name.to_bytes().into())
}

/// Loads a locale for the time of `work`, without making it current.
fn with_locale<T>(name: &CStr, work: impl FnOnce(libc::locale_t) -> T) -> Option<T> {
    let _steady = (name != c"C").then(crate::environment::reading);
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
    static BUFFER: Mutex<()> = Mutex::new(());
    let _alone = BUFFER.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the result is never null, and is copied before another thread can ask.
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
