//! Numbers as they are written in text. See perlnumber, and perldata, "Special floating point".
//!
//! [`parse`] is the rule for strings that are used as numbers. Literals in a program follow other rules, with
//! underscores and other bases, and share only [`whole`].

use crate::is_space;

/// Below this, a float holds every integer exactly.
pub const EXACT: f64 = 9_007_199_254_740_992.0;

/// What a piece of text stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numeral {
    Int(i64),
    /// Only above `i64::MAX`.
    Unsigned(u64),
    Float(f64),
}

impl From<u64> for Numeral {
    #[inline]
    fn from(number: u64) -> Numeral {
        i64::try_from(number).map_or(Numeral::Unsigned(number), Numeral::Int)
    }
}

impl Numeral {
    /// An integer if the float is one and fits.
    #[inline]
    pub fn from_float(number: f64) -> Numeral {
        // Each maximum rounds up to a power of two, which is the first float that does not fit.
        if (i64::MIN as f64..i64::MAX as f64).contains(&number) && number as i64 as f64 == number {
            Numeral::Int(number as i64)
        } else if (i64::MAX as f64..u64::MAX as f64).contains(&number) {
            Numeral::Unsigned(number as u64)
        } else {
            Numeral::Float(number)
        }
    }
}

/// The value of these digits, the most significant first, if it fits.
#[inline]
pub fn whole(digits: impl IntoIterator<Item = u32>, radix: u32) -> Option<u64> {
    digits.into_iter().try_fold(0u64, |sum, digit| sum.checked_mul(radix.into())?.checked_add(digit.into()))
}

/// The number that `bytes` starts with, and whether that is all of it, apart from spaces.
#[inline]
pub fn parse(bytes: &[u8]) -> (Numeral, bool) {
    short_decimal(bytes).map_or_else(|| parse_any(bytes), |number| (number, true))
}

/// Digits and perhaps a point, so few that dividing by a power of ten rounds as reading them exactly would.
#[inline]
fn short_decimal(bytes: &[u8]) -> Option<Numeral> {
    let (mut digits, mut scale) = (0, 0);
    for (index, byte) in Some(bytes).filter(|bytes| (1..=15).contains(&bytes.len()))?.iter().enumerate() {
        match byte {
            b'0'..=b'9' => (digits, scale) = (digits * 10 + i64::from(byte - b'0'), scale * 10),
            b'.' if scale == 0 && index > 0 => scale = 1i64,
            _ => return None,
        }
    }
    Some(if scale == 0 { Numeral::Int(digits) } else { Numeral::Float(digits as f64 / scale as f64) })
}

/// The infinity or NaN whose name begins the text, and the length of that. Windows writes `1.#INF00` and `1.#IND`.
fn non_finite(text: &[u8], is_windows: bool) -> Option<(f64, usize)> {
    let has =
        |at: usize, word: &[u8]| text.get(at..at + word.len()).is_some_and(|part| part.eq_ignore_ascii_case(word));
    let kind = |at: usize| usize::from(has(at, b"q") || has(at, b"s"));
    let padded = 3 + text.iter().skip(3).take_while(|byte| is_windows && **byte == b'0').count();
    match () {
        _ if has(0, b"infinity") => Some((f64::INFINITY, 8)),
        _ if has(0, b"inf") => Some((f64::INFINITY, padded)),
        _ if has(0, b"ind") && is_windows => Some((f64::NAN, padded)),
        _ if has(kind(0), b"nan") => {
            let end = kind(0) + 3 + kind(kind(0) + 3);
            Some((f64::NAN, end + payload_length(&text[end..]).unwrap_or(0)))
        }
        _ => None,
    }
}

/// The length of what may follow `nan`: a whole number in parentheses.
fn payload_length(text: &[u8]) -> Option<usize> {
    let inside = text.strip_prefix(b"(")?;
    let inside = &inside[..inside.iter().position(|byte| *byte == b')')?];
    let (digits, radix) = match inside.trim_ascii_end() {
        [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
        [b'0', b'b' | b'B', digits @ ..] => (digits, 2),
        digits => (digits, 10),
    };
    u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok().map(|_| inside.len() + 2)
}

fn parse_any(bytes: &[u8]) -> (Numeral, bool) {
    let skip = |from: usize, test: fn(u8) -> bool| from + bytes[from..].iter().take_while(|byte| test(**byte)).count();
    let digits = |from: usize| skip(from, |byte| byte.is_ascii_digit());
    let start = skip(0, is_space);
    let negative = bytes.get(start) == Some(&b'-');
    let first = start + matches!(bytes.get(start), Some(b'-' | b'+')) as usize;
    let whole_end = digits(first);
    let mut end = whole_end;
    if bytes.get(end) == Some(&b'.') && (end > first || digits(end + 1) > end + 1) {
        end = digits(end + 1);
    }
    let is_windows = bytes.get(end) == Some(&b'#') && matches!(&bytes[first..end], b"1" | b"1.");
    if end == first || is_windows {
        let name = end + usize::from(is_windows);
        match non_finite(&bytes[name..], is_windows) {
            Some((number, length)) => {
                let number = if negative && number.is_infinite() { -number } else { number };
                return (Numeral::Float(number), skip(name + length, is_space) == bytes.len());
            }
            None if is_windows => return (Numeral::Int(if negative { -1 } else { 1 }), false),
            None => return (Numeral::Int(0), false),
        }
    }
    let mantissa_end = end;
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + matches!(bytes.get(end + 1), Some(b'-' | b'+')) as usize;
        if digits(exponent) > exponent {
            end = digits(exponent);
        }
    }
    let is_clean = end == bytes.len() || skip(end, is_space) == bytes.len() || bytes == b"0 but true";
    if end == whole_end
        && let Some(magnitude) = whole(bytes[first..end].iter().map(|digit| (digit - b'0').into()), 10)
        && let Some(number) = if negative { 0i64.checked_sub_unsigned(magnitude).map(Numeral::Int) } else { Some(magnitude.into()) }
        // With anything after them, digits are read as a float.
        && (is_clean || magnitude < EXACT as u64)
    {
        return (number, is_clean);
    }
    let float = std::str::from_utf8(&bytes[start..end]).ok().and_then(|text| text.parse().ok());
    match float.unwrap_or(0.0) {
        // Perl takes `"2e18"` for an integer, but not `"2.0"`.
        float if is_clean && end != mantissa_end && !(negative && float == 0.0) => (Numeral::from_float(float), true),
        float => (Numeral::Float(float), is_clean),
    }
}
