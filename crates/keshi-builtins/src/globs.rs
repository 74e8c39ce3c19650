//! Functions that stand for the syntax of globs: copying one, assigning to it and reaching its slots.

use keshi_runtime::{Code, Glob, Ptr, Scalar, Value};
use keshi_syntax::pragmas::hint;
use keshi_vm::{Body, Context, Result, ScalarMagic, Vm, is_glob_itself};

/// `defined *{NAME}`, which does not create the glob.
pub(crate) fn glob_exists(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(match &arguments[0] {
        Value::Undef => false,
        name if name.is_reference() || matches!(name, Value::Glob(_)) => vm.to_glob(name).map(|_| true)?,
        name => vm.has_glob(&name.plain_str().text()),
    }
    .into())
}

/// `*name` as a value.
pub(crate) fn glob_copy(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(Value::Glob(vm.to_glob(&arguments[0])?.copy()))
}

/// `\*name`.
pub(crate) fn glob_reference(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(Value::GlobRef(vm.to_glob(&arguments[0])?))
}

/// `*name{THING}`.
pub(crate) fn glob_slot(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let glob = vm.to_glob(&arguments[0])?;
    Ok(match vm.to_str(&arguments[1])?.bytes() {
        b"SCALAR" => match glob.scalar() {
            scalar
                if is_glob_itself(&scalar)
                    && let Value::Glob(inner) = scalar.get() =>
            {
                Value::GlobRef(inner)
            }
            scalar => Value::ScalarRef(scalar),
        },
        b"ARRAY" => glob.existing_array().into(),
        b"HASH" => glob.existing_hash().into(),
        b"CODE" => glob.code().into(),
        b"IO" | b"FILEHANDLE" => glob.io().map(Value::IoRef).into(),
        b"FORMAT" => glob.format().into(),
        b"GLOB" => Value::GlobRef(vm.original_glob(&glob)),
        b"NAME" => glob.name.clone().into(),
        b"PACKAGE" => glob.package.clone().into(),
        _ => Value::Undef,
    })
}

/// `*name = VALUE`.
pub(crate) fn glob_assign(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let glob = match &arguments[0] {
        Value::Glob(glob) => glob.clone(),
        other => vm.to_glob(other)?,
    };
    vm.assign_glob(&glob, arguments[1].clone()).map(|()| Value::Undef)
}

/// `*{TARGET} = \&{SOURCE};`, which leaves a constant in its short form.
pub(crate) fn glob_export(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let [target, source] = arguments else { return Ok(Value::Undef) };
    let code = match source.as_str().map(|name| vm.qualify(&name.text()).into_owned()) {
        Some(name) if let Some(constant @ Value::ScalarRef(_)) = vm.short_form(&name) => {
            if let Some(target) = target.as_str().filter(|_| !vm.has_hint(hint::STRICT_REFS))
                && vm.add_short_form(&vm.qualify(&target.text()), constant)
            {
                return Ok(Value::Undef);
            }
            vm.find_sub(&name).map(|found| found.0)
        }
        _ => None,
    };
    let code = match code {
        Some(code) => code,
        None => vm.to_code(if source.is_defined() { source } else { &Value::False })?,
    };
    let glob = vm.dereference_glob(target)?;
    // To export the same constant again earns no warning.
    let shared_value = |code: &Code| match Body::of(code).as_deref() {
        Some(Body::Constant { values, is_list: false }) if code.description().has_shared_value => {
            values.first().map(Value::plain_str)
        }
        _ => None,
    };
    if glob.code().and_then(|old| shared_value(&old)).is_some_and(|old| Some(old) == shared_value(&code)) {
        glob.replace_code(None);
    }
    vm.assign_glob(&glob, code.into()).map(|()| Value::Undef)
}

/// `*name` as something to assign to.
pub(crate) fn glob_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let glob = vm.to_glob(&arguments[0])?;
    Ok(Value::ScalarRef(vm.magic_scalar(GlobTarget(glob))))
}

/// Gives an undefined variable a new glob with the given name, and returns the variable's value.
pub(crate) fn vivify_handle(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let value = vm.fetch(&arguments[0])?;
    if value.is_defined() {
        return Ok(value);
    }
    let handle = Value::GlobRef(Glob::new((*vm.place().site.package).into(), arguments[1].plain_str()));
    vm.assign(&arguments[0], handle.clone()).map(|()| handle)
}

/// A glob as one target of a list assignment.
struct GlobTarget(Ptr<Glob>);

keshi_runtime::travellers! { GlobTarget { 0 } }

impl ScalarMagic for GlobTarget {
    fn get(&self, _: &mut Vm, _: &Scalar) -> Result<Value> {
        Ok(Value::Glob(self.0.copy()))
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        vm.assign_glob(&self.0, value)
    }
}
