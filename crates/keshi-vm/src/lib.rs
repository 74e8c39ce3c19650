//! The interpreter: frames, calls, magic and compilation.
//!
//! Each module imports only from those before it in this list, and calls them but for a few ways back up. A test in
//! `xtask` checks both.

// What `#[native]` writes names this crate, wherever it is used.
extern crate self as keshi_vm;

mod base;

mod report;

mod magic;

mod symbols;

mod object;

mod values;

pub mod process;

pub mod native;

pub mod io;

mod taint;

pub mod patterns;

mod exec;

mod record;

mod compile;

mod life;

pub use base::{
    Arguments, BinaryOp, Builtin, Category, Context, Extension, LIST, Place, Pushed, Result, Sigil, Unwind, Vm,
};
pub use base::{
    Body, Builtins, NativeBody, NativeEntry, NativeFunction, PerlFunction, Routine, Shortcut, SourceText, Unit,
};
pub use base::{CallKind, EMBEDDED_DIRECTORY, ForeignHooks, ForeignMagic, Frame, JitMode, Options, TaintMode, Visit};
pub use base::{ExtensionUnpacker, ForeignThreads, LazyTree, SharingHooks, inherit_extension};
pub use base::{as_glob, from_opaque, is_glob_itself, text_to_str, to_opaque};
pub use compile::{CompileFilter, Declarations, Mode, Noted, Program, Session, is_perls_library};
pub use exec::{Activation, Extent, Meaning, Position, Variables, extents};
pub use exec::{Counts, CoveragePlan, Measured};
pub use exec::{EvalRequest, RepeatedBlock, Samples, StackEntry, machine};
pub use io::{Mount, Pack};
pub use keshi_bytecode::PointKind;
pub use keshi_macros::native;
pub use life::Seed;
pub use magic::{Creation, ScalarMagic, Tie};
pub use object::{MethodOrder, OperatorForm};
pub use patterns::{CharacterType, uses_locale};
pub use record::{Contact, Findings, Settings};
pub use report::{Caller, Definition, Excerpt, MainProgram, Provenance};
pub use symbols::Localized;
pub use values::{is_cut_short, next_string};

/// The built-in functions that are too close to the interpreter to be written outside it.
pub mod intrinsics {
    pub use crate::compile::{do_file, require, require_version};
    pub use crate::compile::{signature_check, signature_named, sub_constant, sub_settled};
    pub use crate::exec::offer_stop;
    pub use crate::object::{class_name, class_self};
    pub use crate::patterns::{named_capture, pattern_list};
    pub use crate::symbols::lock;
    pub use crate::values::used_as_string;
}
