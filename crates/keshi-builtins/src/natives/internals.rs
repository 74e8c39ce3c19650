//! The `Internals` namespace.

use keshi_runtime::{Value, flag};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};

pub(super) fn register(vm: &mut Vm) {
    vm.define_natives(
        "Internals",
        &[
            ("SvREADONLY \\[$%@];$", read_only),
            ("hv_clear_placeholders \\%", |vm, arguments, _| {
                let [Value::HashRef(hash)] = arguments else {
                    return Err(vm.error("Usage: Internals::hv_clear_placeholders(hv)"));
                };
                hash.take_reserved_keys();
                Ok(LIST)
            }),
            ("stack_refcounted", |_, _, _| Ok(0.into())),
        ],
    );
    vm.define_aliasing_natives("Internals", &[("SvREFCNT \\[$%@];$", reference_count)]);
}

fn reference_count(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    // One count is the argument, and one the copy of it here.
    match vm.fetch(arguments.at(0))?.referent() {
        Some(object) => Ok((i64::from(object.count()) - 2).into()),
        None => Err(vm.error("Usage: Internals::SvREFCNT(SCALAR[, REFCOUNT])")),
    }
}

fn read_only(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some(object) = arguments.at(0).referent() else {
        return Err(vm.error("Usage: Internals::SvREADONLY(SCALAR[, ON])"));
    };
    if let Some(setting) = arguments.get(1) {
        let shared = if let Value::ScalarRef(cell) = &arguments[0] { vm.immortal(&cell.get()) } else { None };
        object.set_flag_to(
            flag::READ_ONLY,
            vm.is_true(setting)? || shared.is_some_and(|it| it.address() == object.address()),
        );
    }
    Ok(object.has(flag::READ_ONLY).into())
}
