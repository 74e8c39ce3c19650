//! Text in Perl's extended UTF-8, as characters of up to 32 bits. [`crate::codepoint`] has the rare longer ones.

use std::borrow::Cow;

#[inline]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

pub fn count(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| !is_continuation(**byte)).count()
}

pub fn encode(code: u32, buffer: &mut [u8; 7]) -> &[u8] {
    let length = match code {
        0..0x80 => {
            buffer[0] = code as u8;
            return &buffer[..1];
        }
        0x80..0x800 => 2,
        0x800..0x1_0000 => 3,
        0x1_0000..0x20_0000 => 4,
        0x20_0000..0x400_0000 => 5,
        0x400_0000..0x8000_0000 => 6,
        _ => 7,
    };
    let mut rest = code;
    for byte in buffer[1..length].iter_mut().rev() {
        *byte = 0x80 | (rest & 0x3f) as u8;
        rest >>= 6;
    }
    buffer[0] = (0xff00u16 >> length) as u8 | rest as u8;
    &buffer[..length]
}

/// The first character of `bytes`, which must not be empty, and its length. A malformed byte stands for itself.
#[inline]
pub fn decode(bytes: &[u8]) -> (u32, usize) {
    let first = bytes[0];
    let length = first.leading_ones() as usize;
    match bytes.get(1..length) {
        Some(rest) if length > 1 && rest.iter().all(|byte| is_continuation(*byte)) => {
            (rest.iter().fold(first as u32 & 0x7f >> length, |code, byte| code << 6 | *byte as u32 & 0x3f), length)
        }
        _ => (first as u32, 1),
    }
}

/// Whether the bytes are well-formed and use no overlong forms.
pub fn is_valid(mut bytes: &[u8]) -> bool {
    while let Err(error) = std::str::from_utf8(bytes) {
        bytes = &bytes[error.valid_up_to()..];
        let (code, length) = decode(bytes);
        if length == 1 || encode(code, &mut [0; 7]) != &bytes[..length] {
            return false;
        }
        bytes = &bytes[length..];
    }
    true
}

/// Latin-1 to UTF-8.
pub fn upgrade(bytes: &[u8]) -> Cow<'_, [u8]> {
    if bytes.is_ascii() {
        return Cow::Borrowed(bytes);
    }
    Cow::Owned(bytes.iter().map(|byte| *byte as char).collect::<String>().into_bytes())
}

/// UTF-8 to Latin-1, if every character fits.
pub fn downgrade(bytes: &[u8]) -> Option<Vec<u8>> {
    Chars::new(bytes, true).map(|code| u8::try_from(code).ok()).collect()
}

/// The code points of a string in either encoding.
#[derive(Clone)]
pub struct Chars<'a> {
    bytes: &'a [u8],
    utf8: bool,
}

impl<'a> Chars<'a> {
    pub fn new(bytes: &'a [u8], utf8: bool) -> Self {
        Chars { bytes, utf8 }
    }
}

impl Iterator for Chars<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        let first = *self.bytes.first()?;
        let (code, length) = if self.utf8 && first >= 0x80 { decode(self.bytes) } else { (first as u32, 1) };
        self.bytes = &self.bytes[length..];
        Some(code)
    }
}
