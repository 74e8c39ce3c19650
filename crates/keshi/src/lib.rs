//! Keshi, a Perl 5: the command, and an interpreter ready to embed.

mod check;
mod command;
mod frozen;
mod library;
mod profile;
mod switches;

pub use command::run_command;
pub use keshi_vm::{JitMode, Mode, Program, Vm};

/// An interpreter with the embedded library, and the machine's own Perl library after it in `@INC`.
pub fn interpreter() -> Box<Vm> {
    interpreter_with(None)
}

fn interpreter_with(taint_mode: Option<keshi_vm::TaintMode>) -> Box<Vm> {
    let mut vm = Vm::new();
    vm.options.taint_mode = taint_mode;
    keshi_stdlib::install(&mut vm);
    let directories = library::directories(vm.is_tainting());
    vm.glob("INC").array().extend(directories.iter().map(|directory| keshi_runtime::Str::from_bytes(directory).into()));
    vm
}
