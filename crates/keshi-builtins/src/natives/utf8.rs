//! The `utf8::` functions, which exist without `use utf8`.

use keshi_runtime::{Position, Str, Value, flag, utf8};
use keshi_vm::native::Given;
use keshi_vm::{Result, Vm, native};

pub(super) fn register(vm: &mut Vm) {
    vm.define_subs("utf8", &[IS_UTF8, VALID, NATIVE_TO_UNICODE, UNICODE_TO_NATIVE, UPGRADE, DOWNGRADE, ENCODE, DECODE]);
}

#[native(usage = "utf8::is_utf8(sv)", shortcut = crate::shortcuts::is_utf8)]
fn is_utf8(string: &Value) -> bool {
    flagged(string).is_some()
}

#[native(usage = "utf8::valid(sv)")]
fn valid(string: &Value) -> bool {
    flagged(string).is_none_or(|text| is_well_formed(text.bytes()))
}

#[native(usage = "utf8::native_to_unicode(sv)")]
fn native_to_unicode(code_point: u64) -> u64 {
    code_point
}

#[native(usage = "utf8::unicode_to_native(sv)")]
fn unicode_to_native(code_point: u64) -> u64 {
    code_point
}

fn flagged(value: &Value) -> Option<Str> {
    (value.is_defined() && !value.is_reference()).then(|| value.plain_str()).filter(Str::is_utf8)
}

fn is_well_formed(mut bytes: &[u8]) -> bool {
    // Only the longest form, for characters past 32 bits, is beyond `utf8::is_valid`.
    while let Some(start) = memchr::memchr(0xff, bytes) {
        match utf8::decode(&bytes[start..]) {
            Some((1.., length)) if utf8::is_valid(&bytes[..start]) => bytes = &bytes[start + length..],
            _ => return false,
        }
    }
    utf8::is_valid(bytes)
}

/// Changes how a scalar's characters are stored, which is no assignment: it works on a constant, and keeps `pos`.
fn recode<T>(vm: &mut Vm, target: &Value, change: impl FnOnce(&mut Str) -> T) -> Result<Option<T>> {
    let scalar = vm.modifiable(target)?;
    if !scalar.has(flag::MAGIC | flag::POSITION | flag::WEAK) {
        // Taken out of the scalar, a string can change without being copied.
        let mut value = scalar.replace(Value::Undef);
        if let Value::Str(text) | Value::Numified(text) = &mut value {
            let result = change(text);
            scalar.replace(value);
            return Ok(Some(result));
        }
        scalar.replace(value);
    }
    let value = vm.fetch(target)?;
    if !value.is_defined() {
        return Ok(None);
    }
    let is_pattern = matches!(&value, Value::Rich(rich) if matches!(rich.detail, keshi_runtime::Detail::Pattern(_)));
    let mut text = vm.to_str(&value)?;
    let (was_utf8, position) =
        (text.is_utf8(), scalar.position().map(|position| (text.char_offset(position.offset), position)));
    let result = change(&mut text);
    if text.is_utf8() != was_utf8
        && !is_pattern
        && !scalar.has(flag::MAGIC)
        && (value.as_str().is_some() || !scalar.has(flag::READ_ONLY))
    {
        scalar.set_position(position.map(|(index, position)| Position { offset: text.byte_offset(index), ..position }));
        scalar.replace(if matches!(value, Value::Numified(_)) { Value::Numified(text) } else { text.into() });
    }
    Ok(Some(result))
}

#[native(usage = "utf8::upgrade(sv)", aliases)]
fn upgrade(vm: &mut Vm, string: &Value) -> Result<Option<usize>> {
    recode(vm, string, |text| {
        text.upgrade();
        text.len()
    })
}

#[native(usage = "utf8::downgrade(sv, failok=0)", aliases)]
fn downgrade(vm: &mut Vm, string: &Value, Given(fail_ok): Given<&Value>) -> Result<bool> {
    let fits = recode(vm, string, Str::downgrade)?.unwrap_or(true);
    if !fits && !fail_ok.map_or(Ok(false), |may_fail| vm.is_true(may_fail))? {
        return Err(vm.error("Wide character in subroutine entry"));
    }
    Ok(fits)
}

#[native(usage = "utf8::encode(sv)", aliases)]
fn encode(vm: &mut Vm, string: &Value) -> Result<()> {
    let scalar = vm.modifiable(string)?;
    crate::strings::edit_string(vm, scalar, |text| {
        if text.is_utf8() || !text.bytes().is_ascii() {
            text.upgrade();
            text.set_utf8(false);
        }
    })
}

#[native(usage = "utf8::decode(sv)", aliases)]
fn decode(vm: &mut Vm, string: &Value) -> Result<bool> {
    let scalar = vm.modifiable(string)?;
    crate::strings::edit_string(vm, scalar, |text| {
        let is_valid = text.downgrade() && is_well_formed(text.bytes());
        if is_valid && !text.bytes().is_ascii() {
            text.set_utf8(true);
        }
        is_valid
    })
}
