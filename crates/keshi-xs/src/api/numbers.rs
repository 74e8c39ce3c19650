//! Scalars as numbers.

use super::prelude::*;
use keshi_runtime::Number;
use keshi_vm::BinaryOp;

/// As in perl, a string remembers that it has been used as a number.
#[inline]
fn number(perl: &Perl, sv: Sv, flags: i32) -> Result<Number> {
    match sv.read(perl, flags as u32)? {
        Value::Numified(text) => Ok(text.number().0),
        Value::Str(text) => {
            let (number, is_clean) = text.number();
            if !sv.has(flag::MAGIC) {
                sv.overwrite(perl, Value::Numified(text.clone()));
            }
            if is_clean { Ok(number) } else { perl.run(|vm| vm.to_number(&text.into())) }
        }
        value @ (Value::False | Value::True) => Ok(value.plain_number()),
        value if value.is_number() || value.is_reference() && !value.is_blessed() => Ok(value.plain_number()),
        value => perl.run(|vm| vm.to_number(&value)),
    }
}

/// C then asks `SvIsUV`, to tell a large number from a negative one.
#[inline]
fn whole(perl: &Perl, sv: Sv, flags: i32) -> Result<Number> {
    let number = number(perl, sv, flags)?;
    if let (Number::Float(float), Some(scalar)) = (number, sv.scalar())
        && float >= i64::MAX as f64
        && !sv.value().is_reference()
    {
        perl.mirrors.open(scalar).note(sv::IS_UV);
    }
    Ok(number)
}

pub fn sv_2iv_flags(perl: &Perl, sv: Sv, flags: i32) -> Result<i64> {
    whole(perl, sv, flags).map(Number::to_int)
}

pub fn sv_2uv_flags(perl: &Perl, sv: Sv, flags: i32) -> Result<u64> {
    whole(perl, sv, flags).map(Number::to_unsigned)
}

pub fn sv_2nv_flags(perl: &Perl, sv: Sv, flags: i32) -> Result<f64> {
    number(perl, sv, flags).map(Number::to_float)
}

/// `SvIV_please_nomg`: whether it is an integer, once a whole float has been made one.
pub fn keshi_prefer_integer(perl: &Perl, sv: Sv) -> Result<bool> {
    match sv.value() {
        Value::Float(float) if float.fract() == 0.0 && float.abs() < (1u64 << 53) as f64 => {
            sv.overwrite(perl, (float as i64).into());
        }
        Value::Str(_) => drop(number(perl, sv, 0)?),
        _ => {}
    }
    Ok(sv::flags_of(&sv.value()) & sv::IOK != 0)
}

pub fn looks_like_number(_perl: &Perl, sv: Sv) -> i32 {
    let is_numeral = |text: &Str| !text.is_empty() && text.number().1;
    i32::from(match sv.value().untainted() {
        Value::Str(text) | Value::Numified(text) => is_numeral(&text),
        Value::Rich(rich) => is_numeral(&rich.text()),
        value => value.is_number() || matches!(value, Value::True),
    })
}

fn step(perl: &Perl, sv: Option<Sv>, step: i64) -> Result<()> {
    let Some(sv) = sv else { return Ok(()) };
    let stepped = match sv.value() {
        Value::Undef => step.into(),
        value if value.is_number() => value.plain_number().plus(Number::Int(step)).into(),
        Value::Str(text)
            if step > 0
                && !text.number().1
                && let Some(next) = keshi_vm::next_string(&text) =>
        {
            next.into()
        }
        value => {
            perl.run(|vm| vm.binary(if step > 0 { BinaryOp::Add } else { BinaryOp::Subtract }, &value, &1.into()))?
        }
    };
    sv.store(perl, stepped)
}

pub fn sv_inc_nomg(perl: &Perl, sv: Option<Sv>) -> Result<()> {
    step(perl, sv, 1)
}

pub fn sv_dec_nomg(perl: &Perl, sv: Option<Sv>) -> Result<()> {
    step(perl, sv, -1)
}

/// `<=>`, or 2 if either is not a number.
pub fn keshi_compare_numbers(perl: &Perl, left: Option<Sv>, right: Option<Sv>, flags: i32) -> Result<i32> {
    let [left, right] = [left, right].map(|sv| sv.unwrap_or(perl.undef()));
    let (left, right) = (left.read(perl, flags as u32)?, right.read(perl, flags as u32)?);
    let order = perl.run(|vm| vm.binary(BinaryOp::Compare, &left, &right))?;
    Ok(if order.is_defined() { order.plain_number().clamped().signum() as i32 } else { 2 })
}
