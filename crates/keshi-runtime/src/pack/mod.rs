//! `pack` and `unpack`. See `perldoc -f pack`.
//!
//! A template is read as it runs, without allocating: most are a letter or two, so reading one
//! costs less than finding it in a cache.

mod digits;
mod packer;
mod template;
#[cfg(test)]
mod tests;
mod unpacker;

pub use packer::pack;
pub use template::check;
pub use unpacker::{Item, Receiver, unpack};

/// x87's 80-bit format, padded to the 16 bytes of a `long double`.
fn to_extended(value: f64) -> u128 {
    let bits = value.to_bits();
    let fraction = bits << 12 >> 1;
    let (exponent, mantissa) = match bits >> 52 & 0x7ff {
        0 if fraction == 0 => (0, 0),
        0 => (15361 - fraction.leading_zeros() as u64, fraction << fraction.leading_zeros()),
        0x7ff => (0x7fff, 1 << 63 | fraction),
        biased => (biased + 15360, 1 << 63 | fraction),
    };
    ((bits >> 63 << 15 | exponent) as u128) << 64 | mantissa as u128
}

fn from_extended(bits: u128) -> f64 {
    let (mantissa, exponent) = (bits as u64, (bits >> 64) as i32 & 0x7fff);
    let magnitude = match exponent {
        0x7fff if mantissa << 1 == 0 => f64::INFINITY,
        0x7fff => f64::NAN,
        _ => {
            // Two steps, because one power of two may be out of range where the product is not.
            let power = (exponent - 16446).clamp(-2000, 2000);
            mantissa as f64 * 2f64.powi(power / 2) * 2f64.powi(power - power / 2)
        }
    };
    if bits >> 79 & 1 == 1 { -magnitude } else { magnitude }
}
