//! List::Util.

use keshi_runtime::{Array, Code, Glob, Hash, Number, Ptr, Scalar, Value};
use keshi_vm::{Arguments, Category, Context, LIST, Result, Vm};
use std::cmp::Ordering;

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_natives(
        "List::Util",
        &[
            ("sum @", |vm, items, _| accumulate(vm, items, "+", Number::plus)),
            (
                "sum0 @",
                |vm, items, _| if items.is_empty() { Ok(0.into()) } else { accumulate(vm, items, "+", Number::plus) },
            ),
            (
                "product @",
                |vm, items, _| if items.is_empty() { Ok(1.into()) } else { accumulate(vm, items, "*", Number::times) },
            ),
            ("min @", |vm, items, _| extreme(vm, items, Ordering::Less)),
            ("max @", |vm, items, _| extreme(vm, items, Ordering::Greater)),
            ("minstr @", |vm, items, _| extreme_string(vm, items, Ordering::Less)),
            ("maxstr @", |vm, items, _| extreme_string(vm, items, Ordering::Greater)),
            ("shuffle @", |vm, items, _| sample(vm, items, items.len())),
            ("sample $@", |vm, arguments, _| {
                vm.to_int(arguments.at(0)).and_then(|count| sample(vm, arguments.rest(1), count as usize))
            }),
            ("head $@", |vm, arguments, _| take(vm, arguments, true)),
            ("tail $@", |vm, arguments, _| take(vm, arguments, false)),
            ("uniq @", |vm, items, context| unique(vm, items, context, Sameness::StringOrUndefined)),
            ("uniqstr @", |vm, items, context| unique(vm, items, context, Sameness::String)),
            ("uniqnum @", |vm, items, context| unique(vm, items, context, Sameness::Number)),
            ("uniqint @", |vm, items, context| unique(vm, items, context, Sameness::Integer)),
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
                find(vm, arguments, "first", true)?.map_or(Ok(Value::Undef), |item| vm.fetch(item))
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
        _ => Ok((!results.is_empty()).into()),
    }
}

#[inline]
fn accumulate(
    vm: &mut Vm,
    items: &[Value],
    operator: &str,
    combine: impl Fn(Number, Number) -> Number,
) -> Result<Value> {
    let Some((first, rest)) = items.split_first() else { return Ok(Value::Undef) };
    // The total stays an integer only while every item already is one.
    let is_exact = items.iter().all(|item| matches!(item, Value::Int(_) | Value::Unsigned(_) | Value::Numified(_)));
    let settle = |number: Number| if is_exact { number.into() } else { Value::Float(number.to_float()) };
    let mut total = if vm.is_overloaded(first) { first.clone() } else { settle(vm.to_number(first)?) };
    for item in rest {
        let overloaded = if total.is_reference() || item.is_reference() {
            vm.overloaded_binary(operator, &total, item, false)?
        } else {
            None
        };
        total = match overloaded {
            Some(result) => result,
            None => settle(combine(vm.to_number(&total)?, vm.to_number(item)?)),
        };
    }
    Ok(total)
}

fn extreme(vm: &mut Vm, items: &[Value], wanted: Ordering) -> Result<Value> {
    let Some((mut best, rest)) = items.split_first() else { return Ok(Value::Undef) };
    let number =
        |vm: &mut Vm, item: &Value| if vm.is_overloaded(item) { Ok(None) } else { vm.to_number(item).map(Some) };
    let mut best_number = number(vm, best)?;
    for item in rest {
        let item_number = number(vm, item)?;
        let is_better = match (item_number, best_number) {
            (Some(new), Some(old)) => new.compare(old).map_or(old.to_float().is_nan(), |order| order == wanted),
            _ => match vm.overloaded_binary(">", best, item, false)? {
                Some(is_greater) => vm.is_true(&is_greater)? == (wanted == Ordering::Less),
                None => vm.to_number(item)?.compare(vm.to_number(best)?) == Some(wanted),
            },
        };
        if is_better {
            (best, best_number) = (item, item_number);
        }
    }
    Ok(best.clone())
}

fn extreme_string(vm: &mut Vm, items: &[Value], wanted: Ordering) -> Result<Value> {
    let mut best = items.at(0);
    for item in items.rest(1) {
        if vm.to_str(item)?.cmp(&vm.to_str(best)?) == wanted {
            best = item;
        }
    }
    Ok(best.clone())
}

/// Draws as perl's module does, so that a seeded program gets the same order.
fn sample(vm: &mut Vm, items: &[Value], count: usize) -> Result<Value> {
    let source = vm.glob("List::Util::RAND").scalar().get();
    let below = |vm: &mut Vm, limit: usize| -> Result<usize> {
        let fraction = match &source {
            Value::CodeRef(code) => {
                vm.call(code, &[], Context::Scalar).and_then(|it| vm.to_float(&it))?.rem_euclid(1.0)
            }
            _ => vm.random(),
        };
        Ok(((fraction * limit as f64) as usize).min(limit - 1))
    };
    let mut items = items.to_vec();
    if count == items.len() {
        for end in (1..items.len()).rev() {
            items.swap(below(vm, end + 1)?, end);
        }
    } else {
        for start in 0..count.min(items.len()) {
            let chosen = start + below(vm, items.len() - start)?;
            items.swap(start, chosen);
        }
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
    for item in items {
        let (key, item) = match sameness {
            Sameness::StringOrUndefined if !item.is_defined() => {
                kept.extend((!std::mem::replace(&mut has_seen_undefined, true)).then_some(Value::Undef));
                continue;
            }
            Sameness::String | Sameness::StringOrUndefined => {
                (vm.to_str(item)?, if item.is_defined() { item.clone() } else { "".into() })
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
                (key, if sameness == Sameness::Number && item.is_defined() { item.clone() } else { number.into() })
            }
        };
        if !seen.contains(&key) {
            seen.insert(&key, Value::Undef);
            kept.push(item);
        }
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
