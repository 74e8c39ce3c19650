//! Helpers that lowering calls for a scalar's identity or lifetime.

use crate::local::Undo;
use crate::{Context, Result, Vm};
use keshi_runtime::{Scalar, Value, flag};

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[
        ("truth cell", |vm, arguments, _| {
            Ok(Value::ScalarRef(vm.immortal(&arguments[0]).unwrap_or_else(|| Scalar::new(arguments[0].clone()))))
        }),
        ("delete cell", delete_cell),
        ("own state", |vm, arguments, _| {
            let code = vm.frames().next().and_then(|frame| frame.code());
            let key = arguments[0].plain_number().to_int() as u32;
            Ok(Value::ScalarRef(code.map_or_else(|| Scalar::new(Value::Undef), |code| code.own_scalar(key))))
        }),
        ("keep until undone", |vm, arguments, _| {
            vm.undo.push(Undo::Keep(arguments[0].clone()));
            Ok(Value::Undef)
        }),
        ("refuse modification", |vm, arguments, _| {
            let Some(frame) = vm.frames().next().filter(|frame| frame.lvalue() == keshi_bytecode::Lvalue::Assign)
            else {
                return Ok(Value::Undef);
            };
            let kind = if frame.context == Context::List { "list" } else { "scalar" };
            Err(vm.error(format!("Can't modify {} in {kind} assignment", arguments[0].plain_str())))
        }),
    ]);
}

/// `delete`, keeping the element's identity.
fn delete_cell(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (container, key) = (&arguments[0], &arguments[1]);
    let is_plain = container.referent().is_some_and(|object| !object.has(flag::MAGIC | flag::WATCHED));
    let cell = match is_plain && !key.is_reference() && key.is_defined() && vm.element_exists(container, key)? {
        true => Some(vm.element_cell(container, key, false)?),
        false => None,
    };
    let value = vm.element_delete(container, key)?;
    Ok(Value::ScalarRef(cell.unwrap_or_else(|| Scalar::new(value))))
}
