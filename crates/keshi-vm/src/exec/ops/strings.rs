//! Concatenation, string equality and `substr`.

use super::*;
use crate::base::Category;
use crate::object::OperatorForm;
use keshi_bytecode::Mode;
use keshi_runtime::number::most_digits;
use keshi_runtime::string::{BYTES, Str, Writer};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::BinaryOp;

/// A shorter string is copied as quickly as it is made to grow.
const LONG: usize = 128;

/// About how many bytes the parts add, and whether any is UTF-8, if all can be appended without running code or warning.
#[inline(always)]
fn plain_length(vm: &Vm, at: Window, parts: &[Operand]) -> Option<(usize, bool)> {
    #[inline(never)]
    fn other_length(vm: &Vm, value: &Value) -> Option<usize> {
        match value {
            Value::Float(_) if vm.has_hint(hint::LOCALE) => None,
            Value::Float(_) | Value::Unsigned(_) | Value::True | Value::False => Some(12),
            Value::Undef if !vm.warns(Category::Uninitialized) => Some(0),
            _ => None,
        }
    }
    let (mut length, mut has_utf8) = (0, false);
    for part in parts {
        length += match at.peek(*part) {
            Value::Str(text) | Value::Numified(text) => {
                has_utf8 |= text.is_utf8();
                text.len()
            }
            Value::Int(number) => most_digits(*number),
            other => other_length(vm, other)?,
        };
    }
    (!has_utf8 || !vm.has_hint(hint::BYTES)).then_some((length, has_utf8))
}

/// The most bytes that the parts have, if they are bytes and integers, as most are, and none is `target`.
#[inline(always)]
fn narrow_length(at: Window, parts: &[Operand], target: *const Value) -> Option<usize> {
    parts.iter().try_fold(0, |length, part| match at.peek(*part) {
        part @ (Value::Str(text) | Value::Numified(text)) if !text.is_utf8() && !std::ptr::eq(part, target) => {
            Some(length + text.len())
        }
        Value::Int(number) => Some(length + most_digits(*number)),
        _ => None,
    })
}

/// Writes such parts, and uses them up.
#[inline(always)]
fn write_narrow(at: Window, parts: &[Operand], writer: &mut Writer) {
    for part in parts {
        match at.peek(*part) {
            Value::Int(number) => writer.push(itoa::Buffer::new().format(*number).as_bytes()),
            text => writer.push(text.as_str().map_or(&[], Str::bytes)),
        }
        at.release(*part);
    }
}

#[inline(always)]
pub(crate) fn push_plain(text: &mut Str, value: &Value) {
    match value {
        Value::Str(part) | Value::Numified(part) if part.is_utf8() == text.is_utf8() => text.push_bytes(part.bytes()),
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
    match narrow_length(at, parts, std::ptr::null()) {
        Some(length @ ..LONG) => at.set(
            vm,
            dst,
            Str::written(
                length,
                #[inline(always)]
                |writer| write_narrow(at, parts, writer),
            )
            .into(),
        ),
        _ => any_concat(vm, at, dst, parts),
    }
}

#[inline(never)]
fn any_concat(vm: &mut Vm, at: Window, dst: Operand, parts: &[Operand]) -> Result<()> {
    if parts[0].is_temporary()
        && matches!(at.raw(parts[0]), Value::Str(first) if !first.is_shared() && first.len() >= LONG)
        && append_in_place(vm, at, parts[0], &parts[1..])
    {
        return at.set(vm, dst, at.take_raw(parts[0]));
    }
    let Some((length, is_utf8)) = plain_length(vm, at, parts) else {
        let result = concat_in_turn(vm, at, parts)?;
        return at.set(vm, dst, result);
    };
    let taken = if length >= LONG { take_main_part(at, dst, parts, length) } else { None };
    if length >= LONG && taken.is_none() && !dst.is_temporary() {
        free_before_replacing(at, at.slot(dst), parts);
    }
    let (mut text, rest) = taken.unwrap_or_else(|| (Str::with_capacity(length, is_utf8), parts));
    for part in rest {
        push_plain(&mut text, at.peek(*part));
        at.release(*part);
    }
    at.set(vm, dst, text.into())
}

/// If most of the `length` is a string that nothing else is going to hold, makes that of it and of the parts before it.
/// Also returns the parts after it. All are plain.
#[inline(never)]
fn take_main_part(at: Window, dst: Operand, parts: &[Operand], length: usize) -> Option<(Str, &[Operand])> {
    let position =
        parts.iter().position(|part| matches!(at.peek(*part), Value::Str(text) if text.len() > length / 2))?;
    let (main, own) = (parts[position], (!dst.is_temporary()).then(|| text_slot(at.slot(dst))).flatten());
    let is_own = |part: &Operand| own.is_some_and(|own| std::ptr::eq(at.peek(*part), own.get()));
    let slot = match (parts.iter().filter(|part| is_own(part)).count(), own) {
        (1, Some(own)) if is_own(&main) => own,
        (0, _) if main.is_temporary() && matches!(at.raw(main), Value::Str(_)) => {
            // The part may be a copy of what it is about to replace.
            own.into_iter()
                .filter(|own| matches!(own.get(), Value::Str(_)))
                .for_each(|own| own.get().overwrite(Value::Undef));
            at.slot(main)
        }
        _ => return None,
    };
    if !matches!(slot.get(), Value::Str(text) if !text.is_shared()) {
        return None;
    }
    let Value::Str(mut text) = slot.get().take() else { return None };
    at.release(main);
    for part in parts[..position].iter().rev() {
        text.prepend(&at.peek(*part).plain_str());
        at.release(*part);
    }
    Some((text, &parts[position + 1..]))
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
    if let Some(slot) = existing_slot(at, sigil, container, key)
        && matches!(slot.peek(), Value::Str(held) if held.len() >= LONG)
        && plain_length(vm, at, parts).is_some()
    {
        free_before_replacing(at, slot, parts);
    }
    Ok(())
}

/// Lets go of the string that plain parts are about to replace, so that the new one can take its memory.
#[inline(always)]
fn free_before_replacing(at: Window, slot: Slot, parts: &[Operand]) {
    if let Some(slot) = text_slot(slot)
        && matches!(slot.get(), Value::Str(_))
        && !parts.iter().any(|part| std::ptr::eq(at.peek(*part), slot.get()))
    {
        slot.get().overwrite(Value::Undef);
    }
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
    match (narrow_length(at, parts, slot.get()), slot.get()) {
        (Some(length), Value::Str(text)) if !text.is_utf8() => text.write_more(
            length,
            #[inline(always)]
            |writer| write_narrow(at, parts, writer),
        ),
        (_, Value::Str(_)) if append_wide(vm, at, slot, parts) => {}
        _ => return false,
    }
    if let Value::Cell(cell) = at.raw(target) {
        cell.set_position(None);
    }
    true
}

#[inline(never)]
fn append_wide(vm: &Vm, at: Window, slot: Slot, parts: &[Operand]) -> bool {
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
    let count = if length.is_none() { Some(i64::MAX) } else { plain_index(at.peek(length)) };
    let result = match (at.peek(text), plain_index(at.peek(offset)).zip(count)) {
        (Value::Str(whole) | Value::Numified(whole), Some(span))
            if !whole.is_utf8()
                && let Some(range) = within(whole.len(), span) =>
        {
            vm.substring(whole, range).into()
        }
        (whole, Some(span)) if let Some(part) = other_substring(vm, whole, span) => part.into(),
        _ => any_substring(vm, at, [text, offset, length])?,
    };
    at.release(text);
    at.release(offset);
    at.release(length);
    at.set(vm, dst, result)
}

/// What an offset and a length select of so many characters, unless the offset lies outside them.
#[inline(always)]
pub(crate) fn within(size: usize, (start, count): (i64, i64)) -> Option<std::ops::Range<usize>> {
    let size = size as i64;
    let start = Some(if start < 0 { start + size } else { start }).filter(|start| (0..=size).contains(start))?;
    let end = if count < 0 { (size + count).max(start) } else { start + count.min(size - start) };
    Some(start as usize..end as usize)
}

#[inline(never)]
fn other_substring(vm: &mut Vm, whole: &Value, span: (i64, i64)) -> Option<Str> {
    let of_bytes = |vm: &mut Vm, bytes: &[u8]| within(bytes.len(), span).map(|range| vm.string(&bytes[range], BYTES));
    match whole {
        Value::Int(number) => of_bytes(vm, itoa::Buffer::new().format(*number).as_bytes()),
        Value::Str(text) if vm.has_hint(hint::BYTES) => of_bytes(vm, text.bytes()),
        Value::Str(text) => wide_substring(vm, text, span),
        _ => None,
    }
}

#[inline]
pub(crate) fn wide_substring(vm: &mut Vm, text: &Str, span: (i64, i64)) -> Option<Str> {
    let range = (!crate::values::is_cut_short(text)).then(|| within(text.char_count(), span))??;
    Some(vm.substring(text, text.byte_offset(range.start)..text.byte_offset(range.end)))
}

#[inline(never)]
fn any_substring(vm: &mut Vm, at: Window, operands: [Operand; 3]) -> Result<Value> {
    let (list, mut given) = (Mark::top(vm), operands.into_iter().filter(|operand| !operand.is_none()));
    let pushed = given.try_for_each(|operand| at.take(vm, operand).map(|value| vm.stack.push(value)));
    let result = pushed.and_then(|()| vm.call_builtin(Builtin::Substr, list.values(vm)));
    for (operand, value) in operands.into_iter().zip(list.values(vm).iter()).skip(1) {
        crate::values::numeric_use::numify_origin(at, operand, value);
    }
    list.truncate(vm);
    result
}
