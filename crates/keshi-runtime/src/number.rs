//! Numbers: writing them, and arithmetic that stays in integers while it can.

use crate::Str;
use crate::sprintf::float;
use keshi_text::numeral::{self, Numeral};
use std::cmp::Ordering;
use std::io::Write;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i64),
    /// Only above `i64::MAX`.
    Unsigned(u64),
    Float(f64),
}

pub use numeral::EXACT;

/// Below this a whole float prints as an integer does, so it does not matter which of the two a result is.
pub const SAME_AS_INTEGER: f64 = 1e15;

impl From<u64> for Number {
    #[inline]
    fn from(number: u64) -> Number {
        i64::try_from(number).map_or(Number::Unsigned(number), Number::Int)
    }
}

impl From<Numeral> for Number {
    #[inline]
    fn from(numeral: Numeral) -> Number {
        match numeral {
            Numeral::Int(number) => Number::Int(number),
            Numeral::Unsigned(number) => Number::Unsigned(number),
            Numeral::Float(number) => Number::Float(number),
        }
    }
}

impl Number {
    fn from_wide(number: i128) -> Option<Number> {
        i64::try_from(number).map(Number::Int).or(u64::try_from(number).map(Number::Unsigned)).ok()
    }

    /// An integer if the float is one and fits.
    pub fn from_whole(number: f64) -> Number {
        Numeral::from_float(number).into()
    }

    #[inline]
    pub fn to_float(self) -> f64 {
        match self {
            Number::Int(number) => number as f64,
            Number::Unsigned(number) => number as f64,
            Number::Float(number) => number,
        }
    }

    /// As perl casts: what is above `i64::MAX` wraps.
    #[inline]
    pub fn to_int(self) -> i64 {
        self.to_unsigned() as i64
    }

    /// As perl casts: negative numbers wrap.
    #[inline]
    pub fn to_unsigned(self) -> u64 {
        match self {
            Number::Int(number) => number as u64,
            Number::Unsigned(number) => number,
            Number::Float(number) if number < 0.0 => number as i64 as u64,
            Number::Float(number) => number as u64,
        }
    }

    /// The nearest `i64`, for counts and offsets.
    pub fn clamped(self) -> i64 {
        match self {
            Number::Int(number) => number,
            Number::Unsigned(_) => i64::MAX,
            Number::Float(number) => number as i64,
        }
    }

    /// The number as an integer, if arithmetic takes it for one.
    #[inline]
    pub fn wide(self) -> Option<i128> {
        match self {
            Number::Int(number) => Some(number.into()),
            Number::Unsigned(number) => Some(number.into()),
            Number::Float(number) => {
                (number.abs() < EXACT && number as i64 as f64 == number).then_some((number as i64).into())
            }
        }
    }

    #[inline]
    fn combine(self, other: Number, exact: fn(i128, i128) -> Option<i128>, rounded: f64) -> Number {
        match self.wide().zip(other.wide()).and_then(|(left, right)| exact(left, right)) {
            // One that is too negative for an integer is still rounded only once.
            Some(result) if result.unsigned_abs() <= u64::MAX.into() => {
                Number::from_wide(result).unwrap_or(Number::Float(-(result.unsigned_abs() as u64 as f64)))
            }
            _ => Number::Float(rounded),
        }
    }

    pub fn plus(self, other: Number) -> Number {
        self.combine(other, i128::checked_add, self.to_float() + other.to_float())
    }

    pub fn minus(self, other: Number) -> Number {
        self.combine(other, i128::checked_sub, self.to_float() - other.to_float())
    }

    pub fn times(self, other: Number) -> Number {
        self.combine(other, i128::checked_mul, self.to_float() * other.to_float())
    }

    /// `None` for division by zero.
    pub fn divided_by(self, other: Number) -> Option<Number> {
        let exact = |left: i128, right: i128| (left.abs() > EXACT as i128 && left % right == 0).then(|| left / right);
        (other.to_float() != 0.0).then(|| self.combine(other, exact, self.to_float() / other.to_float()))
    }

    /// The result has the sign of the right side. `None` if that is zero.
    pub fn modulo(self, other: Number) -> Option<Number> {
        let whole = |number| match number {
            Number::Float(float) if float.abs() < EXACT => Some((float as i64).into()),
            Number::Float(float) => (float.abs() < u64::MAX as f64).then_some(float as i128),
            _ => Number::wide(number),
        };
        if let Some((left, right)) = whole(self).zip(whole(other)) {
            // Dividing 128 bits is a call, and several times slower.
            let rest = match (u64::try_from(left), u64::try_from(right)) {
                (Ok(left), Ok(right)) => left.checked_rem(right)?.into(),
                _ => left.checked_rem(right)?,
            };
            let rest = if rest != 0 && (rest < 0) != (right < 0) { rest + right } else { rest };
            // Only a negative one can be too large. Converting 128 bits would be a call.
            return Some(Number::from_wide(rest).unwrap_or(Number::Float(-(rest.unsigned_abs() as u64 as f64))));
        }
        // Under a left side that is too large, perl rounds the right. A right side that is too large leaves both alone.
        let (left, right) = (self.to_float(), other.to_float().round());
        let rest = left % right;
        (right != 0.0).then_some(Number::Float(if rest != 0.0 && (rest < 0.0) != (right < 0.0) {
            rest + right
        } else {
            rest
        }))
    }

    pub fn power(self, other: Number) -> Number {
        if let (Number::Int(base), Number::Int(exponent @ 0..64)) = (self, other)
            && let Some(power) = base.checked_pow(exponent as u32).filter(|power| {
                power.unsigned_abs() < SAME_AS_INTEGER as u64 && base.unsigned_abs() < SAME_AS_INTEGER as u64
            })
        {
            return Number::Int(power);
        }
        let rounded = self.to_float().powf(other.to_float());
        let Some((base, exponent @ 0..)) = other.wide().and_then(|exponent| Some((self.wide()?, exponent))) else {
            return Number::Float(rounded);
        };
        // perl multiplies integers only when the size of the base promises that the result fits.
        let bits = 128 - base.unsigned_abs().leading_zeros() as i128;
        if !base.unsigned_abs().is_power_of_two() && base != 0 && bits * exponent <= 64 {
            return Number::from_wide(base.pow(exponent as u32)).unwrap_or(Number::Float(rounded));
        }
        // Perl has a float here. An integer is faster, and the same as long as only small numbers meet it.
        let is_small = rounded.abs().max(self.to_float().abs()) < SAME_AS_INTEGER;
        if is_small { Number::from_whole(rounded) } else { Number::Float(rounded) }
    }

    pub fn negated(self) -> Number {
        match self {
            Number::Float(number) => Number::Float(-number),
            _ => Number::Int(0).minus(self),
        }
    }

    /// `None` if either is NaN.
    pub fn compare(self, other: Number) -> Option<Ordering> {
        match self.wide().zip(other.wide()) {
            Some((left, right)) => Some(left.cmp(&right)),
            None => self.to_float().partial_cmp(&other.to_float()),
        }
    }
}

/// The number that `bytes` starts with, and whether that is all of it, apart from spaces.
#[inline]
pub fn parse(bytes: &[u8]) -> (Number, bool) {
    let (numeral, is_clean) = numeral::parse(bytes);
    (numeral.into(), is_clean)
}

/// The first fifteen, rounded, and the power of ten of the first.
fn significant_digits(number: f64) -> ([u8; 15], i64) {
    if let Some((digits, power)) = float::leading_digits(number, 15)
        && let Ok(digits) = itoa::Buffer::new().format(digits).as_bytes().try_into()
    {
        return (digits, power.into());
    }
    let mut buffer = [0; 32];
    let mut rest = &mut buffer[..];
    // The longest result has 21 bytes, so this cannot fail.
    let _ = write!(rest, "{number:.14e}");
    let length = 32 - rest.len();
    (std::array::from_fn(|index| buffer[index + usize::from(index > 0)]), parse(&buffer[17..length]).0.to_int())
}

/// Fifteen significant digits, as `%.15g` gives them.
pub fn format_float(number: f64) -> Str {
    if !number.is_finite() {
        return Str::from(if number.is_nan() { "NaN" } else { ["-Inf", "Inf"][(number > 0.0) as usize] });
    }
    if number.abs() < SAME_AS_INTEGER && number as i64 as f64 == number {
        return Str::from(itoa::Buffer::new().format(number as i64));
    }
    let (all, exponent) = significant_digits(number.abs());
    let digits = &all;
    let digits = &digits[..digits.iter().rposition(|digit| *digit != b'0').unwrap_or(0) + 1];
    let mut text = Str::with_byte_capacity(24);
    if number < 0.0 {
        text.push_bytes(b"-");
    }
    if (-4..0).contains(&exponent) {
        text.push_bytes(&b"0.000"[..(1 - exponent) as usize]);
        text.push_bytes(digits);
        return text;
    }
    let is_fixed = (0..15).contains(&exponent);
    let whole = if is_fixed { exponent as usize + 1 } else { 1 };
    text.push_bytes(&all[..whole]);
    if digits.len() > whole {
        text.push_bytes(b".");
        text.push_bytes(&digits[whole..]);
    }
    if !is_fixed {
        float::with_exponent(exponent as i32, |bytes| text.push_bytes(bytes));
    }
    text
}

/// At least the length of an integer as text: a little more than its logarithm, and the sign.
#[inline(always)]
pub fn most_digits(number: i64) -> usize {
    (64 - number.unsigned_abs().leading_zeros() as usize) * 39 / 128 + 1 + usize::from(number < 0)
}
