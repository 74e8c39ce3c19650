//! Running code: calls, the dispatch loop and its handlers, unwinding, and the interpreter's side of the JIT.
//!
//! It owns what is hot, the compiler of machine code, the profiler's samples and the counts of coverage.

mod blocks;
mod call;
mod caller_scope;
mod coverage;
mod debugging;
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
pub use coverage::{Counts, CoveragePlan, Measured};
pub use debugging::offer_stop;
pub use extents::{Extent, Meaning, extents};
pub use inspection::{Activation, Position, Variables};
pub use ops::EvalRequest;
pub(crate) use ops::Flow;
pub use sampling::{Samples, StackEntry};

use crate::base::parts::{self, Part};
use keshi_runtime::{Glob, Ptr};
use keshi_runtime::{Packer, Unpacker};

pub(crate) struct Execution {
    policy: machine::Policy,
    machine_compiler: Option<machine::Compiler>,
    /// How many versions have been compiled.
    epoch: u32,
    /// Under `--jit=stress`: how many guards may still hold, and what the next such number is drawn from.
    pub(crate) guards_left: u32,
    seed: u32,
    samples: Option<Box<Samples>>,
    coverage: Option<Box<coverage::Coverage>>,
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
            policy: machine::Policy::OFF,
            epoch: 0,
            guards_left: 1,
            seed: 0,
            machine_compiler: None,
            samples: None,
            coverage: None,
            tail_calls: (0, 0),
            string_observers: Vec::new(),
            inspections: Default::default(),
        }
    }
}

impl Execution {
    /// Packs what a new thread starts with, for [`inherit`].
    pub(crate) fn bequeath(&self, packer: &mut Packer) {
        packer.put(&self.string_observers);
        packer.plain((self.machine_compiler, self.policy));
        packer.plain(self.coverage.as_ref().map(|coverage| coverage.legacy()));
        packer.plain(self.samples.as_ref().map(|samples| samples.plan.clone()));
    }
}

pub(crate) fn inherit(unpacker: &mut Unpacker) -> Option<()> {
    let (observers, machine, legacy): (_, _, Option<_>) = (unpacker.take()?, unpacker.plain()?, unpacker.plain()?);
    let execution = &mut unpacker.destination::<crate::base::Vm>().execution;
    execution.string_observers = observers;
    execution.coverage = legacy.map(coverage::Coverage::inherit);
    (execution.machine_compiler, execution.policy) = machine;
    if let Some(plan) = unpacker.plain()? {
        // A thread that can have no clock still does its work.
        drop(unpacker.destination::<crate::base::Vm>().follow_plan(plan));
    }
    Some(())
}
