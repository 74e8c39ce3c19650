//! The functions that return some of their arguments.

use super::{chosen, plain_float};
use keshi_runtime::{Hash, Number, Str, Value};
use keshi_vm::native::{Given, List, Native, Rest};
use keshi_vm::{Context, OperatorForm, Result, Vm, native};
use std::borrow::Cow;
use std::cmp::Ordering;

pub const SUBS: &[Native] = &[MIN, MAX, MINSTR, MAXSTR, SHUFFLE, SAMPLE, HEAD, TAIL, UNIQ, UNIQSTR, UNIQNUM, UNIQINT];

/// What the arguments hold, each read once.
fn contents<'a>(vm: &mut Vm, items: &'a [Value]) -> Result<Cow<'a, [Value]>> {
    match items.first() {
        Some(Value::Cell(_)) => items.iter().map(|item| vm.fetch(item)).collect(),
        _ => Ok(items.into()),
    }
}

#[native(proto = "@", lvalue)]
fn min(vm: &mut Vm, list: Rest<'_>) -> Result<Value> {
    extreme(vm, list, Ordering::Less)
}

#[native(proto = "@", lvalue)]
fn max(vm: &mut Vm, list: Rest<'_>) -> Result<Value> {
    extreme(vm, list, Ordering::Greater)
}

/// Of equal items, or any beside NaN, `max` takes the later and `min` the earlier.
#[inline(always)]
fn extreme(vm: &mut Vm, items: &[Value], wanted: Ordering) -> Result<Value> {
    let values = contents(vm, items)?;
    if values.is_empty() {
        return Ok(Value::Undef);
    }
    let mut has_strings = false;
    let best = match plain_extreme(&values, wanted, &mut has_strings) {
        Some(best) => best,
        None => any_extreme(vm, &values, wanted, &mut has_strings)?,
    };
    if has_strings {
        vm.numify_list();
    }
    match &items[best] {
        Value::Str(text) => Ok(Value::Numified(text.clone())),
        item => chosen(vm, item),
    }
}

/// The position of the wanted item, if all are plain numbers.
#[inline(always)]
fn plain_extreme(values: &[Value], wanted: Ordering, has_strings: &mut bool) -> Option<usize> {
    let (mut best, mut best_number) = (0, plain_float(values.first()?, has_strings)?);
    for (index, item) in values.iter().enumerate().skip(1) {
        let number = plain_float(item, has_strings)?;
        if (number < best_number) == wanted.is_lt() {
            // With a branch, no comparison waits for the one before.
            std::hint::cold_path();
            (best, best_number) = (index, number);
        }
    }
    Some(best)
}

fn any_extreme(vm: &mut Vm, values: &[Value], wanted: Ordering, has_strings: &mut bool) -> Result<usize> {
    let mut number = |vm: &mut Vm, item: &Value| match item {
        Value::Int(whole) => Ok(Some(*whole as f64)),
        _ if vm.is_overloaded(item) => Ok(None),
        _ => {
            *has_strings |= matches!(item, Value::Str(_));
            vm.to_float(item).map(Some)
        }
    };
    let (mut best, mut best_number) = (0, number(vm, &values[0])?);
    for (index, item) in values.iter().enumerate().skip(1) {
        let item_number = number(vm, item)?;
        let is_less = match (item_number, best_number) {
            (Some(new), Some(old)) => new < old,
            _ => match vm.overloaded_binary(">", &values[best], item, OperatorForm::Plain)? {
                Some(is_greater) => vm.is_true(&is_greater)?,
                None => vm.to_float(item)? < vm.to_float(&values[best])?,
            },
        };
        if is_less == wanted.is_lt() {
            (best, best_number) = (index, item_number);
        }
    }
    Ok(best)
}

#[native(proto = "@", lvalue)]
fn minstr(vm: &mut Vm, list: Rest<'_>) -> Result<Value> {
    extreme_string(vm, list, Ordering::Less)
}

#[native(proto = "@", lvalue)]
fn maxstr(vm: &mut Vm, list: Rest<'_>) -> Result<Value> {
    extreme_string(vm, list, Ordering::Greater)
}

fn extreme_string(vm: &mut Vm, items: &[Value], wanted: Ordering) -> Result<Value> {
    let Some((mut best, others)) = items.split_first() else { return Ok(Value::Undef) };
    for item in others {
        let order = match (best, item) {
            (Value::Str(left), Value::Str(right)) => left.cmp(right),
            _ => vm.to_str(best)?.cmp(&vm.to_str(item)?),
        };
        if order == wanted.reverse() {
            best = item;
        }
    }
    chosen(vm, best)
}

fn random_source(vm: &mut Vm) -> Value {
    let package = vm.package("List::Util");
    vm.glob_in(&package, "RAND").scalar().get()
}

/// A random index, from `$List::Util::RAND` if that holds a sub.
#[inline]
fn below(vm: &mut Vm, source: &Value, limit: usize) -> Result<usize> {
    let fraction = match source {
        Value::CodeRef(code) => vm.call(code, &[], Context::Scalar).and_then(|it| vm.to_float(&it))?.rem_euclid(1.0),
        _ => vm.random(),
    };
    Ok(((fraction * limit as i64 as f64) as i64 as usize).min(limit - 1))
}

/// This and `sample` draw as perl's module does, so that a seeded program gets the same items.
#[native(proto = "@", lvalue)]
fn shuffle(vm: &mut Vm, values: Rest<'_>) -> Result<List> {
    let (source, mut values) = (random_source(vm), values.to_vec());
    for end in (1..values.len()).rev() {
        values.swap(below(vm, &source, end + 1)?, end);
    }
    Ok(List(values))
}

#[native(proto = "$@", lvalue)]
fn sample(vm: &mut Vm, count: Given<i64>, values: Rest<'_>) -> Result<List> {
    let (source, mut values) = (random_source(vm), values.to_vec());
    let count = count.or(0).clamp(0, values.len() as i64) as usize;
    // The last item takes the place of the count.
    values.rotate_right(count.min(1));
    for start in 0..count {
        let drawn = start + below(vm, &source, values.len() - start)?;
        values.swap(start, drawn);
    }
    values.truncate(count);
    Ok(List(values))
}

#[native(proto = "$@")]
fn head(size: i64, list: Rest<'_>) -> List<impl Iterator<Item = Value>> {
    List(list[..count_taken(size, list)].iter().cloned())
}

#[native(proto = "$@")]
fn tail(size: i64, list: Rest<'_>) -> List<impl Iterator<Item = Value>> {
    List(list[list.len() - count_taken(size, list)..].iter().cloned())
}

/// A negative size says how many items to leave.
fn count_taken(size: i64, list: &[Value]) -> usize {
    if size < 0 { list.len().saturating_sub(size.unsigned_abs() as usize) } else { list.len().min(size as usize) }
}

#[native(proto = "@", lvalue)]
fn uniq(vm: &mut Vm, context: Context, list: Rest<'_>) -> Result<Value> {
    unique(vm, list, context, Sameness::StringOrUndefined)
}

#[native(proto = "@", lvalue)]
fn uniqstr(vm: &mut Vm, context: Context, list: Rest<'_>) -> Result<Value> {
    unique(vm, list, context, Sameness::String)
}

#[native(proto = "@", lvalue)]
fn uniqnum(vm: &mut Vm, context: Context, list: Rest<'_>) -> Result<Value> {
    unique(vm, list, context, Sameness::Number)
}

#[native(proto = "@", lvalue)]
fn uniqint(vm: &mut Vm, context: Context, list: Rest<'_>) -> Result<Value> {
    unique(vm, list, context, Sameness::Integer)
}

#[derive(Clone, Copy, PartialEq)]
enum Sameness {
    String,
    StringOrUndefined,
    Number,
    Integer,
}

/// A string that is the same for equal numbers. For a whole number it is the digits, as an object's `int` may give.
fn number_key(number: Number) -> Str {
    match if let Number::Float(number) = number { Number::from_whole(number) } else { number } {
        Number::Float(number) if number.fract() == 0.0 => format!("{number:.0}").into(),
        Number::Float(number) if !number.is_finite() => number.to_string().into(),
        Number::Float(number) => {
            let mut key = [b'.'; 9];
            key[1..].copy_from_slice(&number.to_le_bytes());
            Str::from_bytes(&key)
        }
        whole => Value::from(whole).plain_str(),
    }
}

fn unique(vm: &mut Vm, items: &[Value], context: Context, sameness: Sameness) -> Result<Value> {
    let (seen, mut has_seen_undefined, mut kept) = (Hash::new(), false, Vec::new());
    seen.reserve(items.len().min(1024));
    for (item, argument) in contents(vm, items)?.iter().zip(items) {
        let (key, item) = match sameness {
            Sameness::StringOrUndefined if !item.is_defined() => {
                kept.extend((!std::mem::replace(&mut has_seen_undefined, true)).then_some(Value::Undef));
                continue;
            }
            Sameness::String | Sameness::StringOrUndefined => {
                (vm.to_str(item)?, if item.is_defined() { argument.clone() } else { "".into() })
            }
            Sameness::Integer if let Some(whole) = vm.overloaded_unary("int", item)? => (vm.to_str(&whole)?, whole),
            Sameness::Number | Sameness::Integer => {
                let number = match vm.to_number(item)? {
                    Number::Float(number) if sameness == Sameness::Integer => Number::from_whole(number.trunc()),
                    number => number,
                };
                let key = number_key(number);
                match argument {
                    Value::Str(text) if sameness == Sameness::Number => (key, Value::Numified(text.clone())),
                    _ if sameness == Sameness::Number && item.is_defined() || matches!(item, Value::Int(_)) => {
                        (key, argument.clone())
                    }
                    _ => (key, number.into()),
                }
            }
        };
        if !seen.contains(&key) {
            seen.add(key, Value::Undef);
            kept.push(item);
        }
    }
    if sameness == Sameness::Number && items.iter().any(|item| matches!(item, Value::Str(_))) {
        vm.numify_list();
    }
    if context == Context::List { vm.list(kept) } else { Ok(kept.len().into()) }
}
