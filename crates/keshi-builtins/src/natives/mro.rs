//! Method resolution orders and `next::method`. See `perldoc mro`.

use keshi_runtime::{Array, Code, Package, Ptr, Str, Value};
use keshi_vm::native::{FromValue, Given, Native, Rest};
use keshi_vm::{Arguments, CallKind, Context, LIST, MethodOrder, Result, Vm, native};
use std::rc::Rc;

const FUNCTIONS: &[Native] = &[
    GET_LINEAR_ISA,
    SET_MRO,
    GET_MRO,
    GET_ISAREV,
    IS_UNIVERSAL,
    GET_PKG_GEN,
    INVALIDATE_ALL_METHOD_CACHES,
    METHOD_CHANGED_IN,
];

/// Loads the module's native half, which replaces whatever a program has put in place of its functions.
pub fn load_mro(vm: &mut Vm) -> Result<()> {
    for (function, name) in FUNCTIONS.iter().flat_map(|function| function.names().map(move |name| (function, name))) {
        let name = format!("mro::{name}");
        let old = vm.glob(&name).code().filter(|old| old.is_defined());
        if old.as_ref().is_none_or(|old| old.full_name() != name) {
            if old.is_some() {
                vm.warn(keshi_vm::Category::Redefine, format!("Subroutine {name} redefined"))?;
            }
            vm.define_subs("mro", std::slice::from_ref(function));
        }
    }
    Ok(())
}

pub(super) fn register(vm: &mut Vm) {
    vm.define_subs("mro", FUNCTIONS);
    vm.define_subs("next", &[CAN, METHOD]);
    vm.define_subs("maybe::next", &[MAYBE_METHOD]);
}

/// The package that an argument names, if it exists.
struct Class(Option<Rc<Package>>);

impl FromValue for Class {
    fn from_value(vm: &mut Vm, name: &Value) -> Result<Class> {
        vm.to_text(name).map(|name| Class(vm.find_package(&name)))
    }
}

fn is_c3(vm: &mut Vm, order: &Value) -> Result<bool> {
    match &*vm.to_text(order)? {
        "c3" => Ok(true),
        "dfs" => Ok(false),
        other => Err(vm.error(format!("Invalid mro name: '{other}'"))),
    }
}

#[native(proto = "$;$", usage = "mro::get_linear_isa(classname [, type ])")]
fn get_linear_isa(vm: &mut Vm, name: &Value, Given(order): Given<&Value>) -> Result<Ptr<Array>> {
    let order = match (Class::from_value(vm, name)?.0, order) {
        (None, _) => vec![name.plain_str()],
        (Some(class), None) => vm.linearization(&class)?.to_vec(),
        (Some(class), Some(order)) => {
            is_c3(vm, order).and_then(|uses_c3| vm.linearize(&class, MethodOrder::c3_if(uses_c3)))?.to_vec()
        }
    };
    Ok(Array::from_values(order.into_iter().map(Value::from)))
}

#[native(proto = "$$", usage = "mro::set_mro(classname, type)")]
fn set_mro(vm: &mut Vm, name: String, order: &Value) -> Result<()> {
    let uses_c3 = is_c3(vm, order)?;
    if vm.package(&name).uses_c3.replace(uses_c3) != uses_c3 {
        vm.world.invalidate_methods();
    }
    Ok(())
}

#[native(proto = "$")]
fn get_mro(Class(class): Class) -> &'static str {
    if class.is_some_and(|class| class.uses_c3.get()) { "c3" } else { "dfs" }
}

#[native(proto = "$")]
fn is_universal(vm: &mut Vm, name: Str) -> Result<bool> {
    let universal = vm.package("UNIVERSAL");
    vm.inherits(&universal, &name)
}

/// One generation serves all classes, so the number changes at least as often as perl's.
#[native(proto = "$")]
fn get_pkg_gen(vm: &mut Vm, Class(class): Class) -> Value {
    class.map_or(0, |class| if class.stash.is_empty() { 1 } else { vm.world.revision.get() }).into()
}

#[native(proto = "")]
fn invalidate_all_method_caches(vm: &mut Vm) {
    vm.world.invalidate_methods();
}

#[native(proto = "$")]
fn method_changed_in(vm: &mut Vm, name: &Value) -> Result<()> {
    if Class::from_value(vm, name)?.0.is_none() {
        return Err(vm.error(format!("No such class: '{}'!", name.plain_str())));
    }
    vm.world.invalidate_methods();
    Ok(())
}

#[native(proto = "$")]
fn get_isarev(vm: &mut Vm, ancestor: Str) -> Result<Ptr<Array>> {
    let package = vm.find_package(&ancestor.text());
    let known = package.as_ref().and_then(|package| vm.class_cache(package).heirs.clone());
    let heirs = known.map_or_else(|| heirs_of(vm, &ancestor), Ok)?;
    package.inspect(|package| vm.class_cache(package).heirs = Some(heirs.clone()));
    Ok(Array::from_values(heirs.iter().cloned().map(Value::from)))
}

fn heirs_of(vm: &mut Vm, ancestor: &Str) -> Result<Rc<[Str]>> {
    let mut heirs = Vec::new();
    for (_, class) in vm.reachable_packages() {
        if class.stash.get_named("ISA").is_some()
            && let [name, ancestors @ ..] = &vm.linearize(&class, MethodOrder::DepthFirst)?[..]
            && ancestors.contains(ancestor)
        {
            heirs.push(name.clone());
        }
    }
    Ok(heirs.into())
}

#[derive(PartialEq)]
enum Need {
    Required,
    Optional,
}

/// The method after the running one, in the C3 order of the invocant's class.
fn next_method(vm: &mut Vm, invocant: &Value, need: Need) -> Result<Option<Ptr<Code>>> {
    let invocant = vm.fetch(invocant)?;
    let class = super::universal::class_of(vm, &invocant).unwrap_or_else(|| vm.package(&invocant.plain_str().text()));
    let running = (0..).map_while(|level| vm.caller(level)).find_map(|caller| match caller.kind {
        CallKind::Sub(code) => Some(code.description()).filter(|it| it.name.bytes() != b"__ANON__"),
        _ => None,
    });
    let Some(running) = running else {
        return Err(vm.error("next::method/next::can/maybe::next::method must be used in method context"));
    };
    let order = vm.linearize(&class, MethodOrder::C3)?;
    let name = running.name.text();
    let method = order.iter().skip_while(|class| **class != running.package).skip(1).find_map(|class| {
        let class = vm.find_package(&class.text())?;
        vm.find_glob_in(&class, &name)?.code()
    });
    if method.is_none() && need == Need::Required {
        return Err(vm.error(format!("No next::method '{name}' found for {}", class.name)));
    }
    Ok(method)
}

#[native]
fn can(vm: &mut Vm, invocant: &Value) -> Result<Option<Ptr<Code>>> {
    next_method(vm, invocant, Need::Optional)
}

#[native(aliases)]
fn method(vm: &mut Vm, context: Context, arguments: Rest<'_>) -> Result<Value> {
    call_next(vm, arguments, Need::Required, context)
}

#[native(name = "method", aliases)]
fn maybe_method(vm: &mut Vm, context: Context, arguments: Rest<'_>) -> Result<Value> {
    call_next(vm, arguments, Need::Optional, context)
}

fn call_next(vm: &mut Vm, arguments: &[Value], need: Need, context: Context) -> Result<Value> {
    next_method(vm, arguments.at(0), need)?.map_or(Ok(LIST), |method| vm.call(&method, arguments, context))
}
