//! Characters that are written by number or as a control letter, which strings and patterns read alike.

use crate::CodePoint;

/// The value of the leading digits, and their length. An underscore counts if a digit follows it.
/// The value is `None` past the largest character.
#[inline]
pub fn digits(text: &[u8], radix: u32) -> (Option<CodePoint>, usize) {
    let digit = |at: usize| text.get(at).and_then(|&byte| char::from(byte).to_digit(radix));
    // So few digits cannot overflow.
    let (mut start, mut at, few) = (0_i64, 0, 62 / (radix - 1).ilog2().saturating_add(1) as usize);
    while at < few
        && let Some(next) = digit(at)
    {
        (start, at) = (start * i64::from(radix) + i64::from(next), at + 1);
    }
    let mut value = Some(start);
    loop {
        let skip = usize::from(text.get(at) == Some(&b'_'));
        let Some(next) = digit(at + skip) else { return (value.map(|value| value as CodePoint), at) };
        value = value.and_then(|value| value.checked_mul(radix.into())?.checked_add(next.into()));
        at += skip + 1;
    }
}

/// The same for an escape without braces, which has a few digits at `most`, and no underscores.
#[inline]
pub fn short_digits(text: &[u8], radix: u32, most: usize) -> (CodePoint, usize) {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(value, length), digit| (value * CodePoint::from(radix) + CodePoint::from(digit), length + 1))
}

/// The error for hexadecimal or octal digits that go past the largest character.
pub fn too_large(digits: &[u8], radix: u32) -> String {
    let (digits, max) = (digits.escape_ascii(), i64::MAX);
    if radix == 16 {
        format!("Use of code point 0x{digits} is not allowed; the permissible max is 0x{max:X}")
    } else {
        format!("Use of code point 0{digits} is not allowed; the permissible max is 0{max:o} (0x{max:X})")
    }
}

/// The warning for a character that needs more than 31 bits.
pub fn unportable(code: CodePoint) -> Option<String> {
    (code > i32::MAX as CodePoint)
        .then(|| format!("Code point 0x{code:X} is not Unicode, requires a Perl extension, and so is not portable"))
}

/// What `\c` makes of the byte after it, with a warning if that is no control character. Otherwise the error.
pub fn control(letter: u8) -> Result<(CodePoint, Option<String>), &'static str> {
    let is_printable = |byte| matches!(byte, b' '..=b'~');
    if letter == b'{' {
        return Err("Use \";\" instead of \"\\c{\"");
    } else if !is_printable(letter) {
        return Err("Character following \"\\c\" must be printable ASCII");
    }
    let control = letter.to_ascii_uppercase() ^ 64;
    let warning = is_printable(control).then(|| {
        let quote = if control.is_ascii_alphanumeric() || control == b'_' { "" } else { "\\" };
        format!("\"\\c{}\" is more clearly written simply as \"{quote}{}\"", char::from(letter), char::from(control))
    });
    Ok((control.into(), warning))
}
