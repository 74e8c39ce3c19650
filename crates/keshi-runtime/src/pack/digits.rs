//! Bytes spelled as bits (`b`, `B`), in hexadecimal (`h`, `H`) or uuencoded (`u`).

use crate::buffer;

/// The lowest bit of each byte of a word.
const LOW_BITS: u64 = 0x0101_0101_0101_0101;

/// How many digits of this code make a byte.
pub(super) fn per_byte(code: u8) -> usize {
    if code | 0x20 == b'b' { 8 } else { 2 }
}

/// Appends the bytes that the digits spell, and returns [`per_byte`].
pub(super) fn pack(code: u8, digits: &[u8], output: &mut Vec<u8>) -> usize {
    fn each<const COUNT: usize>(digits: &[u8], output: &mut Vec<u8>, byte: impl Fn([u8; COUNT]) -> u8) -> usize {
        let (whole, rest) = digits.as_chunks();
        output.extend(whole.iter().map(|&digits| byte(digits)));
        if !rest.is_empty() {
            output.push(byte(std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0))));
        }
        COUNT
    }
    // The product has the low bit of each byte in its top byte.
    let gather = |word: u64| ((word & LOW_BITS).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    let half = |digit: u8| digit.wrapping_add(9 * u8::from(digit.is_ascii_alphabetic())) & 15;
    match code {
        b'b' => each(digits, output, |bits| gather(u64::from_le_bytes(bits))),
        b'B' => each(digits, output, |bits| gather(u64::from_be_bytes(bits))),
        b'h' => each(digits, output, |[low, high]| half(high) << 4 | half(low)),
        _ => each(digits, output, |[high, low]| half(high) << 4 | half(low)),
    }
}

/// Writes [`per_byte`] digits for each byte.
pub(super) fn unpack(code: u8, bytes: &[u8], digits: &mut [u8]) {
    fn each<const COUNT: usize>(bytes: &[u8], digits: &mut [u8], spell: impl Fn(u8) -> [u8; COUNT]) {
        digits.as_chunks_mut().0.iter_mut().zip(bytes).for_each(|(digits, &byte)| *digits = spell(byte));
    }
    // The product has the highest bit at the top of its lowest byte, and so on.
    let spread = |byte: u8| (u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7 & LOW_BITS) + LOW_BITS * 0x30;
    let half = |value: u8| value + if value < 10 { b'0' } else { b'a' - 10 };
    match code {
        b'b' => each(bytes, digits, |byte| spread(byte).to_be_bytes()),
        b'B' => each(bytes, digits, |byte| spread(byte).to_le_bytes()),
        b'h' => each(bytes, digits, |byte| [half(byte & 15), half(byte >> 4)]),
        _ => each(bytes, digits, |byte| [half(byte >> 4), half(byte & 15)]),
    }
}

/// Each line but the last holds `width` bytes.
pub(super) fn uuencode(bytes: &[u8], width: usize, output: &mut Vec<u8>) {
    const LETTERS: &[u8; 64] = br##"`!"#$%&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[\]^_"##;
    let spell = |[first, second, third]: [u8; 3]| {
        let bits = u32::from_be_bytes([0, first, second, third]) as usize;
        [LETTERS[bits >> 18 & 63], LETTERS[bits >> 12 & 63], LETTERS[bits >> 6 & 63], LETTERS[bits & 63]]
    };
    for line in bytes.chunks(width) {
        let (whole, rest) = line.as_chunks();
        output.push(LETTERS[line.len() & 63]);
        for &triple in whole {
            buffer::append_part(output, spell(triple), 4);
        }
        if let Some(&first) = rest.first() {
            output.extend_from_slice(&spell([first, rest.get(1).copied().unwrap_or(0), 0]));
        }
        output.push(b'\n');
    }
}

/// Appends what the lines at the start of `rest` hold, and returns what follows them.
pub(super) fn uudecode<'a>(mut rest: &'a [u8], output: &mut Vec<u8>) -> &'a [u8] {
    let value = |letter: u8| u32::from(letter.wrapping_sub(b' ') & 63);
    let is_letter = |letter: &u8| (b' '..=b'`').contains(letter);
    while let Some((&length @ b'!'..=b'`', tail)) = rest.split_first() {
        rest = tail;
        let end = output.len() + value(length) as usize;
        let needed = rest.get(..(value(length) as usize).div_ceil(3) * 4);
        if let Some(line) = needed.filter(|line| line.iter().fold(true, |all, letter| all & is_letter(letter))) {
            for &[first, second, third, fourth] in line.as_chunks().0 {
                let bits = value(first) << 26 | value(second) << 20 | value(third) << 14 | value(fourth) << 8;
                buffer::append_part(output, bits.to_be_bytes(), 3);
            }
            rest = &rest[line.len()..];
        }
        while output.len() < end && !rest.is_empty() {
            let mut next = || rest.first().filter(|letter| is_letter(letter)).and_then(|_| rest.split_off_first());
            let bits = (0..4).fold(0, |bits, _| bits << 6 | next().map_or(0, |&letter| value(letter)));
            output.extend_from_slice(&bits.to_be_bytes()[1..]);
        }
        output.truncate(end);
        // Some encoders put a check character before the newline.
        if let [b'\n', tail @ ..] | [_, b'\n', tail @ ..] = rest {
            rest = tail;
        }
    }
    rest
}
