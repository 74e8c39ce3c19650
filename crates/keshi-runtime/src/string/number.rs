//! A string's value as a number. Once read, an integer is kept in place of the hash, and a float in the spare
//! room at the end of the buffer.

use super::{HEADER, Str};
use crate::{Number, number};

/// In place of the hash: the buffer ends with the float that the whole string stands for.
const KEPT: u32 = 1;
/// The same, where that is an integer written with an exponent.
const KEPT_WHOLE: u32 = 3;
/// It would, if it had room.
const CRAMPED: u32 = 2;
/// From here on, the string is the digits of what is above this.
const SMALL: u32 = 4;
/// The float, after any NUL that ends the string for C.
const ROOM: usize = 1 + size_of::<f64>();

impl Str {
    #[inline(always)]
    fn float_pointer(&self) -> *mut f64 {
        self.0.as_ptr().cast::<u8>().wrapping_add(HEADER + self.capacity() - size_of::<f64>()).cast()
    }

    #[inline(always)]
    pub fn kept_float(&self) -> Option<f64> {
        // SAFETY: `read_number` wrote it, and any change to the buffer since would have cleared the hash.
        (self.buffer().hash.get() == KEPT).then(|| unsafe { self.float_pointer().read_unaligned() })
    }

    /// The number, if the string is nothing but a few digits.
    #[inline(always)]
    pub fn digits(&self) -> Option<i64> {
        let state = self.buffer().hash.get();
        if state as i32 >= SMALL as i32 {
            return Some((state - SMALL).into());
        }
        let add = |number: i64, digit: &u8| digit.is_ascii_digit().then(|| number * 10 + i64::from(digit - b'0'));
        let number = Some(self.bytes()).filter(|bytes| (1..=18).contains(&bytes.len()))?.iter().try_fold(0, add)?;
        if state == 0 && number < 2_000_000_000 {
            self.buffer().hash.set(number as u32 + SMALL);
        }
        Some(number)
    }

    /// As [`number::parse`].
    #[inline]
    pub fn number(&self) -> (Number, bool) {
        match self.kept_float() {
            Some(float) => (Number::Float(float), true),
            None => self.digits().map_or_else(|| self.read_number(), |number| (Number::Int(number), true)),
        }
    }

    #[inline(never)]
    fn read_number(&self) -> (Number, bool) {
        let buffer = self.buffer();
        if buffer.hash.get() == KEPT_WHOLE {
            // SAFETY: as in `kept_float`.
            return (Number::Int(unsafe { self.float_pointer().read_unaligned() } as i64), true);
        }
        let parsed = number::parse(self.bytes());
        let (float, state) = match (parsed, buffer.hash.get()) {
            ((Number::Float(float), true), 0) => (float, KEPT),
            ((Number::Int(whole), true), 0) if whole.unsigned_abs() < 1 << 53 && self.bytes().contains(&b'.') => {
                (whole as f64, KEPT_WHOLE)
            }
            _ => return parsed,
        };
        let has_room = buffer.skipped as usize + self.len() + ROOM <= self.capacity();
        if has_room {
            // SAFETY: those bytes are in the buffer, past the string, so nothing borrows them.
            unsafe { self.float_pointer().write_unaligned(float) };
        }
        buffer.hash.set(if has_room { state } else { CRAMPED });
        parsed
    }

    /// Whether it has been read as a float, and has no room to keep that.
    #[inline(always)]
    pub fn is_cramped(&self) -> bool {
        self.buffer().hash.get() == CRAMPED
    }

    /// A copy that has that room.
    pub fn with_room_for_number(&self) -> Str {
        let mut copy = Str::with_capacity(self.len() + ROOM, self.is_utf8());
        copy.push(self);
        copy
    }
}
