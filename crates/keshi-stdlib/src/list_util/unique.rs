//! The functions that drop repeated items.

use super::selection::contents;
use keshi_runtime::{Hash, Number, Value};
use keshi_vm::native::{Native, Rest};
use keshi_vm::{Context, Result, Vm, native};

pub const SUBS: &[Native] = &[UNIQ, UNIQSTR, UNIQNUM, UNIQINT];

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

/// What is the same for equal numbers, whatever their kinds.
#[inline]
fn key_of(number: Number) -> u128 {
    match if let Number::Float(number) = number { Number::from_whole(number) } else { number } {
        Number::Int(whole) => i128::from(whole) as u128,
        Number::Unsigned(whole) => whole.into(),
        Number::Float(number) => 1 << 64 | u128::from(if number.is_nan() { f64::NAN } else { number }.to_bits()),
    }
}

fn unique(vm: &mut Vm, arguments: &[Value], context: Context, sameness: Sameness) -> Result<Value> {
    let items = contents(vm, arguments)?;
    // Integers are the same as strings just when they are as numbers.
    let kept = if sameness == Sameness::Number || items.iter().all(|item| matches!(item, Value::Int(_))) {
        unique_numbers(vm, &items, arguments)?
    } else {
        unique_strings(vm, &items, arguments, sameness)?
    };
    if context == Context::List { vm.list(kept) } else { Ok(kept.len().into()) }
}

fn unique_numbers(vm: &mut Vm, items: &[Value], arguments: &[Value]) -> Result<Vec<Value>> {
    let mut seen = foldhash::HashSet::with_capacity_and_hasher(items.len().min(512), Default::default());
    let mut kept = Vec::with_capacity(items.len().min(512));
    for (item, argument) in items.iter().zip(arguments) {
        let number = if let Value::Int(whole) = item { Number::Int(*whole) } else { vm.to_number(item)? };
        if seen.insert(key_of(number)) {
            kept.push(match argument {
                Value::Str(text) => Value::Numified(text.clone()),
                _ if item.is_defined() => argument.clone(),
                _ => number.into(),
            });
        }
    }
    if arguments.iter().any(|item| matches!(item, Value::Str(_))) {
        vm.numify_list();
    }
    Ok(kept)
}

fn unique_strings(vm: &mut Vm, items: &[Value], arguments: &[Value], sameness: Sameness) -> Result<Vec<Value>> {
    let (seen, mut has_seen_undefined, mut kept) = (Hash::new(), false, Vec::new());
    seen.reserve(items.len().min(512));
    for (item, argument) in items.iter().zip(arguments) {
        let (key, item) = match sameness {
            Sameness::StringOrUndefined if !item.is_defined() => {
                kept.extend((!std::mem::replace(&mut has_seen_undefined, true)).then_some(Value::Undef));
                continue;
            }
            // The key is the digits, which is what the `int` of an object may give.
            Sameness::Integer if let Some(whole) = vm.overloaded_unary("int", item)? => (vm.to_str(&whole)?, whole),
            Sameness::Integer => {
                let number = match vm.to_number(item)? {
                    Number::Float(number) => Number::from_whole(number.trunc()),
                    number => number,
                };
                let key = match number {
                    Number::Float(number) => format!("{number:.0}").into(),
                    _ => Value::from(number).plain_str(),
                };
                (key, if matches!(item, Value::Int(_)) { argument.clone() } else { number.into() })
            }
            _ => (vm.to_str(item)?, if item.is_defined() { argument.clone() } else { "".into() }),
        };
        if !seen.contains(&key) {
            seen.add(key, Value::Undef);
            kept.push(item);
        }
    }
    Ok(kept)
}
