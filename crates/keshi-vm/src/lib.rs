//! The interpreter: frames, calls, magic and Perl's built-in functions.

// What `#[native]` writes names this crate, wherever it is used.
extern crate self as keshi_vm;

mod arguments;
mod call;
mod class;
mod compile;
mod containers;
mod convert;
mod deref;
mod destroy;
mod error;
mod extensions;
mod frame;
mod function;
mod interpreter;
pub mod io;
mod local;
pub mod machine;
mod magic;
mod method_cache;
mod methods;
pub mod native;
mod numeric_use;
mod operators;
mod ops;
mod origin;
mod overload;
mod pack;
pub mod patterns;
mod provenance;
mod ranges;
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
pub use convert::is_cut_short;
pub use deref::{as_glob, is_glob_itself};
pub use error::{Result, Unwind};
pub use extensions::Extension;
pub use frame::{CallKind, Caller, Frame};
pub use function::{
    Body, Builtins, NativeClosure, NativeFunction, PerlFunction, Routine, Unit, from_opaque, text_to_str, to_opaque,
};
pub use keshi_bytecode::{Context, Place};
pub use keshi_syntax::tree::{BinaryOp, Builtin, Sigil};
pub use keshi_macros::native;
pub use keshi_syntax::warnings::Category;
pub use magic::{ScalarMagic, Tie};
pub use operators::next_string;
pub use pack::Pack;
pub use patterns::{CharacterType, uses_locale};
pub use provenance::{Definition, Excerpt, MainProgram, Provenance, SourceText};
pub use sampling::{Samples, StackEntry};
pub use stack::Pushed;
pub use taint::TaintMode;
pub use vm::{LIST, Vm};

/// The built-in functions that are too close to the interpreter to be written outside it.
pub mod intrinsics {
    pub use crate::class::{class_field, class_name, class_self};
    pub use crate::compile::{do_file, require, require_version};
    pub use crate::compile::{signature_check, signature_named, sub_constant, sub_settled};
    pub use crate::numeric_use::used_as_string;
    pub use crate::patterns::{named_capture, pattern_list};
}
