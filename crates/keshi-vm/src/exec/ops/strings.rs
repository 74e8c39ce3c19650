//! Concatenation, string equality and `substr`.

use super::*;
use crate::object::OperatorForm;
use keshi_bytecode::Mode;
use keshi_runtime::Str;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::BinaryOp;

/// A shorter string is copied as quickly as it is made to grow.
const LONG: usize = 128;

/// About how many bytes the parts add, if all can be appended without running code or warning.
#[inline(always)]
fn plain_length(vm: &Vm, at: Window, parts: &[Operand]) -> Option<usize> {
    let (mut length, mut has_utf8) = (0, false);
    for part in parts {
        length += match at.peek(*part) {
            Value::Str(text) | Value::Numified(text) => {
                has_utf8 |= text.is_utf8();
                text.len()
            }
            // A little more than the logarithm, and the sign.
            Value::Int(number) => {
                (64 - number.unsigned_abs().leading_zeros() as usize) * 39 / 128 + 1 + usize::from(*number < 0)
            }
            Value::Float(_) if vm.has_hint(hint::LOCALE) => return None,
            Value::Float(_) | Value::Unsigned(_) | Value::True | Value::False => 12,
            _ => return None,
        };
    }
    (!has_utf8 || !vm.has_hint(hint::BYTES)).then_some(length)
}

#[inline(always)]
pub(super) fn push_plain(text: &mut Str, value: &Value) {
    match value {
        Value::Str(part) | Value::Numified(part) => text.push(part),
        Value::Int(number) => text.push_bytes(itoa::Buffer::new().format(*number).as_bytes()),
        _ => text.push(&value.plain_str()),
    }
}

/// Concatenates one pair at a time, as overloading and magic need.
#[inline(never)]
fn concat_in_turn(vm: &mut Vm, at: Window, parts: &[Operand]) -> Result<Value> {
    let (mut result, rest) = match *parts {
        // Both sides' magic runs before either is read.
        [first, second, ref rest @ ..]
            if !matches!(at.peek(first), Value::Cell(_)) && matches!(at.peek(second), Value::Cell(_)) =>
        {
            let (second, first) = (at.take(vm, second)?, at.take(vm, first)?);
            (vm.operate(BinaryOp::Concat, Mode::PLAIN, &first, &second)?, rest)
        }
        _ => (at.take(vm, parts[0])?, &parts[1..]),
    };
    for (part, position) in rest.iter().zip(parts.len() - rest.len()..) {
        result = match (result, at.take(vm, *part)?) {
            (Value::Str(mut text), Value::Str(part)) if text.is_utf8() == part.is_utf8() => {
                text.push(&part);
                text.into()
            }
            (left, right) => {
                // What an earlier `.` has made is appended to.
                let mode = if position > 1 { Mode::ASSIGN } else { Mode::PLAIN };
                vm.as_operand(position, |vm| vm.operate(BinaryOp::Concat, mode, &left, &right))?
            }
        };
    }
    Ok(result)
}

#[inline(never)]
pub(crate) fn concat(vm: &mut Vm, at: Window, _: &Op, dst: Operand, parts: List) -> Result<()> {
    let parts = at.list(parts);
    if !dst.is_temporary() && std::ptr::eq(at.peek(parts[0]), at.peek(dst)) && append_in_place(vm, at, dst, &parts[1..])
    {
        at.release(parts[0]);
        return Ok(());
    }
    let Some(length) = plain_length(vm, at, parts) else {
        let result = concat_in_turn(vm, at, parts)?;
        return at.set(vm, dst, result);
    };
    let (mut text, rest) = match at.raw(parts[0]) {
        Value::Str(first) if length >= LONG && parts[0].is_temporary() && !first.is_shared() => {
            (std::mem::replace(first, vm.empty_string()), &parts[1..])
        }
        _ => (Str::with_byte_capacity(length), parts),
    };
    for part in rest {
        push_plain(&mut text, at.peek(*part));
        at.release(*part);
    }
    if rest.len() < parts.len() {
        at.release(parts[0]);
    }
    at.set(vm, dst, text.into())
}

#[inline(never)]
pub(crate) fn vacate(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    sigil: Sigil,
    container: Operand,
    key: Operand,
    parts: List,
) -> Result<()> {
    let parts = at.list(parts);
    if let Value::Str(first) = at.raw(parts[0])
        && first.len() >= LONG
        && let Some(slot) = existing_slot(at, sigil, container, key).and_then(text_slot)
        && matches!(slot.get(), Value::Str(held) if held.same(first))
        && !parts.iter().any(|part| std::ptr::eq(at.peek(*part), slot.get()))
        && plain_length(vm, at, parts).is_some()
    {
        slot.get().overwrite(Value::Undef);
    }
    Ok(())
}

/// Where a variable or an element keeps a string that may grow in place. It forgets its `pos`.
#[inline(always)]
pub(super) fn text_slot(slot: Slot) -> Option<Slot> {
    let Value::Cell(cell) = slot.get() else { return Some(slot) };
    (!cell.has(flag::SLOW_WRITE & !flag::POSITION)).then(|| {
        cell.set_position(None);
        Slot::inside(cell)
    })
}

/// `.=` for a right side that may run code or warn. The string that `find` leads to still grows in place; where that
/// cannot be, this returns the value to be assigned.
pub(super) fn append_with_care(
    vm: &mut Vm,
    left: Value,
    right: &Value,
    find: impl Fn() -> Option<Slot>,
) -> Result<Option<Value>> {
    if right.is_blessed()
        && let Some(result) = vm.overloaded_binary(".", &left, right, OperatorForm::assignment_if(true))?
    {
        return Ok(Some(result));
    }
    let right = vm.string_operand(right)?;
    let mut text = vm.take_characters(left)?;
    if let Some(slot) =
        find().and_then(text_slot).filter(|slot| matches!(slot.get(), Value::Str(held) if held.same(&text)))
    {
        slot.get().overwrite(Value::Undef);
        text.push(&right);
        slot.init(text.into());
        return Ok(None);
    }
    text.push(&right);
    Ok(Some(text.into()))
}

#[inline(always)]
fn append_in_place(vm: &Vm, at: Window, target: Operand, parts: &[Operand]) -> bool {
    let slot = match at.raw(target) {
        Value::Cell(cell) if cell.has(flag::SLOW_WRITE & !flag::POSITION) => return false,
        Value::Cell(cell) => Slot::inside(cell),
        _ => at.slot(target),
    };
    let is_target = |part: &Operand| std::ptr::eq(at.peek(*part), slot.get());
    if parts.iter().any(is_target) || plain_length(vm, at, parts).is_none() {
        return false;
    }
    let Value::Str(text) = slot.get() else { return false };
    if text.is_utf8() && vm.has_hint(hint::BYTES) {
        return false;
    }
    for part in parts {
        push_plain(text, at.peek(*part));
        at.release(*part);
    }
    if let Value::Cell(cell) = at.raw(target) {
        cell.set_position(None);
    }
    true
}

#[inline(never)]
pub(crate) fn append(vm: &mut Vm, at: Window, _: &Op, target: Operand, parts: List) -> Result<()> {
    let parts = at.list(parts);
    if append_in_place(vm, at, target, parts) {
        return Ok(());
    }
    let is_magic = parts.len() == 1 && matches!(at.peek(target), Value::Cell(_));
    let fetched = is_magic.then(|| at.take(vm, target)).transpose()?;
    let right = concat_in_turn(vm, at, parts)?;
    if let left @ Value::Str(_) = at.peek(target) {
        let result = append_with_care(vm, left.clone(), &right, || Some(at.slot(target)))?;
        return result.map_or(Ok(()), |result| at.set(vm, target, result));
    }
    let left = fetched.map_or_else(|| at.take(vm, target), Ok)?;
    let result = vm.operate(BinaryOp::Concat, Mode::ASSIGN, &left, &right)?;
    at.set(vm, target, result)
}

#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "the instruction's fields")]
pub(crate) fn jump_equal(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    op: BinaryOp,
    when: bool,
    left: Operand,
    right: Operand,
    target: Label,
) -> Result<Flow> {
    let truth = match (at.peek(left), at.peek(right)) {
        (Value::Str(first) | Value::Numified(first), Value::Str(second) | Value::Numified(second)) => {
            let is_equal = first.same(second) || first == second;
            at.release(left);
            at.release(right);
            is_equal == (op == BinaryOp::StringEqual)
        }
        _ => test(vm, at, op, left, right)?,
    };
    Ok(jump_when(truth == when, target))
}

#[inline(never)]
pub(crate) fn substring(
    vm: &mut Vm,
    at: Window,
    _: &Op,
    dst: Operand,
    text: Operand,
    offset: Operand,
    length: Operand,
) -> Result<()> {
    let count = if length.is_none() { &Value::Int(i64::MAX) } else { at.peek(length) };
    let result = match (at.peek(text), at.peek(offset), count) {
        (Value::Str(whole) | Value::Numified(whole), &Value::Int(start), &Value::Int(count))
            if let size = whole.char_count() as i64
                && (-size..=size).contains(&start)
                && (!whole.is_utf8() || !(vm.has_hint(hint::BYTES) || crate::values::is_cut_short(whole))) =>
        {
            let start = if start < 0 { start + size } else { start };
            let end = if count < 0 { (size + count).max(start) } else { start.saturating_add(count) };
            let range = whole.byte_offset(start as usize)..whole.byte_offset(end as usize);
            vm.substring(whole, range).into()
        }
        _ => {
            let (list, mut given) =
                (Mark::top(vm), [text, offset, length].into_iter().filter(|operand| !operand.is_none()));
            let pushed = given.try_for_each(|operand| at.take(vm, operand).map(|value| vm.stack.push(value)));
            let result = pushed.and_then(|()| vm.call_builtin(Builtin::Substr, list.values(vm)));
            for (operand, value) in [offset, length].into_iter().zip(list.values(vm).iter().skip(1)) {
                crate::values::numeric_use::numify_origin(at, operand, value);
            }
            list.truncate(vm);
            result?
        }
    };
    at.release(text);
    at.release(offset);
    at.release(length);
    at.set(vm, dst, result)
}
