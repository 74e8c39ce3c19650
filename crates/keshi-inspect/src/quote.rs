//! Writing strings as literals.

use keshi_runtime::Str;
use std::fmt::Write;

/// Appends a character that is not printable ASCII, as an escape.
pub fn push_escape(out: &mut String, code: u64, is_wide: bool) {
    if is_wide && code > 0x7f {
        _ = write!(out, "\\x{{{code:x}}}");
    } else {
        push_narrow_escape(out, code);
    }
}

/// The same with a letter or in octal, which C understands too.
fn push_narrow_escape(out: &mut String, code: u64) {
    match b"\n\r\t\x07\x08\x0c".iter().position(|&known| u64::from(known) == code) {
        Some(position) => out.extend(['\\', char::from(b"nrtabf"[position])]),
        None => _ = write!(out, "\\{code:03o}"),
    }
}

pub fn codes(text: &Str) -> impl Iterator<Item = u64> {
    text.chars().map(u64::from)
}

pub fn printable(code: u64) -> Option<char> {
    (0x20..0x7f).contains(&code).then_some(char::from(code as u8))
}

/// What `B::perlstring` gives.
pub fn for_perl(text: &Str) -> String {
    let mut out = String::from('"');
    for code in codes(text) {
        match printable(code) {
            Some(special @ ('"' | '\\' | '$' | '@')) => out.extend(['\\', special]),
            Some(plain) => out.push(plain),
            None => push_escape(&mut out, code, text.is_utf8()),
        }
    }
    out + "\""
}

/// Bytes between these quotes, for a C compiler.
pub fn for_c(bytes: &[u8], quote: char) -> String {
    let mut out = String::from(quote);
    for (position, &byte) in bytes.iter().enumerate() {
        let starts_trigraph = matches!(bytes[position..], [b'?', b'?', _, ..]);
        match printable(byte.into()).filter(|_| !starts_trigraph) {
            Some(special) if special == quote || special == '\\' => out.extend(['\\', special]),
            Some(plain) => out.push(plain),
            None if byte == 0x0b => out.push_str("\\v"),
            None => push_narrow_escape(&mut out, byte.into()),
        }
    }
    out.push(quote);
    out
}
