//! Perl's built-in functions, by family. Each is a [`crate::NativeFunction`], found by its name when a sub is linked.

use crate::Vm;

pub(crate) fn register(vm: &mut Vm) {
    vm.add_builtins(&[]);
}
