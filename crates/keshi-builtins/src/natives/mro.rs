//! Method resolution orders and `next::method`. See `perldoc mro`.

use keshi_runtime::{Array, Code, Package, Ptr, Value};
use keshi_vm::{Arguments, CallKind, Context, LIST, MethodOrder, NativeFunction, Result, Vm};
use std::rc::Rc;

const FUNCTIONS: &[(&str, NativeFunction)] = &[
    ("get_linear_isa $;$", get_linear_isa),
    ("set_mro $$", set_mro),
    ("get_mro $", |vm, arguments, _| {
        Ok(if find(vm, arguments)?.is_some_and(|class| class.uses_c3.get()) { "c3" } else { "dfs" }.into())
    }),
    ("get_isarev $", get_isarev),
    ("is_universal $", |vm, arguments, _| {
        let (universal, name) = (vm.package("UNIVERSAL"), vm.to_str(arguments.at(0))?);
        vm.inherits(&universal, &name).map(Value::from)
    }),
    // One generation serves all classes, so the number changes at least as often as perl's.
    ("get_pkg_gen $", |vm, arguments, _| {
        let class = find(vm, arguments)?;
        Ok(class.map_or(0, |class| if class.stash.is_empty() { 1 } else { vm.world.generation.get() }).into())
    }),
    ("invalidate_all_method_caches ", invalidate),
    ("method_changed_in $", |vm, arguments, context| match find(vm, arguments)? {
        Some(_) => invalidate(vm, arguments, context),
        None => Err(vm.error(format!("No such class: '{}'!", arguments.at(0).plain_str()))),
    }),
];

/// Loads the module's native half, which replaces whatever a program has put in place of its functions.
pub fn load_mro(vm: &mut Vm) -> Result<()> {
    for function in FUNCTIONS {
        let name = format!("mro::{}", function.0.split(' ').next().unwrap_or_default());
        let old = vm.glob(&name).code().filter(|old| old.is_defined());
        if old.as_ref().is_none_or(|old| old.full_name() != name) {
            if old.is_some() {
                vm.warn(keshi_vm::Category::Redefine, format!("Subroutine {name} redefined"))?;
            }
            vm.define_natives("mro", &[*function]);
        }
    }
    Ok(())
}

pub(super) fn register(vm: &mut Vm) {
    vm.define_natives("mro", FUNCTIONS);
    vm.define_natives("next", &[("can", |vm, arguments, _| Ok(next_method(vm, arguments, false)?.into()))]);
    vm.define_aliasing_natives("next", &[("method", |vm, arguments, context| call_next(vm, arguments, true, context))]);
    vm.define_aliasing_natives(
        "maybe::next",
        &[("method", |vm, arguments, context| call_next(vm, arguments, false, context))],
    );
}

fn invalidate(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    vm.world.invalidate_methods();
    Ok(LIST)
}

fn find(vm: &mut Vm, arguments: &[Value]) -> Result<Option<Rc<Package>>> {
    vm.to_text(arguments.at(0)).map(|name| vm.find_package(&name))
}

fn is_c3(vm: &mut Vm, order: &Value) -> Result<bool> {
    match &*vm.to_text(order)? {
        "c3" => Ok(true),
        "dfs" => Ok(false),
        other => Err(vm.error(format!("Invalid mro name: '{other}'"))),
    }
}

fn get_linear_isa(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.check_usage(arguments, 1..=2, "mro::get_linear_isa(classname [, type ])")?;
    let order = match (find(vm, arguments)?, arguments.get(1)) {
        (None, _) => vec![arguments[0].plain_str()],
        (Some(class), None) => vm.linearization(&class)?.to_vec(),
        (Some(class), Some(order)) => {
            is_c3(vm, order).and_then(|uses_c3| vm.linearize(&class, MethodOrder::c3_if(uses_c3), 0))?.to_vec()
        }
    };
    Ok(Array::from_values(order.into_iter().map(Value::from)).into())
}

fn set_mro(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    vm.check_usage(arguments, 2..=2, "mro::set_mro(classname, type)")?;
    let (name, uses_c3) = (vm.to_text(&arguments[0])?, is_c3(vm, &arguments[1])?);
    vm.package(&name).uses_c3.set(uses_c3);
    invalidate(vm, arguments, context)
}

fn get_isarev(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (ancestor, heirs) = (vm.to_str(arguments.at(0))?, Array::new());
    for (_, class) in vm.reachable_packages() {
        if class.stash.get_named("ISA").is_some()
            && let [name, ancestors @ ..] = &vm.linearize(&class, MethodOrder::DepthFirst, 0)?[..]
            && ancestors.contains(&ancestor)
        {
            heirs.push(name.clone().into());
        }
    }
    Ok(heirs.into())
}

/// The method after the running one, in the C3 order of the invocant's class.
fn next_method(vm: &mut Vm, arguments: &[Value], is_required: bool) -> Result<Option<Ptr<Code>>> {
    let invocant = vm.fetch(arguments.at(0))?;
    let class = super::universal::class_of(vm, &invocant).unwrap_or_else(|| vm.package(&invocant.plain_str().text()));
    let running = (0..).map_while(|level| vm.caller(level)).find_map(|caller| match caller.kind {
        CallKind::Sub(code) => Some(code.description()).filter(|it| it.name.bytes() != b"__ANON__"),
        _ => None,
    });
    let Some(running) = running else {
        return Err(vm.error("next::method/next::can/maybe::next::method must be used in method context"));
    };
    let order = vm.linearize(&class, MethodOrder::C3, 0)?;
    let name = running.name.text();
    let method = order.iter().skip_while(|class| **class != running.package).skip(1).find_map(|class| {
        let class = vm.find_package(&class.text())?;
        vm.find_glob_in(&class, &name)?.code()
    });
    if method.is_none() && is_required {
        return Err(vm.error(format!("No next::method '{name}' found for {}", class.name)));
    }
    Ok(method)
}

fn call_next(vm: &mut Vm, arguments: &[Value], is_required: bool, context: Context) -> Result<Value> {
    next_method(vm, arguments, is_required)?.map_or(Ok(LIST), |method| vm.call(&method, arguments, context))
}
