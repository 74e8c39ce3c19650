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

/// The number that a value plainly is, if finding that cannot warn or run code.
#[inline(always)]
fn plain_operand(value: &Value, mode: Mode) -> Option<Value> {
    Some(match value {
        Value::Float(number) if mode.has(Mode::INTEGER) => {
            Value::Int((number.abs() < SAME_AS_INTEGER).then_some(*number as i64)?)
        }
        Value::Float(number) => Value::Float(*number),
        Value::True | Value::False => Value::Int(matches!(value, Value::True).into()),
        Value::Str(text) | Value::Numified(text) if !mode.has(Mode::INTEGER) => match text.kept_float() {
            Some(number) => Value::Float(number),
            None if let Some(number) = plain_integer(value) => Value::Int(number),
            None => match text.number() {
                (Number::Float(number), true) => Value::Float(number),
                (Number::Int(number), true) if number != 0 => Value::Int(number),
                _ => return None,
            },
        },
        _ => Value::Int(plain_integer(value)?),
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

/// Like [`quick_operation`], for numbers in strings and booleans too.
#[inline(never)]
pub(super) fn converted_operation(op: BinaryOp, mode: Mode, left: &Value, right: &Value) -> Option<Value> {
    let is_comparison = op.family() == Family::NumericOrder;
    if (!op.is_integer_arithmetic() && !is_comparison) || mode.has(Mode::STEP) {
        return None;
    }
    let (left, right) = (plain_operand(left, mode)?, plain_operand(right, mode)?);
    match quick_operation(op, mode, &left, &right) {
        None if is_comparison => {
            let order = as_float(&left)?.partial_cmp(&as_float(&right)?)?;
            Some(if op == BinaryOp::Compare { Value::Int(order as i64) } else { holds(op, Some(order)).into() })
        }
        result => result,
    }
}

/// An index or a count. A string that has yet to be marked as a number is left to the general path.
#[inline(always)]
pub(super) fn plain_index(value: &Value) -> Option<i64> {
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
            Value::Undef if !vm.warns(Category::Uninitialized) => Some(b""),
            _ => value.as_str().map(|text| text.bytes()),
        }
    }
    let order = match left.as_str().zip(right.as_str()) {
        Some((left, right)) if left.is_utf8() != right.is_utf8() && !vm.has_hint(hint::BYTES) => left.cmp(right),
        // Digits are in the same order with any text, whatever its encoding.
        _ => text(vm, left, &mut itoa::Buffer::new())?.cmp(text(vm, right, &mut itoa::Buffer::new())?),
    };
    Some(if op == BinaryOp::StringCompare { Value::Int(order as i64) } else { holds(op, Some(order)).into() })
}
