//! The methods that every class inherits. See `perldoc UNIVERSAL`.

use super::version::CHECK_VERSION;
use keshi_runtime::{Package, Value};
use keshi_vm::native::Rest;
use keshi_vm::{Category, Context, Result, Vm, native};
use std::rc::Rc;

pub(super) fn register(vm: &mut Vm) {
    // With this, freeing a pattern never reaches an `AUTOLOAD`.
    vm.define_constant("Regexp::DESTROY", Value::Undef);
    let parents = ["IO::Handle", "IO::Seekable", "Exporter"].map(|name| Value::from(vm.package(name).name.clone()));
    vm.glob("IO::File::ISA").array().extend(parents);
    vm.define_subs("UNIVERSAL", &[ISA, CAN, DOES, CHECK_VERSION, IMPORT, UNIMPORT]);
}

fn is_invocant(value: &Value) -> bool {
    value.is_defined() && !value.as_str().is_some_and(|name| name.is_empty())
}

/// The class of an object, or the one that a string names.
#[inline]
pub(super) fn class_of(vm: &mut Vm, value: &Value) -> Option<Rc<Package>> {
    match value.referent() {
        Some(object) => object.class(),
        None => vm.find_package(&value.plain_str().text()),
    }
}

#[native(usage = "UNIVERSAL::isa(reference, kind)", shortcut = crate::shortcuts::isa)]
fn isa(vm: &mut Vm, invocant: &Value, kind: &Value) -> Result<Value> {
    if !is_invocant(invocant) {
        return Ok(Value::Undef);
    }
    let kind = vm.to_str(kind)?;
    if invocant.reference_type().is_some_and(|name| name.as_bytes() == kind.bytes()) {
        return Ok(Value::True);
    }
    let class = class_of(vm, invocant);
    if class.is_none() && invocant.is_reference() {
        return Ok(Value::False);
    }
    let class = class.unwrap_or_else(|| vm.package("UNIVERSAL"));
    vm.inherits(&class, &kind).map(Value::from)
}

#[native(usage = "UNIVERSAL::can(object-ref, method)")]
fn can(vm: &mut Vm, invocant: &Value, method: &Value) -> Result<Value> {
    if !is_invocant(invocant) {
        return Ok(Value::Undef);
    }
    let class = match class_of(vm, invocant) {
        None if invocant.is_reference() || matches!(invocant, Value::Glob(_)) => {
            vm.as_handle(invocant).and_then(|target| target.io?.class())
        }
        None => vm.to_handle(invocant)?.io.and_then(|io| io.class()).or_else(|| Some(vm.package("UNIVERSAL"))),
        class => class,
    };
    let Some(class) = class else { return Ok(Value::Undef) };
    let name = vm.to_str(method)?;
    let name = name.text();
    let method = match name.contains(':').then(|| name.rsplit_once("::")).flatten() {
        None => vm.search_for_method(&class, &name, 0)?,
        Some((start, name)) => {
            let (start, skip) = match start.strip_suffix("::SUPER") {
                _ if start == "SUPER" => (vm.place().site.package.to_string(), 1),
                Some(start) => (start.into(), 1),
                None => (start.into(), 0),
            };
            let Some(start) = vm.find_package(&start) else { return Ok(Value::Undef) };
            vm.search_for_method(&start, name, skip)?
        }
    };
    Ok(method.into())
}

#[native(name = "DOES", usage = "invocant->DOES(kind)")]
fn does(vm: &mut Vm, invocant: &Value, kind: &Value) -> Result<Value> {
    let role = vm.to_str(kind)?;
    if !is_invocant(invocant) {
        return Ok(Value::False);
    }
    if invocant.is_reference() && !invocant.is_blessed() && vm.as_handle(invocant).is_none() {
        return Err(vm.error("Can't call method \"DOES\" on unblessed reference"));
    }
    if class_of(vm, invocant).map_or_else(|| invocant.plain_str(), |class| class.name.clone()) == role {
        return Ok(Value::True);
    }
    let result = vm.call_method("isa", &[invocant.clone(), kind.clone()], Context::Scalar)?;
    vm.is_true(&result).map(Value::from)
}

#[native]
fn import(vm: &mut Vm, class: &Value, arguments: Rest<'_>) -> Result<()> {
    missing_import(vm, class, arguments, "import")
}

#[native]
fn unimport(vm: &mut Vm, class: &Value, arguments: Rest<'_>) -> Result<()> {
    missing_import(vm, class, arguments, "unimport")
}

/// A class without an `import` may be used, but arguments for it are probably a mistake.
fn missing_import(vm: &mut Vm, class: &Value, arguments: &[Value], method: &str) -> Result<()> {
    if let [first, rest @ ..] = arguments {
        let (class, first, more) = (class.plain_str(), first.plain_str(), if rest.is_empty() { "" } else { " ..." });
        if class.bytes() == b"UNIVERSAL" {
            return Err(vm.error("UNIVERSAL does not export anything"));
        } else if class.bytes() != b"_charnames" {
            let message = format!(
                "Attempt to call missing {method} method with arguments (\"{first}\"{more}) via package \"{class}\" \
                 (Perhaps you forgot to load the package?)"
            );
            vm.warn_by_default(Category::MissingImport, message)?;
        }
    }
    Ok(())
}
