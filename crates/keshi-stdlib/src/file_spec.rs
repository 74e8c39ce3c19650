//! The path functions of File::Spec::Unix, which come with Cwd's native half.

use keshi_runtime::{Str, Value};
use keshi_vm::{Arguments, Context, Result, Vm};

pub fn install(vm: &mut Vm) {
    vm.define_natives(
        "File::Spec::Unix",
        &[
            ("canonpath", |vm, arguments, _| canonical(vm, arguments.at(1))),
            ("catdir", |vm, arguments, _| directory(vm, Some(arguments.at(0)), arguments.rest(1))),
            ("catfile", |vm, arguments, _| file(vm, Some(arguments.at(0)), arguments.rest(1))),
            ("_fn_canonpath", |vm, arguments, _| canonical(vm, arguments.at(0))),
            ("_fn_catdir", |vm, arguments, _| directory(vm, None, arguments)),
            ("_fn_catfile", |vm, arguments, _| file(vm, None, arguments)),
        ],
    );
}

/// Drops empty parts, `.`, and any `..` that stands right after the root.
fn canonical(vm: &mut Vm, path: &Value) -> Result<Value> {
    if !path.is_defined() {
        return Ok(Value::Undef);
    }
    let path = vm.to_str(path)?;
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
    Ok(Str::new(&[start, &parts.join(&b'/')].concat(), path.is_utf8()).into())
}

/// A subclass may have its own `canonpath` and `catdir`, so with a class these are called as methods.
fn canonical_for(vm: &mut Vm, class: Option<&Value>, path: Value) -> Result<Value> {
    match class {
        Some(class) => vm.call_method("canonpath", &[class.clone(), path], Context::Scalar),
        None => canonical(vm, &path),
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
