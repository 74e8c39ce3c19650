//! Math::BigInt::FastCalc: the small operations on a number, which is an array of digits in a large base, lowest first.
//!
//! The class inherits the rest from Math::BigInt::Calc.

use keshi_runtime::{Array, Ptr, Str, Value, flag, number};
use keshi_vm::native::Rest;
use keshi_vm::{Context, Result, Vm, native};
use std::cmp::Ordering;

const PACKAGE: &str = "Math::BigInt::FastCalc";

/// How many decimal digits one digit of the base stands for.
type Width = usize;

/// The module passes the width to `XSLoader::load`, from this same method.
pub fn install(vm: &mut Vm) -> Result<()> {
    let width = vm.call_method("_base_len", &["Math::BigInt::Calc".into()], Context::Scalar)?;
    let width = vm.to_int(&width)?.clamp(1, 18) as Width;
    vm.define_subs_sharing(PACKAGE, &width, &[NEW, LENGTH, INCREMENT, DECREMENT]);
    vm.define_subs(PACKAGE, &[COPY, STRIP_ZEROS, COMPARE, IS_EVEN, IS_ODD]);
    for (name, number) in [("zero", 0), ("one", 1), ("two", 2), ("ten", 10)] {
        vm.define_family(PACKAGE, &CONSTANT, [(format!("_{name}"), number)]);
        vm.define_family(PACKAGE, &IS_CONSTANT, [(format!("_is_{name}"), number)]);
    }
    Ok(())
}

fn digit(vm: &mut Vm, number: &Array, index: usize) -> Result<i64> {
    match number.get(index) {
        Value::Int(digit) => Ok(digit),
        other => vm.to_int(&other),
    }
}

fn set_digit(vm: &mut Vm, number: &Array, index: usize, digit: i64) -> Result<()> {
    match number.slot(index) {
        Value::Cell(cell) => vm.set_scalar(&cell, digit.into()),
        _ => {
            number.replace(index, digit.into()).discard();
            Ok(())
        }
    }
}

/// A number that is to change in place.
fn changeable(vm: &mut Vm, number: &Value) -> Result<Ptr<Array>> {
    let number = vm.to_array(number)?;
    if number.has(flag::READ_ONLY | flag::MAGIC | flag::WATCHED | flag::WALKED) {
        // This lets whatever watches the array know.
        let mut digits = vm.array_values(&number)?;
        vm.array_assign(&number, &mut digits)?;
    }
    Ok(number)
}

#[native]
fn constant(#[shared] &number: &i64, _: Rest<'_>) -> Ptr<Array> {
    Array::from_values([number.into()])
}

#[native]
fn is_constant(vm: &mut Vm, #[shared] &wanted: &i64, _class: &Value, number: Ptr<Array>) -> Result<bool> {
    Ok(number.len() == 1 && digit(vm, &number, 0)? == wanted)
}

#[native(name = "_new", usage = "Math::BigInt::FastCalc::_new(class, x)")]
fn new(#[shared] &width: &Width, _class: &Value, text: Str) -> Ptr<Array> {
    Array::from_values(text.bytes().rchunks(width).map(Value::from))
}

#[native(name = "_copy", usage = "Math::BigInt::FastCalc::_copy(class, x)")]
fn copy(vm: &mut Vm, _class: &Value, number: Ptr<Array>) -> Result<Ptr<Array>> {
    let copy = Array::with_capacity(number.len());
    for index in 0..number.len() {
        copy.push(match number.get(index) {
            digit @ Value::Int(_) => digit,
            Value::Str(text) if let (digit, true) = number::parse(text.bytes()) => digit.into(),
            other => vm.to_number(&other)?.into(),
        });
    }
    Ok(copy)
}

#[native(name = "__strip_zeros", usage = "Math::BigInt::FastCalc::__strip_zeros(x)")]
fn strip_zeros(vm: &mut Vm, number: &Value) -> Result<Ptr<Array>> {
    let number = changeable(vm, number)?;
    if number.is_empty() {
        number.push(0.into());
    }
    while number.len() > 1 && digit(vm, &number, number.len() - 1)? == 0 {
        number.pop();
    }
    Ok(number)
}

#[native(name = "_inc", usage = "Math::BigInt::FastCalc::_inc(class, x)")]
fn increment(vm: &mut Vm, #[shared] &width: &Width, _class: &Value, number: &Value) -> Result<Ptr<Array>> {
    let (number, base) = (changeable(vm, number)?, 10i64.pow(width as u32));
    for index in 0..number.len() {
        let next = digit(vm, &number, index)?.saturating_add(1);
        set_digit(vm, &number, index, if next < base { next } else { 0 })?;
        if next < base {
            return Ok(number);
        }
    }
    number.push(1.into());
    Ok(number)
}

#[native(name = "_dec", usage = "Math::BigInt::FastCalc::_dec(class, x)")]
fn decrement(vm: &mut Vm, #[shared] &width: &Width, _class: &Value, number: &Value) -> Result<Ptr<Array>> {
    let (number, base) = (changeable(vm, number)?, 10i64.pow(width as u32));
    for index in 0..number.len() {
        let old = digit(vm, &number, index)?;
        set_digit(vm, &number, index, if old > 0 { old - 1 } else { base - 1 })?;
        if old > 0 {
            break;
        }
    }
    if number.len() > 1 && digit(vm, &number, number.len() - 1)? == 0 {
        number.pop();
    }
    Ok(number)
}

#[native(name = "_is_even", usage = "Math::BigInt::FastCalc::_is_even(class, x)")]
fn is_even(vm: &mut Vm, _class: &Value, number: Ptr<Array>) -> Result<bool> {
    Ok(digit(vm, &number, 0)? & 1 == 0)
}

#[native(name = "_is_odd", usage = "Math::BigInt::FastCalc::_is_odd(class, x)")]
fn is_odd(vm: &mut Vm, _class: &Value, number: Ptr<Array>) -> Result<bool> {
    Ok(digit(vm, &number, 0)? & 1 == 1)
}

/// How many characters the highest digit is written with.
fn top_length(vm: &mut Vm, number: &Array) -> Result<usize> {
    match number.get(number.len().wrapping_sub(1)) {
        Value::Int(digit @ 0..) => Ok(digit.checked_ilog10().unwrap_or(0) as usize + 1),
        other => Ok(vm.to_str(&other)?.len()),
    }
}

#[native(name = "_len", usage = "Math::BigInt::FastCalc::_len(class, x)")]
fn length(vm: &mut Vm, #[shared] &width: &Width, _class: &Value, number: Ptr<Array>) -> Result<usize> {
    Ok(number.len().saturating_sub(1) * width + top_length(vm, &number)?)
}

#[native(name = "_acmp", usage = "Math::BigInt::FastCalc::_acmp(class, cx, cy)")]
fn compare(vm: &mut Vm, _class: &Value, left: Ptr<Array>, right: Ptr<Array>) -> Result<i64> {
    let mut order = left.len().cmp(&right.len());
    for index in (0..left.len()).rev() {
        if order != Ordering::Equal {
            break;
        }
        order = digit(vm, &left, index)?.cmp(&digit(vm, &right, index)?);
    }
    Ok(order as i64)
}
