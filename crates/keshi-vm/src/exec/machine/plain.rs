//! What machine code calls without a frame. None of these runs Perl code, warns or dies.
//!
//! Values come as [`Words`] that the caller still holds, and it has checked their tags. Where a function declines, it has
//! changed nothing.

use super::{MethodCache, Words};
use crate::base::{Body, Shortcut, Slot, Vm, Window};
use crate::exec::ops;
use keshi_bytecode::{Instruction, Op, Operand};
use keshi_runtime::number::most_digits;
use keshi_runtime::{Array, Code, Glob, Hash, Number, Ptr, Str, Value, flag};
use std::cell::Cell;
use std::mem::ManuallyDrop;

pub use keshi_runtime::value::free;

/// What a missing element reads as.
pub static UNDEFINED: [u64; 2] = [keshi_runtime::tag::UNDEF, 0];

/// A string as one word.
type Text = ManuallyDrop<Str>;

fn or_undefined(slot: Option<*mut Value>) -> *const Value {
    slot.map_or((&raw const UNDEFINED).cast(), <*mut Value>::cast_const)
}

/// Empties registers, last first.
///
/// # Safety
/// There are that many, and each owns what it holds.
pub unsafe extern "C" fn clear(first: *mut Value, count: usize) {
    // SAFETY: as the caller promises.
    for slot in unsafe { std::slice::from_raw_parts_mut(first, count) }.iter_mut().rev() {
        if slot.is_counted() {
            slot.overwrite(Value::Undef);
        }
    }
}

/// The method that a call has found before for this kind of invocant, or null.
///
/// # Safety
/// The words are a value's.
pub unsafe extern "C" fn cached_method(vm: &Vm, cache: &MethodCache, invocant: Words) -> *const Code {
    // SAFETY: as the caller promises.
    cache.find(vm, &*unsafe { invocant.view() })
}

/// The same for an invocant on the list stack.
pub extern "C" fn cached_method_of(vm: &Vm, cache: &MethodCache, invocant: &mut Value) -> *const Code {
    cache.find(vm, Slot::behind(invocant).peek())
}

/// Whether the sub in the glob does nothing with its arguments but read them.
pub extern "C" fn only_reads_arguments(glob: &Glob) -> usize {
    let only_reads = |body: &Body| match body {
        Body::Perl(function) => function.only_reads_arguments.get(),
        Body::Native { aliases, .. } => !aliases,
        Body::Constant { .. } => true,
    };
    glob.code().is_some_and(|code| Body::with(&code, only_reads)).into()
}

/// Gives a hole if it declines.
///
/// # Safety
/// There are that many arguments, and the address is that of a [`Shortcut`].
pub unsafe extern "C" fn take_shortcut(
    vm: &mut Vm,
    arguments: *const Value,
    count: usize,
    shortcut: *const (),
) -> Words {
    // SAFETY: as the caller promises.
    let (shortcut, arguments) =
        unsafe { (std::mem::transmute::<*const (), Shortcut>(shortcut), std::slice::from_raw_parts(arguments, count)) };
    Words::of(shortcut(vm, arguments).unwrap_or(Value::Hole))
}

/// The same for a sub, which may have none.
///
/// # Safety
/// There are that many arguments.
pub unsafe extern "C" fn call_shortcut(
    vm: &mut Vm,
    arguments: *const Value,
    count: usize,
    code: Option<&Code>,
    wants_cell: bool,
) -> Words {
    match code.and_then(|code| shortcut_of(code, wants_cell)) {
        // SAFETY: as the caller promises.
        Some(shortcut) => unsafe { take_shortcut(vm, arguments, count, shortcut as *const ()) },
        None => Words::of(Value::Hole),
    }
}

#[inline(always)]
pub(super) fn shortcut_of(code: &Code, wants_cell: bool) -> Option<Shortcut> {
    let mut found = None;
    Body::with(code, |body| {
        if let Body::Native { shortcut, .. } = body {
            found = *shortcut;
        }
        true
    });
    found.filter(|_| !(wants_cell && code.has(flag::LVALUE)))
}

/// `$1` and its like, or a hole.
pub extern "C" fn capture(vm: &mut Vm, group: usize) -> Words {
    Words::of(vm.plain_capture(group).unwrap_or(Value::Hole))
}

/// Gives the variable a cell, which has no count for the caller.
pub extern "C" fn promote(variable: &mut Value) -> *const keshi_runtime::Scalar {
    &raw const *variable.promote()
}

/// The result of `ref`.
///
/// # Safety
/// The words are a value's.
pub unsafe extern "C" fn reference_name(vm: &mut Vm, value: Words) -> Str {
    // SAFETY: as the caller promises.
    vm.reference_name(&*unsafe { value.view() })
}

/// `**`, or a hole where an operand would have to be marked.
///
/// # Safety
/// The words are those of numbers.
pub unsafe extern "C" fn power(base: Words, exponent: Words) -> Words {
    // SAFETY: as the caller promises.
    let operands = unsafe { [base.view(), exponent.view()] };
    Words::of(match operands.iter().any(|operand| crate::values::numeric_use::is_large(operand)) {
        true => Value::Hole,
        false => operands[0].plain_number().power(operands[1].plain_number()).into(),
    })
}

/// Nonzero if arithmetic on the two gives a float however large that is, because one cannot be taken for an integer.
pub extern "C" fn has_fraction(left: u64, right: u64) -> usize {
    [left, right].iter().any(|bits| Number::Float(f64::from_bits(*bits)).wide().is_none()).into()
}

pub extern "C" fn find_field(hash: &Hash, key: Text, hint: &Cell<u32>) -> *const Value {
    or_undefined(hash.hinted_slot_pointer(&key, hint))
}

pub extern "C" fn reach_field(hash: &Hash, key: Text, hint: &Cell<u32>) -> *mut Value {
    hash.hinted_slot_pointer(&key, hint).unwrap_or_else(|| hash.add(Str::clone(&key), Value::Undef))
}

/// # Safety
/// The words are those of a string or an integer.
#[inline(always)]
unsafe fn with_text<T>(value: Words, work: impl FnOnce(&Str) -> T) -> T {
    // SAFETY: as the caller promises.
    let (value, mut converted) = (unsafe { value.view() }, None);
    work(value.as_str().unwrap_or_else(|| converted.insert(value.plain_str())))
}

/// # Safety
/// The key is a string or an integer.
pub unsafe extern "C" fn find_entry(hash: &Hash, key: Words) -> *const Value {
    // SAFETY: as the caller promises.
    or_undefined(match &*unsafe { key.view() } {
        Value::Int(number) => hash.numbered_slot_pointer(*number),
        text => text.as_str().and_then(|text| hash.slot_pointer(text)),
    })
}

/// # Safety
/// As for [`find_entry`].
pub unsafe extern "C" fn reach_entry(hash: &Hash, key: Words) -> *mut Value {
    // SAFETY: as the caller promises.
    match &*unsafe { key.view() } {
        Value::Str(text) | Value::Numified(text) => hash.reach(text),
        Value::Int(number) if let Some(slot) = hash.numbered_slot_pointer(*number) => slot,
        other => hash.add(other.plain_str(), Value::Undef),
    }
}

pub extern "C" fn new_hash() -> Ptr<Hash> {
    Hash::new()
}

/// A hash with undef under each key of the pairs.
///
/// # Safety
/// There are `count` pairs of operands, whose first are different strings among the constants.
pub unsafe extern "C" fn hash_with_keys(
    constants: *const Value,
    pairs: *const [Operand; 2],
    count: usize,
) -> Ptr<Hash> {
    let hash = Hash::new();
    hash.reserve(count);
    // SAFETY: as the caller promises.
    for [key, _] in unsafe { std::slice::from_raw_parts(pairs, count) } {
        // SAFETY: as above.
        if let Value::Str(key) = unsafe { &*constants.byte_add(key.offset()) } {
            hash.add(key.clone(), Value::Undef);
        }
    }
    hash
}

pub extern "C" fn new_array(capacity: usize) -> Ptr<Array> {
    Array::with_capacity(capacity)
}

pub extern "C" fn reserve(array: &Array, extra: usize) {
    array.reserve(extra);
}

/// Adds an undefined element, if the index is just past the end.
pub extern "C" fn extend_to(array: &Array, index: usize) -> *mut Value {
    if index == array.len() {
        array.push(Value::Undef);
    }
    array.slot_pointer(index).unwrap_or_default()
}

/// Takes the step of a `NextElement` or a `PreviousElement`. Returns one if there is an element, zero if not, and two if it
/// declines.
///
/// # Safety
/// The instruction is the innermost frame's, whose slots for it are up to date.
pub unsafe extern "C" fn advance(vm: &mut Vm, op: &Op) -> usize {
    // SAFETY: as the caller promises.
    let at = unsafe { Window::new(vm.frame) };
    let is_plain = |state: Operand, back: i64| match (at.array(state, flag::MAGIC), at.raw(state.following())) {
        (Some(array), Value::Int(index)) => {
            Slot::element(array, (*index - back) as usize).is_none_or(|slot| !matches!(slot.get(), Value::Hole))
        }
        _ => false,
    };
    let outcome = match op.instruction {
        Instruction::NextElement { private, state, variable, .. } if is_plain(state, 0) => {
            ops::advance::<1>(vm, at, private, state, variable)
        }
        Instruction::PreviousElement { state, variable, .. } if is_plain(state, 1) => {
            ops::advance::<-1>(vm, at, false, state, variable)
        }
        _ => return 2,
    };
    outcome.is_ok_and(|has_element| has_element).into()
}

/// Gives a loop's package variable a cell of its own.
pub extern "C" fn fresh_scalar(glob: &Glob) -> *const keshi_runtime::Scalar {
    drop(glob.replace_scalar(Some(keshi_runtime::Scalar::new(Value::Undef))));
    glob.scalar_pointer()
}

/// Compares strings or integers as `cmp` does.
///
/// # Safety
/// The words are those of such values.
pub unsafe extern "C" fn compare_texts(left: Words, right: Words) -> i64 {
    // SAFETY: as the caller promises.
    unsafe { with_text(left, |left| with_text(right, |right| left.cmp(right) as i64)) }
}

/// Zero if they are equal.
pub extern "C" fn differ(left: Text, right: Text) -> usize {
    (*left != *right).into()
}

pub extern "C" fn character_count(text: Text) -> usize {
    text.char_count()
}

/// The number that a few digits make, or else -1.
pub extern "C" fn digits(text: Text) -> i64 {
    text.digits().unwrap_or(-1)
}

/// `substr`, unless the offset lies outside the string.
pub extern "C" fn substring(vm: &mut Vm, text: Text, offset: i64, length: i64) -> Option<Str> {
    match text.is_utf8() {
        false => ops::within(text.len(), (offset, length)).map(|range| vm.substring(&text, range)),
        true => ops::wide_substring(vm, &text, (offset, length)),
    }
}

/// About how many bytes the parts have, and whether all of those are narrow strings and integers.
#[inline(always)]
fn measure(parts: &[Value]) -> (usize, bool) {
    parts.iter().fold((0, true), |(length, is_narrow), part| match part {
        Value::Str(text) | Value::Numified(text) => (length + text.len(), is_narrow & !text.is_utf8()),
        Value::Int(number) => (length + most_digits(*number), is_narrow),
        _ => (length + 12, false),
    })
}

#[inline(always)]
fn write_narrow(parts: &[Value], writer: &mut keshi_runtime::string::Writer) {
    for part in parts {
        match part {
            Value::Int(number) => writer.push(itoa::Buffer::new().format(*number).as_bytes()),
            text => writer.push(text.as_str().map_or(&[], Str::bytes)),
        }
    }
}

/// Joins strings, numbers and booleans. It declines a long result, which the handler may make in place.
///
/// # Safety
/// There are that many.
pub unsafe extern "C" fn concat(parts: *const Value, count: usize) -> Option<Str> {
    const LONG: usize = 2048;
    // SAFETY: as the caller promises.
    let parts = unsafe { std::slice::from_raw_parts(parts, count) };
    match measure(parts) {
        (LONG.., _) => None,
        (length, true) => Some(Str::written(
            length,
            #[inline(always)]
            |writer| write_narrow(parts, writer),
        )),
        (length, false) => {
            let is_utf8 = parts.iter().any(|part| part.as_str().is_some_and(Str::is_utf8));
            let mut text = Str::with_capacity(length, is_utf8);
            parts.iter().for_each(|part| ops::push_plain(&mut text, part));
            Some(text)
        }
    }
}

/// Appends the same kinds of value to a slot that owns a string, or is undefined.
///
/// # Safety
/// There are that many.
pub unsafe extern "C" fn append(slot: &mut Value, parts: *const Value, count: usize) {
    // SAFETY: as the caller promises.
    let parts = unsafe { std::slice::from_raw_parts(parts, count) };
    // A part may be the slot's own string, which must then outlast the change.
    let own = slot.as_str().filter(|own| parts.iter().any(|part| part.as_str().is_some_and(|part| part.same(own))));
    let _held = own.cloned();
    if !matches!(slot, Value::Str(_)) {
        slot.overwrite(slot.plain_str().into());
    }
    match (slot, measure(parts)) {
        (Value::Str(text), (length, true)) if !text.is_utf8() => text.write_more(
            length,
            #[inline(always)]
            |writer| write_narrow(parts, writer),
        ),
        (Value::Str(text), _) => parts.iter().for_each(|part| ops::push_plain(text, part)),
        _ => {}
    }
}
