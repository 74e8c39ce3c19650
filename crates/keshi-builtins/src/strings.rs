//! `join`, `reverse`, `index`, `chomp`, `chr` and the other functions of whole strings.

use crate::math::number_for_integer;
use keshi_regex::unicode;
use keshi_runtime::{Number, Scalar, Str, Value, flag, number};
use keshi_syntax::pragmas::hint;
use keshi_text::{utf8, walk};
use keshi_vm::{Category, Context, Result, Vm, uses_locale};

pub(crate) fn join(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (separator, items) = match arguments {
        [_, only] => return Ok(vm.to_characters(only)?.into()),
        [separator, items @ ..] if !items.is_empty() => (vm.to_characters(separator)?, items),
        [separator, ..] => return vm.to_str(separator).map(|_| vm.empty_string().into()),
        [] => return Ok(vm.empty_string().into()),
    };
    if let Some(joined) = join_plainly(vm, &separator, items) {
        return Ok(joined.into());
    }
    let size = items.iter().map(|item| item.as_str().map_or(8, Str::len) + separator.len()).sum::<usize>();
    let mut joined = Str::with_byte_capacity(size);
    for (index, item) in items.iter().enumerate() {
        if index > 0 && !separator.is_empty() {
            joined.push(&separator);
        }
        match item {
            Value::Str(text) | Value::Numified(text) if !text.is_utf8() || joined.is_utf8() => joined.push(text),
            Value::Int(number) => joined.push_bytes(itoa::Buffer::new().format(*number).as_bytes()),
            Value::Undef => return join_late(vm, joined, &separator, &items[index..]),
            _ if item.is_reference() => return join_late(vm, joined, &separator, &items[index..]),
            _ => joined.push(&vm.to_characters(item)?),
        }
    }
    Ok(joined.into())
}

/// `join` for strings that all have one encoding, and integers.
#[inline(always)]
fn join_plainly(vm: &Vm, separator: &Str, items: &[Value]) -> Option<Str> {
    let is_utf8 = items[0].as_str().is_some_and(Str::is_utf8);
    let fits = separator.is_utf8() == is_utf8 || is_utf8 && separator.bytes().is_ascii();
    let start = (fits && !(is_utf8 && vm.has_hint(hint::BYTES))).then(|| separator.len() * (items.len() - 1))?;
    let size = items.iter().try_fold(start, |size, item| match item {
        Value::Str(text) | Value::Numified(text) if text.is_utf8() == is_utf8 => Some(size + text.len()),
        Value::Int(number) => Some(size + number::most_digits(*number)),
        _ => None,
    })?;
    let mut joined = Str::written(
        size,
        #[inline(always)]
        |writer| {
            let mut before = &[][..];
            for item in items {
                writer.push(std::mem::replace(&mut before, separator.bytes()));
                match item {
                    Value::Int(number) => writer.push(itoa::Buffer::new().format(*number).as_bytes()),
                    text => writer.push(text.as_str().map_or(&[], Str::bytes)),
                }
            }
        },
    );
    joined.set_utf8(is_utf8);
    Some(joined)
}

pub(crate) fn reverse(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    if context == Context::List {
        return vm
            .list(arguments.iter().rev().map(|item| if let Value::Hole = item { Value::Undef } else { item.clone() }));
    }
    let mut text = vm.empty_string();
    for item in arguments {
        let part = vm.to_characters(item)?;
        if arguments.len() == 1 { text = part } else { text.push(&part) }
    }
    let mut reversed = Str::with_capacity(text.len(), text.is_utf8());
    reversed.push(&text);
    let bytes = reversed.bytes_mut();
    bytes.reverse();
    // Each character of several bytes is now the wrong way round.
    let mut at = if text.is_utf8() { 0 } else { bytes.len() };
    while at < bytes.len() {
        if bytes[at..].first_chunk::<8>().is_some_and(|run| run.is_ascii()) {
            at += 8;
            continue;
        }
        let start = at;
        while utf8::is_continuation(bytes[at]) && at + 1 < bytes.len() {
            at += 1;
        }
        match at - start {
            0 => {}
            1 | 2 => bytes.swap(start, at),
            _ => bytes[start..=at].reverse(),
        }
        at += 1;
    }
    Ok(reversed.into())
}

pub(crate) fn index(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    find_text(vm, arguments, Occurrence::First)
}

pub(crate) fn rindex(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    find_text(vm, arguments, Occurrence::Last)
}

pub(crate) fn chomp(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if let Some(removed) = crate::shortcuts::chomp(vm, arguments) {
        return Ok(removed);
    }
    let separator = vm.record_separator();
    if !separator.is_defined() || separator.is_reference() {
        return Ok(Value::Int(0));
    }

    let separator = vm.to_str(&separator)?;
    let mut removed = 0;
    for argument in arguments {
        let scalar = vm.modifiable(argument)?;
        vm.check_writable(scalar)?;
        let mut text = own_string(vm, argument)?;
        let mut ending = separator.clone();
        if ending.is_utf8() != text.is_utf8() && !ending.bytes().is_ascii() {
            if text.is_utf8() {
                ending.upgrade();
            } else if !ending.downgrade() {
                continue;
            }
        }
        let length = match ending.bytes() {
            [] => text.bytes().iter().rev().take_while(|byte| **byte == b'\n').count(),
            [last] => usize::from(text.bytes().last() == Some(last)),
            bytes => bytes.len() * usize::from(text.bytes().ends_with(bytes)),
        };
        if length > 0 {
            removed += if ending.is_empty() { length } else { ending.char_count() };
            release(scalar);
            text.resize(text.len() - length);
            vm.set_scalar(scalar, vm.taint_if_seen(text.into()))?;
        }
    }
    Ok(removed.into())
}

pub(crate) fn chop(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if let [Value::Cell(only)] = arguments
        && !vm.is_tainting()
        && let Some(last) = only.edit_text(|text| chop_last(vm, text))
    {
        return Ok(last.into());
    }
    let mut last = vm.empty_string();
    for argument in arguments {
        let scalar = vm.modifiable(argument)?;
        vm.check_writable(scalar)?;
        let mut text = own_string(vm, argument)?;
        last = vm.empty_string();
        if !text.is_empty() {
            release(scalar);
            last = chop_last(vm, &mut text).unwrap_or(last);
            vm.set_scalar(scalar, vm.taint_if_seen(text.into()))?;
        }
    }
    Ok(last.into())
}

#[inline]
fn chop_last(vm: &mut Vm, text: &mut Str) -> Option<Str> {
    let utf8 = text.is_utf8() && !vm.has_hint(hint::BYTES);
    let start = (!text.is_empty()).then(|| walk::previous_boundary(text.bytes(), text.len(), utf8))?;
    let last = vm.string(&text.bytes()[start..], utf8);
    if start + 1 == text.len() {
        text.drop_last_byte()
    } else {
        text.resize(start)
    }
    Some(last)
}

pub(crate) fn chr(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let number = number_for_integer(vm, &arguments[0])?;
    let code = match number {
        Number::Int(code @ 0..256) => code as u64,
        Number::Float(float) if !float.is_finite() => {
            return Err(vm.error(format!("Cannot chr {}", Value::Float(float).plain_str())));
        }
        _ if vm.has_hint(hint::BYTES) => number.to_unsigned() & 0xff,
        _ if number.to_float() < 0.0 => {
            vm.warn(Category::Utf8, format!("Invalid negative number ({}) in chr", Value::from(number).plain_str()))?;
            0xfffd
        }
        _ => number.to_unsigned(),
    };
    if let Ok(byte) = u8::try_from(code) {
        return Ok(vm.character(byte).into());
    } else if code > i64::MAX as u64 {
        return Err(vm.error(utf8::too_large(code)));
    }
    Ok(utf8::with_encoded(code, Str::from_utf8).into())
}

pub(crate) fn quotemeta(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let text = vm.to_characters(&arguments[0])?;
    let (bytes, utf8) = (text.bytes(), text.is_utf8());
    let is_unicode = !bytes.is_ascii() && (utf8 || vm.has_hint(hint::UNICODE_STRINGS) && !vm.has_hint(hint::BYTES));
    let in_locale = !bytes.is_ascii() && vm.pragmas().is_some_and(uses_locale);
    let mut quoted = Vec::with_capacity(2 * bytes.len());
    let mut at = 0;
    while at < bytes.len() {
        if let byte @ ..0x80 = bytes[at] {
            if !byte.is_ascii_alphanumeric() && byte != b'_' {
                quoted.push(b'\\');
            }
            quoted.push(byte);
            at += 1;
            continue;
        }
        let (code, next) = walk::decode(bytes, at, utf8);
        if code >= 0x80 && (!is_unicode || in_locale && code < 0x100) || unicode::needs_quoting(code) {
            quoted.push(b'\\');
        }
        bytes[at..next].iter().for_each(|byte| quoted.push(*byte));
        at = next;
    }
    Ok(Str::new(&quoted, utf8).into())
}

pub(crate) fn study(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let value = vm.fetch(&arguments[0])?;
    let text = vm.to_str(&value)?;
    Ok((value.as_str().is_some() && !text.is_empty() && !text.is_utf8()).into())
}

/// Goes on from an item whose conversion may run code, and so change the variables among the rest.
#[cold]
fn join_late(vm: &mut Vm, mut joined: Str, separator: &Str, items: &[Value]) -> Result<Value> {
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            joined.push(separator);
        }
        let present = vm.present_value(item).filter(Value::is_defined);
        joined.push(&vm.to_characters(present.as_ref().unwrap_or(item))?);
    }
    Ok(joined.into())
}

/// Which of the places where a string occurs is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occurrence {
    First,
    Last,
}

impl Occurrence {
    /// The offset in bytes. `from` and `wanted_length` count characters, which `byte_offset` converts.
    #[inline(always)]
    pub(crate) fn find(
        self,
        text: &[u8],
        wanted: &[u8],
        from: Option<i64>,
        wanted_length: impl Fn() -> usize,
        byte_offset: impl Fn(usize) -> usize,
    ) -> Option<usize> {
        let place = |index: i64| byte_offset(index.max(0) as usize).min(text.len());
        if self == Occurrence::Last {
            let end = from.map_or(text.len(), |from| place(from.saturating_add(wanted_length() as i64)));
            return last_occurrence(&text[..end], wanted);
        }
        let start = from.map_or(0, place);
        first_occurrence(&text[start..], wanted).map(|found| start + found)
    }
}

fn find_text(vm: &mut Vm, arguments: &[Value], occurrence: Occurrence) -> Result<Value> {
    let from = arguments.get(2).map(|from| vm.to_int(from)).transpose()?;
    let (text, mut wanted) = (vm.to_str(&arguments[0])?, vm.to_characters(&arguments[1])?);
    let is_utf8 = text.is_utf8() && !vm.has_hint(hint::BYTES);
    if wanted.is_utf8() != is_utf8 && !wanted.bytes().is_ascii() {
        if is_utf8 {
            wanted.upgrade();
        } else if !wanted.downgrade() {
            return Ok(Value::Int(-1));
        }
    }
    let byte_offset = |index: usize| if is_utf8 { text.byte_offset(index) } else { index };
    let found = occurrence.find(text.bytes(), wanted.bytes(), from, || wanted.char_count(), byte_offset);
    Ok(Value::Int(found.map_or(-1, |found| if is_utf8 { text.char_offset(found) } else { found } as i64)))
}

/// A full search takes long to set up, so this many places that have one right byte are tried first.
const QUICK_TRIES: usize = 4;

fn first_occurrence(text: &[u8], wanted: &[u8]) -> Option<usize> {
    let Some(first) = wanted.first() else { return Some(0) };
    let mut from = 0;
    for _ in 0..QUICK_TRIES {
        from += memchr::memchr(*first, &text[from..])?;
        if wanted.len() == 1 || text[from..].starts_with(wanted) {
            return Some(from);
        }
        from += 1;
    }
    memchr::memmem::find(&text[from..], wanted).map(|found| from + found)
}

fn last_occurrence(mut text: &[u8], wanted: &[u8]) -> Option<usize> {
    let Some(last) = wanted.last() else { return Some(text.len()) };
    if text.len() <= wanted.len() {
        return (text == wanted).then_some(0);
    }
    for _ in 0..QUICK_TRIES {
        let end = memchr::memrchr(*last, text)?;
        if wanted.len() == 1 || text[..=end].ends_with(wanted) {
            return Some(end + 1 - wanted.len());
        }
        text = &text[..end];
    }
    memchr::memmem::rfind(text, wanted)
}

/// The string in one of several scalars that are to be changed, each of which keeps its own taint.
fn own_string(vm: &mut Vm, argument: &Value) -> Result<Str> {
    vm.start_taint_step();
    vm.to_str(argument)
}

/// Empties a plain scalar that is about to get its string back, so that the string can change in place.
#[inline]
pub(super) fn release(scalar: &Scalar) {
    if !scalar.has(flag::MAGIC | flag::READ_ONLY) {
        scalar.replace(Value::Undef).discard();
    }
}

/// Changes the string in a scalar, in place if it can, and forgets its `pos`.
#[inline]
pub(crate) fn edit_string<T>(vm: &mut Vm, scalar: &Scalar, edit: impl FnOnce(&mut Str) -> T) -> Result<T> {
    if !scalar.has(flag::MAGIC | flag::READ_ONLY | flag::WATCHED | flag::WEAK) {
        match scalar.replace(Value::Undef) {
            Value::Str(mut text) | Value::Numified(mut text) => {
                let result = edit(&mut text);
                scalar.set(text.into());
                return Ok(result);
            }
            other => drop(scalar.replace(other)),
        }
    }
    let value = vm.get_scalar(scalar)?;
    let mut text = vm.to_str(&value)?;
    let result = edit(&mut text);
    vm.set_scalar(scalar, vm.taint_if_seen(text.into())).map(|()| result)
}
