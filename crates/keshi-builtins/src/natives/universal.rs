//! The methods that every class inherits. See `perldoc UNIVERSAL`.

use keshi_runtime::{Package, Value};
use keshi_vm::{Category, Context, LIST, Result, Vm};
use std::rc::Rc;

pub(super) fn register(vm: &mut Vm) {
    // With this, freeing a pattern never reaches an `AUTOLOAD`.
    vm.define_constant("Regexp::DESTROY", Value::Undef);
    let parents = ["IO::Handle", "IO::Seekable", "Exporter"].map(|name| Value::from(vm.package(name).name.clone()));
    vm.glob("IO::File::ISA").array().extend(parents);
    vm.define_natives(
        "UNIVERSAL",
        &[
            ("isa", isa),
            ("can", can),
            ("DOES", does),
            ("VERSION", super::version::check_version),
            ("import", |vm, arguments, _| missing_import(vm, arguments, "import")),
            ("unimport", |vm, arguments, _| missing_import(vm, arguments, "unimport")),
        ],
    );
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

fn isa(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.check_usage(arguments, 2..=2, "UNIVERSAL::isa(reference, kind)")?;
    if !is_invocant(&arguments[0]) {
        return Ok(Value::Undef);
    }
    let kind = vm.to_str(&arguments[1])?;
    if arguments[0].reference_type().is_some_and(|name| name.as_bytes() == kind.bytes()) {
        return Ok(Value::True);
    }
    let class = class_of(vm, &arguments[0]);
    if class.is_none() && arguments[0].is_reference() {
        return Ok(Value::False);
    }
    let class = class.unwrap_or_else(|| vm.package("UNIVERSAL"));
    vm.inherits(&class, &kind).map(Value::from)
}

fn can(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.check_usage(arguments, 2..=2, "UNIVERSAL::can(object-ref, method)")?;
    let invocant = &arguments[0];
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
    let name = vm.to_str(&arguments[1])?;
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

fn does(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.check_usage(arguments, 2..=2, "invocant->DOES(kind)")?;
    let (invocant, role) = (&arguments[0], vm.to_str(&arguments[1])?);
    if !is_invocant(invocant) {
        return Ok(Value::False);
    }
    if invocant.is_reference() && !invocant.is_blessed() && vm.as_handle(invocant).is_none() {
        return Err(vm.error("Can't call method \"DOES\" on unblessed reference"));
    }
    if class_of(vm, invocant).map_or_else(|| invocant.plain_str(), |class| class.name.clone()) == role {
        return Ok(Value::True);
    }
    let result = vm.call_method("isa", arguments, Context::Scalar)?;
    vm.is_true(&result).map(Value::from)
}

/// A class without an `import` may be used, but arguments for it are probably a mistake.
fn missing_import(vm: &mut Vm, arguments: &[Value], method: &str) -> Result<Value> {
    if let [class, first, rest @ ..] = arguments {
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
    Ok(LIST)
}
