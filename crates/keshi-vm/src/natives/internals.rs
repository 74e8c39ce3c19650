//! The `Internals` namespace.

use crate::{Arguments, Context, LIST, Result, Vm};
use keshi_runtime::{Value, flag};

pub(super) fn register(vm: &mut Vm) {
    vm.define_natives(
        "Internals",
        &[
            ("SvREADONLY \\[$%@];$", read_only),
            // One count is the reference that carries the argument here.
            ("SvREFCNT \\[$%@];$", |vm, arguments, _| match arguments.at(0).referent() {
                Some(object) => Ok((object.count() - 1).into()),
                None => Err(vm.error("Usage: Internals::SvREFCNT(SCALAR[, REFCOUNT])")),
            }),
            ("hv_clear_placeholders \\%", |vm, arguments, _| {
                let [Value::HashRef(hash)] = arguments else {
                    return Err(vm.error("Usage: Internals::hv_clear_placeholders(hv)"));
                };
                hash.take_reserved_keys();
                Ok(LIST)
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
        object.set_flag(flag::READ_ONLY, vm.is_true(setting)? || object.address() == vm.undefined.address());
    }
    Ok(object.has(flag::READ_ONLY).into())
}
