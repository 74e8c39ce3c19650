//! Moving through text by byte offsets, where a flag says whether it is Latin-1 or UTF-8.
//!
//! Malformed text never panics: a stray or truncated sequence reads as one character.

use crate::CodePoint;
use crate::utf8::{decode_leniently, is_continuation};

/// The character at `at`, which must be inside `text`, and the offset after it.
#[inline]
pub fn decode(text: &[u8], at: usize, utf8: bool) -> (CodePoint, usize) {
    let first = text[at];
    if !utf8 || first < 0xc0 {
        return (first.into(), at + 1);
    }
    let (code, length) = decode_leniently(&text[at..]);
    (code, at + length)
}

/// The offset after the character at `at`.
#[inline]
pub fn next_boundary(text: &[u8], mut at: usize, utf8: bool) -> usize {
    at += 1;
    while utf8 && text.get(at).is_some_and(|&byte| is_continuation(byte)) {
        at += 1;
    }
    at
}

/// The offset of the character before `at`, which must not be 0.
#[inline]
pub fn previous_boundary(text: &[u8], mut at: usize, utf8: bool) -> usize {
    at -= 1;
    while utf8 && at > 0 && is_continuation(text[at]) {
        at -= 1;
    }
    at
}

/// The characters of `text`.
#[inline]
pub fn characters(text: &[u8], utf8: bool) -> impl Iterator<Item = CodePoint> {
    let mut at = 0;
    std::iter::from_fn(move || {
        (at < text.len()).then(|| {
            let code;
            (code, at) = decode(text, at, utf8);
            code
        })
    })
}
