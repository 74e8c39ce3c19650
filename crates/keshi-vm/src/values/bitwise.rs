//! The bitwise operators on strings.

use crate::base::{Result, Slot, Vm};
use keshi_bytecode::Mode;
use keshi_runtime::{Str, Value};
use keshi_syntax::tree::BinaryOp::{self, *};

/// The bytes up to where vectors no longer straddle lines of the cache, and the rest. Most strings start alike in that.
#[inline(always)]
fn aligned_parts(bytes: &[u8]) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
    let head = if bytes.len() < 1024 { 0 } else { bytes.as_ptr().addr().wrapping_neg() % 16 };
    [0..head, head..bytes.len()].into_iter().filter(|part| !part.is_empty())
}

/// Carries out `|=` or one of its kin on a string of bytes that nothing shares. False if this is not such a case.
pub(crate) fn combine_in_place(target: Slot, op: BinaryOp, mode: Mode, right: &Value) -> bool {
    #[inline(always)]
    fn combine(left: &mut Str, right: &Str, length: usize, operation: impl Fn(u8, u8) -> u8) {
        if length != left.len() {
            left.resize(length);
        }
        for part in aligned_parts(&right.bytes()[..length.min(right.len())]) {
            left.bytes_mut()[part.clone()]
                .iter_mut()
                .zip(&right.bytes()[part])
                .for_each(|(byte, other)| *byte = operation(*byte, *other));
        }
    }
    let Some(target) = target.writable().filter(|slot| !std::ptr::eq(slot.peek(), right)) else { return false };
    let (Value::Str(left), Value::Str(right)) = (target.get(), right) else { return false };
    if !mode.has(Mode::ASSIGN) || left.is_shared() || left.is_utf8() || right.is_utf8() {
        return false;
    }
    let (shorter, longer) = (left.len().min(right.len()), left.len().max(right.len()));
    match op {
        BitAnd | StringAnd => combine(left, right, shorter, |left, right| left & right),
        BitOr | StringOr => combine(left, right, longer, |left, right| left | right),
        BitXor | StringXor => combine(left, right, longer, |left, right| left ^ right),
        _ => return false,
    }
    true
}

impl Vm {
    fn bitwise_operand(&mut self, value: &Value) -> Result<Str> {
        let mut text = self.to_str(value)?;
        if text.downgrade() {
            return Ok(text);
        }
        let operation = self.operation();
        Err(self.error(format!(
            "Use of strings with code points over 0xFF as arguments to {operation} operator is not allowed"
        )))
    }

    pub(super) fn bitwise_strings(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Result<Value> {
        let is_utf8 = [left, right].iter().any(|value| value.as_str().is_some_and(Str::is_utf8));
        let (left, right) = (self.bitwise_operand(left)?, self.bitwise_operand(right)?);
        let (short, long) = if left.len() < right.len() { (left, right) } else { (right, left) };
        let rest = if matches!(op, BitAnd | StringAnd) { &[] } else { &long.bytes()[short.len()..] };
        let mut result = Str::with_byte_capacity(short.len() + rest.len());
        for part in aligned_parts(short.bytes()) {
            let (count, pairs) = (part.len(), short.bytes()[part.clone()].iter().zip(&long.bytes()[part]));
            match op {
                BitAnd | StringAnd => result.extend_bytes(count, pairs.map(|(left, right)| left & right)),
                BitOr | StringOr => result.extend_bytes(count, pairs.map(|(left, right)| left | right)),
                _ => result.extend_bytes(count, pairs.map(|(left, right)| left ^ right)),
            }
        }
        result.push_bytes(rest);
        if is_utf8 {
            result.upgrade();
        }
        Ok(result.into())
    }

    pub(super) fn complement_string(&mut self, value: &Value) -> Result<Value> {
        let text = self.bitwise_operand(value)?;
        let mut result = Str::with_byte_capacity(text.len());
        for part in aligned_parts(text.bytes()) {
            result.extend_bytes(part.len(), text.bytes()[part].iter().map(|byte| !byte));
        }
        Ok(result.into())
    }
}
