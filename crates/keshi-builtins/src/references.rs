//! `bless`, `undef`, asking after a named sub, and aliasing through references as in `\$x = \$y`.

use crate::containers::array_argument;
use keshi_runtime::{Code, Package, Ptr, Str, Value, flag};
use keshi_vm::{Body, Category, Context, Result, Vm, as_glob};
use std::rc::Rc;

pub(crate) fn bless(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let class = match &arguments[1] {
        Value::Str(name) if let Some(class) = vm.recent_class(name) => class,
        // A third argument says that the name is that of the present package.
        name if arguments.len() > 2 => own_class(vm, &name.plain_str())?,
        name => {
            if name.is_reference() && !vm.is_overloaded(name) {
                return Err(vm.error("Attempt to bless into a reference"));
            }
            let name = vm.to_text(name)?;
            if name.is_empty() {
                vm.warn(Category::Misc, "Explicit blessing to '' (assuming package main)")?;
            }
            let class = vm.package(&name);
            checked_class(vm, class)?
        }
    };
    if arguments[0].referent().is_some_and(|object| object.has(flag::INSTANCE)) {
        return Err(vm.error("Can't bless an object reference"));
    }
    vm.bless(&arguments[0], &class).map(|()| arguments[0].clone())
}

pub(crate) fn undef(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    match &arguments[0] {
        Value::ArrayRef(array) => vm.array_assign(array, &mut [])?,
        Value::HashRef(hash) if hash.has(flag::WATCHED) => vm.undefine_stash(hash)?,
        Value::HashRef(hash) if hash.has(flag::READ_ONLY) => return Err(vm.read_only()),
        Value::HashRef(hash) => {
            hash.forget_buckets();
            // Each destructor sees the entries that are left, and may add more.
            while !hash.has(flag::SLOW_WRITE) && hash.iter().any(|(_, value)| value.is_blessed()) {
                for key in vm.hash_keys(hash)? {
                    hash.remove(&key.plain_str());
                    vm.poll()?;
                }
            }
            vm.hash_clear(hash)?
        }
        Value::CodeRef(code) => {
            if Body::with(code, |body| matches!(body, Body::Constant { .. })) {
                let name = code.description().name.to_string().replace("__ANON__", "(anonymous)");
                vm.warn(Category::Misc, format!("Constant subroutine {name} undefined"))?;
            }
            if !code.set_body(None, Box::default()) {
                return Err(vm.error("Can't undef active subroutine"));
            }
            code.describe(|description| description.prototype = None);
            vm.forget_methods();
        }
        Value::GlobRef(glob) => vm.swap_slots(glob, Rc::default(), drop),
        _ => {}
    }
    Ok(Value::Undef)
}

/// `\(LIST)`.
pub(crate) fn reference_each(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let cells = arguments.iter().map(|item| item.clone().promote());
    vm.list(cells.inspect(|cell| cell.set_flag(flag::REFERENCED)).map(Value::ScalarRef))
}

/// `defined &name`.
pub(crate) fn code_defined(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(named_code(vm, &arguments[0])?.is_some_and(|code| code.is_defined()).into())
}

/// `exists &name`.
pub(crate) fn code_exists(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(named_code(vm, &arguments[0])?.is_some().into())
}

/// Returns the reference if it is of the expected type.
pub(crate) fn alias_check(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let kind = if let Value::ScalarRef(_) = arguments[0] { Some("SCALAR") } else { arguments[0].reference_type() };
    if arguments[1].as_str().zip(kind).is_some_and(|(wanted, kind)| wanted.has_bytes(kind.as_bytes())) {
        return Ok(arguments[0].clone());
    }
    let expected = arguments[1].plain_str();
    let expected = &*expected.text();
    match arguments[0].reference_type() {
        None => Err(vm.error("Assigned value is not a reference")),

        Some(_) if expected == "SCALAR" && matches!(arguments[0], Value::GlobRef(_)) => {
            vm.to_scalar(&arguments[0]).map(Value::ScalarRef)
        }

        Some(_) => Err(vm.error(format!(
            "Assigned value is not a{} {expected} reference",
            if expected == "ARRAY" { "n" } else { "" }
        ))),
    }
}

/// `\$container[KEY] = REFERENCE`, and the same for a hash.
pub(crate) fn alias_element(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let cell = vm.to_scalar(&arguments[2])?;
    vm.put_slot(&arguments[0], &arguments[1], Value::Cell(cell)).map(|()| Value::Undef)
}

/// `\(@array) = REFERENCES`, which come in a second array and are taken out of it.
pub(crate) fn alias_elements(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let (array, references) = (array_argument(vm, &arguments[0])?, array_argument(vm, &arguments[1])?);
    vm.array_assign(&array, &mut [])?;
    while let Some(reference) = references.shift() {
        array.push(Value::Cell(match reference {
            Value::ScalarRef(scalar) if !scalar.is_blessed() => scalar,
            other => alias_check(vm, &[other, "SCALAR".into()], context).and_then(|checked| vm.to_scalar(&checked))?,
        }));
    }
    Ok(Value::Undef)
}

/// Takes a container, an array to take references out of, and then the keys.
pub(crate) fn alias_slice(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let references = array_argument(vm, &arguments[1])?;
    for key in &arguments[2..] {
        let reference = alias_check(vm, &[references.shift().unwrap_or_default(), "SCALAR".into()], context)?;
        alias_element(vm, &[arguments[0].clone(), key.clone(), reference], context)?;
    }
    Ok(Value::Undef)
}

/// Refuses a package that `class` declared.
fn checked_class(vm: &mut Vm, class: Rc<Package>) -> Result<Rc<Package>> {
    if class.definition.borrow().is_some() {
        return Err(vm.error("Attempt to bless into a class"));
    }
    vm.note_recent_class(&class);
    Ok(class)
}

/// The package of the running statement, which may have been deleted since it was compiled.
fn own_class(vm: &mut Vm, name: &Str) -> Result<Rc<Package>> {
    if let Some(class) = vm.find_package(&name.text()) {
        return checked_class(vm, class);
    }
    let home = vm.running_code().and_then(|code| code.description().stash().cloned());
    let class = home.filter(|home| home.given_name == *name).and_then(|home| home.package());
    class.ok_or_else(|| vm.error("Attempt to bless into a freed package"))
}

/// What `&{...}` names, without creating anything.
fn named_code(vm: &mut Vm, name: &Value) -> Result<Option<Ptr<Code>>> {
    match as_glob(name.clone()) {
        Some(glob) => Ok(glob.code()),
        None if name.is_reference() => vm.to_code(name).map(Some),
        None => Ok(vm.find_symbolic_glob(&name.plain_str().text()).and_then(|glob| glob.code())),
    }
}
