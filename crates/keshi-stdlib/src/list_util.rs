//! List::Util.

use keshi_runtime::{Array, Code, Glob, Hash, Number, Ptr, Scalar, Value, flag, number};
use keshi_vm::{Arguments, Category, Context, LIST, NativeFunction, Result, Vm};
use std::borrow::Cow;
use std::cmp::Ordering;

/// These return some of their arguments. Where the caller may alias the results, the arguments are cells.
const SELECTORS: &[(&str, NativeFunction)] = &[
    ("min @", |vm, items, _| extreme(vm, items, false)),
    ("max @", |vm, items, _| extreme(vm, items, true)),
    ("minstr @", |vm, items, _| extreme_string(vm, items, Ordering::Less)),
    ("maxstr @", |vm, items, _| extreme_string(vm, items, Ordering::Greater)),
    ("shuffle @", shuffle),
    ("sample $@", sample),
    ("uniq @", |vm, items, context| unique(vm, items, context, Sameness::StringOrUndefined)),
    ("uniqstr @", |vm, items, context| unique(vm, items, context, Sameness::String)),
    ("uniqnum @", |vm, items, context| unique(vm, items, context, Sameness::Number)),
    ("uniqint @", |vm, items, context| unique(vm, items, context, Sameness::Integer)),
];

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_natives("List::Util", SELECTORS);

    for (name, _) in SELECTORS {
        let glob = vm.glob(&format!("List::Util::{}", name.trim_end_matches([' ', '$', '@'])));
        glob.code().inspect(|code| code.set_flag(flag::LVALUE, true));
    }
    vm.define_natives(
        "List::Util",
        &[
            ("sum @", |vm, items, _| if items.is_empty() { Ok(Value::Undef) } else { sum(vm, items) }),
            ("sum0 @", |vm, items, _| if items.is_empty() { Ok(0.into()) } else { sum(vm, items) }),
            ("product @", |vm, items, _| if items.is_empty() { Ok(1.into()) } else { product(vm, items) }),
            ("head $@", |vm, arguments, _| take(vm, arguments, true)),
            ("tail $@", |vm, arguments, _| take(vm, arguments, false)),
            ("pairs @", pairs),
            ("unpairs @", unpairs),
            ("pairkeys @", |vm, items, _| halves(vm, items, "pairkeys", 0)),
            ("pairvalues @", |vm, items, _| halves(vm, items, "pairvalues", 1)),
            ("zip", |vm, lists, _| zip(vm, lists, "zip", true)),
            ("zip_longest", |vm, lists, _| zip(vm, lists, "zip", true)),
            ("zip_shortest", |vm, lists, _| zip(vm, lists, "zip", false)),
            ("mesh", |vm, lists, _| zip(vm, lists, "mesh", true)),
            ("mesh_longest", |vm, lists, _| zip(vm, lists, "mesh", true)),
            ("mesh_shortest", |vm, lists, _| zip(vm, lists, "mesh", false)),
        ],
    );
    vm.define_aliasing_natives(
        "List::Util",
        &[
            ("first &@", |vm, arguments, _| {
                find(vm, arguments, "first", true)?.map_or(Ok(Value::Undef), |item| chosen(vm, item))
            }),
            ("any &@", |vm, arguments, _| Ok(find(vm, arguments, "any", true)?.is_some().into())),
            ("none &@", |vm, arguments, _| Ok(find(vm, arguments, "none", true)?.is_none().into())),
            ("all &@", |vm, arguments, _| Ok(find(vm, arguments, "all", false)?.is_none().into())),
            ("notall &@", |vm, arguments, _| Ok(find(vm, arguments, "notall", false)?.is_some().into())),
            ("reduce &@", |vm, arguments, _| reduce(vm, arguments, "reduce")),
            ("reductions &@", |vm, arguments, _| reduce(vm, arguments, "reductions")),
            ("pairmap &@", |vm, arguments, context| each_pair(vm, arguments, "pairmap", context)),
            ("pairgrep &@", |vm, arguments, context| each_pair(vm, arguments, "pairgrep", context)),
            ("pairfirst &@", |vm, arguments, context| each_pair(vm, arguments, "pairfirst", context)),
        ],
    );
    crate::scalar_util::install(vm);

    vm.glob("List::Util::REAL_MULTICALL").scalar().set(Value::True);
    Ok(())
}

fn block(vm: &mut Vm, arguments: &[Value], name: &str) -> Result<Ptr<Code>> {
    let value = vm.fetch(arguments.at(0))?;
    let code = match value {
        Value::Undef => None,
        Value::Str(_) => vm.find_glob(&vm.qualify(&value.plain_str().text())).and_then(|glob| glob.code()),
        _ if value.is_number() => None,
        _ => Some(vm.to_code(&value).map_err(|_| vm.error("Not a subroutine reference"))?),
    };
    match code {
        Some(code) if code.is_defined() => Ok(code),
        Some(_) => Err(vm.error(format!("Undefined subroutine in {name}"))),
        None => Err(vm.error("Not a subroutine reference")),
    }
}

fn cell(item: &Value) -> Ptr<Scalar> {
    if let Value::Cell(cell) = item { cell.clone() } else { Scalar::new(item.clone()) }
}

/// The first item for which the block's truth is `wanted`.
fn find<'a>(vm: &mut Vm, arguments: &'a [Value], name: &str, wanted: bool) -> Result<Option<&'a Value>> {
    let (code, topic) = (block(vm, arguments, name)?, vm.globs.topic.clone());
    vm.scoped(|vm| {
        vm.local_alias(&topic, topic.scalar());
        for item in arguments.rest(1) {
            topic.replace_scalar(Some(cell(item)));
            let result = vm.call_block(&code, Context::Scalar)?;
            if vm.is_true(&result)? == wanted {
                return Ok(Some(item));
            }
        }
        Ok(None)
    })
}

/// Localises the caller's `$a` and `$b`.
fn pair_globs(vm: &mut Vm) -> [Ptr<Glob>; 2] {
    let package = vm.package(&vm.place().site.package);
    ["a", "b"].map(|name| {
        let glob = vm.glob_in(&package, name);
        vm.local_alias(&glob, glob.scalar());
        glob
    })
}

fn reduce(vm: &mut Vm, arguments: &[Value], name: &str) -> Result<Value> {
    let (code, keeps_steps) = (block(vm, arguments, name)?, name == "reductions");
    let Some(first) = arguments.get(1) else { return Ok(if keeps_steps { LIST } else { Value::Undef }) };
    let total = Scalar::new(vm.fetch(first)?);
    vm.scoped(|vm| {
        let [left, right] = pair_globs(vm);
        left.replace_scalar(Some(total.clone()));
        for item in arguments.rest(2) {
            if keeps_steps {
                vm.push(total.get());
            }
            right.replace_scalar(Some(cell(item)));
            total.set(vm.call_block(&code, Context::Scalar)?);
        }
        vm.list([total.get()])
    })
}

fn warn_if_odd(vm: &mut Vm, items: &[Value], name: &str) -> Result<()> {
    if items.len() % 2 == 1 { vm.warn(Category::Misc, format!("Odd number of elements in {name}")) } else { Ok(()) }
}

fn each_pair(vm: &mut Vm, arguments: &[Value], name: &str, context: Context) -> Result<Value> {
    let (code, mut results) = (block(vm, arguments, name)?, Vec::new());
    warn_if_odd(vm, arguments.rest(1), name)?;
    vm.scoped(|vm| {
        let [left, right] = pair_globs(vm);
        for pair in arguments.rest(1).chunks(2) {
            left.replace_scalar(Some(cell(&pair[0])));
            right.replace_scalar(Some(cell(pair.at(1))));
            if name == "pairmap" {
                results.extend(vm.list_result(|vm| vm.call_block(&code, Context::List))?);
            } else if vm.call_block(&code, Context::Scalar).and_then(|result| vm.is_true(&result))? {
                results.extend([vm.fetch(&pair[0])?, vm.fetch(pair.at(1))?]);
                if name == "pairfirst" {
                    break;
                }
            }
        }
        Ok(())
    })?;
    match name {
        _ if context == Context::List => vm.list(results),
        "pairmap" => Ok(results.len().into()),
        "pairgrep" => Ok((results.len() / 2).into()),
        _ => Ok((!results.is_empty()).then_some(true).into()),
    }
}

fn sum(vm: &mut Vm, items: &[Value]) -> Result<Value> {
    accumulate(vm, items, "+", i64::checked_add, |left, right| left + right)
}

fn product(vm: &mut Vm, items: &[Value]) -> Result<Value> {
    accumulate(vm, items, "*", i64::checked_mul, |left, right| left * right)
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
    items: &[Value],
    operator: &str,
    exactly: impl Fn(i64, i64) -> Option<i64>,
    roughly: impl Fn(f64, f64) -> f64,
) -> Result<Value> {
    let settle = |vm: &mut Vm, value: Value| match held_integer(&value) {
        Some(whole) => Ok(whole.into()),
        None if vm.is_overloaded(&value) => Ok(value),
        None => vm.to_float(&value).map(Value::Float),
    };
    let mut total = settle(vm, items.at(0).clone())?;

    let mut has_strings = matches!(items.at(0), Value::Str(_));
    for item in items.rest(1) {
        if let Value::Int(whole) = &mut total
            && let Some(next) = held_integer(item).and_then(|other| exactly(*whole, other))
        {
            *whole = next;
        } else if (total.is_reference() || item.is_reference())
            && let Some(result) = vm.overloaded_binary(operator, &total, item, total.is_reference())?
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

/// What the arguments hold, each read once.
fn contents<'a>(vm: &mut Vm, items: &'a [Value]) -> Result<Cow<'a, [Value]>> {
    match items.first() {
        Some(Value::Cell(_)) => items.iter().map(|item| vm.fetch(item)).collect(),
        _ => Ok(items.into()),
    }
}

/// Returns one of the arguments. A cell stays one only as part of a list.
fn chosen(vm: &mut Vm, item: &Value) -> Result<Value> {
    if matches!(item, Value::Cell(_)) { vm.list([item.clone()]) } else { Ok(item.clone()) }
}

/// Of equal items, or any beside NaN, `max` takes the later and `min` the earlier.
fn extreme(vm: &mut Vm, items: &[Value], is_max: bool) -> Result<Value> {
    let values = contents(vm, items)?;
    let Some(first) = values.first() else { return Ok(Value::Undef) };
    let mut has_strings = false;
    let mut number = |vm: &mut Vm, item: &Value| match item {
        Value::Int(whole) => Ok(Some(*whole as f64)),
        _ if vm.is_overloaded(item) => Ok(None),
        _ => {
            has_strings |= matches!(item, Value::Str(_));
            vm.to_float(item).map(Some)
        }
    };
    let (mut best, mut best_number) = (0, number(vm, first)?);
    for (index, item) in values.iter().enumerate().skip(1) {
        let item_number = number(vm, item)?;
        let is_less = match (item_number, best_number) {
            (Some(new), Some(old)) => new < old,
            _ => match vm.overloaded_binary(">", &values[best], item, false)? {
                Some(is_greater) => vm.is_true(&is_greater)?,
                None => vm.to_float(item)? < vm.to_float(&values[best])?,
            },
        };
        if is_less != is_max {
            (best, best_number) = (index, item_number);
        }
    }
    if has_strings {
        vm.numify_list();
    }
    match &items[best] {
        Value::Str(text) => Ok(Value::Numified(text.clone())),
        item => chosen(vm, item),
    }
}

fn extreme_string(vm: &mut Vm, items: &[Value], wanted: Ordering) -> Result<Value> {
    let mut best = items.at(0);
    for item in items.rest(1) {
        if vm.to_str(best)?.cmp(&vm.to_str(item)?) == wanted.reverse() {
            best = item;
        }
    }
    chosen(vm, best)
}

/// A random index, from `$List::Util::RAND` if that holds a sub.
fn below(vm: &mut Vm, source: &Value, limit: usize) -> Result<usize> {
    let fraction = match source {
        Value::CodeRef(code) => vm.call(code, &[], Context::Scalar).and_then(|it| vm.to_float(&it))?.rem_euclid(1.0),
        _ => vm.random(),
    };
    Ok(((fraction * limit as f64) as usize).min(limit - 1))
}

/// This and `sample` draw as perl's module does, so that a seeded program gets the same items.
fn shuffle(vm: &mut Vm, items: &[Value], _: Context) -> Result<Value> {
    let (source, mut items) = (vm.glob("List::Util::RAND").scalar().get(), items.to_vec());
    for end in (1..items.len()).rev() {
        items.swap(below(vm, &source, end + 1)?, end);
    }
    vm.list(items)
}

fn sample(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some((count, items)) = arguments.split_first() else { return Ok(LIST) };
    let (source, mut items) = (vm.glob("List::Util::RAND").scalar().get(), items.to_vec());
    let count = vm.to_int(count)?.clamp(0, items.len() as i64) as usize;
    // The last item takes the place of the count.
    items.rotate_right(count.min(1));
    for start in 0..count {
        let drawn = start + below(vm, &source, items.len() - start)?;
        items.swap(start, drawn);
    }
    vm.list(items.into_iter().take(count))
}

fn take(vm: &mut Vm, arguments: &[Value], from_front: bool) -> Result<Value> {
    let (size, items) = (vm.to_int(arguments.at(0))?, arguments.rest(1));
    let count = if size < 0 {
        items.len().saturating_sub(size.unsigned_abs() as usize)
    } else {
        items.len().min(size as usize)
    };
    vm.list(if from_front { &items[..count] } else { &items[items.len() - count..] }.iter().cloned())
}

#[derive(Clone, Copy, PartialEq)]
enum Sameness {
    String,
    StringOrUndefined,
    Number,
    Integer,
}

fn unique(vm: &mut Vm, items: &[Value], context: Context, sameness: Sameness) -> Result<Value> {
    let (seen, mut has_seen_undefined, mut kept) = (Hash::new(), false, Vec::new());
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
                let key = match number {
                    Number::Float(number) if number.fract() == 0.0 => format!("{:.0}", number + 0.0).into(),
                    Number::Float(number) => number.to_string().into(),
                    _ => Value::from(number).plain_str(),
                };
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
            seen.insert(&key, Value::Undef);
            kept.push(item);
        }
    }
    if sameness == Sameness::Number && items.iter().any(|item| matches!(item, Value::Str(_))) {
        vm.numify_list();
    }
    if context == Context::List { vm.list(kept) } else { Ok(kept.len().into()) }
}

fn pairs(vm: &mut Vm, items: &[Value], _: Context) -> Result<Value> {
    warn_if_odd(vm, items, "pairs")?;
    for pair in items.chunks(2) {
        let pair =
            crate::blessed(vm, Array::from_values([pair[0].clone(), pair.at(1).clone()]).into(), "List::Util::_Pair")?;
        vm.push(pair);
    }
    Ok(LIST)
}

fn unpairs(vm: &mut Vm, pairs: &[Value], _: Context) -> Result<Value> {
    for (index, pair) in pairs.iter().enumerate() {
        let Value::ArrayRef(pair) = pair else {
            let kind = if pair.is_reference() { "an ARRAY" } else { "a" };
            return Err(vm.error(format!("Not {kind} reference at List::Util::unpairs() argument {index}")));
        };
        let both = [vm.array_fetch(pair, 0)?, vm.array_fetch(pair, 1)?];
        vm.list(both)?;
    }
    Ok(LIST)
}

fn halves(vm: &mut Vm, items: &[Value], name: &str, side: usize) -> Result<Value> {
    warn_if_odd(vm, items, name)?;
    vm.list(items.chunks(2).map(|pair| pair.at(side).clone()))
}

fn zip(vm: &mut Vm, lists: &[Value], name: &str, to_longest: bool) -> Result<Value> {
    let values = |list: &Value| match list {
        Value::ArrayRef(array) => vm.array_values(array),
        _ => Err(vm.error(format!("Expected an ARRAY reference to {name}"))),
    };
    let lists = lists.iter().map(values).collect::<Result<Vec<_>>>()?;
    let lengths = lists.iter().map(Vec::len);
    for index in 0..if to_longest { lengths.max() } else { lengths.min() }.unwrap_or(0) {
        let row = lists.iter().map(|list| list.at(index).clone());
        if name == "zip" { vm.push(Array::from_values(row)) } else { row.for_each(|value| vm.push(value)) }
    }
    Ok(LIST)
}
