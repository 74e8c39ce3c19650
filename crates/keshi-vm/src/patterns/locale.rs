//! The C library's classes and cases, for `/l` and for changing case in a locale that is not UTF-8.

use keshi_regex::unicode::Posix;
use std::ffi::CStr;

/// Whichever locale is current.
pub(crate) struct CharacterType;

impl CharacterType {
    /// Its name, unless it is the C locale.
    pub(super) fn name() -> Option<Box<[u8]>> {
        // SAFETY: a null name only asks. The answer is null or ends in a NUL, and is copied at once.
        let name = unsafe { CStr::from_ptr(libc::setlocale(libc::LC_CTYPE, std::ptr::null()).as_ref()?) };
        (name != c"C" && name != c"POSIX").then(|| name.to_bytes().into())
    }

    pub(crate) fn uppercase(byte: u8) -> u8 {
        // SAFETY: the function is defined for every unsigned byte.
        unsafe { libc::toupper(byte.into()) as u8 }
    }

    pub(crate) fn lowercase(byte: u8) -> u8 {
        // SAFETY: as above.
        unsafe { libc::tolower(byte.into()) as u8 }
    }
}

impl keshi_regex::Locale for CharacterType {
    fn contains(&self, class: Posix, byte: u8) -> bool {
        let test = match class {
            Posix::Cased => return self.contains(Posix::Lower, byte) || self.contains(Posix::Upper, byte),
            Posix::Ascii | Posix::Horizontal | Posix::Vertical => return class.contains(byte.into()),
            Posix::Alpha => libc::isalpha,
            Posix::Alphanumeric | Posix::Word => libc::isalnum,
            Posix::Blank => libc::isblank,
            Posix::Control => libc::iscntrl,
            Posix::Digit => libc::isdigit,
            Posix::Graph => libc::isgraph,
            Posix::HexDigit => libc::isxdigit,
            Posix::Lower => libc::islower,
            Posix::Print => libc::isprint,
            Posix::Punctuation => libc::ispunct,
            Posix::Space => libc::isspace,
            Posix::Upper => libc::isupper,
        };
        // SAFETY: each function is defined for every unsigned byte.
        unsafe { test(byte.into()) != 0 }
    }

    fn other_case(&self, byte: u8) -> u8 {
        Some(Self::uppercase(byte)).filter(|upper| *upper != byte).unwrap_or_else(|| Self::lowercase(byte))
    }
}
