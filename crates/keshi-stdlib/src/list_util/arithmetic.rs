//! Sums and products.

use super::plain_float;
use keshi_runtime::{Number, Value, number};
use keshi_vm::native::{Native, Rest};
use keshi_vm::{OperatorForm, Result, Vm, native};

pub const SUBS: &[Native] = &[SUM, SUM0, PRODUCT];

#[native(proto = "@")]
fn sum(vm: &mut Vm, list: Rest<'_>) -> Result<Value> {
    let Some((first, others)) = list.split_first() else { return Ok(Value::Undef) };
    accumulate(vm, first, others, "+", i64::checked_add, |left, right| left + right)
}

#[native(proto = "@")]
fn sum0(vm: &mut Vm, list: Rest<'_>) -> Result<Value> {
    if list.is_empty() { Ok(0.into()) } else { sum(vm, list) }
}

#[native(proto = "@")]
fn product(vm: &mut Vm, list: Rest<'_>) -> Result<Value> {
    let Some((first, others)) = list.split_first() else { return Ok(1.into()) };
    accumulate(vm, first, others, "*", i64::checked_mul, |left, right| left * right)
}

/// The value as a signed integer, if it is held as one. A string is not, until it has been used as a number.
#[inline]
fn held_integer(value: &Value) -> Option<i64> {
    match value {
        Value::Int(whole) | Value::Stringified(whole) => Some(*whole),
        Value::Numified(text) if let (Number::Int(whole), true) = number::parse(text.bytes()) => Some(whole),
        _ => None,
    }
}

/// The total stays an integer while it fits and every item is one.
#[inline]
fn accumulate(
    vm: &mut Vm,
    first: &Value,
    others: &[Value],
    operator: &str,
    exactly: impl Fn(i64, i64) -> Option<i64>,
    roughly: impl Fn(f64, f64) -> f64,
) -> Result<Value> {
    let settle = |vm: &mut Vm, value: Value| match held_integer(&value) {
        Some(whole) => Ok(whole.into()),
        None if vm.is_overloaded(&value) => Ok(value),
        None => vm.to_float(&value).map(Value::Float),
    };
    let mut total = settle(vm, first.clone())?;

    let mut has_strings = matches!(first, Value::Str(_));
    let mut others = others.iter();
    loop {
        // Plain numbers go by in loops that keep the total in a register.
        let mut rest = others.as_slice();
        if let Value::Int(mut whole) = total {
            while let [Value::Int(item), later @ ..] = rest
                && let Some(next) = exactly(whole, *item)
            {
                (whole, rest) = (next, later);
            }
            total = Value::Int(whole);
        } else if let Value::Float(mut number) = total {
            while let [item, later @ ..] = rest
                && let Some(item) = plain_float(item, &mut has_strings)
            {
                (number, rest) = (roughly(number, item), later);
            }
            total = Value::Float(number);
        }
        others = rest.iter();
        let Some(item) = others.next() else { break };
        if let Value::Int(whole) = &mut total
            && let Some(next) = held_integer(item).and_then(|other| exactly(*whole, other))
        {
            *whole = next;
        } else if (total.is_reference() || item.is_reference())
            && let Some(result) =
                vm.overloaded_binary(operator, &total, item, OperatorForm::assignment_if(total.is_reference()))?
        {
            total = settle(vm, result)?;
        } else {
            has_strings |= matches!(item, Value::Str(_));
            total = Value::Float(roughly(vm.to_float(&total)?, vm.to_float(item)?));
        }
    }
    if has_strings {
        vm.numify_list();
    }
    Ok(total)
}
