//! The `Internals` namespace.

use crate::{Arguments, Context, LIST, Result, Vm};
use keshi_runtime::{Value, flag};

pub(super) fn register(vm: &mut Vm) {
    vm.define_natives(
        "Internals",
        &[
            ("SvREADONLY \\[$%@];$", read_only),
            // One count is the reference that carries the argument here.
            ("SvREFCNT \\[$%@];$", |_, arguments, _| Ok(arguments.at(0).referent().map(|it| it.count() - 1).into())),
            ("hv_clear_placeholders \\%", |vm, arguments, _| {
                vm.to_hash(arguments.at(0)).map(|hash| (hash.take_reserved_keys(), LIST).1)
            }),
            ("stack_refcounted ", |_, _, _| Ok(1.into())),
        ],
    );
}

fn read_only(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some(object) = arguments.at(0).referent() else {
        return Err(vm.error("Usage: Internals::SvREADONLY(SCALAR[, ON])"));
    };
    if let Some(setting) = arguments.get(1) {
        object.set_flag(flag::READ_ONLY, vm.is_true(setting)?);
    }
    Ok(object.has(flag::READ_ONLY).into())
}
