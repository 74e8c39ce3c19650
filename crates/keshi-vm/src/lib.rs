//! The interpreter: frames, calls, magic and Perl's built-in functions.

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
mod local;
pub mod machine;
mod magic;
mod methods;
mod operators;
mod ops;
mod overload;
pub mod patterns;
mod recover;
mod smartmatch;
mod stack;
mod symbols;
mod uninitialized;
mod vm;
mod window;

pub use compile::{EMBEDDED_DIRECTORY, EvalRequest, JitMode, Mode, Options, Program};
pub use error::{Result, Unwind};
pub use frame::{CallKind, Caller, Frame};
pub use function::{Body, NativeFunction, PerlFunction, Routine, Unit, from_opaque, text_to_str, to_opaque};
pub use keshi_bytecode::{Context, Place};
pub use keshi_syntax::tree::{BinaryOp, Sigil};
pub use keshi_syntax::warnings::Category;
pub use magic::{ScalarMagic, Tie};
pub use vm::{LIST, Vm};
