//! Arithmetic and comparison.

use super::*;
use crate::values::bitwise::combine_in_place;
use crate::values::numeric_use::{self, mark_operands, numify_origin};
use crate::values::operators::{holds, integer_operation};
use keshi_bytecode::{Function, Mode};
use keshi_runtime::number::SAME_AS_INTEGER;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::BinaryOp;
use keshi_text::utf8;

/// [`unsigned_operation`] or [`converted_operation`], which uses the operands up if it succeeds.
#[inline(always)]
fn converted(vm: &Vm, at: Window, op: BinaryOp, mode: Mode, left: Operand, right: Operand) -> Option<Value> {
    let (first, second) = (at.peek(left), at.peek(right));
    let result = match unsigned_operation(op, mode, first, second) {
        Some(result) => result,
        None => converted_operation(vm, op, mode, first, second)?,
    };
    for operand in [left, right] {
        match at.peek(operand) {
            Value::Numified(text) if !text.is_cramped() => {}
            text @ (Value::Str(_) | Value::Numified(_)) => numify_origin(at, operand, text),
            _ => {}
        }
        at.release(operand);
    }
    Some(result)
}

/// Any operator on any operands, which are used up.
#[inline(never)]
fn general(vm: &mut Vm, at: Window, op: BinaryOp, mode: Mode, left: Operand, right: Operand) -> Result<Value> {
    let (first, second) = (at.peek(left), at.peek(right));
    if op.family() == Family::StringOrder
        && let Some(result) = text_comparison(vm, op, first, second)
    {
        at.release(left);
        at.release(right);
        return Ok(result);
    }
    if let (BinaryOp::Repeat, Value::Str(text), &Value::Int(count @ 0..1024)) = (op, first, second)
        && text.len() < 1024
    {
        let result = text.repeated(count as usize).into();
        at.release(left);
        return Ok(result);
    }
    if let Some(result) = converted(vm, at, op, mode, left, right) {
        return Ok(result);
    }
    if let Some(result) = wide_operation(vm, op, mode, first, second) {
        if numeric_use::is_large(first) || numeric_use::is_large(second) {
            mark_operands(at, op, mode, [(left, &first.clone()), (right, &second.clone())], &result);
        }
        at.release(left);
        at.release(right);
        return Ok(result);
    }
    let values = (at.take(vm, left)?, at.take(vm, right)?);
    let result = vm.operate(op, mode, &values.0, &values.1)?;
    mark_operands(at, op, mode, [(left, &values.0), (right, &values.1)], &result);
    Ok(result)
}

#[inline(always)]
fn compute(vm: &mut Vm, at: Window, op: BinaryOp, mode: Mode, left: Operand, right: Operand) -> Result<Value> {
    let Some(result) = quick_operation(op, mode, at.peek(left), at.peek(right)) else {
        return converted(vm, at, op, mode, left, right).map_or_else(|| general(vm, at, op, mode, left, right), Ok);
    };
    at.release(left);
    at.release(right);
    Ok(result)
}

macro_rules! operators {
    ($($handler:ident $op:ident,)*) => {$(
        #[inline(always)]
        pub(crate) fn $handler(
            vm: &mut Vm,
            at: Window,
            op: &Op,
            mode: Mode,
            dst: Operand,
            left: Operand,
            right: Operand,
        ) -> Result<()> {
            #[inline(never)]
            fn mixed(vm: &mut Vm, at: Window, op: &Op) -> Result<()> {
                let keshi_bytecode::Instruction::$op { mode, dst, left, right } = op.instruction else { return Ok(()) };
                let result = compute(vm, at, BinaryOp::$op, mode, left, right)?;
                at.set(vm, dst, result)
            }
            let _ = mode;
            match quick_operation(BinaryOp::$op, Mode::PLAIN, at.raw(left), at.raw(right)) {
                Some(Value::Int(result)) => at.set(vm, dst, Value::Int(result)),
                Some(Value::Float(result)) => at.set(vm, dst, Value::Float(result)),
                other => {
                    std::mem::forget(other);
                    mixed(vm, at, op)
                }
            }
        }
    )*};
}
operators!(add Add, subtract Subtract, multiply Multiply, divide Divide, modulo Modulo,);

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "the instruction's fields")]
pub(crate) fn binary(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    op: BinaryOp,
    mode: Mode,
    dst: Operand,
    left: Operand,
    right: Operand,
) -> Result<()> {
    #[inline(never)]
    fn run(vm: &mut Vm, at: Window, (op, mode): (BinaryOp, Mode), [dst, left, right]: [Operand; 3]) -> Result<()> {
        let result = match (at.peek(left), at.peek(right)) {
            (&Value::Int(first), &Value::Int(second))
                if let Some(result) = quick_operation(op, mode, &Value::Int(first), &Value::Int(second)) =>
            {
                result
            }
            (&Value::Float(first), &Value::Int(second))
                if mode.has(Mode::INTEGER)
                    && op.is_integer_arithmetic()
                    && first.abs() < SAME_AS_INTEGER
                    && let Some(result) = integer_operation(op, mode, first as i64, second) =>
            {
                result
            }
            (first @ (Value::Int(_) | Value::Unsigned(_)), second @ (Value::Int(_) | Value::Unsigned(_)))
                if let Some(result) = unsigned_operation(op, mode, first, second) =>
            {
                result
            }
            (first, second)
                if op == BinaryOp::Power
                    && !mode.has(Mode::INTEGER)
                    && as_float(first).zip(as_float(second)).is_some() =>
            {
                first.plain_number().power(second.plain_number()).into()
            }
            (Value::Numified(first), Value::Numified(second))
                if op == BinaryOp::Compare
                    && mode == Mode::PLAIN
                    && let Some(order) = first
                        .kept_float()
                        .zip(second.kept_float())
                        .and_then(|(first, second)| first.partial_cmp(&second)) =>
            {
                Value::Int(order as i64)
            }
            (Value::Str(first), Value::Str(second))
                if op == BinaryOp::StringEqual && first.is_utf8() == second.is_utf8() =>
            {
                (first == second).into()
            }
            (Value::Str(first), Value::Str(second))
                if op.family() == Family::StringOrder && first.is_utf8() == second.is_utf8() =>
            {
                let order = first.cmp(second);
                if op == BinaryOp::StringCompare { Value::Int(order as i64) } else { holds(op, Some(order)).into() }
            }
            (first, second)
                if op.family() == Family::StringOrder
                    && let Some(result) = text_comparison(vm, op, first, second) =>
            {
                result
            }
            (first, second)
                if op == BinaryOp::Smartmatch
                    && let Some(fits) = vm.fits_plainly(first, second) =>
            {
                fits.into()
            }
            (Value::Str(_), Value::Str(_))
                if dst == left && combine_in_place(at.slot(left), op, mode, at.peek(right)) =>
            {
                at.release(right);
                return Ok(());
            }
            _ => compute(vm, at, op, mode, left, right)?,
        };
        at.release(left);
        at.release(right);
        at.set(vm, dst, result)
    }
    run(vm, at, (op, mode), [dst, left, right])
}

#[inline(never)]
pub(crate) fn unary(vm: &mut Vm, at: Window, _: &Op, function: Function, dst: Operand, src: Operand) -> Result<()> {
    let value = at.peek(src);
    let quick = match (function, value) {
        (_, Value::Cell(_)) => None,
        (Function::Defined, _) => Some(value.is_defined().into()),
        (Function::Ref, _) => Some(vm.reference_name(value).into()),
        (Function::Not, _) if !value.referent().is_some_and(|object| object.may_overload()) => {
            Some((!value.plain_truth()).into())
        }
        (Function::Length, Value::Str(text)) if !text.is_utf8() => Some(Value::Int(text.len() as i64)),
        (Function::Length, Value::Str(text) | Value::Numified(text)) => {
            Some(Value::Int(if vm.has_hint(hint::BYTES) { text.len() } else { text.char_count() } as i64))
        }
        (Function::Length, Value::Int(number)) => {
            Some(Value::Int(i64::from(number.unsigned_abs().max(1).ilog10()) + 1 + i64::from(*number < 0)))
        }
        (Function::Stringify, Value::Int(_)) => Some(value.plain_str().into()),
        (Function::Ord, Value::Str(text)) if text.is_utf8() && !vm.has_hint(hint::BYTES) => {
            utf8::decode(text.bytes()).map(|(code, _)| code.into())
        }
        (Function::Ord, Value::Str(text)) => Some(Value::Int(text.bytes().first().map_or(0, |byte| (*byte).into()))),
        (Function::Stringify, Value::Str(_)) | (Function::Int, Value::Int(_)) => Some(value.clone()),
        (Function::Negate, Value::Int(number)) => number.checked_neg().map(Value::Int),
        (Function::Negate, Value::Float(number)) => Some(Value::Float(-number)),
        (Function::Abs, Value::Int(number)) => number.checked_abs().map(Value::Int),
        (Function::Abs, Value::Float(number)) => Some(Value::Float(number.abs())),
        (Function::Int, Value::Float(number)) if number.abs() < SAME_AS_INTEGER => Some(Value::Int(*number as i64)),
        (Function::Sqrt, _) => as_float(value).filter(|number| *number >= 0.0).map(|number| number.sqrt().into()),
        _ => None,
    };
    let result = match quick {
        Some(result) => result,
        None => {
            let value = at.take(vm, src)?;
            let result = vm.apply_function(function, &value)?;
            if result.is_number() && !matches!(function, Function::Length | Function::Ord) {
                numify_origin(at, src, &value);
            }
            if function == Function::Sqrt {
                numeric_use::float(at, src);
            }
            result
        }
    };
    at.release(src);
    at.set(vm, dst, result)
}

#[inline(always)]
pub(crate) fn step(vm: &mut Vm, at: Window, _: &Op, delta: i8, old: Operand, target: Operand) -> Result<()> {
    if let Value::Int(number) = at.raw(target)
        && let Some(next) = number.checked_add(delta.into())
    {
        let before = std::mem::replace(number, next);
        return if old.is_none() { Ok(()) } else { at.set(vm, old, Value::Int(before)) };
    }
    step_other(vm, at, delta, old, target)
}

#[inline(never)]
fn step_other(vm: &mut Vm, at: Window, delta: i8, old: Operand, target: Operand) -> Result<()> {
    if let Some(Value::Int(number)) = at.slot(target).writable().map(Slot::get)
        && let Some(next) = number.checked_add(delta.into())
    {
        return at.set_if_any(vm, old, Value::Int(std::mem::replace(number, next)));
    }
    let value = at.take(vm, target)?;
    if matches!((at.raw(target), &value), (Value::Cell(cell), Value::Glob(_)) if cell.has(flag::LITERAL)) {
        return Err(vm.read_only());
    }
    // A second reference makes a mutator copy the object first, which keeps the old value apart.
    let before = if old.is_none() { Value::Undef } else { value.clone() };
    let next = vm.stepped(&value, delta > 0)?;
    at.set(vm, target, next)?;
    at.set_if_any(vm, old, if before.is_defined() || delta < 0 { before } else { Value::Int(0) })
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "the instruction's fields")]
pub(crate) fn jump_compare(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    op: BinaryOp,
    when: bool,
    left: Operand,
    right: Operand,
    target: Label,
) -> Result<Flow> {
    let truth = match (&*at.raw(left), &*at.raw(right)) {
        (Value::Int(left), Value::Int(right)) => holds(op, Some(left.cmp(right))),
        _ => compare_other(vm, at, op, left, right)?,
    };
    Ok(jump_when(truth == when, target))
}

#[inline(never)]
fn compare_other(vm: &mut Vm, at: Window, op: BinaryOp, left: Operand, right: Operand) -> Result<bool> {
    let numbers = as_float(at.peek(left)).zip(as_float(at.peek(right)));
    let Some((first, second)) = numbers else { return test(vm, at, op, left, right) };
    at.release(left);
    at.release(right);
    Ok(holds(op, first.partial_cmp(&second)))
}

#[inline(never)]
pub(super) fn test(vm: &mut Vm, at: Window, op: BinaryOp, left: Operand, right: Operand) -> Result<bool> {
    let result = general(vm, at, op, Mode::PLAIN, left, right)?;
    vm.is_true(&result)
}
