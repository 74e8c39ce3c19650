//! Concatenation, string equality and `substr`.

use super::*;
use keshi_bytecode::Mode;
use keshi_runtime::Str;
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::BinaryOp;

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
    if parts[0] == dst && !dst.is_temporary() && append_in_place(vm, at, dst, &parts[1..]) {
        return Ok(());
    }
    let Some(length) = plain_length(vm, at, parts) else {
        let result = concat_in_turn(vm, at, parts)?;
        return at.set(vm, dst, result);
    };
    let mut text = Str::with_byte_capacity(length);
    for part in parts {
        push_plain(&mut text, at.peek(*part));
        at.release(*part);
    }
    at.set(vm, dst, text.into())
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
    let mut right = concat_in_turn(vm, at, parts)?;
    if matches!(at.peek(target), Value::Str(_)) && !vm.is_overloaded(&right) {
        right = vm.string_operand(&right)?.into();
        if let (Some(Value::Str(text)), Value::Str(right)) = (at.slot(target).writable().map(Slot::get), &right)
            && (!text.is_utf8() || !vm.has_hint(hint::BYTES))
        {
            text.push(right);
            return Ok(());
        }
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
        (Value::Str(whole), &Value::Int(start @ 0..), &Value::Int(count @ 0..))
            if start as usize <= whole.char_count()
                && (!whole.is_utf8() || !(vm.has_hint(hint::BYTES) || crate::values::is_cut_short(whole))) =>
        {
            let range = whole.byte_offset(start as usize)..whole.byte_offset(start.saturating_add(count) as usize);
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
