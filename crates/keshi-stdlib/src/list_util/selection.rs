//! The functions that return some of their arguments.

use super::{chosen, plain_float};
use keshi_runtime::Value;
use keshi_vm::native::{Given, List, Native, Rest};
use keshi_vm::{Context, OperatorForm, Result, Vm, native};
use std::borrow::Cow;
use std::cmp::Ordering;

pub const SUBS: &[Native] = &[MIN, MAX, MINSTR, MAXSTR, SHUFFLE, SAMPLE, HEAD, TAIL];

/// What the arguments hold, each read once.
pub fn contents<'a>(vm: &mut Vm, items: &'a [Value]) -> Result<Cow<'a, [Value]>> {
    match items.first() {
        Some(Value::Cell(_)) => items.iter().map(|item| vm.fetch(item)).collect(),
        _ => Ok(items.into()),
    }
}

#[native(proto = "@", lvalue, shortcut = |_, list| extreme_number(list, Ordering::Less))]
fn min(vm: &mut Vm, list: Rest<'_>) -> Result<Value> {
    extreme(vm, list, Ordering::Less)
}

#[native(proto = "@", lvalue, shortcut = |_, list| extreme_number(list, Ordering::Greater))]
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
    let best = match plain_extreme(&values, wanted, |item| plain_float(item, &mut has_strings)) {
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

#[inline(always)]
fn extreme_number(list: &[Value], wanted: Ordering) -> Option<Value> {
    let number = |item: &Value| match *item {
        Value::Int(whole) => Some(whole as f64),
        Value::Float(number) => Some(number),
        _ => None,
    };
    Some(list[plain_extreme(list, wanted, number)?].clone())
}

/// The position of the wanted item, if all are plain numbers.
#[inline(always)]
fn plain_extreme(values: &[Value], wanted: Ordering, mut number: impl FnMut(&Value) -> Option<f64>) -> Option<usize> {
    let (mut best, mut best_number) = (0, number(values.first()?)?);
    for (index, item) in values.iter().enumerate().skip(1) {
        let number = number(item)?;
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
    // The string of the best item, if reading it again would only give the same.
    let mut known = None;
    for item in others {
        if let (Value::Str(left), Value::Str(right)) = (best, item) {
            if left.cmp(right) == wanted.reverse() {
                best = item;
            }
            continue;
        }
        let (left, right) = (known.map_or_else(|| vm.to_str(best), Ok)?, vm.to_str(item)?);
        let text;
        (best, text) = if left.cmp(&right) == wanted.reverse() { (item, right) } else { (best, left) };
        known = best.is_number().then_some(text);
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
fn shuffle(vm: &mut Vm, values: Rest<'_>) -> Result<Value> {
    let (source, mut order) = (random_source(vm), Vec::from_iter(0..values.len() as u32));
    for end in (1..order.len()).rev() {
        order.swap(below(vm, &source, end + 1)?, end);
    }
    vm.list(order.into_iter().map(|index| values[index as usize].clone()))
}

#[native(proto = "$@", lvalue)]
fn sample(vm: &mut Vm, count: Given<i64>, values: Rest<'_>) -> Result<Value> {
    let (source, mut order) = (random_source(vm), Vec::from_iter(0..values.len() as u32));
    let count = count.or(0).clamp(0, values.len() as i64) as usize;
    // The last item takes the place of the count.
    order.rotate_right(count.min(1));
    for start in 0..count {
        let drawn = start + below(vm, &source, order.len() - start)?;
        order.swap(start, drawn);
    }
    vm.list(order[..count].iter().map(|&index| values[index as usize].clone()))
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
