//! Encode's encoding objects and their methods.

use super::check::Check;
use super::{convert, store_rest};
use keshi_runtime::encoding::Encoding;
use keshi_runtime::{Scalar, Str, Value};
use keshi_vm::native::{FromValue, Native};
use keshi_vm::{Context, Extension, Result, Vm, native};

pub const CONVERSIONS: &[Native] = &[ENCODE, DECODE];
pub const QUESTIONS: &[Native] = &[NAME, RENEW, RENEWED, NEEDS_LINES, PERLIO_OK];

pub fn define_encodings(vm: &mut Vm, names: impl IntoIterator<Item = &'static str>) -> Result<()> {
    let define = vm.to_code(&"Encode::define_encoding".into())?;
    for name in names {
        let object = crate::blessed(vm, Value::ScalarRef(Scalar::new(name.into())), "Encode::XS")?;
        vm.call(&define, &[object, name.into()], Context::Void)?;
    }
    Ok(())
}

/// The encoding that an object stands for.
struct Object(Encoding);

/// The last few encodings that were found by name, which takes longer than converting a short string.
#[derive(Default)]
struct Recent(Vec<(Str, Encoding)>);

keshi_runtime::holders! { Recent {} }

impl Extension for Recent {
    fn forget_process(&mut self) {
        self.0.clear();
    }
}

impl FromValue for Object {
    fn from_value(vm: &mut Vm, object: &Value) -> Result<Object> {
        let name = match vm.fetch(object)? {
            Value::ScalarRef(name) => name.get(),
            Value::HashRef(fields) => fields.get_named("Name").unwrap_or_default(),
            _ => Value::Undef,
        };
        let (name, Recent(recent)) = (name.plain_str(), vm.extension());
        if let Some((_, encoding)) = recent.iter().find(|known| known.0 == name) {
            return Ok(Object(encoding.clone()));
        }
        let Some(encoding) = Encoding::find(name.bytes()) else { return Err(vm.error("Not an XS version of Encode")) };
        recent.truncate(7);
        recent.insert(0, (name, encoding.clone()));
        Ok(Object(encoding))
    }
}

#[native]
fn name(Object(encoding): Object) -> Value {
    encoding.name().into()
}

#[native]
fn renew(object: Value) -> Value {
    object
}

#[native]
fn renewed() -> i64 {
    0
}

#[native]
fn needs_lines() -> bool {
    false
}

#[native]
fn perlio_ok() -> bool {
    true
}

#[native(aliases)]
fn encode(vm: &mut Vm, Object(encoding): Object, string: &Value, check: &Value) -> Result<Value> {
    apply(vm, convert::encode, &encoding, string, check)
}

#[native(aliases)]
fn decode(vm: &mut Vm, Object(encoding): Object, octets: &Value, check: &Value) -> Result<Value> {
    apply(vm, convert::decode, &encoding, octets, check)
}

type Conversion = fn(&mut Vm, &Encoding, Str, &Check) -> Result<(Str, Str)>;

fn apply(vm: &mut Vm, conversion: Conversion, encoding: &Encoding, variable: &Value, check: &Value) -> Result<Value> {
    let (source, check) = (vm.fetch(variable)?, Check::new(vm, check)?);
    if !source.is_defined() {
        return Ok(Value::Undef);
    }
    let (is_tainted, source) = (source.is_tainted(), vm.to_str(&source)?);
    let (result, rest) = conversion(vm, encoding, source, &check)?;
    if check.changes_source() {
        store_rest(vm, variable, rest.into())?;
    }
    Ok(if is_tainted { vm.tainted(result.into()) } else { result.into() })
}
