//! `sin`, `log`, `rand`, `hex` and the other functions of numbers.

use keshi_runtime::{Number, Value};
use keshi_text::{escape, numeral};
use keshi_vm::{Category, Context, OperatorForm, Result, Vm};

pub(crate) fn sin(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    unary(vm, "sin", &arguments[0], f64::sin)
}

pub(crate) fn cos(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    unary(vm, "cos", &arguments[0], f64::cos)
}

pub(crate) fn exp(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    unary(vm, "exp", &arguments[0], f64::exp)
}

pub(crate) fn log(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if let Some(result) = overloaded(vm, "log", &arguments[0])? {
        return Ok(result);
    }
    match vm.to_float(&arguments[0])? {
        number @ ..=0.0 => Err(vm.error(format!("Can't take log of {}", Value::Float(number + 0.0).plain_str()))),
        number => Ok(number.ln().into()),
    }
}

pub(crate) fn atan2(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if let Some(result) = vm.overloaded_binary("atan2", &arguments[0], &arguments[1], OperatorForm::Plain)? {
        return Ok(result);
    }
    let x = vm.to_float(&arguments[1])?;
    Ok(vm.to_float(&arguments[0])?.atan2(x).into())
}

pub(crate) fn rand(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let limit = arguments.first().map_or(Ok(1.0), |limit| vm.to_float(limit))?;
    Ok((vm.random() * if limit == 0.0 { 1.0 } else { limit }).into())
}

pub(crate) fn srand(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let seed = match arguments.first().filter(|seed| seed.is_defined()) {
        None => vm.fresh_seed(),
        Some(seed) => match vm.to_number(seed)? {
            Number::Int(seed) => seed.unsigned_abs(),
            Number::Unsigned(seed) => seed,
            Number::Float(seed) => {
                if seed.abs() >= u64::MAX as f64 {
                    vm.warn_by_default(Category::Overflow, "Integer overflow in srand")?;
                }
                seed.abs() as u64
            }
        },
    };
    vm.seed_random(seed);
    Ok(if seed == 0 { "0 but true".into() } else { seed.into() })
}

pub(crate) fn hex(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let text = vm.to_bytes(&arguments[0])?;
    match text.bytes() {
        [b'0', b'x' | b'X', rest @ ..] | [b'x' | b'X', rest @ ..] | rest => digits(vm, rest, 16),
    }
}

pub(crate) fn oct(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let text = vm.to_bytes(&arguments[0])?;
    let text = text.bytes().trim_ascii_start();
    match text.strip_prefix(b"0").unwrap_or(text) {
        [b'x' | b'X', rest @ ..] => digits(vm, rest, 16),
        [b'b' | b'B', rest @ ..] => digits(vm, rest, 2),
        [b'o' | b'O', rest @ ..] => digits(vm, rest, 8),
        _ => digits(vm, text, 8),
    }
}

/// `key` is the function's in `use overload`.
#[inline]
fn unary(vm: &mut Vm, key: &str, value: &Value, function: impl Fn(f64) -> f64) -> Result<Value> {
    if let Some(result) = overloaded(vm, key, value)? {
        return Ok(result);
    }
    Ok(function(vm.to_float(value)?).into())
}

#[inline]
fn overloaded(vm: &mut Vm, key: &str, value: &Value) -> Result<Option<Value>> {
    if value.is_blessed() { vm.overloaded_unary(key, value) } else { Ok(None) }
}

/// The number that the digits at the start of `text` spell, with the warnings of `hex` and `oct`.
fn digits(vm: &mut Vm, text: &[u8], radix: u32) -> Result<Value> {
    let (name, title, largest) = match radix {
        2 => ("binary", "Binary", "0b11111111111111111111111111111111"),
        8 => ("octal", "Octal", "037777777777"),
        _ => ("hexadecimal", "Hexadecimal", "0xffffffff"),
    };
    let (small, length) = escape::digits(text, radix);
    let (written, rest) = text.split_at(length);
    // An escape stops at the largest character, but these go on to unsigned integers and then to floats.
    let digits = || written.iter().filter_map(|byte| char::from(*byte).to_digit(radix));
    let exact = small.or_else(|| numeral::whole(digits(), radix));
    if exact.is_none() {
        vm.warn_by_default(Category::Overflow, format!("Integer overflow in {name} number"))?;
    }
    if let Some(bad) = rest.first().filter(|bad| **bad != 0 && (radix != 8 || bad.is_ascii_digit())) {
        vm.warn(Category::Digit, format!("Illegal {name} digit '{}' ignored", char::from(*bad)))?;
    }
    if exact.is_none_or(|exact| exact > u32::MAX.into()) {
        vm.warn(Category::Portable, format!("{title} number > {largest} non-portable"))?;
    }
    let rough = || digits().fold(0.0, |sum, digit| sum * f64::from(radix) + f64::from(digit));
    Ok(exact.map_or_else(|| rough().into(), Value::from))
}

/// Where infinity is refused, perl lets a string pass that does not begin by naming it, such as `1e999`, until the
/// string has been used as a number.
#[inline]
pub(crate) fn number_for_integer(vm: &mut Vm, value: &Value) -> Result<Number> {
    let is_name = |text: &[u8]| {
        text.contains(&b'#') || text.iter().find(|byte| !b"+-".contains(byte)).is_some_and(u8::is_ascii_alphabetic)
    };
    Ok(match (vm.to_number(value)?, value) {
        (Number::Float(number), Value::Str(text)) if number.is_infinite() && !is_name(text.bytes()) => {
            Number::Float(f64::MAX.copysign(number))
        }
        (number, _) => number,
    })
}
