//! The subs that every program has without loading a module.

mod builtin;
mod internals;
pub(crate) mod mro;
mod universal;
mod utf8;
pub(crate) mod version;

use keshi_vm::Vm;

pub(crate) fn register(vm: &mut Vm) {
    builtin::register(vm);
    internals::register(vm);
    mro::register(vm);
    universal::register(vm);
    utf8::register(vm);
    version::register(vm);
}
