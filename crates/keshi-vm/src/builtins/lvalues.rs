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
// Any element but a tied one is new already, and a tie hears nothing of one that it did not have.
("clear localised", |vm, arguments, _| {
let is_new = matches!(vm.undo.last(), Some(Undo::Element(saved)) if matches!(saved[2], Value::Hole));
let is_tied = matches!(&arguments[0], Value::Cell(cell) if vm.tied_element(cell).is_some_and(|(container, _)| {
container.referent().and_then(|object| vm.tie_of(object)).is_some_and(|tie| tie.object().is_defined())
}));
if is_new && is_tied { Ok(Value::Undef) } else { vm.assign(&arguments[0], Value::Undef).map(|()| Value::Undef) }
}),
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
            let is_assigned = vm.frames().next().is_some_and(|frame| frame.lvalue() == keshi_bytecode::Lvalue::Assign);
match is_assigned {
                true => Err(vm.error(format!("Can't modify {}", arguments[0].plain_str()))),
                false => Ok(Value::Undef),
            }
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
