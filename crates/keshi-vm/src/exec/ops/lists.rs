//! Building lists, and taking them apart.

use super::*;
use crate::magic::Creation;
use keshi_bytecode::{Access, Part};
use keshi_runtime::{Array, Hash};

#[inline(always)]
pub(crate) fn mark(vm: &mut Vm, at: Window, _: &Op, dst: Operand) -> Result<()> {
    at.set(vm, dst, Value::Int(vm.stack.top as i64))
}

#[inline(never)]
pub(crate) fn push(vm: &mut Vm, at: Window, _: &Op, items: List) -> Result<()> {
    at.push(vm, items)
}

#[inline(always)]
pub(crate) fn push_aliases(vm: &mut Vm, at: Window, _: &Op, items: List) -> Result<()> {
    for item in at.list(items) {
        vm.stack.push(at.alias(*item));
    }
    Ok(())
}

#[inline(never)]
pub(crate) fn push_array(vm: &mut Vm, at: Window, op: &Op, alias: bool, array: Operand, callee: Operand) -> Result<()> {
    let absent = if alias { Absent::VivifyOrEmpty } else { Absent::Empty };
    let array = match at.array(array, flag::SLOW_READ) {
        Some(plain) => keshi_runtime::Ptr::to(plain),
        None => match container(vm, at, array, Sigil::Array, absent)? {
            Value::ArrayRef(array) => array,
            _ => return Ok(()),
        },
    };
    let copies = !alias || only_reads_arguments(at, callee);
    if !copies && array.len() > 2 && !array.has(flag::SLOW_WRITE & !flag::WALKED) && may_lend(vm, at, op) {
        vm.stack.push(crate::exec::items::lend(array));
        return Ok(());
    }

    /// Whether the array that `op` pushes is all that follows the block of a native sub that can go through it in place.
    fn may_lend(vm: &Vm, at: Window, op: &Op) -> bool {
        let code = &at.routine().chunk.code;
        let next = code.element_offset(op).map(|index| code[index + 1].instruction);
        matches!(next, Some(keshi_bytecode::Instruction::Call { callee, mark, items, .. })
        if items.range().is_empty()
            && at.mark(vm, mark).values(vm).len() == 1
            && matches!(at.raw(callee), Value::Glob(glob) if glob.code().is_some_and(|code| code.has(flag::WALKED))))
    }
    let done = match (array.has(flag::MAGIC | flag::WATCHED), copies) {
        (true, _) => 0,
        (_, true) => vm.stack.push_elements(&array, |slot| match slot.get() {
            Value::Int(number) => Some(Value::Int(*number)),
            _ => match slot.peek() {
                Value::Hole | Value::Cell(_) => None,
                Value::Undef if alias => None,
                value => Some(value.clone()),
            },
        }),
        (_, false) => vm.stack.push_elements(&array, |slot| match slot.get() {
            Value::Hole => None,
            slot => Some(Value::Cell(slot.promote())),
        }),
    };
    if done == array.len() && !array.has(flag::MAGIC) {
        return Ok(());
    }
    for index in done..vm.array_len(&array)? {
        let slot = Slot::element(&array, index).filter(|_| !array.has(flag::MAGIC | flag::WATCHED));
        let item = match slot.map(Slot::peek) {
            Some(Value::Cell(_) | Value::Hole) | None if alias => {
                Value::Cell(vm.array_cell(&array, index as i64, Creation::OnAssignment)?)
            }
            Some(Value::Cell(_) | Value::Hole) | None => vm.array_fetch(&array, index as i64)?,
            Some(value) if copies && (!alias || value.is_defined()) => value.clone(),
            Some(_) => Value::Cell(array.cell(index)),
        };
        vm.stack.push(item);
    }
    Ok(())
}

#[inline(never)]
pub(crate) fn push_hash(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    part: Part,
    alias: bool,
    hash: Operand,
    callee: Operand,
) -> Result<()> {
    let holder = container(vm, at, hash, Sigil::Hash, if alias { Absent::VivifyOrEmpty } else { Absent::Empty })?;
    let Value::HashRef(hash) = &holder else { return Ok(()) };
    hash.cursor.set(0);
    if hash.has(flag::MAGIC) && !vm.is_only_watched(hash) {
        for key in vm.hash_keys(hash)? {
            if part != Part::Values {
                vm.stack.push(key.clone());
            }
            if part != Part::Keys {
                let value = access(vm, &holder, &key, if alias { Access::Cell } else { Access::Value })?;
                vm.stack.push(value);
            }
        }
        return Ok(());
    }
    let copies = !alias || only_reads_arguments(at, callee);
    for (key, slot) in hash.iter() {
        let value = match slot {
            _ if part == Part::Keys => None,
            Value::Cell(_) if !alias => Some(vm.fetch(&slot)?),
            Value::Cell(_) => Some(slot),
            _ if !copies || (alias && !slot.is_defined()) => Some(Value::Cell(hash.cell(&key))),
            _ => Some(slot),
        };
        if part != Part::Values {
            vm.stack.push(key.into());
        }
        value.into_iter().for_each(|value| vm.stack.push(value));
    }
    Ok(())
}

pub(super) fn resolve_values(vm: &mut Vm, mark: Mark) -> Result<()> {
    for item in mark.values(vm) {
        if matches!(item, Value::Alias(_) | Value::Literal(_) | Value::Cell(_)) {
            *item = vm.fetch(&Slot::behind(item).get().read())?;
        }
    }
    Ok(())
}

#[inline(never)]
pub(crate) fn push_topic(vm: &mut Vm, at: Window, _: &Op, glob: Operand, callee: Operand) -> Result<()> {
    if let Value::Glob(glob) = at.raw(glob) {
        let cell = Value::Cell(glob.scalar());
        let copy = only_reads_arguments(at, callee).then(|| cell.read()).filter(Value::is_defined);
        vm.stack.push(copy.unwrap_or(cell));
    }
    Ok(())
}

#[inline(never)]
pub(crate) fn resolve(vm: &mut Vm, at: Window, _: &Op, mark: Operand) -> Result<()> {
    resolve_values(vm, at.mark(vm, mark))
}

#[inline(never)]
pub(crate) fn pop_last(vm: &mut Vm, at: Window, _: &Op, dst: Operand, mark: Operand) -> Result<()> {
    let last = at.with_list(vm, mark, List::EMPTY, |vm, values| {
        let last = values.last().unwrap_or(&Value::Undef);
        if dst.is_raw() { Ok(last.clone()) } else { vm.fetch(last) }
    })?;
    at.set(vm, dst, last)
}

#[inline(never)]
pub(crate) fn pop_count(vm: &mut Vm, at: Window, _: &Op, dst: Operand, mark: Operand) -> Result<()> {
    let count = at.with_list(vm, mark, List::EMPTY, |_, values| Ok(values.len()))?;
    at.set(vm, dst, count.into())?;
    vm.poll()
}

#[inline(never)]
pub(crate) fn drop_list(vm: &mut Vm, at: Window, _: &Op, mark: Operand, keep: Operand) -> Result<()> {
    at.mark(vm, mark).remove_to(at.mark(vm, keep), vm);
    vm.poll()
}

#[inline(never)]
pub(crate) fn list_slice(vm: &mut Vm, at: Window, _: &Op, alias: bool, mark: Operand, indices: Operand) -> Result<()> {
    let (mark, indices) = (at.mark(vm, mark), at.mark(vm, indices));
    let values = mark.values_below(indices, vm);
    if values.is_empty() {
        mark.truncate(vm);
        return Ok(());
    }
    // A value that is selected twice is the same scalar both times.
    let may_repeat = alias && indices.values(vm).len() > 1;
    for item in indices.values(vm) {
        let index = vm.to_int(item)?;
        let index = if index < 0 { index + values.len() as i64 } else { index };
        *item = match values.get_mut(index as usize) {
            Some(value) if may_repeat => Value::Cell(value.promote()),
            value => value.cloned().unwrap_or_default(),
        };
    }
    mark.remove_to(indices, vm);
    Ok(())
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "the instruction's fields")]
pub(crate) fn slice(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    sigil: Sigil,
    how: Access,
    pairs: bool,
    operand: Operand,
    mark: Operand,
) -> Result<()> {
    #[inline(never)]
    fn run(
        vm: &mut Vm,
        at: Window,
        (sigil, how): (Sigil, Access),
        pairs: bool,
        operand: Operand,
        mark: Operand,
    ) -> Result<()> {
        let holder = container(vm, at, operand, sigil, Absent::Vivify)?;
        let (mark, end) = (at.mark(vm, mark), Mark::top(vm));
        for key in mark.values(vm) {
            let slot = match (&holder, &*key, how) {
                (Value::ArrayRef(array), &Value::Int(index), Access::Value) if !array.has(flag::SLOW_READ) => {
                    Slot::element(array, index as usize)
                }
                (Value::HashRef(hash), Value::Str(key), Access::Value) if !hash.has(flag::SLOW_READ) => {
                    Slot::entry(hash, key)
                }
                _ => None,
            };
            let value = match slot.map(Slot::peek) {
                None | Some(Value::Hole | Value::Cell(_)) => access(vm, &holder, key, how)?,
                Some(value) => value.clone(),
            };
            if pairs {
                vm.stack.push(key.take());
                vm.stack.push(value);
            } else {
                key.overwrite(value);
            }
        }
        if pairs {
            mark.remove_to(end, vm);
        }
        Ok(())
    }
    run(vm, at, (sigil, how), pairs, operand, mark)
}

#[inline(never)]
pub(crate) fn make_array(vm: &mut Vm, at: Window, _: &Op, dst: Operand, mark: Operand, items: List) -> Result<()> {
    let array = if mark.is_none() {
        let array = Array::with_capacity(at.list(items).len());
        for item in at.list(items) {
            array.push(if item.is_raw() { at.take_raw(*item) } else { at.take(vm, *item)? });
        }
        array
    } else {
        at.with_list(vm, mark, items, |_, values| {
            let array = Array::with_capacity(values.len());
            array.extend_from(values);
            Ok(array)
        })?
    };
    at.set(vm, dst, array.into())
}

/// The note is set if the keys are different constants.
#[inline(never)]
pub(crate) fn make_hash(vm: &mut Vm, at: Window, op: &Op, dst: Operand, mark: Operand, items: List) -> Result<()> {
    let hash = Hash::new();
    if op.note.get() == 0 {
        at.with_list(vm, mark, items, |vm, values| vm.fill_anonymous_hash(&hash, values))?;
    } else {
        hash.reserve(at.list(items).len() / 2);
        for [key, value] in at.list(items).as_chunks().0 {
            if let (value, Value::Str(key)) = (at.take(vm, *value)?, at.raw(*key)) {
                hash.add(key.clone(), value);
            }
        }
    }
    at.set(vm, dst, hash.into())
}

/// Gives a container the rest of a list.
pub(super) fn assign_container(vm: &mut Vm, container: &Value, values: &mut [Value]) -> Result<()> {
    match container {
        Value::ArrayRef(array) => vm.array_assign(array, values),
        Value::HashRef(hash) => vm.hash_assign(hash, values),
        _ => Err(vm.error("Can't assign to a variable whose declaration was jumped over")),
    }
}

#[inline(always)]
pub(super) fn assign_targets(vm: &mut Vm, at: Window, targets: &[Operand], mut values: &mut [Value]) -> Result<()> {
    for target in targets {
        if target.is_raw() {
            assign_container(vm, &at.raw(*target).clone(), std::mem::take(&mut values))?;
            continue;
        }
        let value = values.split_off_first_mut().map(Value::take).unwrap_or_default();
        if !target.is_none() {
            at.set(vm, *target, value)?;
        }
    }
    Ok(())
}

#[inline(always)]
pub(crate) fn unpack(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    count: Operand,
    targets: List,
    mark: Operand,
    items: List,
) -> Result<()> {
    #[inline(never)]
    fn run(vm: &mut Vm, at: Window, count: Operand, targets: List, mark: Operand, items: List) -> Result<()> {
        if let (&[target], true, []) = (at.list(targets), count.is_none(), at.list(items))
            && target.is_raw()
            && let Some(array) = at.array(target, flag::SLOW_WRITE)
        {
            array.clear();
            at.mark(vm, mark).move_to(array, vm);
            return vm.poll();
        }
        let length = at.with_list(vm, mark, items, |vm, values| {
            assign_targets(vm, at, at.list(targets), values).map(|()| values.len())
        })?;
        at.set_if_any(vm, count, Value::Int(length as i64))
    }
    run(vm, at, count, targets, mark, items)
}

#[inline(never)]
pub(crate) fn unpack_array(vm: &mut Vm, at: Window, op: &Op, array: Operand, targets: List) -> Result<()> {
    if let Some(plain) = at.array(array, flag::SLOW_READ).map(keshi_runtime::Ptr::to) {
        let (scalars, rest) = match at.list(targets) {
            [scalars @ .., last] if last.is_raw() => (scalars, Some(*last)),
            all => (all, None),
        };
        let copy_rest = |rest| {
            at.array(rest, flag::SLOW_WRITE)
                .is_some_and(|copy| copy.is_empty() && copy.copy_plain(&plain, scalars.len()))
        };
        // The targets are new variables, so the general way can start again over whatever this has done.
        let copy = |(index, target): (usize, &Operand)| match Slot::element(&plain, index).map(Slot::peek) {
            _ if target.is_raw() => None,
            Some(Value::Cell(_)) => None,
            None | Some(Value::Hole) => Some((*target, &Value::Undef)),
            Some(value) => Some((*target, value)),
        };
        let mut pairs = scalars.iter().enumerate().map(copy);
        if pairs.all(|pair| pair.map(|(target, value)| at.raw(target).overwrite(value.clone())).is_some())
            && rest.is_none_or(copy_rest)
        {
            return Ok(());
        }
    }
    let mark = Mark::top(vm);
    let result = push_array(vm, at, op, false, array, Operand::NONE)
        .and_then(|()| assign_targets(vm, at, at.list(targets), mark.values(vm)));
    mark.truncate(vm);
    result
}

#[inline(never)]
pub(crate) fn assign_list(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    keep: bool,
    count: Operand,
    mark: Operand,
    targets: Operand,
) -> Result<()> {
    let (mark, targets, end) = (at.mark(vm, mark), at.mark(vm, targets), Mark::top(vm));
    let mut values = mark.values_below(targets, vm);
    let length = values.len();
    let mut originals =
        if keep && values.iter().any(|value| matches!(value, Value::Cell(_))) { values.to_vec() } else { Vec::new() };
    if !originals.is_empty() {
        // A scalar that is on both sides is copied first.
        let assigned: keshi_runtime::HashSet<_> = targets.values(vm).iter().filter_map(cell_address).collect();
        for original in originals.iter_mut().filter(|it| cell_address(it).is_some_and(|it| assigned.contains(&it))) {
            *original = original.read();
        }
        values.iter_mut().try_for_each(|value| vm.fetch(value).map(|plain| *value = plain))?;
    }
    for (position, target) in targets.values(vm).iter_mut().enumerate() {
        if let Value::ArrayRef(_) | Value::HashRef(_) = target {
            assign_container(vm, target, std::mem::take(&mut values))?;
        } else {
            let value = values.split_off_first_mut().map(Value::take).unwrap_or_default();
            match target {
                Value::Cell(cell) if cell.has(flag::LITERAL) && !cell.get().is_defined() => {}
                Value::Cell(cell) => vm.set_scalar(cell, value)?,
                _ => *target = originals.get(position).cloned().unwrap_or(value),
            }
        }
        match target {
            _ if !keep => {}
            Value::ArrayRef(array) => {
                for index in 0..vm.array_len(array)? {
                    let cell = vm.array_cell(array, index as i64, Creation::Now)?;
                    vm.stack.push(Value::Cell(cell));
                }
            }
            Value::HashRef(hash) => {
                for key in vm.hash_keys(hash)? {
                    let cell = vm.element_cell(&hash.reference(), &key, Creation::Now)?;
                    vm.stack.push(key);
                    vm.stack.push(Value::Cell(cell));
                }
            }
            _ => vm.stack.push(target.take()),
        }
    }
    mark.remove_to(end, vm);
    at.set_if_any(vm, count, length.into())
}

#[inline(never)]
pub(crate) fn assign_slice(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    sigil: Sigil,
    operand: Operand,
    mark: Operand,
    keys: Operand,
) -> Result<()> {
    let holder = container(vm, at, operand, sigil, Absent::Vivify)?;
    let (mark, keys) = (at.mark(vm, mark), at.mark(vm, keys));
    let mut values = mark.values_below(keys, vm).iter_mut();
    if let Value::HashRef(hash) = &holder
        && hash.is_empty()
    {
        hash.reserve(keys.values(vm).len());
    }
    for key in keys.values(vm) {
        let value = values.next().map(Value::take).unwrap_or_default();
        let slot = match (&holder, &*key) {
            (Value::HashRef(hash), Value::Str(key)) if !hash.has(flag::SLOW_WRITE) => Slot::reach(hash, key).writable(),
            (Value::ArrayRef(array), &Value::Int(index)) if !array.has(flag::SLOW_WRITE) => {
                if index as usize == array.len() {
                    array.push(Value::Undef);
                }
                Slot::indexed(array, index).and_then(Slot::writable)
            }
            _ => None,
        };
        match slot {
            Some(slot) => slot.get().overwrite(value),
            // A list assignment skips a literal `undef`, such as an argument can be.
            None if is_literal_undef(&holder, key) => {}
            None => vm.element_store(&holder, key, value)?,
        }
    }
    mark.truncate(vm);
    vm.poll()
}

fn cell_address(slot: &Value) -> Option<usize> {
    if let Value::Cell(cell) = slot { Some(cell.address()) } else { None }
}

fn is_literal_undef(container: &Value, key: &Value) -> bool {
    let (Value::ArrayRef(array), Value::Int(index @ 0..)) = (container, key) else { return false };
    matches!(array.slot(*index as usize), Value::Cell(cell) if cell.has(flag::LITERAL) && !cell.get().is_defined())
}
