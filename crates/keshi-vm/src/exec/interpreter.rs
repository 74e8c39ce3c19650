//! The dispatch loop.

use crate::base::{Result, Vm, Window};
use crate::exec::machine::observe;
use crate::exec::ops::{self, Flow, IntoFlow};
use keshi_bytecode::{Instruction, Op, for_each_instruction};

macro_rules! dispatch {
    ($($(#[$doc:meta])* $name:ident $handler:ident { $($field:ident: $kind:ident),* } $($spread:ident)?;)*) => {
        /// Runs from `op` until the routine returns, throws or comes round a hot loop.
        #[inline(never)]
        fn interpret(vm: &mut Vm, at: Window, mut op: &Op) -> Result<Flow> {
            let code = at.routine().chunk.code.as_ptr();
            loop {
                at.frame().pc = op;
                let flow = match op.instruction {
                    $(Instruction::$name { $($field),* } => ops::$handler(vm, at, op, $($field),*)?.into_flow(),)*
                };
                let next = match flow {
                    Flow::Next => std::ptr::from_ref(op).wrapping_add(1),
                    Flow::Jump(target) => code.wrapping_add(target.0 as usize),
                    Flow::Repeat(target) if op.note.get() < vm.execution.policy.cold_passes => {
                        op.note.set(op.note.get() + 1);
                        code.wrapping_add(target.0 as usize)
                    }
                    Flow::Repeat(_) | Flow::Observe(_) | Flow::Return => return Ok(flow),
                };
                // SAFETY: `Chunk::verify` proves that every label is in the code, and that control stays in it.
                op = unsafe { &*next };
            }
        }
    };
}
for_each_instruction!(dispatch);

impl Vm {
    /// Runs the innermost frame to its end, and leaves nothing counted in its registers.
    #[inline(always)]
    pub(crate) fn carry_on(&mut self, at: Window, mut outcome: Result<Flow>) -> Result<()> {
        loop {
            outcome = match outcome {
                Ok(Flow::Return | Flow::Next) => return Ok(()),
                Ok(Flow::Jump(target)) => interpret(self, at, &at.routine().chunk.code[target.0 as usize]),
                Ok(Flow::Observe(target)) => observe(self, at, target),
                Ok(Flow::Repeat(head)) => self.enter_loop(at, head),
                Err(unwind) if self.recorder.is_some() => Ok(Flow::Observe(self.recover(at, unwind)?)),
                Err(unwind) => Ok(Flow::Jump(self.recover(at, unwind)?)),
            };
        }
    }
}
