//! The `utf8::` functions, which exist without `use utf8`.

use keshi_runtime::{Position, Str, Value, flag, utf8};
use keshi_vm::{Context, Result, Vm};

pub(super) fn register(vm: &mut Vm) {
    vm.define_natives(
        "utf8",
        &[
            ("is_utf8", |vm, arguments, _| Ok(flagged(only(vm, arguments, "is_utf8")?).is_some().into())),
            ("valid", |vm, arguments, _| {
                Ok(flagged(only(vm, arguments, "valid")?).is_none_or(|text| is_well_formed(text.bytes())).into())
            }),
            ("native_to_unicode", |vm, arguments, _| same_code(vm, arguments, "native_to_unicode")),
            ("unicode_to_native", |vm, arguments, _| same_code(vm, arguments, "unicode_to_native")),
        ],
    );
    vm.define_aliasing_natives(
        "utf8",
        &[("upgrade", upgrade), ("downgrade", downgrade), ("encode", encode), ("decode", decode)],
    );
}

fn only<'a>(vm: &mut Vm, arguments: &'a [Value], name: &str) -> Result<&'a Value> {
    if let [only] = arguments { Ok(only) } else { Err(vm.error(format!("Usage: utf8::{name}(sv)"))) }
}

fn same_code(vm: &mut Vm, arguments: &[Value], name: &str) -> Result<Value> {
    let code = only(vm, arguments, name)?;
    Ok(vm.to_number(code)?.to_unsigned().into())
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
    let (scalar, value) = (vm.modifiable(target)?, vm.fetch(target)?);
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

fn upgrade(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = only(vm, arguments, "upgrade")?;
    let length = recode(vm, target, |text| {
        text.upgrade();
        text.len()
    });
    Ok(length?.into())
}

fn downgrade(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let ([target] | [target, _]) = arguments else { return Err(vm.error("Usage: utf8::downgrade(sv, failok=0)")) };
    let fits = recode(vm, target, Str::downgrade)?.unwrap_or(true);
    if !fits && !arguments.get(1).map_or(Ok(false), |may_fail| vm.is_true(may_fail))? {
        return Err(vm.error("Wide character in subroutine entry"));
    }
    Ok(fits.into())
}

fn encode(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = only(vm, arguments, "encode")?;
    let scalar = vm.modifiable(target)?;
    crate::strings::edit_string(vm, scalar, |text| {
        if text.is_utf8() || !text.bytes().is_ascii() {
            text.upgrade();
            text.set_utf8(false);
        }
    })?;
    Ok(keshi_vm::LIST)
}

fn decode(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let target = only(vm, arguments, "decode")?;
    let scalar = vm.modifiable(target)?;
    let is_valid = crate::strings::edit_string(vm, scalar, |text| {
        let is_valid = text.downgrade() && is_well_formed(text.bytes());
        if is_valid && !text.bytes().is_ascii() {
            text.set_utf8(true);
        }
        is_valid
    });
    Ok(is_valid?.into())
}
