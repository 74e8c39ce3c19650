//! Helpers that lowering calls for a scalar's identity or lifetime.

use crate::local::Undo;
use crate::{Builtin, Context, Result, Vm};
use keshi_runtime::{Scalar, Value, flag};

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[
        ("truth cell", |vm, arguments, _| {
            Ok(Value::ScalarRef(vm.immortal(&arguments[0]).unwrap_or_else(|| Scalar::new(arguments[0].clone()))))
        }),
        ("delete cell", delete_cell),
("literal reference", |vm, arguments, _| {
let cell = vm.modifiable(&arguments[0])?;
if !cell.has(flag::LITERAL) {
cell.set(arguments[1].clone());
cell.set_flag(flag::READ_ONLY | flag::LITERAL | flag::REFERENCED, true);
}
Ok(Value::ScalarRef(cell.clone()))
}),
("warn of temporary", |vm, _, _| {
if is_assigned(vm) {
vm.warn(crate::Category::Misc, "Useless assignment to a temporary")?;
}
Ok(Value::Undef)
}),
("keys cell", |vm, arguments, _| Ok(Value::ScalarRef(vm.magic_scalar(Capacity(arguments[0].clone()))))),
("refuse read-only", |vm, arguments, _| {
match is_assigned(vm) && matches!(&arguments[0], Value::Cell(cell) if cell.has(flag::READ_ONLY)) {
true => Err(vm.error("Can't return a readonly value from lvalue subroutine")),
false => Ok(Value::Undef),
}
}),
("refuse plain sub", |vm, arguments, _| {
let code = vm.to_code(&arguments[0])?;
crate::ops::check_lvalue(vm, &code).map(|()| Value::Undef)
}),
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
            match is_assigned(vm) {
                true => Err(vm.error(format!("Can't modify {}", arguments[0].plain_str()))),
                false => Ok(Value::Undef),
            }
        }),
    ]);
}

/// Whether the running lvalue sub's result is about to be assigned to.
fn is_assigned(vm: &Vm) -> bool {
    vm.frames().next().is_some_and(|frame| frame.lvalue() == keshi_bytecode::Lvalue::Assign)
}

/// `keys %hash` as something to assign to.
struct Capacity(Value);

impl crate::ScalarMagic for Capacity {
    fn get(&self, vm: &mut Vm, _: &Scalar) -> Result<Value> {
        vm.run_builtin(Builtin::CountKeys, std::slice::from_ref(&self.0))
    }

    fn set(&self, vm: &mut Vm, _: &Scalar, value: Value) -> Result<()> {
        vm.run_builtin(Builtin::Presize, &[self.0.clone(), value]).map(drop)
    }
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
