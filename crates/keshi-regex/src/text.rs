//! Reading and writing characters in Latin-1 and Perl's extended UTF-8.
//!
//! Malformed text never panics: a stray or truncated sequence reads as one character.

/// Perl's characters go far past Unicode's range.
pub type CodePoint = u64;

#[inline]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

/// The character at `at`, which must be inside `text`, and the offset after it.
#[inline]
pub fn decode(text: &[u8], at: usize, utf8: bool) -> (CodePoint, usize) {
    let lead = text[at];
    if !utf8 || lead < 0xC0 {
        return (lead.into(), at + 1);
    }
    let ones = lead.leading_ones();
    let limit = text.len().min(at + if lead == 0xFF { 13 } else { ones as usize });
    let mut code = CodePoint::from(lead) & (0x7F >> ones);
    let mut next = at + 1;
    while next < limit && is_continuation(text[next]) {
        code = code << 6 | CodePoint::from(text[next] & 0x3F);
        next += 1;
    }
    (code, next)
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

/// Appends `code` in UTF-8.
pub fn encode(code: CodePoint, out: &mut Vec<u8>) {
    let (lead, tail): (u8, u32) = match code {
        0..0x80 => return out.push(code as u8),
        0x80..0x800 => (0xC0, 1),
        0x800..0x1_0000 => (0xE0, 2),
        0x1_0000..0x20_0000 => (0xF0, 3),
        0x20_0000..0x400_0000 => (0xF8, 4),
        0x400_0000..0x8000_0000 => (0xFC, 5),
        0x8000_0000..0x10_0000_0000 => (0xFE, 6),
        _ => (0xFF, 12),
    };
    let bits = |index: u32| code.checked_shr(6 * index).unwrap_or(0) as u8;
    out.push(lead | bits(tail));
    out.extend((0..tail).rev().map(|index| 0x80 | bits(index) & 0x3F));
}

/// The characters of `text`.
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

/// `code` as a Rust character, unless it is a surrogate or past Unicode.
#[inline]
pub(crate) fn to_char(code: CodePoint) -> Option<char> {
    char::from_u32(u32::try_from(code).ok()?)
}
