//! The `Internals` namespace.

use keshi_runtime::{Value, flag};
use keshi_vm::native::Given;
use keshi_vm::{Result, Vm, native};

pub(super) fn register(vm: &mut Vm) {
    vm.define_subs("Internals", &[READ_ONLY, HV_CLEAR_PLACEHOLDERS, STACK_REFCOUNTED, REFERENCE_COUNT]);
}

#[native(name = "SvREFCNT", proto = "\\[$%@];$", aliases)]
fn reference_count(vm: &mut Vm, reference: Value) -> Result<i64> {
    // One count is the argument, and one the copy of it here.
    match reference.referent() {
        Some(object) => Ok(i64::from(object.count()) - 2),
        None => Err(vm.error("Usage: Internals::SvREFCNT(SCALAR[, REFCOUNT])")),
    }
}

#[native(name = "SvREADONLY", proto = "\\[$%@];$")]
fn read_only(vm: &mut Vm, reference: &Value, Given(setting): Given<bool>) -> Result<bool> {
    let Some(object) = reference.referent() else {
        return Err(vm.error("Usage: Internals::SvREADONLY(SCALAR[, ON])"));
    };
    if let Some(setting) = setting {
        let shared = if let Value::ScalarRef(cell) = reference { vm.immortal(&cell.get()) } else { None };
        object.set_flag_to(flag::READ_ONLY, setting || shared.is_some_and(|it| it.address() == object.address()));
    }
    Ok(object.has(flag::READ_ONLY))
}

#[native(proto = "\\%", usage = "Internals::hv_clear_placeholders(hv)")]
fn hv_clear_placeholders(vm: &mut Vm, hash: &Value) -> Result<()> {
    let Value::HashRef(hash) = hash else { return Err(vm.error("Usage: Internals::hv_clear_placeholders(hv)")) };
    hash.forget_reserved_keys();
    Ok(())
}

#[native]
fn stack_refcounted() -> i64 {
    0
}
