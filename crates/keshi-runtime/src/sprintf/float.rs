//! The digits of `%e`, `%f`, `%g` and `%a`, exactly as C rounds them. Values are finite and not
//! negative: the caller writes the sign.

use std::io::Write;

/// No double has more significant digits than this, before or after the point.
const EXACT_DIGITS: usize = 1100;

pub fn fixed(value: f64, precision: usize, output: &mut Vec<u8>) {
    if let Some(scaled) = scale(value, precision) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(scaled).as_bytes();
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(precision));
        output.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        if precision > 0 {
            output.push(b'.');
            output.resize(output.len() + precision - fraction.len(), b'0');
            output.extend_from_slice(fraction);
        }
        return;
    }
    let exact = precision.min(EXACT_DIGITS);
    let _ = write!(output, "{value:.exact$}");
    output.resize(output.len() + precision - exact, b'0');
}

/// `value * 10^precision`, rounded half to even, where integer arithmetic can do it exactly.
pub(crate) fn scale(value: f64, precision: usize) -> Option<u64> {
    let bits = value.to_bits();
    let shift = 1075 - (bits >> 52) as i32;
    if precision > 19 || !(1..128).contains(&shift) {
        return None;
    }
    let product = (bits & ((1 << 52) - 1) | 1 << 52) as u128 * 10u64.pow(precision as u32) as u128;
    let (whole, rest, half) = (product >> shift, product & ((1 << shift) - 1), 1 << (shift - 1));
    u64::try_from(whole + (rest > half || rest == half && whole & 1 == 1) as u128).ok()
}

/// Writes `d.ddd` and returns the power of ten.
fn significand(value: f64, precision: usize, output: &mut Vec<u8>) -> i32 {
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
    let _ = write!(output, "e{power:+03}");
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
        let _ = write!(output, "e{power:+03}");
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
