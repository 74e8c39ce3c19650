//! The native half of `threads::shared`: its functions.

mod locks;
mod proxy;
mod store;

use keshi_runtime::Value;
use keshi_vm::native::{Given, ObjectState};
use keshi_vm::{Builtin, Category, Result, SharingHooks, Vm, native};
use proxy::Proxy;
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use store::{Contents, Text, Variable};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs("threads::shared", &[SHARE, ID, COUNT, BLESS]);
    vm.define_subs("threads::shared", &[COND_WAIT, COND_TIMEDWAIT, COND_SIGNAL, COND_BROADCAST]);
    vm.define_subs(proxy::Remains::CLASS, &[proxy::BURY]);
    vm.options.sharing = Some(SharingHooks { share: share_variable, lock, is_last: proxy::is_last });
    Ok(())
}

fn variable_of(vm: &Vm, reference: &Value) -> Option<Arc<Variable>> {
    Proxy::of(vm, reference).map(|proxy| proxy.variable.clone())
}

/// As in perl, an array or a hash loses what it had.
fn share_variable(vm: &mut Vm, reference: &Value) -> Result<()> {
    if Proxy::of(vm, reference).is_some() {
        return Ok(());
    }
    let contents = match reference {
        Value::ScalarRef(scalar) if matches!(scalar.get(), Value::Glob(_)) => Err("globs"),
        Value::ScalarRef(scalar) => {
            // It may refer to itself, so it is shared before its value is.
            proxy::attach(vm, reference, Variable::new(Contents::Scalar(Default::default())));
            let magic = vm.scalar_magic(scalar);
            return magic
                .map_or(Ok(()), |magic| magic.set(vm, scalar, scalar.get()))
                .inspect_err(|_| scalar.set_magic(None));
        }
        Value::ArrayRef(array) => {
            vm.check_writable(array)?;
            array.clear();
            Ok(Contents::Array(Default::default()))
        }
        Value::HashRef(hash) => {
            hash.clear();
            Ok(Contents::Hash(Default::default()))
        }
        Value::CodeRef(_) => Err("subs"),
        _ => Err("globs"),
    };
    let contents = contents.map_err(|kind| vm.error(format!("Cannot share {kind} yet")))?;
    proxy::attach(vm, reference, Variable::new(contents));
    Ok(())
}

/// What an argument with the prototype `\[$@%]` is about: the variable, or what that refers to.
fn followed(vm: &mut Vm, argument: &Value) -> Result<Value> {
    let Value::ScalarRef(scalar) = argument else { return Ok(argument.clone()) };
    let held = if vm.tied_element(scalar).is_some() { vm.get_scalar(scalar)? } else { scalar.get() };
    Ok(if held.is_reference() { held } else { argument.clone() })
}

#[native(proto = "\\[$@%]")]
fn share(vm: &mut Vm, argument: &Value) -> Result<Value> {
    if !argument.is_reference() {
        return Err(vm.error("Argument to share needs to be passed as ref"));
    }
    let reference = followed(vm, argument)?;
    // An element of a shared container is shared already.
    if element_id(vm, &reference)?.is_none() {
        share_variable(vm, &reference)?;
    }
    Ok(reference)
}

/// A number for an element that a shared container has.
fn element_id(vm: &mut Vm, reference: &Value) -> Result<Option<usize>> {
    let element = if let Value::ScalarRef(scalar) = reference { vm.tied_element(scalar) } else { None };
    let Some(((container, key), variable)) = element.and_then(|it| Some((it.clone(), variable_of(vm, &it.0)?))) else {
        return Ok(None);
    };
    let id = Arc::as_ptr(&variable).addr() ^ (key.plain_str().hash_code() as usize) << 30;
    Ok(vm.element_exists(&container, &key)?.then_some(id))
}

#[native(name = "_id", proto = "\\[$@%]")]
fn id(vm: &mut Vm, argument: &Value) -> Result<Option<usize>> {
    if let Value::ScalarRef(scalar) = argument {
        vm.get_scalar(scalar)?;
    }
    let reference = followed(vm, argument)?;
    variable_of(vm, &reference).map_or_else(|| element_id(vm, &reference), |it| Ok(Some(Arc::as_ptr(&it).addr())))
}

#[native(name = "_refcnt", aliases)]
fn count(vm: &mut Vm, argument: &Value) -> Result<Option<usize>> {
    let Value::Cell(cell) = argument else { return Ok(None) };
    let reference = followed(vm, &Value::ScalarRef(cell.clone()))?;
    let count = Proxy::of(vm, &reference).map(|proxy| Arc::strong_count(&proxy.variable));
    if count.is_none() {
        let text = vm.to_str(argument)?;
        vm.warn(Category::Threads, format!("{text} is not shared"))?;
    }
    Ok(count)
}

#[native(proto = "$;$")]
fn bless(vm: &mut Vm, reference: &Value, class: Given<&Value>) -> Result<Value> {
    let class = class.0.cloned().unwrap_or_else(|| (*vm.place().site.package).into());
    let blessed = vm.call_builtin(Builtin::Bless, &[reference.clone(), class])?;
    if let Some(proxy) = Proxy::of(vm, reference) {
        proxy.variable.state().class =
            reference.referent().and_then(|it| it.class()).map(|class| Text::new(&class.name));
    }
    Ok(blessed)
}

/// Holds a variable's lock once.
struct Guard(Arc<Variable>);

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.locks().release(1);
    }
}

fn lock(vm: &mut Vm, reference: &Value) -> Result<Box<dyn std::any::Any>> {
    let reference = followed(vm, reference)?;
    let variable = variable_of(vm, &reference).ok_or_else(|| vm.error("lock can only be used on shared values"))?;
    variable.locks().acquire(1);
    Ok(Box::new(Guard(variable)))
}

fn condition(vm: &mut Vm, argument: &Value, function: &str) -> Result<Arc<Variable>> {
    if !argument.is_reference() {
        return Err(vm.error(format!("Argument to {function} needs to be passed as ref")));
    }
    let reference = followed(vm, argument)?;
    variable_of(vm, &reference).ok_or_else(|| vm.error(format!("{function} can only be used on shared values")))
}

fn wait(vm: &mut Vm, function: &str, variable: &Value, lock: Option<&Value>, limit: Option<Duration>) -> Result<bool> {
    let variable = condition(vm, variable, function)?;
    let lock = match lock {
        None => variable.clone(),
        Some(lock) if !lock.is_reference() => {
            return Err(vm.error(format!("{function} lock needs to be passed as ref")));
        }
        Some(lock) => {
            let reference = followed(vm, lock)?;
            variable_of(vm, &reference).ok_or_else(|| vm.error(format!("{function} lock must be a shared value")))?
        }
    };
    if !lock.locks().is_held_here() {
        return Err(vm.error("You need a lock before you can cond_wait"));
    }
    Ok(variable.locks().wait(lock.locks(), limit))
}

#[native(proto = "\\[$@%];\\[$@%]")]
fn cond_wait(vm: &mut Vm, variable: &Value, lock: Given<&Value>) -> Result<()> {
    wait(vm, "cond_wait", variable, lock.0, None).map(drop)
}

/// The deadline is in seconds since the epoch.
#[native(proto = "\\[$@%]$;\\[$@%]")]
fn cond_timedwait(vm: &mut Vm, variable: &Value, deadline: f64, lock: Given<&Value>) -> Result<Option<i64>> {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let limit = Duration::try_from_secs_f64((deadline - now).max(0.0)).ok();
    Ok(wait(vm, "cond_timedwait", variable, lock.0, limit)?.then_some(1))
}

fn signal(vm: &mut Vm, function: &str, variable: &Value, wakes_all: bool) -> Result<()> {
    let variable = condition(vm, variable, function)?;
    if !variable.locks().is_held_here() {
        vm.warn(Category::Threads, format!("{function}() called on unlocked variable"))?;
    }
    variable.locks().signal(wakes_all);
    Ok(())
}

#[native(proto = "\\[$@%]")]
fn cond_signal(vm: &mut Vm, variable: &Value) -> Result<()> {
    signal(vm, "cond_signal", variable, false)
}

#[native(proto = "\\[$@%]")]
fn cond_broadcast(vm: &mut Vm, variable: &Value) -> Result<()> {
    signal(vm, "cond_broadcast", variable, true)
}
