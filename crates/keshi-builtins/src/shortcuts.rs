//! The usual cases of the functions that programs call most. See [`Shortcut`].

use crate::strings::Occurrence;
use keshi_runtime::{Str, Value, flag};
use keshi_text::case::Case;
use keshi_vm::{Builtin, Shortcut, Vm};

pub(crate) fn of(function: Builtin) -> Option<Shortcut> {
    Some(match function {
        Builtin::Bless => bless,
        Builtin::Chomp => chomp,
        Builtin::Chr => chr,
        Builtin::Index => |_, arguments| search(arguments, Occurrence::First),
        Builtin::Rindex => |_, arguments| search(arguments, Occurrence::Last),
        Builtin::Lc => |_, arguments| map_case(arguments, Case::Lower, usize::MAX),
        Builtin::Uc => |_, arguments| map_case(arguments, Case::Upper, usize::MAX),
        Builtin::Lcfirst => |_, arguments| map_case(arguments, Case::Lower, 1),
        Builtin::Ucfirst => |_, arguments| map_case(arguments, Case::Upper, 1),
        Builtin::Unshift => unshift,
        Builtin::Vec => crate::substring::plain_vec,
        _ => return None,
    })
}

fn bless(vm: &mut Vm, arguments: &[Value]) -> Option<Value> {
    let [reference, Value::Str(class), ..] = arguments else { return None };
    vm.bless_plainly(reference.referent()?, class).map(|()| reference.clone())
}

pub(crate) fn chomp(vm: &mut Vm, arguments: &[Value]) -> Option<Value> {
    let ([Value::Cell(line)], Value::Str(ending)) = (arguments, vm.record_separator()) else { return None };
    let [last @ ..0x80] = *ending.bytes() else { return None };
    line.chomp(last).map(|has_ending| Value::Int(has_ending.into()))
}

fn chr(vm: &mut Vm, arguments: &[Value]) -> Option<Value> {
    let [Value::Int(code)] = *arguments else { return None };
    Some(vm.character(code.try_into().ok()?).into())
}

fn narrow(value: &Value) -> Option<&[u8]> {
    value.as_str().filter(|text| !text.is_utf8()).map(Str::bytes)
}

#[inline(always)]
fn search(arguments: &[Value], occurrence: Occurrence) -> Option<Value> {
    let (text, wanted, from) = match arguments {
        [text, wanted] => (narrow(text)?, narrow(wanted)?, None),
        [text, wanted, Value::Int(from)] => (narrow(text)?, narrow(wanted)?, Some(*from)),
        _ => return None,
    };
    Some(Value::Int(
        occurrence.find(text, wanted, from, || wanted.len(), |index| index).map_or(-1, |found| found as i64),
    ))
}

/// Of at most `count` characters.
#[inline(always)]
fn map_case(arguments: &[Value], case: Case, count: usize) -> Option<Value> {
    let text = arguments.first()?.as_str()?;
    let part = Some(&text.bytes()[..count.min(text.len())]).filter(|part| part.is_ascii())?;
    let changes = if matches!(case, Case::Lower) { u8::is_ascii_uppercase } else { u8::is_ascii_lowercase };
    if !part.iter().any(changes) {
        return Some(text.clone().into());
    }
    let mut mapped = text.slice(0, text.len());
    case.map_ascii(&mut mapped.bytes_mut()[..part.len()]);
    Some(mapped.into())
}

fn unshift(_: &mut Vm, arguments: &[Value]) -> Option<Value> {
    let [Value::ArrayRef(array), only] = arguments else { return None };
    (!array.has(flag::SLOW_WRITE) && !matches!(only, Value::Cell(_))).then(|| array.unshift(only.clone()))?;
    Some(array.len().into())
}

pub(crate) fn isa(vm: &mut Vm, arguments: &[Value]) -> Option<Value> {
    let [invocant, Value::Str(kind)] = arguments else { return None };
    if invocant.reference_type()?.as_bytes() == kind.bytes() {
        return Some(Value::True);
    }
    invocant.referent()?.class().map_or(Some(false), |class| vm.is_known_to_inherit(&class, kind)).map(Value::from)
}

pub(crate) fn is_utf8(_: &mut Vm, arguments: &[Value]) -> Option<Value> {
    match arguments {
        [Value::Str(text) | Value::Numified(text)] => Some(text.is_utf8().into()),
        [Value::Int(_) | Value::Float(_) | Value::Undef] => Some(Value::False),
        _ => None,
    }
}
