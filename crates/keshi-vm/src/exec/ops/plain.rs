//! Operators on values that plainly are numbers or text, so that nothing can warn or run code.

use super::*;
use crate::base::Category;
use crate::values::operators::{holds, integer_operation, number_operation};
use keshi_bytecode::Mode;
use keshi_runtime::number::{Number, SAME_AS_INTEGER};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::BinaryOp;

#[inline(always)]
pub(super) fn as_float(value: &Value) -> Option<f64> {
    match value {
        Value::Float(number) => Some(*number),
        Value::Int(number) if number.unsigned_abs() < 1 << 53 => Some(*number as f64),
        _ => None,
    }
}

/// The result for two numbers, where that is quick to find and cannot warn or die.
#[inline(always)]
pub(super) fn quick_operation(op: BinaryOp, mode: Mode, left: &Value, right: &Value) -> Option<Value> {
    if let (Value::Int(left), Value::Int(right)) = (left, right)
        && (op != BinaryOp::Divide || mode.has(Mode::INTEGER))
    {
        return integer_operation(op, mode, *left, *right);
    }
    let (left, right) = (as_float(left)?, as_float(right)?);
    let result = match op {
        _ if mode.has(Mode::INTEGER) => return None,
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left * right,
        BinaryOp::Divide => left / right,
        BinaryOp::Compare => return Some(Value::Int(left.partial_cmp(&right)? as i64)),
        _ => return None,
    };
    (result.abs() < SAME_AS_INTEGER).then_some(Value::Float(result))
}

/// A number that stays in the processor's registers, as a [`Value`] does not.
#[derive(Clone, Copy)]
enum Plain {
    Int(i64),
    Float(f64),
}

impl Plain {
    #[inline(always)]
    fn float(self) -> Option<f64> {
        match self {
            Plain::Int(number) => (number.unsigned_abs() < 1 << 53).then_some(number as f64),
            Plain::Float(number) => Some(number),
        }
    }
}

/// The number that a value plainly is, if finding that cannot warn or run code.
#[inline(always)]
fn plain_operand(value: &Value, mode: Mode) -> Option<Plain> {
    Some(match value {
        Value::Float(number) if mode.has(Mode::INTEGER) => {
            Plain::Int((number.abs() < SAME_AS_INTEGER).then_some(*number as i64)?)
        }
        Value::Float(number) => Plain::Float(*number),
        Value::True | Value::False => Plain::Int(matches!(value, Value::True).into()),
        Value::Str(text) | Value::Numified(text) if !mode.has(Mode::INTEGER) => match text.kept_float() {
            Some(number) => Plain::Float(number),
            None if let Some(number) = plain_integer(value) => Plain::Int(number),
            None => match text.number() {
                (Number::Float(number), true) => Plain::Float(number),
                (Number::Int(number), true) if number != 0 => Plain::Int(number),
                _ => return None,
            },
        },
        _ => Plain::Int(plain_integer(value)?),
    })
}

/// An integer, or a string of a few digits.
#[inline(always)]
pub(super) fn plain_integer(value: &Value) -> Option<i64> {
    match value {
        Value::Int(number) => Some(*number),
        Value::Str(text) | Value::Numified(text) => text.digits(),
        _ => None,
    }
}

/// Like [`quick_operation`], for numbers in strings, booleans, undef where that does not warn, and large floats too.
#[inline(always)]
pub(super) fn converted_operation(vm: &Vm, op: BinaryOp, mode: Mode, left: &Value, right: &Value) -> Option<Value> {
    let is_comparison = op.family() == Family::NumericOrder;
    if (!op.is_integer_arithmetic() && !is_comparison) || mode.has(Mode::STEP) {
        return None;
    }
    let (first, second) = match (plain_operand(left, mode), plain_operand(right, mode)) {
        (Some(first), Some(second)) => (first, second),
        // Undef makes a sum a float, which shows only in a large one.
        (first, second) if is_comparison || matches!(op, BinaryOp::Add | BinaryOp::Subtract) => {
            let small = |number: Option<Plain>, value: &Value| match number {
                Some(number) => number.float().filter(|float| float.abs() < SAME_AS_INTEGER).map(|_| number),
                None => matches!(value, Value::Undef).then_some(Plain::Int(0)),
            };
            small(first, left).zip(small(second, right)).filter(|_| !vm.warns(Category::Uninitialized))?
        }
        _ => return None,
    };
    if let (Plain::Int(first), Plain::Int(second)) = (first, second)
        && (op != BinaryOp::Divide || mode.has(Mode::INTEGER))
    {
        return integer_operation(op, mode, first, second);
    }
    let (first, second) = (first.float()?, second.float()?);
    let result = match op {
        BinaryOp::Add => first + second,
        BinaryOp::Subtract => first - second,
        BinaryOp::Multiply => first * second,
        BinaryOp::Divide if second != 0.0 => first / second,
        BinaryOp::Modulo if first.abs() < SAME_AS_INTEGER && second.abs() < SAME_AS_INTEGER => {
            return integer_operation(op, mode, first as i64, second as i64);
        }
        BinaryOp::Compare => return Some(Value::Int(first.partial_cmp(&second)? as i64)),
        _ if is_comparison => return Some(holds(op, Some(first.partial_cmp(&second)?)).into()),
        _ => return None,
    };
    // A large result is an integer if both operands can be taken for integers.
    let is_fraction = |number: f64| Number::Float(number).wide().is_none();
    let is_float = |value: &Value, number: f64| matches!(value, Value::Float(_)) && is_fraction(number);
    (result.abs() < SAME_AS_INTEGER || is_float(left, first) || is_float(right, second)).then_some(Value::Float(result))
}

/// The result for two integers that are not negative, if it is one too. Hashes and generators of random numbers use
/// all 64 bits.
#[inline(always)]
pub(super) fn unsigned_operation(op: BinaryOp, mode: Mode, left: &Value, right: &Value) -> Option<Value> {
    let unsigned = |value: &Value| match *value {
        Value::Int(number) => u64::try_from(number).ok(),
        Value::Unsigned(number) => Some(number),
        _ => None,
    };
    let (left, right) = (unsigned(left)?, unsigned(right)?);
    Some(match op {
        _ if mode.has(Mode::INTEGER) || mode.has(Mode::STEP) => return None,
        BinaryOp::Add => left.checked_add(right)?.into(),
        BinaryOp::Subtract => left.checked_sub(right)?.into(),
        BinaryOp::Multiply => left.checked_mul(right)?.into(),
        BinaryOp::Modulo => left.checked_rem(right)?.into(),
        BinaryOp::BitAnd | BinaryOp::NumericAnd => (left & right).into(),
        BinaryOp::BitOr | BinaryOp::NumericOr => (left | right).into(),
        BinaryOp::BitXor | BinaryOp::NumericXor => (left ^ right).into(),
        BinaryOp::ShiftLeft if right < 64 => (left << right).into(),
        BinaryOp::ShiftRight if right < 64 => (left >> right).into(),
        BinaryOp::Compare => Value::Int(left.cmp(&right) as i64),
        _ if op.family() == Family::NumericOrder => holds(op, Some(left.cmp(&right))).into(),
        _ => return None,
    })
}

/// An index or a count. A string that has yet to be marked as a number is left to the general path.
#[inline(always)]
pub(crate) fn plain_index(value: &Value) -> Option<i64> {
    match value {
        Value::Int(index) => Some(*index),
        Value::Float(index) => (index.abs() < SAME_AS_INTEGER).then_some(*index as i64),
        Value::Numified(_) => plain_integer(value),
        _ => None,
    }
}

/// Any operator on numbers of any size, and on the addresses of references.
#[inline(always)]
pub(super) fn wide_operation(vm: &Vm, op: BinaryOp, mode: Mode, left: &Value, right: &Value) -> Option<Value> {
    // The text of a number is less exact than the number, except to these.
    let truncates = match op {
        BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor if left.is_number() || right.is_number() => true,
        BinaryOp::Modulo | BinaryOp::NumericAnd | BinaryOp::NumericOr | BinaryOp::NumericXor => true,
        _ if matches!(op.family(), Family::Shift | Family::NumericOrder) => true,
        _ if op.family() == Family::Arithmetic => false,
        _ => return None,
    };
    let number = |value: &Value| match value {
        Value::Int(number) => Some(Number::Int(*number)),
        Value::Unsigned(number) => Some(Number::Unsigned(*number)),
        Value::Float(number) => Some(Number::Float(*number)),
        Value::Numified(text) if truncates => Some(text.number()).filter(|parsed| parsed.1).map(|parsed| parsed.0),
        Value::Undef if truncates && !vm.warns(Category::Uninitialized) => Some(Number::Int(0)),
        _ => {
            value.referent().filter(|object| !object.may_overload()).map(|object| Number::Int(object.address() as i64))
        }
    };
    number_operation(op, mode, number(left).filter(|_| !mode.has(Mode::STEP))?, number(right)?)
}

/// `eq`, `cmp` and their kin, for strings and integers.
#[inline(always)]
pub(super) fn text_comparison(vm: &Vm, op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
    #[inline(always)]
    fn text<'a>(vm: &Vm, value: &'a Value, digits: &'a mut itoa::Buffer) -> Option<&'a [u8]> {
        match value {
            Value::Int(number) => Some(digits.format(*number).as_bytes()),
            // The C library is slow to compare an empty slice that points nowhere.
            Value::Undef if !vm.warns(Category::Uninitialized) => Some(&b" "[..0]),
            _ => value.as_str().map(|text| text.bytes()),
        }
    }
    let order = match left.as_str().zip(right.as_str()) {
        Some((left, right)) if left.is_utf8() != right.is_utf8() && !vm.has_hint(hint::BYTES) => left.cmp(right),
        // Digits are in the same order with any text, whatever its encoding.
        _ => {
            let mut digits = (itoa::Buffer::new(), itoa::Buffer::new());
            let (left, right) = (text(vm, left, &mut digits.0)?, text(vm, right, &mut digits.1)?);
            match left.first().cmp(&right.first()) {
                std::cmp::Ordering::Equal => left.cmp(right),
                order => order,
            }
        }
    };
    Some(if op == BinaryOp::StringCompare { Value::Int(order as i64) } else { holds(op, Some(order)).into() })
}
