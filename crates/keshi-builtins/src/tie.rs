//! `tie`, `tied` and `untie`, and the `dbmopen` and `dbmclose` that are made of them.

use keshi_os::file;
use keshi_runtime::{Io, Value, flag};
use keshi_vm::{Category, Context, Creation, Result, Vm, as_glob};

/// Takes a reference to the variable, the class, and the arguments of its constructor.
pub(crate) fn tie(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if let Value::ScalarRef(cell) = &arguments[0]
        && let Some((container, key)) = vm.scalar_magic(cell).and_then(|magic| magic.element())
        && vm.tied_element(cell).is_none()
    {
        vm.element_cell(&container, &key, Creation::Now)?;
    }
    let (variable, constructor) = target(vm, &arguments[0]);
    if let Value::HashRef(hash) = &variable {
        hash.cursor.set(0);
    }
    let is_unnamed = !arguments[1].is_reference() && arguments[1].plain_str().is_empty();
    let object = if is_unnamed {
        let main = vm.package("main");
        let missing = format!("Can't locate object method \"{constructor}\" via package \"main\"");
        let method = vm.find_method(&main, constructor)?.ok_or_else(|| vm.error(missing))?;
        vm.call(&method, &arguments[1..], Context::Scalar)?
    } else if !arguments[1].is_blessed()
        && as_glob(arguments[1].clone()).is_none_or(|_| !arguments[1].is_reference())
        && let name = arguments[1].plain_str()
        && vm.find_package(&name.text()).is_none()
    {
        // A handle of that name must not be taken for the class.
        let name = name.text();
        let advice = if name.starts_with('*') || arguments[1].is_reference() {
            String::new()
        } else {
            format!(" (perhaps you forgot to load \"{name}\"?)")
        };
        let name = name.trim_start_matches("*main::");
        return Err(vm.error(format!("Can't locate object method \"{constructor}\" via package \"{name}\"{advice}")));
    } else {
        vm.call_method(constructor, &arguments[1..], Context::Scalar)?
    };
    let address = |value: &Value| value.referent().map(|object| object.address());
    if matches!(variable, Value::ArrayRef(_) | Value::HashRef(_)) && address(&variable) == address(&object) {
        return Err(vm.error("Self-ties of arrays and hashes are not supported"));
    }
    vm.tie_to_object(&variable, object.clone()).map(|()| object)
}

pub(crate) fn tied(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (variable, _) = target(vm, &arguments[0]);
    Ok(variable.referent().and_then(|variable| vm.dormant_tie(variable)).map(|tie| tie.object()).into())
}

pub(crate) fn untie(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let object = tied(vm, arguments, context)?;
    let Some((class, count)) = object.referent().and_then(|object| Some((object.class()?, object.count()))) else {
        return Ok(Value::True);
    };
    // The tie and this function hold one reference each.
    let others = count.saturating_sub(2);
    if let Some(method) = vm.find_method(&class, "UNTIE")? {
        let arguments = [object, others.into()];
        vm.call(&method, &arguments[..1 + usize::from(others > 0)], Context::Void)?;
    } else if others > 0
        && arguments[0]
            .referent()
            .is_some_and(|variable| vm.tie_of(variable).is_some() || vm.dormant_tie(variable).is_none())
    {
        vm.warn(Category::Untie, format!("untie attempted while {others} inner references still exist"))?;
    }
    if let Value::HashRef(hash) = &arguments[0] {
        hash.cursor.set(0);
        hash.replace_last_key(Value::Undef);
    }
    target(vm, &arguments[0]).0.referent().into_iter().for_each(|variable| vm.remove_tie(variable));
    Ok(Value::True)
}

pub(crate) fn dbmopen(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let class = vm.package("AnyDBM_File");
    if vm.find_method(&class, "TIEHASH")?.is_none() && vm.catch(|vm| vm.load_module("AnyDBM_File"))?.is_err() {
        return Err(vm.error("No dbm on this machine"));
    }
    let (creates, mode) = (if arguments[2].is_defined() { file::O_CREAT } else { 0 }, vm.to_int(&arguments[2])?);
    let mut open = |flags: i32| {
        tie(vm, &[arguments[0].clone(), "AnyDBM_File".into(), arguments[1].clone(), flags.into(), mode.into()], context)
    };
    let object = open(file::O_RDWR | creates)?;
    if object.is_blessed() { Ok(object) } else { open(file::O_RDONLY) }
}

pub(crate) fn dbmclose(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    untie(vm, arguments, context)
}

/// A reference to what holds the tie, and the constructor's name. A handle's tie is on its I/O object.
fn target(vm: &mut Vm, variable: &Value) -> (Value, &'static str) {
    match variable {
        Value::ArrayRef(_) => (variable.clone(), "TIEARRAY"),
        // A field hash that is tied stays a field hash.
        Value::HashRef(hash) => {
            (vm.tie_of(hash).and_then(|tie| tie.contents()).unwrap_or(hash.clone()).into(), "TIEHASH")
        }
        // `$$handle` is the glob itself, not a variable that holds a copy of it.
        Value::ScalarRef(cell)
            if cell.has(flag::LITERAL)
                && let glob @ Value::Glob(_) = cell.get() =>
        {
            target(vm, &glob)
        }
        Value::GlobRef(_) | Value::Glob(_) if let Some(glob) = as_glob(variable.clone()) => (
            Value::IoRef(glob.io().unwrap_or_else(|| {
                let io = Io::new();
                io.set_class(vm.package("IO::File"));
                glob.replace_io(Some(io.clone()));
                io
            })),
            "TIEHANDLE",
        ),
        Value::ScalarRef(cell) => (Value::ScalarRef(vm.position_holder(cell)), "TIESCALAR"),
        _ => (variable.clone(), "TIESCALAR"),
    }
}
