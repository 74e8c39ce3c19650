//! The functions on lists of keys and values.

use super::blocks::{Block, cell, pair_globs};
use keshi_runtime::{Array, Code, Ptr, Value, flag};
use keshi_vm::native::{Native, Rest};
use keshi_vm::{Category, Context, LIST, Result, Vm, native};
use std::ops::ControlFlow;

pub const SUBS: &[Native] = &[PAIRS, UNPAIRS, PAIRKEYS, PAIRVALUES, PAIRMAP, PAIRGREP, PAIRFIRST];

type Pair<'a> = [&'a Value; 2];

/// An odd item at the end gets a warning, and undef for its value.
fn in_pairs<'a>(vm: &mut Vm, name: &str, kvlist: &'a [Value]) -> Result<impl Iterator<Item = Pair<'a>> + use<'a>> {
    const UNDEFINED: &Value = &Value::Undef;
    if kvlist.len() % 2 == 1 {
        vm.warn(Category::Misc, format!("Odd number of elements in {name}"))?;
    }
    Ok(kvlist.chunks(2).map(|pair| [&pair[0], pair.get(1).unwrap_or(UNDEFINED)]))
}

#[native(proto = "@")]
fn pairs(vm: &mut Vm, kvlist: Rest<'_>) -> Result<Value> {
    let class = vm.package("List::Util::_Pair");
    for [key, value] in in_pairs(vm, "pairs", kvlist)? {
        let pair = Array::with_capacity(2);
        pair.extend([key.clone(), value.clone()]);
        let pair = pair.into();
        vm.bless(&pair, &class)?;
        vm.push(pair);
    }
    Ok(LIST)
}

#[native(proto = "@")]
fn unpairs(vm: &mut Vm, pairs: Rest<'_>) -> Result<Value> {
    for (index, pair) in pairs.iter().enumerate() {
        let Value::ArrayRef(pair) = pair else {
            let kind = if pair.is_reference() { "an ARRAY" } else { "a" };
            return Err(vm.error(format!("Not {kind} reference at List::Util::unpairs() argument {index}")));
        };
        for index in 0..2 {
            let item = match pair.get(index) {
                item if !matches!(item, Value::Cell(_)) && !pair.has(flag::MAGIC) => item,
                _ => vm.array_fetch(pair, index as i64)?,
            };
            vm.push(item);
        }
    }
    Ok(LIST)
}

#[native(proto = "@")]
fn pairkeys(vm: &mut Vm, kvlist: Rest<'_>) -> Result<Value> {
    let pairs = in_pairs(vm, "pairkeys", kvlist)?;
    vm.list(pairs.map(|[key, _]| key.clone()))
}

#[native(proto = "@")]
fn pairvalues(vm: &mut Vm, kvlist: Rest<'_>) -> Result<Value> {
    let pairs = in_pairs(vm, "pairvalues", kvlist)?;
    vm.list(pairs.map(|[_, value]| value.clone()))
}

#[native(proto = "&@", aliases)]
fn pairmap(vm: &mut Vm, context: Context, block: Block, kvlist: Rest<'_>) -> Result<Value> {
    let push_results = |vm: &mut Vm| {
        each_pair(vm, "pairmap", block, kvlist, |vm, code, _| {
            // The results of a list are on the stack already.
            match vm.call_block(code, Context::List)? {
                Value::Hole => {}
                value => vm.push(value),
            }
            Ok(ControlFlow::Continue(()))
        })
        .map(|()| LIST)
    };
    if context == Context::List { push_results(vm) } else { Ok(vm.list_result(push_results)?.len().into()) }
}

#[native(proto = "&@", aliases)]
fn pairgrep(vm: &mut Vm, context: Context, block: Block, kvlist: Rest<'_>) -> Result<Value> {
    let kept = accepted_pairs(vm, "pairgrep", block, kvlist, ControlFlow::Continue(()))?;
    if context == Context::List { vm.list(kept) } else { Ok((kept.len() / 2).into()) }
}

#[native(proto = "&@", aliases)]
fn pairfirst(vm: &mut Vm, context: Context, block: Block, kvlist: Rest<'_>) -> Result<Value> {
    let kept = accepted_pairs(vm, "pairfirst", block, kvlist, ControlFlow::Break(()))?;
    if context == Context::List { vm.list(kept) } else { Ok((!kept.is_empty()).then_some(true).into()) }
}

fn accepted_pairs(
    vm: &mut Vm,
    name: &str,
    block: Block,
    kvlist: &[Value],
    after_one: ControlFlow<()>,
) -> Result<Vec<Value>> {
    let mut kept = Vec::new();
    each_pair(vm, name, block, kvlist, |vm, code, [key, value]| {
        if !keshi_vm::RepeatedBlock(code).is_true(vm)? {
            return Ok(ControlFlow::Continue(()));
        }
        kept.extend([vm.fetch(key)?, vm.fetch(value)?]);
        Ok(after_one)
    })?;
    Ok(kept)
}

/// Calls `visit` with `$a` and `$b` aliasing each pair in turn.
fn each_pair(
    vm: &mut Vm,
    name: &str,
    block: Block,
    kvlist: &[Value],
    mut visit: impl FnMut(&mut Vm, &Ptr<Code>, Pair<'_>) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let (code, pairs) = (block.code(vm, name)?, in_pairs(vm, name, kvlist)?);
    vm.scoped(|vm| {
        let [left, right] = pair_globs(vm);
        for [key, value] in pairs {
            left.replace_scalar(Some(cell(key)));
            right.replace_scalar(Some(cell(value)));
            if visit(vm, &code, [key, value])?.is_break() {
                break;
            }
        }
        Ok(())
    })
}
