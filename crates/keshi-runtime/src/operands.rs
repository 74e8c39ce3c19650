//! How `sprintf` and `pack` reach their arguments and report trouble.
//!
//! Reading an argument can run Perl code, and so can a warning, so each step may fail.

use crate::{Number, buffer};
use keshi_text::utf8;

impl Number {
    #[inline]
    pub(crate) fn non_finite_name(self) -> Option<&'static str> {
        match self {
            Number::Float(value) if value.is_nan() => Some("NaN"),
            Number::Float(value) if value.is_infinite() => Some(if value < 0.0 { "-Inf" } else { "Inf" }),
            _ => None,
        }
    }
}

/// The warning categories that these operators use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Complaint {
    Printf,
    Missing,
    Redundant,
    Pack,
    Unpack,
    Utf8,
    /// Of the category `utf8`, and on by default.
    Malformed,
}

/// Messages come without the closing " at FILE line N".
pub trait Reporter {
    type Error;
    fn warn(&mut self, category: Complaint, message: String) -> Result<(), Self::Error>;
    fn error(&mut self, message: String) -> Self::Error;
}

/// The arguments after the format or template. An index is always below `count`.
pub trait Operands: Reporter {
    fn count(&self) -> usize;

    /// What the locale has in place of a full stop in a number.
    fn decimal_point(&self) -> Option<crate::Str> {
        None
    }

    fn number(&mut self, index: usize) -> Result<Number, Self::Error>;
    /// The number for a conversion to an integer, which refuses what is not finite.
    fn integer(&mut self, index: usize) -> Result<Number, Self::Error> {
        self.number(index)
    }

    fn float(&mut self, index: usize) -> Result<f64, Self::Error> {
        self.number(index).map(Number::to_float)
    }

    /// The bytes, and whether they are UTF-8.
    fn text(&mut self, index: usize) -> Result<(&[u8], bool), Self::Error>;
    /// The same text, to keep while other arguments are read.
    fn string(&mut self, index: usize) -> Result<crate::Str, Self::Error> {
        self.text(index).map(|(bytes, utf8)| crate::Str::new(bytes, utf8))
    }

    /// The string that `%vd` prints. A version object gives one character for each part.
    fn vector(&mut self, index: usize) -> Result<(&[u8], bool), Self::Error> {
        self.text(index)
    }

    /// For `%n`: assigns to the argument.
    fn store(&mut self, _index: usize, _count: usize) -> Result<(), Self::Error> {
        Err(self.error("Use of \"%n\" in printf format not supported".into()))
    }

    /// Whether the argument is held as text, and not as a number.
    fn is_text(&mut self, _index: usize) -> bool {
        true
    }

    /// For `%p`: where the argument lives.
    fn address(&mut self, index: usize) -> usize;
    /// For `p` and `P` in `pack`: where the argument's bytes live, or 0 if it is undefined.
    fn text_address(&mut self, index: usize) -> Result<usize, Self::Error>;
}

/// A string being built: bytes, until something wide makes it UTF-8.
#[derive(Default, Debug, PartialEq, Eq)]
pub struct Output {
    pub bytes: Vec<u8>,
    pub utf8: bool,
}

impl Output {
    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8], utf8: bool) {
        if self.utf8 == utf8 { buffer::append(&mut self.bytes, bytes) } else { self.append_mixed(bytes, utf8) }
    }

    #[inline(never)]
    fn append_mixed(&mut self, bytes: &[u8], utf8: bool) {
        self.upgrade();
        if utf8 { self.bytes.extend_from_slice(bytes) } else { utf8::append_upgraded(bytes, &mut self.bytes) }
    }

    #[inline]
    pub fn upgrade(&mut self) {
        if !std::mem::replace(&mut self.utf8, true) {
            utf8::upgrade_in_place(&mut self.bytes);
        }
    }

    /// Appends `count` copies of an ASCII byte.
    #[inline]
    pub fn fill(&mut self, byte: u8, count: usize) {
        buffer::fill(&mut self.bytes, byte, count);
    }

    /// A width or count comes from the program, so it may ask for more than there is.
    #[inline]
    pub(crate) fn reserve<R: Reporter>(&mut self, extra: usize, reporter: &mut R) -> Result<(), R::Error> {
        if extra <= self.bytes.capacity() - self.bytes.len() { Ok(()) } else { self.grow(extra, reporter) }
    }

    #[cold]
    fn grow<R: Reporter>(&mut self, extra: usize, reporter: &mut R) -> Result<(), R::Error> {
        let fits = self.bytes.len().saturating_add(extra) <= crate::string::MAX_LENGTH
            && self.bytes.try_reserve(extra).is_ok();
        if fits { Ok(()) } else { Err(reporter.error("Out of memory in perl:util:safesysrealloc".into())) }
    }
}

#[cfg(test)]
pub(crate) mod fixture {
    use super::*;

    /// Arguments given as text; those outside ASCII count as UTF-8.
    pub struct Words<'a>(pub &'a [&'a str], pub Vec<String>);

    impl Reporter for Words<'_> {
        type Error = String;

        fn warn(&mut self, _: Complaint, message: String) -> Result<(), String> {
            self.1.push(message);
            Ok(())
        }

        fn error(&mut self, message: String) -> String {
            message
        }
    }

    impl Operands for Words<'_> {
        fn count(&self) -> usize {
            self.0.len()
        }

        fn number(&mut self, index: usize) -> Result<Number, String> {
            let word = self.0[index];
            Ok(word.parse().map_or_else(|_| Number::Float(word.parse().unwrap()), Number::Int))
        }

        fn text(&mut self, index: usize) -> Result<(&[u8], bool), String> {
            Ok((self.0[index].as_bytes(), !self.0[index].is_ascii()))
        }

        fn address(&mut self, index: usize) -> usize {
            self.0[index].as_ptr() as usize
        }

        fn text_address(&mut self, index: usize) -> Result<usize, String> {
            Ok(self.address(index))
        }
    }
}
