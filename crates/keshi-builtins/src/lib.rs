//! Perl's built-in functions, by family, and the subs that every program has without loading a module.
//!
//! Each row of the table in `keshi-ops` names its function, so one that is missing fails to compile. Nothing here knows
//! of frames or bytecode.
#![forbid(unsafe_code)]

mod case;
mod containers;
mod control;
mod crypt;
mod formatting;
mod globs;
mod io;
mod lvalues;
mod math;
mod natives;
mod references;
mod shortcuts;
mod sort;
mod strings;
mod substring;
mod system;
mod tie;

pub use natives::mro::load_mro;
pub use system::directories::{Spaces, expand_pattern, glob_names};
pub use system::files::set_file_times;
pub use system::status::{Link, Precision, stat_list};

use keshi_runtime::Value;
use keshi_vm::{Builtins, Context, Result, Vm};

/// An interpreter with every built-in function, and the subs that need no module.
pub fn new_vm() -> Box<Vm> {
    let mut vm = Vm::new(&FUNCTIONS);
    vm.shortcuts = shortcuts::of;
    natives::register(&mut vm);
    io::layers::register(&mut vm);
    vm
}

/// Stands for a function that lowering always turns into instructions.
fn lowered(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    Err(vm.not_implemented("Calling this function other than where it is written"))
}

#[rustfmt::skip]
macro_rules! function {
    (_) => { lowered };
    ($name:ident) => { $name };
}

macro_rules! functions {
    ($($(#[$doc:meta])* $variant:ident $function:tt $name:literal $letters:literal $gives:ident $effects:ident
        $({ $($columns:tt)* })?;)*) => {
        [$(function!($function)),*]
    };
}

static FUNCTIONS: Builtins = {
    use io::{control::*, format::*, input::*, layers::*, open::*, output::*, socket::*};
    use keshi_vm::intrinsics::*;
    use system::{databases::*, directories::*, files::*, ipc::*, process::*, status::*, time::*};
    use {case::*, containers::*, control::*, crypt::*, formatting::*, globs::*, lvalues::*, math::*};
    use {references::*, sort::*, strings::*, substring::*, tie::*};
    keshi_ops::for_each_builtin!(functions)
};
