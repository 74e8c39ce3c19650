//! Elements of arrays and hashes.

use super::*;
use crate::base::{Body, new_variable};
use crate::magic::Creation;
use crate::values::bitwise::combine_in_place;
use crate::values::next_string;
use crate::values::numeric_use::{is_large, mark_operands, numify_origin};
use keshi_bytecode::{Access, Mode, Vivify};
use keshi_runtime::{Str, tag};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::BinaryOp;

/// What an undefined value does when it is used as a container.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Absent {
    /// A variable gets a new container, and anything else is an error.
    Vivify,
    /// The same, but anything else is as for `Empty`.
    VivifyOrEmpty,
    /// It is empty, unless `use strict` forbids that.
    Empty,
}

/// A reference to the container that an operand stands for.
#[inline(never)]
pub(crate) fn container(vm: &mut Vm, at: Window, operand: Operand, sigil: Sigil, absent: Absent) -> Result<Value> {
    match (at.peek(operand), sigil) {
        (Value::ArrayRef(array), Sigil::Array) if !array.has(flag::OPAQUE) => return Ok(array.clone().into()),
        (Value::HashRef(hash), Sigil::Hash) if !hash.has(flag::OPAQUE) => return Ok(hash.clone().into()),
        (Value::Glob(glob), Sigil::Hash) if operand.is_raw() => return Ok(glob.hash().into()),
        (Value::Glob(glob), Sigil::Array) if operand.is_raw() => return Ok(vm.glob_array(&glob.clone()).into()),
        _ => {}
    }
    let value = at.take(vm, operand.shared())?;
    let is_variable = !operand.is_constant() && (!operand.is_temporary() || matches!(at.raw(operand), Value::Cell(_)));
    match (&value, sigil) {
        (Value::ArrayRef(_), Sigil::Array) | (Value::HashRef(_), Sigil::Hash) if operand.is_raw() => Ok(value),
        (Value::Glob(_), _) => dereference(vm, &value, sigil),
        // A `goto` has passed over the variable's declaration.
        _ if operand.is_raw() => {
            *at.raw(operand) = new_variable(sigil);
            Ok(at.raw(operand).clone())
        }
        (Value::Undef, _) if is_variable && absent != Absent::Empty => {
            let new = new_variable(sigil);
            at.set(vm, operand.shared(), new.clone())?;
            // A tie may have stored something else.
            match at.raw(operand) {
                Value::Cell(cell) if vm.tie_of(cell).is_some() => {
                    at.take(vm, operand.shared()).and_then(|stored| dereference(vm, &stored, sigil))
                }
                _ => Ok(new),
            }
        }
        (Value::Undef, _) if absent != Absent::Vivify && !vm.has_hint(hint::STRICT_REFS) => {
            vm.warn_uninitialized().map(|()| new_variable(sigil))
        }
        _ => dereference(vm, &value, sigil),
    }
}

fn dereference(vm: &mut Vm, value: &Value, sigil: Sigil) -> Result<Value> {
    if sigil == Sigil::Array { vm.to_array(value).map(Value::from) } else { vm.to_hash(value).map(Value::from) }
}

/// The key as a string, if that needs no code to run and no warning.
#[inline(always)]
pub(crate) fn with_key<T>(key: &Value, work: impl FnOnce(&Str) -> T) -> Option<T> {
    let converted;
    Some(work(match key {
        Value::Str(key) | Value::Numified(key) => key,
        Value::Int(_) => {
            converted = key.plain_str();
            &converted
        }
        _ if key.tag() > tag::SCALAR_REF && key.referent().is_some_and(|object| !object.may_overload()) => {
            converted = key.plain_str();
            &converted
        }
        _ => return None,
    }))
}

/// An element's value for the fast paths, which give up on magic and on anything to vivify.
#[inline(always)]
fn readable(slot: Option<Slot>, vivify: Vivify) -> Option<Value> {
    match slot.map(Slot::peek) {
        Some(Value::Cell(_)) => None,
        None | Some(Value::Undef | Value::Hole) => (vivify == Vivify::No).then_some(Value::Undef),
        Some(value) => Some(value.clone()),
    }
}

#[inline(never)]
fn get_any(
    vm: &mut Vm,
    at: Window,
    (sigil, vivify): (Sigil, Vivify),
    dst: Operand,
    operand: Operand,
    key: Operand,
) -> Result<()> {
    if sigil == Sigil::Array
        && let Some((array, index)) = at.array(operand, flag::SLOW_READ).zip(plain_index(at.peek(key)))
        && let Some(value) = readable(Slot::indexed(array, index), vivify)
    {
        at.release(key);
        return at.set(vm, dst, value);
    }
    let is_empty = operand.is_constant() && !at.raw(operand).is_defined();
    let holder = if is_empty { new_variable(sigil) } else { container(vm, at, operand, sigil, Absent::Vivify)? };
    let (source, key) = (key, at.take(vm, key)?);
    let value = fetch_vivifying(vm, &holder, &key, vivify)?;
    if sigil == Sigil::Array {
        numify_origin(at, source, &key);
    }
    at.set(vm, dst, value)
}

pub(super) fn fetch_vivifying(vm: &mut Vm, holder: &Value, key: &Value, vivify: Vivify) -> Result<Value> {
    let value = vm.element_fetch(holder, key)?;
    if value.is_defined() || vivify == Vivify::No {
        return Ok(value);
    }
    let new = new_variable(if vivify == Vivify::Array { Sigil::Array } else { Sigil::Hash });
    vm.element_store(holder, key, new.clone())?;
    // A tie may have stored something else.
    let slot = match (holder, key) {
        (Value::ArrayRef(array), Value::Int(index)) => Slot::indexed(array, *index),
        (Value::HashRef(hash), Value::Str(key)) => Slot::entry(hash, key),
        _ => None,
    };
    let is_tied = holder.referent().is_some_and(|object| object.has(flag::MAGIC))
        || slot.is_some_and(|slot| matches!(slot.peek(), Value::Cell(_)));
    if is_tied { vm.element_fetch(holder, key) } else { Ok(new) }
}

#[inline(always)]
pub(crate) fn array_get(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    vivify: Vivify,
    dst: Operand,
    array: Operand,
    index: Operand,
) -> Result<()> {
    if let (Some(plain), Value::Int(position)) = (at.array(array, flag::SLOW_READ), at.peek(index))
        && let Some(value) = readable(Slot::indexed(plain, *position), vivify)
    {
        at.release(index);
        return at.set(vm, dst, value);
    }
    get_any(vm, at, (Sigil::Array, vivify), dst, array, index)
}

#[inline(never)]
pub(crate) fn hash_get(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    vivify: Vivify,
    dst: Operand,
    hash: Operand,
    key: Operand,
) -> Result<()> {
    if let Some(plain) = at.hash(hash, flag::SLOW_READ)
        && let Some(slot) = with_key(at.peek(key), |key| Slot::entry(plain, key))
        && let Some(value) = readable(slot, vivify)
    {
        at.release(key);
        return at.set(vm, dst, value);
    }
    get_any(vm, at, (Sigil::Hash, vivify), dst, hash, key)
}

#[inline(always)]
pub(crate) fn field_get(
    vm: &mut Vm,
    at: Window,
    op: &Op,
    vivify: Vivify,
    dst: Operand,
    hash: Operand,
    key: Operand,
) -> Result<()> {
    if let (Some(plain), Value::Str(name)) = (at.hash(hash, flag::SLOW_READ), at.raw(key))
        && let Some(value) = readable(Slot::field(plain, name, &op.note), vivify)
    {
        return at.set(vm, dst, value);
    }
    get_any(vm, at, (Sigil::Hash, vivify), dst, hash, key)
}

#[inline(never)]
fn set_any(vm: &mut Vm, at: Window, sigil: Sigil, operand: Operand, key: Operand, value: Value) -> Result<()> {
    if sigil == Sigil::Array
        && let Some(slot) = existing_slot(at, sigil, operand, key).and_then(Slot::writable)
    {
        at.release(key);
        return store(vm, slot, value);
    }
    let holder = container(vm, at, operand, sigil, Absent::Vivify)?;
    let (source, key) = (key, at.take(vm, key)?);
    vm.element_store(&holder, &key, value)?;
    if sigil == Sigil::Array {
        numify_origin(at, source, &key);
    }
    vm.poll()
}

#[inline(always)]
fn store(vm: &mut Vm, slot: Slot, value: Value) -> Result<()> {
    if slot.get().is_counted() {
        slot.get().overwrite(value);
        return vm.poll();
    }
    slot.init(value);
    Ok(())
}

#[inline(always)]
pub(crate) fn array_set(vm: &mut Vm, at: Window, _: &Op, array: Operand, index: Operand, value: Operand) -> Result<()> {
    let value = at.take(vm, value)?;
    if let (Some(plain), &Value::Int(position)) = (at.array(array, flag::SLOW_WRITE), at.peek(index)) {
        if let Some(slot) = Slot::indexed(plain, position).and_then(Slot::writable) {
            at.release(index);
            return store(vm, slot, value);
        }
        if position as usize == plain.len() {
            at.release(index);
            plain.push(value);
            return Ok(());
        }
    }
    set_any(vm, at, Sigil::Array, array, index, value)
}

#[inline(never)]
pub(crate) fn hash_set(vm: &mut Vm, at: Window, _: &Op, hash: Operand, key: Operand, value: Operand) -> Result<()> {
    let value = at.take(vm, value)?;
    if let Some(plain) = at.hash(hash, flag::SLOW_WRITE)
        && let Some(Some(slot)) = with_key(at.peek(key), |key| Slot::reach(plain, key).writable())
    {
        at.release(key);
        return store(vm, slot, value);
    }
    set_any(vm, at, Sigil::Hash, hash, key, value)
}

#[inline(never)]
pub(crate) fn field_set(vm: &mut Vm, at: Window, op: &Op, hash: Operand, key: Operand, value: Operand) -> Result<()> {
    let value = at.take(vm, value)?;
    if let (Some(plain), Value::Str(name)) = (at.hash(hash, flag::SLOW_WRITE), at.raw(key))
        && let Some(slot) = Slot::field(plain, name, &op.note).unwrap_or_else(|| Slot::reach(plain, name)).writable()
    {
        return store(vm, slot, value);
    }
    set_any(vm, at, Sigil::Hash, hash, key, value)
}

/// The slot that `Update` changes in place.
#[inline(always)]
fn slot_to_update(at: Window, op: &Op, sigil: Sigil, operand: Operand, key: Operand) -> Option<Slot> {
    let slot = match (sigil, at.peek(key)) {
        (Sigil::Array, index) => Slot::indexed(at.array(operand, flag::SLOW_WRITE)?, plain_index(index)?)?,
        (_, name) => {
            let hash = at.hash(operand, flag::SLOW_WRITE)?;
            let hinted = if let (true, Value::Str(name)) = (key.is_constant(), name) {
                Slot::field(hash, name, &op.note)
            } else {
                None
            };
            hinted.or_else(|| with_key(name, |name| Slot::reach(hash, name)))?
        }
    };
    slot.writable()
}

/// The slot of an element of a plain container, which may hold a cell.
pub(super) fn existing_slot(at: Window, sigil: Sigil, container: Operand, key: Operand) -> Option<Slot> {
    match (sigil, at.peek(key)) {
        (Sigil::Array, key) => Slot::indexed(at.array(container, flag::SLOW_WRITE)?, plain_index(key)?),
        (_, key) => with_key(key, |key| Slot::entry(at.hash(container, flag::SLOW_WRITE)?, key))?,
    }
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "the instruction's fields")]
pub(crate) fn update(
    vm: &mut Vm,
    at: Window,
    site: &Op,
    _: Sigil,
    _: BinaryOp,
    _: Mode,
    _: Operand,
    _: Operand,
    _: Operand,
    _: Operand,
) -> Result<()> {
    update_element(vm, at, site)
}

#[inline(never)]
fn update_element(vm: &mut Vm, at: Window, site: &Op) -> Result<()> {
    let keshi_bytecode::Instruction::Update { sigil, op, mode, dst, container: operand, key, value } = site.instruction
    else {
        return Ok(());
    };
    let right = at.take(vm, value)?;
    if matches!(right, Value::Str(_)) && op.family() == Family::Arithmetic {
        numify_origin(at, value, &right);
    }
    if let Some(slot) = slot_to_update(at, site, sigil, operand, key) {
        // Counting is by far the commonest update.
        if let (BinaryOp::Add, true, Value::Int(count)) = (op, dst.is_none(), slot.get())
            && let Some(step) = plain_integer(&right)
            && let Some(sum) = count.checked_add(step)
        {
            *count = sum;
            right.discard();
            at.release(key);
            return Ok(());
        }
        let starts_at_zero =
            !slot.get().is_defined() && (op == BinaryOp::Add || (op == BinaryOp::Subtract && dst.is_none()));
        let left = if starts_at_zero { &Value::Int(0) } else { &*slot.get() };
        if let Some(result) = quick_operation(op, mode, left, &right)
            .or_else(|| left.is_defined().then(|| converted_operation(vm, op, mode, left, &right))?)
            .or_else(|| {
                // An undefined element may not warn, and a large operand has to be marked.
                let is_simple = left.is_number() && right.is_number() && !is_large(&right);
                is_simple.then(|| wide_operation(vm, op, mode, left, &right))?
            })
        {
            let wanted = if mode.has(Mode::ASSIGN) { result.clone() } else { left.clone() };
            slot.get().overwrite(result);
            at.release(key);
            return if dst.is_none() { Ok(()) } else { at.set(vm, dst, wanted) };
        }
        if let (BinaryOp::Concat, Value::Str(text), true) =
            (op, slot.get(), right.as_str().is_some() || right.is_number())
        {
            push_plain(text, &right);
            at.release(key);
            return if dst.is_none() { Ok(()) } else { at.set(vm, dst, slot.get().clone()) };
        }
        if mode.has(Mode::STEP)
            && op == BinaryOp::Add
            && let Value::Str(text) = slot.get()
            && let Some(next) = next_string(text)
        {
            let old = std::mem::replace(text, next.clone());
            at.release(key);
            return at.set_if_any(vm, dst, if mode.has(Mode::ASSIGN) { next } else { old }.into());
        }
        if matches!(right, Value::Str(_)) && dst.is_none() && combine_in_place(slot, op, mode, &right) {
            at.release(key);
            return Ok(());
        }
    }
    if op == BinaryOp::Concat
        && !vm.is_tainting()
        && let Some(left @ Value::Str(_)) = existing_slot(at, sigil, operand, key).map(Slot::peek)
    {
        if let Some(result) = append_with_care(vm, left.clone(), &right, || existing_slot(at, sigil, operand, key))? {
            set_any(vm, at, sigil, operand, key.shared(), result)?;
        }
        return if dst.is_none() {
            at.release(key);
            vm.poll()
        } else {
            get_any(vm, at, (sigil, Vivify::No), dst, operand, key)
        };
    }
    let (holder, mut key) = (container(vm, at, operand, sigil, Absent::Vivify)?, at.take(vm, key)?);
    let is_tied = holder.referent().is_some_and(|object| object.has(flag::MAGIC));
    if sigil == Sigil::Hash && !key.is_reference() && !(is_tied && key.is_tainted()) {
        key = vm.to_str(&key)?.into();
    }
    let tied = is_tied.then(|| vm.element_cell(&holder, &key, Creation::Now)).transpose()?;
    let left = match &tied {
        Some(cell) => vm.get_scalar(cell).inspect(|value| vm.note_tied_object(cell, value))?,
        None => vm.element_fetch(&holder, &key)?,
    };
    let old = (!mode.has(Mode::ASSIGN))
        .then(|| if left.is_defined() || op != BinaryOp::Add { left.clone() } else { 0.into() });
    let result = vm.operate(op, mode, &left, &right)?;
    // The element is about to be replaced, so only the right side keeps a mark.
    mark_operands(at, op, mode, [(value, &left), (value, &right)], &result);
    let result = vm.taint_if_seen(result);
    vm.element_store(&holder, &key, result.clone())?;
    let result = match old {
        None if is_tied && !dst.is_none() => vm.element_fetch(&holder, &key)?,
        old => old.unwrap_or(result),
    };
    at.set_if_any(vm, dst, result)
}

pub(super) fn access(vm: &mut Vm, holder: &Value, key: &Value, access: Access) -> Result<Value> {
    match access {
        Access::Value => vm.element_fetch(holder, key),
        Access::Cell => vm.element_cell(holder, key, Creation::Now).map(Value::Cell),
        Access::Deferred => vm.element_cell(holder, key, Creation::OnAssignment).map(Value::Cell),
        Access::Local => {
            vm.local_element(holder, key).and_then(|()| vm.element_cell(holder, key, Creation::Now)).map(Value::Cell)
        }
        Access::Exists => vm.element_exists(holder, key).map(Value::from),
        Access::Delete => vm.element_delete(holder, key),
        Access::DeleteLocal => {
            if holder.referent().is_some_and(|object| object.has(flag::MAGIC)) && !vm.element_exists(holder, key)? {
                return vm.local_element(holder, key).map(|()| Value::Undef);
            }
            let value = vm.element_fetch(holder, key)?;
            vm.local_element(holder, key)?;
            vm.element_delete(holder, key).map(|_| value)
        }
    }
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "the instruction's fields")]
pub(crate) fn element(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    sigil: Sigil,
    how: Access,
    dst: Operand,
    operand: Operand,
    key: Operand,
) -> Result<()> {
    reach_element(vm, at, (sigil, how), dst, operand, key)
}

#[inline(never)]
fn reach_element(
    vm: &mut Vm,
    at: Window,
    (sigil, how): (Sigil, Access),
    dst: Operand,
    operand: Operand,
    key: Operand,
) -> Result<()> {
    if let (Sigil::Hash, Access::Exists, Some(hash)) = (sigil, how, at.hash(operand, flag::SLOW_READ))
        && let Some(exists) = with_key(at.peek(key), |key| hash.contains(key))
    {
        at.release(key);
        return at.set(vm, dst, exists.into());
    }
    if let (Sigil::Hash, Access::Delete, Some(hash)) = (sigil, how, at.hash(operand, flag::SLOW_WRITE))
        && let Some(slot) = with_key(at.peek(key), |key| hash.remove(key))
    {
        let value = vm.fetch(&slot.unwrap_or_default())?;
        at.release(key);
        return at.set(vm, dst, value);
    }
    if how == Access::Cell
        && let Some(slot) = existing_slot(at, sigil, operand, key)
        && slot.peek().is_defined()
    {
        let cell = slot.get().promote();
        at.release(key);
        return at.set(vm, dst, Value::Cell(cell));
    }
    let holder = container(vm, at, operand, sigil, Absent::Vivify)?;
    let key = at.take(vm, key)?;
    let result = access(vm, &holder, &key, how)?;
    at.set(vm, dst, result)
}

/// Whether the sub in a glob is known to do nothing with its arguments but read them.
#[inline(always)]
pub(super) fn only_reads_arguments(at: Window, callee: Operand) -> bool {
    let Some(Value::Glob(glob)) = (!callee.is_none()).then(|| at.raw(callee)) else { return false };
    glob.code().is_some_and(|code| {
        Body::with(&code, |body| match body {
            Body::Perl(function) => function.only_reads_arguments.get(),
            Body::Native { aliases, .. } => !(*aliases || (callee.is_raw() && code.has(flag::LVALUE))),
            Body::Constant { .. } => true,
        })
    })
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "the instruction's fields")]
pub(crate) fn element_argument(
    vm: &mut Vm,
    at: Window,
    op: &Op,
    _: Sigil,
    _: Operand,
    _: Operand,
    _: Operand,
    _: Operand,
) -> Result<()> {
    pass_element(vm, at, op)
}

#[inline(never)]
fn pass_element(vm: &mut Vm, at: Window, op: &Op) -> Result<()> {
    let keshi_bytecode::Instruction::ElementArgument { sigil, dst, container: operand, key, callee } = op.instruction
    else {
        return Ok(());
    };
    let slot = match (sigil, at.peek(key)) {
        (Sigil::Array, Value::Int(index)) => {
            at.array(operand, flag::SLOW_WRITE).and_then(|array| Slot::indexed(array, *index))
        }
        (Sigil::Hash, Value::Str(name)) => at.hash(operand, flag::SLOW_WRITE).and_then(|hash| {
            if key.is_constant() { Slot::field(hash, name, &op.note) } else { Slot::entry(hash, name) }
        }),
        _ => None,
    };
    let argument = match slot.map(Slot::get) {
        None | Some(Value::Hole) => return reach_element(vm, at, (sigil, Access::Deferred), dst, operand, key),
        // Even a sub that only reads may vivify an undefined argument.
        Some(value) if matches!(value, Value::Cell(_)) || (value.is_defined() && only_reads_arguments(at, callee)) => {
            value.clone()
        }
        Some(value) => Value::Cell(value.promote()),
    };
    at.release(key);
    at.set(vm, dst, argument)
}

#[inline(always)]
pub(crate) fn array_length(vm: &mut Vm, at: Window, _: &Op, offset: i8, dst: Operand, array: Operand) -> Result<()> {
    let length = match at.array(array, flag::SLOW_READ) {
        Some(plain) => plain.len(),
        None => any_length(vm, at, array, if offset == 0 { Absent::Empty } else { Absent::Vivify })?,
    };
    at.set(vm, dst, Value::Int(length as i64 + i64::from(offset)))
}

#[inline(never)]
fn any_length(vm: &mut Vm, at: Window, array: Operand, absent: Absent) -> Result<usize> {
    let Value::ArrayRef(array) = container(vm, at, array, Sigil::Array, absent)? else { return Ok(0) };
    vm.array_len(&array)
}

#[inline(never)]
pub(crate) fn hash_size(vm: &mut Vm, at: Window, _: &Op, dst: Operand, hash: Operand) -> Result<()> {
    let Value::HashRef(hash) = container(vm, at, hash, Sigil::Hash, Absent::Empty)? else { return Ok(()) };
    let size = vm.hash_size(&hash)?;
    at.set(vm, dst, size)
}

#[inline(never)]
pub(crate) fn array_remove(vm: &mut Vm, at: Window, _: &Op, front: bool, dst: Operand, array: Operand) -> Result<()> {
    let value = match at.array(array, flag::SLOW_WRITE) {
        Some(plain) => match if front { plain.shift() } else { plain.pop() } {
            Some(slot @ (Value::Cell(_) | Value::Hole)) => vm.fetch(&slot)?,
            value => value.unwrap_or_default(),
        },
        None => {
            let Value::ArrayRef(array) = container(vm, at, array, Sigil::Array, Absent::Vivify)? else { return Ok(()) };
            if front { vm.array_shift(&array)? } else { vm.array_pop(&array)? }
        }
    };
    at.set(vm, dst, value)
}

#[inline(never)]
pub(crate) fn array_push(vm: &mut Vm, at: Window, _: &Op, array: Operand, mark: Operand, items: List) -> Result<()> {
    if let (true, [item]) = (mark.is_none(), at.list(items))
        && at.array(array, flag::SLOW_WRITE).is_some()
        && !matches!(at.peek(*item), Value::Cell(_))
    {
        let value = at.take(vm, *item)?;
        at.array(array, 0).into_iter().zip([value]).for_each(|(plain, value)| plain.push(value));
        return Ok(());
    }
    at.with_list(vm, mark, items, |vm, values| {
        if let Some(plain) = at.array(array, flag::SLOW_WRITE) {
            plain.extend_from(values);
            return Ok(());
        }
        let Value::ArrayRef(array) = container(vm, at, array, Sigil::Array, Absent::Vivify)? else { return Ok(()) };
        vm.array_push(&array, values)
    })
}
