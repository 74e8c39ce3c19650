//! Perl's UTF-8, case and number syntax: one copy for the lexer, the patterns and the runtime.
//!
//! Everything here works on bytes and code points, and knows nothing of values.
#![forbid(unsafe_code)]

pub mod case;
pub mod escape;
pub mod malformed;
pub mod numeral;
pub mod utf8;
pub mod walk;

/// Perl's characters go far past Unicode's range.
pub type CodePoint = u64;

/// `code` as a Rust character, unless it is a surrogate or past Unicode.
#[inline]
pub fn to_char(code: CodePoint) -> Option<char> {
    char::from_u32(u32::try_from(code).ok()?)
}

/// ASCII white space, which to Perl includes the vertical tab.
#[inline]
pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}
