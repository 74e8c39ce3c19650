//! The dispatch loop.

use crate::base::{Frame, Result, Routine, Vm, Window};
use crate::exec::ops::{self, Flow, IntoFlow};
use keshi_bytecode::{Instruction, Op, for_each_instruction, seen};

macro_rules! dispatch {
    ($($(#[$doc:meta])* $name:ident $handler:ident { $($field:ident: $kind:ident),* } $($spread:ident)?;)*) => {
        /// Runs from `op` until the routine returns, throws or comes round a hot loop.
        #[inline(never)]
        fn interpret(vm: &mut Vm, at: Window, mut op: &Op) -> Result<Flow> {
            let code = at.routine().chunk.code.as_ptr();
            loop {
                at.frame().pc = op;
                let flow = match op.instruction {
                    $(Instruction::$name { $($field),* } => {
                        let flow = ops::$handler(vm, at, op, $($field),*)?.into_flow();
                        if (Instruction::$name { $($field),* }).records_jumps() {
                            let outcome = if matches!(flow, Flow::Next) { seen::NO_JUMP } else { seen::JUMP };
                            op.note.set(op.note.get() | outcome);
                        }
                        flow
                    })*
                };
                let next = match flow {
                    Flow::Next => std::ptr::from_ref(op).wrapping_add(1),
                    Flow::Jump(target) => code.wrapping_add(target.0 as usize),
                    Flow::Repeat(target) if op.note.get() < vm.execution.heat_step => {
                        op.note.set(op.note.get() + 1);
                        code.wrapping_add(target.0 as usize)
                    }
                    Flow::Repeat(_) | Flow::Return => return Ok(flow),
                };
                // SAFETY: `Chunk::verify` proves that every label is in the code, and that control stays in it.
                op = unsafe { &*next };
            }
        }
    };
}
for_each_instruction!(dispatch);

impl Vm {
    /// Runs a frame to its end, and leaves nothing counted in its registers.
    ///
    /// # Safety
    /// The frame is the innermost, and is set up for `routine`.
    #[inline(always)]
    pub(crate) unsafe fn execute(&mut self, frame: *mut Frame, routine: &Routine) -> Result<()> {
        // SAFETY: as the caller promises.
        let at = unsafe { Window::new(frame) };
        let tiers = &routine.tiers;
        if tiers.whole.entry.get().is_none()
            && tiers.calls.replace(tiers.calls.get().wrapping_add(1)) >= self.execution.heat_step
        {
            self.warm_routine(at);
        }
        let mut outcome = match tiers.whole.entry.get() {
            Some(entry) => self.run_machine_code(at, &tiers.whole, entry),
            None => interpret(self, at, &routine.chunk.code[0]),
        };
        if !matches!(outcome, Ok(Flow::Return)) {
            outcome = self.carry_on(at, outcome);
        }
        outcome.map(drop)
    }

    #[inline(never)]
    pub(crate) fn carry_on(&mut self, at: Window, mut outcome: Result<Flow>) -> Result<Flow> {
        let code = &at.routine().chunk.code;
        loop {
            let target = match outcome {
                Ok(Flow::Return | Flow::Next) => return outcome,
                Ok(Flow::Jump(target)) => target,
                Ok(Flow::Repeat(head)) => {
                    outcome = self.enter_loop(at, head);
                    continue;
                }
                Err(unwind) => self.recover(at, unwind)?,
            };
            outcome = interpret(self, at, &code[target.0 as usize]);
        }
    }
}
