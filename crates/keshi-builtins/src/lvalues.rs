//! Functions that lowering calls for a scalar's identity or lifetime, and the checks of lvalue subs.
//!
//! One whose name ends in `_cell` returns a reference to the scalar that an expression stands for.

use crate::containers::{count_keys, presize};
use keshi_runtime::{Scalar, Value, flag};
use keshi_vm::{Category, Context, Creation, Result, ScalarMagic, Vm};

/// Undef, true and false are each one scalar, wherever an operator gives them.
pub(crate) fn truth_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(Value::ScalarRef(vm.immortal(&arguments[0]).unwrap_or_else(|| Scalar::new(arguments[0].clone()))))
}

/// `keys %hash`, keeping its identity.
pub(crate) fn keys_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(Value::ScalarRef(vm.magic_scalar(Capacity(arguments[0].clone()))))
}

/// `delete`, keeping the element's identity.
pub(crate) fn delete_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (container, key) = (&arguments[0], &arguments[1]);
    let is_plain = container.referent().is_some_and(|object| !object.has(flag::MAGIC | flag::WATCHED));
    let cell = match is_plain && !key.is_reference() && key.is_defined() && vm.element_exists(container, key)? {
        true => Some(vm.element_cell(container, key, Creation::Now)?),
        false => None,
    };
    let value = vm.element_delete(container, key)?;
    Ok(Value::ScalarRef(cell.unwrap_or_else(|| Scalar::new(value))))
}

/// A reference to a literal, which is the same scalar each time. Takes that scalar and its value.
pub(crate) fn literal_reference(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let cell = vm.modifiable(&arguments[0])?;
    if !cell.has(flag::LITERAL) {
        cell.set(arguments[1].clone());
        cell.set_flag(flag::READ_ONLY | flag::LITERAL | flag::REFERENCED);
    }
    Ok(Value::ScalarRef(cell.clone()))
}

/// A scalar that belongs to the running closure, by its number.
pub(crate) fn own_state(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let code = vm.running_code();
    let key = arguments[0].plain_number().to_int() as u32;
    Ok(Value::ScalarRef(code.map_or_else(|| Scalar::new(Value::Undef), |code| code.own_scalar(key))))
}

/// Keeps a value alive until the scope ends.
pub(crate) fn keep_until_undone(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.keep_until_undone(arguments[0].clone());
    Ok(Value::Undef)
}

/// Makes an element undefined after `local`. Any but a tied one is new already, and a tie hears nothing of one
/// that it did not have.
pub(crate) fn clear_localised(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let is_new = vm.has_localised_new_element();
    let is_tied = if let Value::Cell(cell) = &arguments[0]
        && let Some((container, _)) = vm.tied_element(cell)
    {
        container.referent().and_then(|object| vm.tie_of(object)).is_some_and(|tie| tie.object().is_defined())
    } else {
        false
    };
    if is_new && is_tied { Ok(Value::Undef) } else { vm.assign(&arguments[0], Value::Undef).map(|()| Value::Undef) }
}

/// Whether the caller of the running lvalue sub assigns to its result.
pub(crate) fn result_is_assigned(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    Ok(vm.is_result_assigned().into())
}

pub(crate) fn warn_of_temporary(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    if vm.is_result_assigned() {
        vm.warn(Category::Misc, "Useless assignment to a temporary")?;
    }
    Ok(Value::Undef)
}

pub(crate) fn refuse_assignment(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    match vm.is_result_assigned() {
        true => Err(vm.error(format!("Can't return {} from lvalue subroutine", arguments[0].plain_str()))),
        false => Ok(Value::Undef),
    }
}

pub(crate) fn refuse_modification(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    match vm.is_result_assigned() {
        true => Err(vm.error(format!("Can't modify {}", arguments[0].plain_str()))),
        false => Ok(Value::Undef),
    }
}

pub(crate) fn refuse_read_only(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    match vm.is_result_assigned() && matches!(&arguments[0], Value::Cell(cell) if cell.has(flag::READ_ONLY)) {
        true => Err(vm.error("Can't return a readonly value from lvalue subroutine")),
        false => Ok(Value::Undef),
    }
}

/// Dies unless the code is an lvalue sub.
pub(crate) fn refuse_plain_sub(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let code = vm.to_code(&arguments[0])?;
    vm.check_lvalue(&code).map(|()| Value::Undef)
}

/// `keys %hash` as something to assign to.
struct Capacity(Value);

keshi_runtime::travellers! { Capacity { 0 } }

impl ScalarMagic for Capacity {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        count_keys(vm, std::slice::from_ref(&self.0), Context::Scalar)
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        presize(vm, &[self.0.clone(), value], Context::Void).map(drop)
    }
}
