//! A string's value as a number. A float takes long to read, so it is kept in the spare room at the end of the buffer.

use super::{HEADER, Str};
use crate::{Number, number};

/// In place of the hash: the buffer ends with the float that the whole string stands for.
const KEPT: u32 = 1;
/// The same, where that is an integer written with an exponent.
const KEPT_WHOLE: u32 = 3;
/// It would, if it had room.
const CRAMPED: u32 = 2;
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

    /// As [`number::parse`].
    #[inline]
    pub fn number(&self) -> (Number, bool) {
        self.kept_float().map_or_else(|| self.read_number(), |float| (Number::Float(float), true))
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
