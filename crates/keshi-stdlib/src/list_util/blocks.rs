//! The searches and reductions, which call a block for each item.

use super::chosen;
use keshi_runtime::{Code, Glob, Ptr, Scalar, Value};
use keshi_vm::native::{FromValue, Native, Rest};
use keshi_vm::{Result, Vm, native};

pub const SUBS: &[Native] = &[FIRST, ANY, NONE, ALL, NOTALL, REDUCE, REDUCTIONS];

/// A reference to a sub, or the name of one.
pub struct Block(Ptr<Code>);

impl FromValue for Block {
    fn from_value(vm: &mut Vm, value: &Value) -> Result<Block> {
        let value = vm.fetch(value)?;
        let code = match value {
            Value::Undef => None,
            Value::Str(_) => vm.find_glob(&vm.qualify(&value.plain_str().text())).and_then(|glob| glob.code()),
            _ if value.is_number() => None,
            _ => vm.to_code(&value).ok(),
        };
        code.map(Block).ok_or_else(|| vm.error("Not a subroutine reference"))
    }
}

impl Block {
    /// Dies if it has no body. `user` is the sub that was given it.
    pub fn code(self, vm: &mut Vm, user: &str) -> Result<Ptr<Code>> {
        if self.0.is_defined() { Ok(self.0) } else { Err(vm.error(format!("Undefined subroutine in {user}"))) }
    }
}

pub fn cell(item: &Value) -> Ptr<Scalar> {
    if let Value::Cell(cell) = item { cell.clone() } else { Scalar::new(item.clone()) }
}

/// Localises the caller's `$a` and `$b`.
pub fn pair_globs(vm: &mut Vm) -> [Ptr<Glob>; 2] {
    let package = vm.package(&vm.place().site.package);
    ["a", "b"].map(|name| {
        let glob = vm.glob_in(&package, name);
        vm.local_alias(&glob, glob.scalar());
        glob
    })
}

#[native(proto = "&@", walks)]
fn first(vm: &mut Vm, block: Block, list: Rest<'_>) -> Result<Value> {
    find(vm, "first", block, list, Verdict::Accepted)?.map_or(Ok(Value::Undef), |item| chosen(vm, &Value::Cell(item)))
}

#[native(proto = "&@", walks)]
fn any(vm: &mut Vm, block: Block, list: Rest<'_>) -> Result<bool> {
    Ok(find(vm, "any", block, list, Verdict::Accepted)?.is_some())
}

#[native(proto = "&@", walks)]
fn none(vm: &mut Vm, block: Block, list: Rest<'_>) -> Result<bool> {
    Ok(find(vm, "none", block, list, Verdict::Accepted)?.is_none())
}

#[native(proto = "&@", walks)]
fn all(vm: &mut Vm, block: Block, list: Rest<'_>) -> Result<bool> {
    Ok(find(vm, "all", block, list, Verdict::Rejected)?.is_none())
}

#[native(proto = "&@", walks)]
fn notall(vm: &mut Vm, block: Block, list: Rest<'_>) -> Result<bool> {
    Ok(find(vm, "notall", block, list, Verdict::Rejected)?.is_some())
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Accepted,
    Rejected,
}

/// The first item on which the block gives this verdict. `$_` aliases each item in turn.
fn find(vm: &mut Vm, name: &str, block: Block, list: &[Value], wanted: Verdict) -> Result<Option<Ptr<Scalar>>> {
    let (code, topic) = (block.code(vm, name)?, vm.globs.topic.clone());
    let block = keshi_vm::RepeatedBlock(&code);
    vm.find_item(
        &topic,
        list,
        #[inline(always)]
        |vm, _| Ok(block.is_true(vm)? == (wanted == Verdict::Accepted)),
    )
}

#[native(proto = "&@", walks)]
fn reduce(vm: &mut Vm, block: Block, list: Rest<'_>) -> Result<Value> {
    let code = block.code(vm, "reduce")?;
    Ok(fold(vm, &code, list, None)?.unwrap_or_default())
}

#[native(proto = "&@", walks)]
fn reductions(vm: &mut Vm, block: Block, list: Rest<'_>) -> Result<Value> {
    let code = block.code(vm, "reductions")?;
    let last = fold(vm, &code, list, Some(|vm, total| vm.push(total.get())))?;
    vm.list(last)
}

/// Returns the last total, unless the list is empty, and shows each earlier one to `step`.
fn fold(vm: &mut Vm, code: &Code, list: &[Value], step: Option<fn(&mut Vm, &Scalar)>) -> Result<Option<Value>> {
    let (total, mut has_started) = (Scalar::new(Value::Undef), false);
    vm.scoped(|vm| {
        let [left, right] = pair_globs(vm);
        left.replace_scalar(Some(total.clone()));
        let block = keshi_vm::RepeatedBlock(code);
        vm.find_item(
            &right,
            list,
            #[inline(always)]
            |vm, item| {
                if std::mem::replace(&mut has_started, true) {
                    step.inspect(|step| step(vm, &total));
                    block.store_in(vm, &total)?;
                } else {
                    total.set(vm.get_scalar(item)?);
                }
                Ok(false)
            },
        )
    })?;
    Ok(has_started.then(|| total.get()))
}
