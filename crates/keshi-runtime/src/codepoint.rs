//! Code points in Perl's extension of UTF-8, which reaches 64 bits and admits surrogates.

/// How many bytes the character that starts with `first` takes; 1 for a stray continuation byte.
#[inline]
pub(crate) fn sequence_length(first: u8) -> usize {
    match first {
        0..0xc0 => 1,
        0xff => 13,
        _ => first.leading_ones() as usize,
    }
}

#[inline]
pub fn encode(code: u64, output: &mut Vec<u8>) {
    if code < 0x80 {
        return output.push(code as u8);
    }
    // A sequence of n bytes carries 5n + 1 bits, up to seven bytes.
    let length = (64 - code.leading_zeros() as usize - 1).div_ceil(5);
    let (first, trailing) = match length {
        ..=7 => ((0xff00u32 >> length) as u8 | (code >> (6 * (length - 1))) as u8, length - 1),
        _ => (0xff, 12),
    };
    output.push(first);
    output.extend((0..trailing).rev().map(|at| 0x80 | code.checked_shr(6 * at as u32).unwrap_or(0) as u8 & 0x3f));
}

/// The first character and its length, or `None` if `bytes` is empty or starts malformed.
#[inline]
pub fn decode(bytes: &[u8]) -> Option<(u64, usize)> {
    let first = *bytes.first()?;
    if first < 0x80 {
        return Some((first as u64, 1));
    }
    let length = sequence_length(first);
    let mut code = (first as u64) & (0x7f >> length);
    for &byte in bytes.get(1..length)? {
        if byte & 0xc0 != 0x80 {
            return None;
        }
        code = code.checked_mul(64)? | (byte & 0x3f) as u64;
    }
    let shortest = match length {
        1 => return None,
        2 => 0x80,
        13 => 1 << 36,
        _ => 1 << (5 * length - 4),
    };
    (code >= shortest).then_some((code, length))
}

/// Like `decode`, but a malformed byte stands for itself.
#[inline]
pub(crate) fn decode_lossily(bytes: &[u8]) -> Option<(u64, usize)> {
    decode(bytes).or_else(|| bytes.first().map(|&byte| (byte as u64, 1)))
}

pub fn characters(mut bytes: &[u8]) -> impl Iterator<Item = u64> {
    std::iter::from_fn(move || {
        let (code, length) = decode_lossily(bytes)?;
        bytes = &bytes[length..];
        Some(code)
    })
}

/// Where character number `index` starts, or the length if there are too few.
pub fn offset(bytes: &[u8], index: usize) -> usize {
    if index >= bytes.len() {
        return bytes.len();
    }
    bytes.iter().enumerate().filter(|&(_, &byte)| byte & 0xc0 != 0x80).nth(index).map_or(bytes.len(), |(at, _)| at)
}

/// Appends Latin-1 text as UTF-8.
pub(crate) fn append_upgraded(bytes: &[u8], output: &mut Vec<u8>) {
    output.extend_from_slice(&crate::utf8::upgrade(bytes));
}

pub fn upgrade(bytes: &mut Vec<u8>) {
    if !bytes.is_ascii() {
        append_upgraded(&std::mem::take(bytes), bytes);
    }
}

/// The error for a code point above `i64::MAX`.
pub fn too_large(code: u64) -> String {
    format!("Use of code point 0x{code:X} is not allowed; the permissible max is 0x7FFFFFFFFFFFFFFF")
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_width_round_trips() {
        for code in (0..64).flat_map(|bit| [1u64 << bit, (1 << bit) - 1]) {
            let mut bytes = Vec::new();
            super::encode(code, &mut bytes);
            assert_eq!(super::decode(&bytes), Some((code, bytes.len())));
            if let Some(character) = u32::try_from(code).ok().and_then(char::from_u32) {
                assert_eq!(bytes, character.to_string().as_bytes());
            }
        }
        assert_eq!(super::decode(b"\xc0\x80"), None);
    }
}
