//! What is true of each operator and built-in function, for every stage that meets one. Nothing here knows how any of
//! them is parsed or run.
#![forbid(unsafe_code)]

mod builtin;
mod columns;
mod operators;
mod parameters;
mod table;

pub use builtin::{BUNDLE, Builtin, Row, keyword_prototype};
pub use columns::{Alias, Context, Effects, Form, Gives, Prototype, Refuses, Taint};
pub use operators::{BinaryOp, Family, IterateOp, LogicalOp, LoopOp, Operator, UnaryOp};
pub use parameters::{Parameter, Parameters};
