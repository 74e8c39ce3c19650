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
    let (bytes, is_absolute) = (path.bytes(), path.bytes().starts_with(b"/"));
    // Most paths need no change but at their end.
    let body = bytes.strip_suffix(b"/").filter(|body| !body.is_empty()).unwrap_or(bytes);
    let is_doubtful = |any, at: usize| any | (bytes[at - 1] == b'/') & ((bytes[at] == b'/') | (bytes[at] == b'.'));
    if !bytes.starts_with(b".") && !(1..bytes.len()).fold(false, is_doubtful) {
        return Some(if body.len() == bytes.len() { path } else { path.slice(0, body.len()) });
    }
    let (mut output, mut start) = (Vec::with_capacity(bytes.len() + 1), usize::from(is_absolute));
    output.extend(is_absolute.then_some(b'/'));
    // Each part is copied with a slash after it, and taken back if it is not wanted.
    for &byte in bytes.iter().chain(b"/") {
        if byte != b'/' {
            output.push(byte);
            continue;
        }
        match output[start..] {
            [] | [b'.'] => output.truncate(start),
            [b'.', b'.'] if is_absolute && start == 1 => output.truncate(start),
            _ => output.push(byte),
        }
        start = output.len();
    }
    match output[..] {
        [] if !bytes.is_empty() => output.push(b'.'),
        [_, _, ..] => drop(output.pop()),
        _ => {}
    }
    Some(Str::new(&output, path.is_utf8()))
}

/// A subclass may have its own `canonpath` and `catdir`, so with a class these are called as methods.
fn canonical_for(vm: &mut Vm, class: Option<&Value>, path: Value) -> Result<Value> {
    match class {
        Some(class) => vm.call_method("canonpath", &[class.clone(), path], Context::Scalar),
        None => Ok(canonical(FromValue::from_value(vm, &path)?).into()),
    }
}

fn directory(vm: &mut Vm, class: Option<&Value>, parts: &[Value]) -> Result<Value> {
    let mut joined = Str::with_byte_capacity(8 * parts.len());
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
