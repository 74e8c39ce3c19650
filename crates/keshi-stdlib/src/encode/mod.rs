//! The native half of Encode: the functions that take an encoding by name, and those on the UTF-8 flag.

mod check;
mod convert;
mod objects;

use check::Check;
use keshi_runtime::encoding::Encoding;
use keshi_runtime::{Scalar, Str, Value, flag};
use keshi_vm::native::FromValue;
use keshi_vm::{Context, Result, Vm, native};
use objects::define_encodings;

pub fn install(vm: &mut Vm) -> Result<()> {
    crate::define_constants(vm, "Encode", check::CONSTANTS);
    vm.define_subs("Encode", &[ON_BOOT, ENCODE, DECODE, FROM_TO, ENCODE_UTF8, DECODE_UTF8, IS_UTF8, UTF8_ON, UTF8_OFF]);
    vm.define_subs("Encode::XS", objects::QUESTIONS);
    vm.define_subs("Encode::XS", objects::CONVERSIONS);
    vm.define_subs("Encode::utf8", objects::CONVERSIONS);
    Ok(())
}

pub fn install_unicode(vm: &mut Vm) -> Result<()> {
    vm.define_subs("Encode::Unicode", objects::CONVERSIONS);
    Ok(())
}

/// For Encode::Byte, Encode::JP and the like: defines the encodings that Encode expects of the loading package.
pub fn install_tables(vm: &mut Vm) -> Result<()> {
    let (package, owners) = (vm.place().site.package.clone(), vm.glob("Encode::ExtModule").hash());
    let is_owned = |name: &&str| owners.get_named(name).is_some_and(|owner| owner.plain_str().text() == *package);
    define_encodings(vm, Encoding::table_names().filter(is_owned))
}

#[native(name = "onBOOT", proto = "")]
fn on_boot(vm: &mut Vm) -> Result<()> {
    define_encodings(vm, ["ascii", "ascii-ctrl", "cp1252", "iso-8859-1", "null"])
}

/// The object of the encoding that an argument names. It may be written in Perl.
struct Named(Value);

impl FromValue for Named {
    fn from_value(vm: &mut Vm, name: &Value) -> Result<Named> {
        let name = vm.fetch(name)?;
        if !name.is_defined() {
            return Err(vm.error("Encoding name should not be undef"));
        }
        // The commonest name is an alias, which the library would look up in Perl on every call.
        let key = name
            .as_str()
            .map(|name| if name.bytes().eq_ignore_ascii_case(b"utf-8") { "utf-8-strict".into() } else { name.clone() });
        let object = match key.and_then(|key| vm.glob("Encode::Encoding").hash().get(&key)) {
            Some(object) => object,
            None => vm.call_method("getEncoding", &["Encode".into(), name.clone()], Context::Scalar)?,
        };
        if object.is_defined() {
            Ok(Named(object))
        } else {
            Err(vm.error(format!("Unknown encoding '{}'", name.plain_str())))
        }
    }
}

#[native(name = ["encode", "str2bytes"], proto = "$$;$", aliases)]
fn encode(vm: &mut Vm, encoding: Named, string: &Value, check: Value) -> Result<Value> {
    delegate(vm, encoding, "encode", string, check)
}

#[native(name = ["decode", "bytes2str"], proto = "$$;$", aliases)]
fn decode(vm: &mut Vm, encoding: Named, octets: &Value, check: Value) -> Result<Value> {
    delegate(vm, encoding, "decode", octets, check)
}

#[native(proto = "$;$", aliases)]
fn decode_utf8(vm: &mut Vm, octets: &Value, check: Value) -> Result<Value> {
    let encoding = Named::from_value(vm, &"utf8".into())?;
    decode(vm, encoding, octets, check)
}

#[native(proto = "$")]
fn encode_utf8(string: Option<Str>) -> Option<Str> {
    let mut octets = string?;
    octets.upgrade();
    octets.set_utf8(false);
    Some(octets)
}

fn delegate(vm: &mut Vm, Named(object): Named, method: &str, variable: &Value, check: Value) -> Result<Value> {
    let source = Scalar::new(vm.fetch(variable)?);
    if !source.get().is_defined() {
        return Ok(Value::Undef);
    }
    let changes_source = Check::new(vm, &check)?.changes_source();
    let check = if check.is_defined() { check } else { Value::False };
    let result = vm.call_method(method, &[object, Value::Cell(source.clone()), check], Context::Scalar)?;
    if changes_source {
        store_rest(vm, variable, source.get())?;
    }
    Ok(result)
}

fn store_rest(vm: &mut Vm, source: &Value, rest: Value) -> Result<()> {
    if matches!(source, Value::Cell(cell) if !cell.has(flag::READ_ONLY)) { vm.assign(source, rest) } else { Ok(()) }
}

#[native(proto = "$$$;$", aliases)]
fn from_to(
    vm: &mut Vm,
    variable: &Value,
    Named(from): Named,
    Named(to): Named,
    check: &Value,
) -> Result<Option<usize>> {
    let (octets, check) = (vm.fetch(variable)?, vm.fetch(check)?);
    let text = Scalar::new(vm.call_method("decode", &[from, octets], Context::Scalar)?);
    let result = vm.call_method("encode", &[to, Value::Cell(text.clone()), check.clone()], Context::Scalar)?;
    let is_complete = !Check::new(vm, &check)?.changes_source() || text.get().plain_str().is_empty();
    let length = (is_complete && result.is_defined()).then(|| result.plain_str().len());
    vm.assign(variable, result).map(|()| length)
}

#[native(proto = "$;$")]
fn is_utf8(string: &Value, check: bool) -> bool {
    let text = if let Value::Rich(rich) = string { Some(rich.text()) } else { string.as_str().cloned() };
    text.is_some_and(|text| text.is_utf8() && (!check || keshi_runtime::utf8::is_valid(text.bytes())))
}

#[native(name = "_utf8_on", proto = "$", aliases)]
fn utf8_on(vm: &mut Vm, string: &Value) -> Result<Option<bool>> {
    relabel(vm, string, |text| text.set_utf8(true))
}

#[native(name = "_utf8_off", proto = "$", aliases)]
fn utf8_off(vm: &mut Vm, string: &Value) -> Result<Option<bool>> {
    relabel(vm, string, |text| text.set_utf8(false))
}

/// Gives the flag as it was, if the variable holds a string.
fn relabel(vm: &mut Vm, variable: &Value, label: fn(&mut Str)) -> Result<Option<bool>> {
    let Some(mut text) = vm.fetch(variable)?.as_str().cloned() else { return Ok(None) };
    let was_utf8 = text.is_utf8();
    // With the variable's own copy gone, the bytes need not be copied.
    if let Value::Cell(cell) = variable
        && !cell.has(flag::MAGIC | flag::READ_ONLY)
    {
        cell.replace(Value::Undef);
    }
    label(&mut text);
    store_rest(vm, variable, text.into())?;
    Ok(Some(was_utf8))
}
