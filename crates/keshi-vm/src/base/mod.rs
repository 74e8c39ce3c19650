//! What every other module shares: the `Vm`, its stacks and frames, subs and their routines, and unwinding.
//!
//! It owns the two stacks, the chain of frames, the shared strings and the options.

mod arguments;
mod debugger;
mod extensions;
mod frame;
mod function;
mod globs;
mod options;
pub(crate) mod origin;
pub(crate) mod parts;
mod stack;
mod strings;
mod taint;
mod tree;
mod unwind;
mod vm;
mod window;

pub use keshi_bytecode::{Context, Place};
pub use keshi_syntax::tree::{BinaryOp, Builtin, Sigil};
pub use keshi_syntax::warnings::Category;
pub use {
    arguments::*, extensions::*, frame::*, function::*, globs::*, options::*, stack::*, tree::*, unwind::*, vm::*,
};
pub(crate) use {debugger::*, strings::*, taint::*, window::*};
