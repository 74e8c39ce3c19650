//! The modifiers that change how a pattern is read.

/// Which characters count as letters, digits and spaces. See perlre, "Character set modifiers".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Charset {
    /// `/d`: Unicode rules if the pattern or the subject calls for them, else ASCII.
    #[default]
    Depends,
    /// `/u`
    Unicode,
    /// `/a`
    Ascii,
    /// `/aa`
    StrictAscii,
    /// `/l`, with the rules of the C locale.
    Locale,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// `/m`
    pub multiline: bool,
    /// `/s`
    pub single_line: bool,
    /// `/i`
    pub ignore_case: bool,
    /// `/x`
    pub extended: bool,
    /// `/xx`
    pub extended_more: bool,
    /// The feature `enhanced_xx`: under `/xx`, brackets may hold comments and span lines.
    pub enhanced: bool,
    /// `/n`
    pub no_capture: bool,
    /// `use re 'strict'`
    pub strict: bool,
    /// The locale is a UTF-8 one, in which `/l` means `/u`.
    pub utf8_locale: bool,
    pub charset: Charset,
}

impl Flags {
    pub(crate) fn with_charset(self, charset: Charset) -> Self {
        Self {
            charset: if charset == Charset::Locale && self.utf8_locale { Charset::Unicode } else { charset },
            ..self
        }
    }
}

/// A [`Charset`] once the subject's encoding is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rules {
    /// Nothing past ASCII has a class or a case.
    Native,
    Unicode,
    /// Classes are ASCII; case is Unicode.
    AsciiClasses,
    /// Classes are ASCII; case never pairs an ASCII character with another kind.
    StrictAscii,
    /// ASCII rules up to 255 and Unicode rules above.
    Locale,
}

/// What [`Charset::Depends`] comes to, for one pattern and subject.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depends {
    Native,
    Unicode,
}

impl Charset {
    pub(crate) fn rules(self, depends: Depends) -> Rules {
        match self {
            Self::Depends if depends == Depends::Native => Rules::Native,
            Self::Depends | Self::Unicode => Rules::Unicode,
            Self::Ascii => Rules::AsciiClasses,
            Self::StrictAscii => Rules::StrictAscii,
            Self::Locale => Rules::Locale,
        }
    }
}
