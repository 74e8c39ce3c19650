//! The C library's classes and cases, for `/l` and for changing case in a locale that is not UTF-8.

use keshi_os::locale::{self, Class, LC_CTYPE};
use keshi_regex::unicode::Posix;

/// Whichever locale is current.
pub struct CharacterType;

impl CharacterType {
    /// Its name, unless it is the C locale.
    pub(super) fn name() -> Option<Box<[u8]>> {
        locale::name(LC_CTYPE)
    }

    pub fn uppercase(byte: u8) -> u8 {
        locale::uppercase(byte)
    }

    pub fn lowercase(byte: u8) -> u8 {
        locale::lowercase(byte)
    }
}

impl keshi_regex::Locale for CharacterType {
    fn contains(&self, class: Posix, byte: u8) -> bool {
        let class = match class {
            Posix::Cased => return self.contains(Posix::Lower, byte) || self.contains(Posix::Upper, byte),
            Posix::Ascii | Posix::Horizontal | Posix::Vertical => return class.contains(byte.into()),
            Posix::Alpha => Class::Alpha,
            Posix::Alphanumeric | Posix::Word => Class::Alphanumeric,
            Posix::Blank => Class::Blank,
            Posix::Control => Class::Control,
            Posix::Digit => Class::Digit,
            Posix::Graph => Class::Graph,
            Posix::HexDigit => Class::HexDigit,
            Posix::Lower => Class::Lower,
            Posix::Print => Class::Print,
            Posix::Punctuation => Class::Punctuation,
            Posix::Space => Class::Space,
            Posix::Upper => Class::Upper,
        };
        class.contains(byte)
    }

    fn other_case(&self, byte: u8) -> u8 {
        Some(Self::uppercase(byte)).filter(|upper| *upper != byte).unwrap_or_else(|| Self::lowercase(byte))
    }
}
