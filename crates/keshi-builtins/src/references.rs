//! Functions on references, globs and subs, most of which stand for syntax.

use super::containers::array_argument;
use keshi_runtime::{Code, Glob, Package, Ptr, Scalar, Str, Value};
use keshi_syntax::pragmas::hint;
use keshi_vm::{Category, Context, Result, ScalarMagic, Vm, as_glob};
use std::rc::Rc;

pub(crate) fn result_is_assigned(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    Ok(vm.is_result_assigned().into())
}

pub(crate) fn refuse_assignment(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    match vm.is_result_assigned() {
        true => Err(vm.error(format!("Can't return {} from lvalue subroutine", arguments[0].plain_str()))),
        false => Ok(Value::Undef),
    }
}

pub(crate) fn glob_exists(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(match &arguments[0] {
        Value::Undef => false,
        name if name.is_reference() || matches!(name, Value::Glob(_)) => vm.to_glob(name).map(|_| true)?,
        name => vm.has_glob(&name.plain_str().text()),
    }
    .into())
}

pub(crate) fn current_sub(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    Ok(vm.current_sub().into())
}

pub(crate) fn code_defined(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(named_code(vm, &arguments[0])?.is_some_and(|code| code.is_defined()).into())
}

pub(crate) fn code_exists(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(named_code(vm, &arguments[0])?.is_some().into())
}

pub(crate) fn glob_copy(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(Value::Glob(vm.to_glob(&arguments[0])?.copy()))
}

pub(crate) fn glob_reference(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(Value::GlobRef(vm.to_glob(&arguments[0])?))
}

pub(crate) fn reference_each(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let cells = arguments.iter().map(|item| item.clone().promote());
    vm.list(cells.inspect(|cell| cell.set_flag(keshi_runtime::flag::REFERENCED)).map(Value::ScalarRef))
}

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
    if arguments[0].referent().is_some_and(|object| object.has(keshi_runtime::flag::INSTANCE)) {
        return Err(vm.error("Can't bless an object reference"));
    }
    vm.bless(&arguments[0], &class).map(|()| arguments[0].clone())
}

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

pub(crate) fn undef(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    match &arguments[0] {
        Value::ArrayRef(array) => vm.array_assign(array, &mut [])?,
        Value::HashRef(hash) if hash.has(keshi_runtime::flag::WATCHED) => vm.undefine_stash(hash)?,
        Value::HashRef(hash) if hash.has(keshi_runtime::flag::READ_ONLY) => return Err(vm.read_only()),
        Value::HashRef(hash) => {
            hash.forget_buckets();
            // Each destructor sees the entries that are left, and may add more.
            while !hash.has(keshi_runtime::flag::SLOW_WRITE) && hash.iter().any(|(_, value)| value.is_blessed()) {
                for key in vm.hash_keys(hash)? {
                    hash.remove(&key.plain_str());
                    vm.poll()?;
                }
            }
            vm.hash_clear(hash)?
        }
        Value::CodeRef(code) => {
            if keshi_vm::Body::with(code, |body| matches!(body, keshi_vm::Body::Constant { .. })) {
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

/// `keys %hash = COUNT`.
pub(crate) fn presize(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    const MOST_RESERVED: usize = 1 << 20;
    let count = usize::try_from(vm.to_int(&arguments[1])?).unwrap_or(0);
    if let Value::HashRef(hash) = &arguments[0]
        && !hash.has(keshi_runtime::flag::MAGIC)
    {
        hash.claim_buckets(count);
        hash.reserve(count.min(MOST_RESERVED).saturating_sub(hash.len()));
    }
    Ok(Value::Undef)
}

pub(crate) fn defer(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let block = vm.to_code(&arguments[0])?;
    vm.defer(block);
    Ok(Value::Undef)
}

/// What `&{...}` names, without creating anything.
fn named_code(vm: &mut Vm, name: &Value) -> Result<Option<Ptr<Code>>> {
    match as_glob(name.clone()) {
        Some(glob) => Ok(glob.code()),
        None if name.is_reference() => vm.to_code(name).map(Some),
        None => Ok(vm.find_glob(&vm.qualify(&name.plain_str().to_string())).and_then(|glob| glob.code())),
    }
}

pub(crate) fn glob_assign(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let glob = vm.to_glob(&arguments[0])?;
    vm.assign_glob(&glob, arguments[1].clone()).map(|()| Value::Undef)
}

/// `*{TARGET} = \&{SOURCE};`, which leaves a constant in its short form.
pub(crate) fn glob_export(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let [target, source] = arguments else { return Ok(Value::Undef) };
    let code = match source.as_str().map(|name| vm.qualify(&name.text())) {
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
    let shared_value = |code: &Code| match keshi_vm::Body::of(code).as_deref() {
        Some(keshi_vm::Body::Constant { values, is_list: false }) if code.description().has_shared_value => {
            values.first().map(Value::plain_str)
        }
        _ => None,
    };
    if glob.code().and_then(|old| shared_value(&old)).is_some_and(|old| Some(old) == shared_value(&code)) {
        glob.replace_code(None);
    }
    vm.assign_glob(&glob, code.into()).map(|()| Value::Undef)
}

/// A glob as one target of a list assignment.
struct GlobTarget(Ptr<Glob>);

keshi_runtime::holders! { GlobTarget { 0 } }

impl ScalarMagic for GlobTarget {
    fn get(&self, _: &mut Vm, _: &Scalar) -> Result<Value> {
        Ok(Value::Glob(self.0.copy()))
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        vm.assign_glob(&self.0, value)
    }
}

pub(crate) fn glob_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let glob = vm.to_glob(&arguments[0])?;
    Ok(Value::ScalarRef(vm.magic_scalar(GlobTarget(glob))))
}

pub(crate) fn glob_slot(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let glob = vm.to_glob(&arguments[0])?;
    Ok(match vm.to_str(&arguments[1])?.bytes() {
        b"SCALAR" => match glob.scalar() {
            scalar
                if keshi_vm::is_glob_itself(&scalar)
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

/// Gives an undefined variable a new glob with the given name, and returns the variable's value.
pub(crate) fn vivify_handle(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let value = vm.fetch(&arguments[0])?;
    if value.is_defined() {
        return Ok(value);
    }
    let handle = Value::GlobRef(Glob::new((*vm.place().site.package).into(), arguments[1].plain_str()));
    vm.assign(&arguments[0], handle.clone()).map(|()| handle)
}

/// Returns the reference if it is of the expected type.
pub(crate) fn alias_check(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let expected = arguments[1].plain_str().to_string();
    match arguments[0].reference_type() {
        None => Err(vm.error("Assigned value is not a reference")),
        Some(_) if expected == "SCALAR" && matches!(arguments[0], Value::ScalarRef(_)) => Ok(arguments[0].clone()),
        Some(_) if expected == "SCALAR" && matches!(arguments[0], Value::GlobRef(_)) => {
            vm.to_scalar(&arguments[0]).map(Value::ScalarRef)
        }
        Some(actual) if actual == expected => Ok(arguments[0].clone()),
        Some(_) => Err(vm.error(format!(
            "Assigned value is not a{} {expected} reference",
            if expected == "ARRAY" { "n" } else { "" }
        ))),
    }
}

pub(crate) fn alias_element(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let cell = vm.to_scalar(&arguments[2])?;
    vm.put_slot(&arguments[0], &arguments[1], Value::Cell(cell)).map(|()| Value::Undef)
}

/// `\(@array) = REFERENCES`, which come in a second array and are taken out of it.
pub(crate) fn alias_elements(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let (array, references) = (array_argument(vm, &arguments[0])?, array_argument(vm, &arguments[1])?);
    vm.array_assign(&array, &mut [])?;
    while let Some(reference) = references.shift() {
        let reference = alias_check(vm, &[reference, "SCALAR".into()], context)?;
        array.push(Value::Cell(vm.to_scalar(&reference)?));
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

pub(crate) fn line_number_is(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let line = Value::Cell(vm.glob(".").scalar());
    Ok((vm.to_int(&arguments[0])? == vm.to_int(&line)?).into())
}
