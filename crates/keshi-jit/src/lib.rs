//! Compiles hot bytecode to x86-64, in one pass.
//!
//! The pass carries a [`state::State`]: what each register is known to hold, and where that is. A value stays in a
//! processor register, uncounted and unstored, until something needs the frame to be true. An instruction gets code
//! for just the cases that it has met, behind guards, or else calls the interpreter's own handler.
//!
//! `emit` is the machinery, and `ops` has the code for each family of instructions.

#![deny(unsafe_code)]

mod emit;
mod ops;
mod state;
mod survey;
mod translator;

use keshi_vm::{JitMode, Vm};

/// Compiling a pattern costs about as much as it saves in this many attempts.
const HOT_PATTERN: u32 = 1500;

/// Gives the interpreter its JIT, on a processor that has one.
#[expect(unsafe_code, reason = "this is where the crate vouches for its output")]
pub fn install(vm: &mut Vm) {
    if keshi_asm::IS_SUPPORTED {
        // SAFETY: every path that is compiled either is guarded or is a handler's. The generated programs test that.
        unsafe { vm.set_compiler(translator::translate) };
        keshi_regex::use_machine_code(match vm.options.jit_mode {
            JitMode::Off => u32::MAX,
            JitMode::On => HOT_PATTERN,
            JitMode::Always | JitMode::Stress => 0,
        });
    }
}

/// What every module uses.
mod prelude {
    pub(crate) use crate::emit::{Argument, Form, Outlet, Target, Test, Val, function};
    pub use crate::state::{Cached, Held, Register, Source, State};
    pub use crate::translator::{REGISTERS, Translator, VALUE, VM};
    pub use keshi_asm::{Condition::*, Width::*, *};
    pub use keshi_bytecode::{Context, Function, Instruction, Mode, Operand};
    pub use keshi_runtime::{Array, Glob, Hash, Header, Scalar, Str, Value, flag, tag};
    pub use keshi_vm::machine::{Place, Reason, Seen, Site, Types, layout, plain};
    pub use keshi_vm::{BinaryOp, Routine, Sigil};
}
