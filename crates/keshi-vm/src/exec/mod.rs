//! Running code: calls, the dispatch loop and its handlers, unwinding, and the interpreter's side of the JIT.
//!
//! It owns what is hot, the compiler of machine code and the profiler's samples.

mod blocks;
mod call;
mod extents;
mod inspection;
mod interpreter;
mod items;
mod link;
pub mod machine;
mod ops;
mod recover;
mod sampling;

pub use blocks::RepeatedBlock;
pub use extents::{Extent, Meaning, extents};
pub use inspection::{Activation, Position, Variables};
pub use ops::EvalRequest;
pub use sampling::{Samples, StackEntry};

use crate::base::parts::{self, Part};
use keshi_runtime::{Glob, Ptr};

pub(crate) struct Execution {
    /// The JIT is consulted after this many calls of a sub or passes of a loop.
    heat_step: u32,
    machine_compiler: Option<Box<dyn machine::Compiler>>,
    samples: Option<Box<Samples>>,
    /// The frame and register height at which a chain of `goto &sub` is running.
    tail_calls: (usize, usize),
    /// See [`crate::base::Vm::add_string_observer`].
    string_observers: Vec<Ptr<Glob>>,
    inspections: inspection::Inspections,
}

impl Part for parts::Execution {
    type State = Execution;
}

impl Default for Execution {
    fn default() -> Execution {
        Execution {
            heat_step: u32::MAX,
            machine_compiler: None,
            samples: None,
            tail_calls: (0, 0),
            string_observers: Vec::new(),
            inspections: Default::default(),
        }
    }
}
