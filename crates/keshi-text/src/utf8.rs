//! Perl's extension of UTF-8, which reaches 64 bits and admits surrogates.
//!
//! A string can be flagged as UTF-8 and hold any bytes, so nothing here panics on malformed text. The readers agree on
//! well-formed text, and differ in what they make of the rest:
//!
//! | Reader | Stray or cut short | Overlong |
//! |---|---|---|
//! | [`decode`] | refused | refused |
//! | [`decode_lossily`], [`characters`] | each byte for itself | each byte for itself |
//! | [`decode_leniently`] | one character, of the bits that are there | its value |
//! | [`Chars`], which stops at 32 bits | each byte for itself | its value |

use crate::CodePoint;
use std::borrow::Cow;
use std::cmp::Ordering;

/// The most bytes that a character takes.
pub const LONGEST: usize = 13;

#[inline]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// How many bytes the character that starts with `first` takes; 1 for a stray continuation byte.
#[inline]
pub fn sequence_length(first: u8) -> usize {
    match first {
        0..0xc0 => 1,
        0xff => LONGEST,
        _ => first.leading_ones() as usize,
    }
}

/// The least code point that needs a sequence of this length, which is at least 2.
#[inline]
pub(crate) fn least_of_length(length: usize) -> CodePoint {
    match length {
        2 => 0x80,
        LONGEST => 1 << 36,
        _ => 1 << (5 * length - 4),
    }
}

/// How many bytes `code` takes.
#[inline]
pub fn encoded_length(code: CodePoint) -> usize {
    match code {
        0..0x80 => 1,
        // A sequence of n bytes carries 5n + 1 bits, up to seven bytes.
        0x80..0x10_0000_0000 => code.ilog2().div_ceil(5) as usize,
        _ => LONGEST,
    }
}

/// A character past ASCII, which needs `LENGTH` bytes.
#[inline(always)]
fn sequence<const LENGTH: usize>(mut code: CodePoint) -> [u8; LENGTH] {
    let mut bytes = [0; LENGTH];
    for byte in bytes[1..].iter_mut().rev() {
        *byte = 0x80 | code as u8 & 0x3f;
        code >>= 6;
    }
    bytes[0] = (0xff00u32 >> LENGTH.min(8)) as u8 | code as u8;
    bytes
}

/// Hands the bytes of a character to `take`. With an arm for each length, no loop or `memcpy` is left in the code.
#[inline(always)]
pub fn with_encoded<T>(code: CodePoint, take: impl FnOnce(&[u8]) -> T) -> T {
    match code {
        0..0x80 => take(&[code as u8]),
        0x80..0x800 => take(&sequence::<2>(code)),
        0x800..0x1_0000 => take(&sequence::<3>(code)),
        0x1_0000..0x20_0000 => take(&sequence::<4>(code)),
        _ => with_encoded_past_unicode(code, take),
    }
}

#[cold]
fn with_encoded_past_unicode<T>(code: CodePoint, take: impl FnOnce(&[u8]) -> T) -> T {
    match encoded_length(code) {
        5 => take(&sequence::<5>(code)),
        6 => take(&sequence::<6>(code)),
        7 => take(&sequence::<7>(code)),
        _ => take(&sequence::<LONGEST>(code)),
    }
}

/// Appends a character.
#[inline]
pub fn encode(code: CodePoint, output: &mut Vec<u8>) {
    if code < 0x80 {
        return output.push(code as u8);
    }
    with_encoded(code, |bytes| output.extend_from_slice(bytes));
}

/// The character that `bytes` starts with, if it is well-formed and of two to four bytes. This is quicker than [`gather`].
#[inline(always)]
fn common(bytes: &[u8]) -> Option<(CodePoint, usize)> {
    let bits = |byte: u8| CodePoint::from(byte & 0x3f);
    match *bytes {
        [first @ 0xc2..0xe0, second @ 0x80..0xc0, ..] => Some((bits(first) << 6 | bits(second), 2)),
        [first @ 0xe0..0xf0, second @ 0x80..0xc0, third @ 0x80..0xc0, ..] => {
            let code = bits(first & 0x0f) << 12 | bits(second) << 6 | bits(third);
            (code >= 0x800).then_some((code, 3))
        }
        [first @ 0xf0..0xf8, second @ 0x80..0xc0, third @ 0x80..0xc0, fourth @ 0x80..0xc0, ..] => {
            let code = bits(first & 0x07) << 18 | bits(second) << 12 | bits(third) << 6 | bits(fourth);
            (code >= 0x1_0000).then_some((code, 4))
        }
        _ => None,
    }
}

/// Reads a start byte and the continuation bytes after it, up to `most` bytes in all. Bits past 64 are lost.
#[inline]
fn gather(bytes: &[u8], most: usize) -> (CodePoint, usize) {
    let (mut code, mut length) = (CodePoint::from(bytes[0]) & (0x7f >> most), 1);
    let limit = most.min(bytes.len());
    while length < limit && is_continuation(bytes[length]) {
        code = code << 6 | CodePoint::from(bytes[length] & 0x3f);
        length += 1;
    }
    (code, length)
}

/// The first character and its length, or `None` if `bytes` is empty or starts malformed.
#[inline]
pub fn decode(bytes: &[u8]) -> Option<(CodePoint, usize)> {
    let first = *bytes.first()?;
    if first < 0xc0 {
        return first.is_ascii().then_some((first.into(), 1));
    } else if let Some(found) = common(bytes) {
        return Some(found);
    }
    let needed = sequence_length(first);
    let (code, length) = gather(bytes, needed);
    // The longest form has room for 72 bits.
    let overflows = length == LONGEST && (bytes[1] != 0x80 || bytes[2] > 0x8f);
    (length == needed && code >= least_of_length(needed) && !overflows).then_some((code, length))
}

/// Like [`decode`], but a malformed byte stands for itself.
#[inline]
pub fn decode_lossily(bytes: &[u8]) -> Option<(CodePoint, usize)> {
    decode(bytes).or_else(|| bytes.first().map(|&byte| (byte.into(), 1)))
}

/// The first character of `bytes`, which must not be empty, and its length. A faulty sequence is one character.
#[inline]
pub fn decode_leniently(bytes: &[u8]) -> (CodePoint, usize) {
    match bytes[0] {
        first @ ..0xc0 => (first.into(), 1),
        first => gather(bytes, sequence_length(first)),
    }
}

/// Every character, as [`decode_lossily`] reads it.
#[inline]
pub fn characters(mut bytes: &[u8]) -> impl Iterator<Item = CodePoint> {
    std::iter::from_fn(move || {
        let (code, length) = decode_lossily(bytes)?;
        bytes = &bytes[length..];
        Some(code)
    })
}

/// The code points of a string in either encoding, for callers that have no use for more than 32 bits.
#[derive(Clone)]
pub struct Chars<'a> {
    bytes: &'a [u8],
    utf8: bool,
}

impl<'a> Chars<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8], utf8: bool) -> Self {
        Chars { bytes, utf8 }
    }
}

impl Iterator for Chars<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        let first = *self.bytes.first()?;
        let (mut code, mut length) = (first.into(), 1);
        if self.utf8 && first >= 0xc0 {
            let needed = sequence_length(first);
            let complete = || Some(gather(self.bytes, needed)).filter(|found| found.1 == needed);
            (code, length) = common(self.bytes).or_else(complete).unwrap_or((code, length));
        }
        self.bytes = &self.bytes[length..];
        Some(code.try_into().unwrap_or(u32::MAX))
    }
}

/// How many characters there are.
#[inline]
pub fn count(bytes: &[u8]) -> usize {
    if bytes.len() < 16 {
        return bytes.iter().filter(|byte| !is_continuation(**byte)).count();
    }
    // Sums that fit a byte let the compiler add sixteen at a time.
    let starts = |run: &[u8]| run.iter().fold(0u8, |sum, byte| sum.wrapping_add(u8::from(!is_continuation(*byte))));
    bytes.chunks(224).map(|run| usize::from(starts(run))).sum()
}

/// Where character number `index` starts, or the length if there are too few.
#[inline]
pub fn offset(bytes: &[u8], mut index: usize) -> usize {
    if index >= bytes.len() {
        return bytes.len();
    }
    let mut at = 0;
    // No more characters than bytes can start in a run, so it is safe to pass one of that length.
    while index >= 32
        && let Some(run) = bytes[at..].get(..index & !31)
    {
        (at, index) = (at + run.len(), index - count(run));
    }
    (at..bytes.len()).filter(|&at| !is_continuation(bytes[at])).nth(index).unwrap_or(bytes.len())
}

/// Where the last `wanted` characters start, or zero if there are too few.
#[inline]
pub fn offset_from_end(bytes: &[u8], mut wanted: usize) -> usize {
    let mut at = bytes.len();
    while wanted > 32
        && let Some(start) = at.checked_sub((wanted - 1) & !31)
    {
        (at, wanted) = (start, wanted - count(&bytes[start..at]));
    }
    let Some(passed) = wanted.checked_sub(1) else { return at };
    (0..at).rev().filter(|&at| !is_continuation(bytes[at])).nth(passed).unwrap_or(0)
}

/// The order of the characters of Latin-1 text and of UTF-8 text.
pub fn compare_mixed(mut narrow: &[u8], mut wide: &[u8]) -> Ordering {
    loop {
        while let Some((run, other)) = narrow.first_chunk::<8>().zip(wide.first_chunk::<8>())
            && run == other
            && run.is_ascii()
        {
            (narrow, wide) = (&narrow[8..], &wide[8..]);
        }
        for _ in 0..8 {
            (narrow, wide) = match (narrow, wide) {
                ([byte @ ..0x80, narrow @ ..], [other, wide @ ..]) if byte == other => (narrow, wide),
                ([byte, narrow @ ..], [first @ (0xc2 | 0xc3), second @ 0x80..0xc0, wide @ ..])
                    if *byte == first << 6 | second & 0x3f =>
                {
                    (narrow, wide)
                }
                _ => return Chars::new(narrow, false).cmp(Chars::new(wide, true)),
            };
        }
    }
}

/// Whether the bytes are well-formed, and every character fits in 32 bits.
pub fn is_valid(mut bytes: &[u8]) -> bool {
    while let Err(error) = str::from_utf8(bytes) {
        bytes = &bytes[error.valid_up_to()..];
        let Some((..=0xffff_ffff, length)) = decode(bytes) else { return false };
        bytes = &bytes[length..];
    }
    true
}

/// Latin-1 to UTF-8.
#[inline]
pub fn upgrade(bytes: &[u8]) -> Cow<'_, [u8]> {
    if bytes.is_ascii() {
        return Cow::Borrowed(bytes);
    }
    let (mut wide, mut length, mut rest) = (0, 0, bytes);
    for byte in bytes {
        wide += usize::from(byte >> 7);
    }
    let mut output = vec![0; bytes.len() + wide + 8];
    let room = &mut output[..];
    while let [byte, tail @ ..] = rest {
        if !byte.is_ascii() {
            (room[length], room[length + 1]) = (0xc0 | byte >> 6, byte & 0xbf);
            (length, rest) = (length + 2, tail);
        } else if let (Some(word), Some(place)) = (rest.first_chunk::<8>(), room[length..].first_chunk_mut()) {
            // A whole word is copied, and its start kept as far as that is ASCII.
            let ascii = (u64::from_le_bytes(*word) & 0x8080_8080_8080_8080).trailing_zeros() as usize / 8;
            (*place, length, rest) = (*word, length + ascii, &rest[ascii..]);
        } else {
            room[length] = *byte;
            (length, rest) = (length + 1, tail);
        }
    }
    output.truncate(length);
    Cow::Owned(output)
}

/// Appends Latin-1 text as UTF-8.
#[inline]
pub fn append_upgraded(bytes: &[u8], output: &mut Vec<u8>) {
    output.extend_from_slice(&upgrade(bytes));
}

#[inline]
pub fn upgrade_in_place(bytes: &mut Vec<u8>) {
    if let Cow::Owned(upgraded) = upgrade(bytes) {
        *bytes = upgraded;
    }
}

/// UTF-8 to Latin-1, if every character fits.
pub fn downgrade(mut bytes: &[u8]) -> Option<Vec<u8>> {
    // Wide text usually shows itself at once, and then nothing is allocated.
    let first = bytes.iter().position(|byte| !byte.is_ascii()).unwrap_or(bytes.len());
    if let Some((0x100.., _)) = common(&bytes[first..]) {
        return None;
    }
    let mut output = Vec::with_capacity(bytes.len());
    loop {
        let (byte, rest) = match bytes {
            [] => return Some(output),
            [byte @ ..0xc0, rest @ ..] => (*byte, rest),
            [first @ (0xc2 | 0xc3), second @ 0x80..0xc0, rest @ ..] => (first << 6 | second & 0x3f, rest),
            _ => {
                let mut characters = Chars::new(bytes, true);
                (characters.next()?.try_into().ok()?, characters.bytes)
            }
        };
        output.push(byte);
        bytes = rest;
        while let Some((run, rest)) = bytes.split_first_chunk::<8>()
            && run.is_ascii()
        {
            output.extend_from_slice(run);
            bytes = rest;
        }
    }
}

/// The error for a code point above `i64::MAX`.
pub fn too_large(code: CodePoint) -> String {
    crate::escape::too_large(format!("{code:X}").as_bytes(), 16)
}
