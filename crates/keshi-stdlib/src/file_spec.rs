//! The path functions of File::Spec::Unix, which come with Cwd's native half.

use keshi_runtime::{Str, Value};
use keshi_vm::native::{FromValue, Rest};
use keshi_vm::{Context, Result, Vm, native};

pub fn install(vm: &mut Vm) {
    vm.define_subs("File::Spec::Unix", &[CANONPATH, CATDIR, CATFILE, CANONICAL, PLAIN_CATDIR, PLAIN_CATFILE]);
}

#[native]
fn canonpath(_class: &Value, path: Option<Str>) -> Option<Str> {
    canonical(path)
}

#[native]
fn catdir(vm: &mut Vm, class: &Value, directories: Rest<'_>) -> Result<Value> {
    directory(vm, Some(class), directories)
}

#[native]
fn catfile(vm: &mut Vm, class: &Value, parts: Rest<'_>) -> Result<Value> {
    file(vm, Some(class), parts)
}

#[native(name = "_fn_catdir")]
fn plain_catdir(vm: &mut Vm, directories: Rest<'_>) -> Result<Value> {
    directory(vm, None, directories)
}

#[native(name = "_fn_catfile")]
fn plain_catfile(vm: &mut Vm, parts: Rest<'_>) -> Result<Value> {
    file(vm, None, parts)
}

/// Drops empty parts, `.`, and any `..` that stands right after the root.
#[native(name = "_fn_canonpath")]
fn canonical(path: Option<Str>) -> Option<Str> {
    let path = path?;
    let is_absolute = path.bytes().starts_with(b"/");
    let parts = path.bytes().split(|&byte| byte == b'/').filter(|part| !matches!(*part, b"" | b"."));
    let parts: Vec<&[u8]> = parts.skip_while(|part| is_absolute && *part == b"..").collect();
    let start: &[u8] = if is_absolute {
        b"/"
    } else if parts.is_empty() && !path.is_empty() {
        b"."
    } else {
        b""
    };
    Some(Str::new(&[start, &parts.join(&b'/')].concat(), path.is_utf8()))
}

/// A subclass may have its own `canonpath` and `catdir`, so with a class these are called as methods.
fn canonical_for(vm: &mut Vm, class: Option<&Value>, path: Value) -> Result<Value> {
    match class {
        Some(class) => vm.call_method("canonpath", &[class.clone(), path], Context::Scalar),
        None => Ok(canonical(FromValue::from_value(vm, &path)?).into()),
    }
}

fn directory(vm: &mut Vm, class: Option<&Value>, parts: &[Value]) -> Result<Value> {
    let mut joined = Str::default();
    for part in parts {
        joined.push(&vm.to_str(part)?);
        joined.push_bytes(b"/");
    }
    canonical_for(vm, class, joined.into())
}

fn file(vm: &mut Vm, class: Option<&Value>, parts: &[Value]) -> Result<Value> {
    let Some((name, parts)) = parts.split_last() else { return Ok(Value::Undef) };
    let name = canonical_for(vm, class, name.clone())?;
    let directory = match class {
        _ if parts.is_empty() => return Ok(name),
        Some(class) => vm.call_method("catdir", &[std::slice::from_ref(class), parts].concat(), Context::Scalar)?,
        None => directory(vm, None, parts)?,
    };
    let mut path = vm.to_str(&directory)?;
    if !path.bytes().ends_with(b"/") {
        path.push_bytes(b"/");
    }
    path.push(&vm.to_str(&name)?);
    Ok(path.into())
}
