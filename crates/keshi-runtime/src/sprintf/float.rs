//! The digits of `%e`, `%f`, `%g` and `%a`, exactly as C rounds them. Values are finite and not
//! negative: the caller writes the sign.

use crate::buffer;
use std::io::Write;

/// No double has more significant digits than this, before or after the point.
const EXACT_DIGITS: usize = 1100;

/// The powers of ten whose product with a mantissa is below 2^127.
const POWERS: [u128; 23] = {
    let (mut powers, mut index) = ([1; 23], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

pub fn fixed(value: f64, precision: usize, output: &mut Vec<u8>) {
    if let Some(scaled) = scale(value, precision) {
        let mut room = itoa::Buffer::new();
        let digits = room.format(scaled).as_bytes();
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(precision));
        buffer::append(output, if whole.is_empty() { b"0" } else { whole });
        if precision > 0 {
            output.push(b'.');
            buffer::fill(output, b'0', precision - fraction.len());
            buffer::append(output, fraction);
        }
        return;
    }
    let exact = precision.min(EXACT_DIGITS);
    let _ = write!(output, "{value:.exact$}");
    output.resize(output.len() + precision - exact, b'0');
}

/// `value * 10^precision`, rounded half to even, where integer arithmetic can do it exactly.
fn scale(value: f64, precision: usize) -> Option<u64> {
    let bits = value.to_bits();
    let shift = 1075 - (bits >> 52) as i32;
    let product = (bits & ((1 << 52) - 1) | 1 << 52) as u128 * POWERS.get(precision)?;
    match shift {
        ..=0 => return u64::try_from(product.checked_mul(1u128.checked_shl(shift.unsigned_abs())?)?).ok(),
        128.. => return Some(0),
        _ => {}
    }
    let (whole, rest, half) = (product >> shift, product & ((1 << shift) - 1), 1 << (shift - 1));
    u64::try_from(whole + (rest > half || rest == half && whole & 1 == 1) as u128).ok()
}

/// `value / 10^places`, rounded half to even, for a value that is at least one and whose whole part fits.
fn shrink(value: f64, places: usize) -> Option<u64> {
    let divisor = u64::try_from(*POWERS.get(places)?).ok().filter(|_| value < u64::MAX as f64)?;
    let (quotient, rest) = (value as u64 / divisor, value as u64 % divisor);
    let is_above = rest > divisor / 2 || rest == divisor / 2 && (value > value as u64 as f64 || quotient & 1 == 1);
    Some(quotient + is_above as u64)
}

/// The first `count` digits, rounded, and the power of ten of the first, where integer arithmetic can find them.
#[inline]
pub(crate) fn leading_digits(value: f64, count: usize) -> Option<(u64, i32)> {
    let limit = *POWERS[..=18].get(count).filter(|_| value.is_normal())? as u64;
    // 78913 / 2^18 is the logarithm of two, so this is the power or one below it.
    let lowest = (((value.to_bits() >> 52) as i32 - 1023) * 78913) >> 18;
    for power in lowest..=lowest + 2 {
        let digits = match count as i32 - 1 - power {
            places @ 0.. => scale(value, places as usize)?,
            places => shrink(value, places.unsigned_abs() as usize)?,
        };
        if digits < limit {
            return Some((digits, power));
        }
    }
    None
}

/// Hands the `e+05` of a power of ten to `take`.
pub(crate) fn with_exponent(power: i32, take: impl FnOnce(&[u8])) {
    let (size, sign) = (power.unsigned_abs(), if power < 0 { b'-' } else { b'+' });
    let [hundreds, tens, units] = [size / 100, size / 10, size].map(|part| b'0' + (part % 10) as u8);
    if size < 100 { take(&[b'e', sign, tens, units]) } else { take(&[b'e', sign, hundreds, tens, units]) }
}

/// Writes `d.ddd` and returns the power of ten.
fn significand(value: f64, precision: usize, output: &mut Vec<u8>) -> i32 {
    if let Some((digits, power)) = leading_digits(value, precision + 1) {
        let mut room = itoa::Buffer::new();
        let digits = room.format(digits).as_bytes();
        output.push(digits[0]);
        if precision > 0 {
            output.push(b'.');
            output.extend_from_slice(&digits[1..]);
        }
        return power;
    }
    let exact = precision.min(EXACT_DIGITS);
    let _ = write!(output, "{value:.exact$e}");
    let at = memchr::memrchr(b'e', output).unwrap_or_default();
    let power = str::from_utf8(&output[at + 1..]).ok().and_then(|text| text.parse().ok()).unwrap_or(0);
    output.truncate(at);
    output.resize(at + precision - exact, b'0');
    power
}

pub(crate) fn scientific(value: f64, precision: usize, keep_point: bool, output: &mut Vec<u8>) {
    let power = significand(value, precision, output);
    if keep_point && precision == 0 {
        output.push(b'.');
    }
    with_exponent(power, |text| output.extend_from_slice(text));
}

/// With `alternate`, the point and the zeros at the end stay.
pub fn general(value: f64, precision: usize, alternate: bool, output: &mut Vec<u8>) {
    let (start, digits) = (output.len(), if alternate { precision.max(1) } else { precision.clamp(1, EXACT_DIGITS) });
    let power = significand(value, digits - 1, output);
    let plain = (-4..digits as i64).contains(&(power as i64));
    if plain {
        output.truncate(start);
        fixed(value, (digits as i64 - 1 - power as i64) as usize, output);
    }
    match (alternate, output[start..].contains(&b'.')) {
        (true, false) => output.push(b'.'),
        (false, true) => {
            while output.pop_if(|byte| *byte == b'0').is_some() {}
            output.pop_if(|byte| *byte == b'.');
        }
        _ => {}
    }
    if !plain {
        with_exponent(power, |text| output.extend_from_slice(text));
    }
}

/// `%a` without its `0x`. Unlike C, perl normalises subnormal numbers.
pub fn hexadecimal(value: f64, precision: Option<usize>, keep_point: bool, output: &mut Vec<u8>) {
    let bits = value.to_bits();
    let (mut mantissa, power) = match bits >> 52 {
        0 if bits == 0 => (0, 0),
        0 => (bits << (bits.leading_zeros() - 11), -1011 - bits.leading_zeros() as i32),
        biased => (bits & ((1 << 52) - 1) | 1 << 52, biased as i32 - 1023),
    };
    let digits = precision.unwrap_or(13usize.saturating_sub(mantissa.trailing_zeros() as usize / 4));
    let exact = digits.min(13);
    if exact < 13 {
        // Perl decides by the first digit dropped and no further.
        let next = mantissa >> (48 - 4 * exact) & 15;
        mantissa >>= 52 - 4 * exact;
        mantissa += (next > 8 || next == 8 && mantissa & 1 == 1) as u64;
    }
    let _ = write!(output, "{:x}", mantissa >> (4 * exact));
    if digits > 0 {
        let _ = write!(output, ".{:0exact$x}", mantissa & ((1 << (4 * exact)) - 1));
        output.resize(output.len() + digits - exact, b'0');
    } else if keep_point {
        output.push(b'.');
    }
    let _ = write!(output, "p{power:+}");
}
