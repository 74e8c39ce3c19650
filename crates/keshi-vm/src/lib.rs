//! The interpreter: frames, calls, magic and Perl's built-in functions.

mod arguments;
mod builtins;
mod call;
mod class;
mod compile;
mod containers;
mod convert;
mod deref;
mod destroy;
mod error;
mod frame;
mod function;
mod interpreter;
pub mod io;
mod local;
pub mod machine;
mod magic;
mod method_cache;
mod methods;
mod natives;
mod numeric_use;
mod operators;
mod ops;
mod origin;
mod overload;
mod pack;
pub mod patterns;
mod provenance;
mod recover;
mod sampling;
mod smartmatch;
mod stack;
mod suspects;
mod symbols;
pub mod system;
mod taint;
mod teardown;
mod uninitialized;
mod vm;
mod window;

pub use arguments::Arguments;
pub use compile::{CompileFilter, EMBEDDED_DIRECTORY, EvalRequest, JitMode, Mode, Options, Program, Session};
pub use error::{Result, Unwind};
pub use frame::{CallKind, Caller, Frame};
pub use function::{
    Body, NativeClosure, NativeFunction, PerlFunction, Routine, Unit, from_opaque, text_to_str, to_opaque,
};
pub use keshi_bytecode::{Context, Place};
pub use keshi_syntax::tree::{BinaryOp, Builtin, Sigil};
pub use keshi_syntax::warnings::Category;
pub use magic::{ScalarMagic, Tie};
pub use pack::Pack;
pub use provenance::{Definition, Excerpt, MainProgram, Provenance, SourceText};
pub use sampling::{Samples, StackEntry};
pub use taint::TaintMode;
pub use vm::{LIST, Vm};
