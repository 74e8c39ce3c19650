//! The ways in which control leaves code early.

use keshi_runtime::{Code, Ptr, Str, Value};
use keshi_syntax::tree::LoopOp;

pub type Result<T> = std::result::Result<T, Box<Unwind>>;

pub enum Unwind {
    Die(Value),
    /// `exit`, which no `eval` catches.
    Exit(i32),
    /// On its way to a loop that is known to exist.
    Loop(LoopOp, Option<Str>),
    /// On its way to a label that is known to exist.
    Goto(Str),
    /// `goto &sub`, with the arguments, on its way out of the current sub.
    TailCall(Ptr<Code>, HandedOn),
    /// From an instruction that has finished to its own frame, which goes on in the interpreter.
    Resume,
}

/// The arguments of a sub that another takes over.
pub enum HandedOn {
    Passed(Vec<Value>),
    Real(Ptr<keshi_runtime::Array>),
}
