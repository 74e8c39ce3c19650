//! `@_`. Each instruction works on the arguments where the caller left them, until something needs a real array.

use super::*;
use crate::magic::Creation;
use keshi_bytecode::Vivify;

/// The arguments that have not been shifted, unless `@_` has become a real array.
#[inline(always)]
pub(crate) fn passed<'a>(at: Window) -> Option<&'a mut [Value]> {
    let frame = at.frame();
    // SAFETY: the arguments stay on the list stack until the call ends.
    (!frame.next_argument.is_null()).then(|| unsafe {
        std::slice::from_raw_parts_mut(
            frame.next_argument,
            frame.arguments_end.offset_from_unsigned(frame.next_argument),
        )
    })
}

#[inline(always)]
fn value_of(vm: &mut Vm, argument: Option<&mut Value>) -> Result<Value> {
    match argument.map(|argument| Slot::behind(argument).peek()) {
        None | Some(Value::Hole) => Ok(Value::Undef),
        Some(Value::Cell(cell)) => vm.get_scalar(cell),
        Some(value) => Ok(value.clone()),
    }
}

/// The argument, as one of another call.
#[inline(always)]
fn passed_on(argument: &mut Value) -> Value {
    match argument {
        Value::Alias(_) | Value::Literal(_) => argument.clone(),
        // SAFETY: the running call, and so its arguments, outlast any call that it makes.
        _ => Value::Alias(unsafe { keshi_runtime::Borrowed::new(std::ptr::from_mut(argument)) }),
    }
}

#[inline(never)]
pub(crate) fn arguments(vm: &mut Vm, at: Window, _: &Op, dst: Operand) -> Result<()> {
    let array = vm.real_arguments();
    at.set(vm, dst, array.into())
}

#[inline(always)]
pub(crate) fn argument(vm: &mut Vm, at: Window, _: &Op, vivify: Vivify, dst: Operand, index: u32) -> Result<()> {
    let value = match passed(at)
        .and_then(|passed| passed.get_mut(index as usize))
        .map(|argument| Slot::behind(argument).peek())
    {
        Some(value) if value.is_defined() && !matches!(value, Value::Cell(_)) => value.clone(),
        _ => any_argument(vm, at, vivify, index)?,
    };
    at.set(vm, dst, value)
}

#[inline(never)]
fn any_argument(vm: &mut Vm, at: Window, vivify: Vivify, index: u32) -> Result<Value> {
    match passed(at) {
        Some(passed) if vivify == Vivify::No => value_of(vm, passed.get_mut(index as usize)),
        _ => {
            let array = vm.real_arguments().into();
            fetch_vivifying(vm, &array, &index.into(), vivify)
        }
    }
}

#[inline(never)]
pub(crate) fn argument_at(vm: &mut Vm, at: Window, _: &Op, vivify: Vivify, dst: Operand, index: Operand) -> Result<()> {
    if let Some((passed, position)) = passed(at).zip(plain_index(at.peek(index))) {
        let position = if position < 0 { position + passed.len() as i64 } else { position };
        let value = match passed.get_mut(position as usize).map(|argument| Slot::behind(argument).peek()) {
            Some(Value::Cell(_)) => None,
            Some(value) if value.is_defined() => Some(value.clone()),
            _ => (vivify == Vivify::No).then_some(Value::Undef),
        };
        if let Some(value) = value {
            at.release(index);
            return at.set(vm, dst, value);
        }
    }
    let (array, key) = (vm.real_arguments().into(), at.take(vm, index)?);
    let value = fetch_vivifying(vm, &array, &key, vivify)?;
    crate::values::numeric_use::numify_origin(at, index, &key);
    at.set(vm, dst, value)
}

#[inline(never)]
pub(crate) fn argument_alias(vm: &mut Vm, at: Window, _: &Op, dst: Operand, index: u32) -> Result<()> {
    let alias = match passed(at).and_then(|passed| passed.get_mut(index as usize)) {
        Some(argument) => passed_on(argument),
        None => {
            let array = vm.real_arguments();
            Value::Cell(vm.array_cell(&array, index.into(), Creation::OnAssignment)?)
        }
    };
    at.set(vm, dst, alias)
}

#[inline(never)]
pub(crate) fn argument_cell(vm: &mut Vm, at: Window, _: &Op, dst: Operand, index: u32) -> Result<()> {
    let cell = match passed(at).and_then(|passed| passed.get_mut(index as usize)) {
        Some(argument) if !matches!(argument, Value::Hole) => crate::exec::call::cell_of_argument(argument),
        _ => {
            let array = vm.real_arguments();
            vm.array_cell(&array, index.into(), Creation::Now)?
        }
    };
    at.set(vm, dst, Value::Cell(cell))
}

#[inline(never)]
fn count_real(vm: &mut Vm) -> Result<usize> {
    let array = vm.real_arguments();
    vm.array_len(&array)
}

#[inline(always)]
fn count(vm: &mut Vm, at: Window) -> Result<usize> {
    match passed(at) {
        Some(passed) => Ok(passed.len()),
        None => count_real(vm),
    }
}

#[inline(always)]
pub(crate) fn argument_count(vm: &mut Vm, at: Window, _: &Op, dst: Operand) -> Result<()> {
    let count = count(vm, at)?;
    at.set(vm, dst, Value::Int(count as i64))
}

#[inline(always)]
pub(crate) fn shift_argument(vm: &mut Vm, at: Window, _: &Op, dst: Operand) -> Result<()> {
    let value = match passed(at) {
        Some([first, ..]) => {
            at.frame().next_argument = at.frame().next_argument.wrapping_add(1);
            value_of(vm, Some(first))?
        }
        Some([]) => Value::Undef,
        None => shift_real(vm)?,
    };
    at.set(vm, dst, value)
}

#[inline(never)]
fn shift_real(vm: &mut Vm) -> Result<Value> {
    let array = vm.real_arguments();
    vm.array_shift(&array)
}

#[inline(never)]
pub(crate) fn push_arguments(vm: &mut Vm, at: Window, _: &Op, alias: bool) -> Result<()> {
    let Some(passed) = passed(at) else {
        let array = vm.real_arguments();
        for index in 0..vm.array_len(&array)? as i64 {
            let item = if alias {
                Value::Cell(vm.array_cell(&array, index, Creation::OnAssignment)?)
            } else {
                vm.array_fetch(&array, index)?
            };
            vm.stack.push(item);
        }
        return Ok(());
    };
    if alias {
        vm.stack.push_each(passed.iter_mut().map(passed_on));
        return Ok(());
    }
    for argument in passed {
        let item = value_of(vm, Some(argument))?;
        vm.stack.push(item);
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn unpack_arguments(vm: &mut Vm, at: Window, op: &Op, skip: u32, targets: List) -> Result<()> {
    let targets = at.list(targets);
    let Some(passed) = passed(at) else { return unpack_rest(vm, at, op, skip as usize, targets) };
    for (done, target) in targets.iter().enumerate() {
        if target.is_raw() {
            return unpack_rest(vm, at, op, skip as usize + done, &targets[done..]);
        }
        if !target.is_none() {
            let value = value_of(vm, passed.get_mut(skip as usize + done))?;
            at.set(vm, *target, value)?;
        }
    }
    Ok(())
}

#[inline(never)]
fn unpack_rest(vm: &mut Vm, at: Window, op: &Op, skip: usize, targets: &[Operand]) -> Result<()> {
    let mark = Mark::top(vm);
    let result = match passed(at) {
        Some(passed) => passed
            .iter_mut()
            .skip(skip)
            .try_for_each(|argument| value_of(vm, Some(argument)).map(|value| vm.stack.push(value))),
        None => push_arguments(vm, at, op, false).map(|()| mark.remove_to(mark.raised(skip, vm), vm)),
    };
    let result = result.and_then(|()| assign_targets(vm, at, targets, mark.values(vm)));
    mark.truncate(vm);
    result
}

#[inline(always)]
pub(crate) fn check_signature(vm: &mut Vm, at: Window, _: &Op, least: u32, most: u32, pairs_from: u32) -> Result<()> {
    let count = count(vm, at)?;
    if (least as usize..=most as usize).contains(&count) && count.saturating_sub(pairs_from as usize) % 2 == 0 {
        return Ok(());
    }
    Err(vm.wrong_argument_count(count, least as usize, most as usize))
}
