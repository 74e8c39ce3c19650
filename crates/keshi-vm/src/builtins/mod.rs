//! Perl's built-in functions, by family. Each is a [`crate::NativeFunction`], found by its name when a sub is linked.

mod case;
mod containers;
mod control;
mod crypt;
mod formatting;
mod interpreter_variables;
mod lvalues;
mod math;
mod references;
mod sort;
mod strings;
mod substring;
mod tie;
mod utf8;

use crate::Vm;
pub(crate) use substring::is_cut_short;

pub(crate) fn register(vm: &mut Vm) {
    case::register(vm);
    containers::register(vm);
    control::register(vm);
    references::register(vm);
    tie::register(vm);
    crypt::register(vm);
    formatting::register(vm);
    interpreter_variables::register(vm);
    lvalues::register(vm);
    math::register(vm);
    sort::register(vm);
    strings::register(vm);
    substring::register(vm);
    utf8::register(vm);
    crate::class::register(vm);
    crate::compile::register(vm);
    crate::io::register(vm);
    crate::natives::register(vm);
    crate::numeric_use::register(vm);
    crate::patterns::register(vm);
    crate::system::register(vm);
}
