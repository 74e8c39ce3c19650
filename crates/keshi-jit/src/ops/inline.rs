//! Small subs compiled into their callers.
//!
//! An inlined call has registers of its own, above its caller's, and gets a frame as soon as anything could tell that it
//! has none. So `caller`, warnings and errors stay exact.

use super::calls::entry_offset;
use crate::prelude::*;
use crate::survey;
use crate::translator::Level;
use keshi_runtime::Code;
use keshi_vm::machine::{self, MOST_LEVELS, WARNED_DEPTH};
use std::rc::Weak;

/// In instructions that have run: of one callee, and of all those in one piece of code.
const LONGEST: usize = 48;
const MOST_IN_ALL: usize = 400;
const MOST_ARGUMENTS: usize = 8;
const MOST_REGISTERS: u32 = 64;

impl<'a> Translator<'a> {
    /// Whether an instruction of a routine at this depth is likely to need no frame.
    pub fn is_frameless(&self, routine: &Routine, index: usize, depth: usize) -> bool {
        let Some(site) = routine.profile().map(|profile| &profile.sites[index]) else { return false };
        match &routine.chunk.code[index].instruction {
            Instruction::Native { function, mark, .. } => {
                mark.is_none() && (self.request.shortcuts)(*function).is_some() && !site.is_unruly()
            }
            Instruction::Call { mark, .. } | Instruction::CallMethod { mark, .. } => {
                let callees = self.request.callees(routine, index);
                let is_light = |(callee, _): &(&Routine, _)| {
                    !std::ptr::eq(*callee, routine) && self.framed_share(callee, depth).is_some_and(|share| share < 10)
                };
                mark.is_none()
                    && callees.is_empty() == site.has(Site::SHORTCUTS)
                    && !site.is_unruly()
                    && !site.has(Site::OTHER_CALLEES | Site::NATIVE_CALLEES)
                    && callees.iter().all(is_light)
            }
            other => survey::is_light(other, site),
        }
    }

    /// In what percentage of its calls a routine would need a frame, if it can be inlined at this depth.
    fn framed_share(&self, routine: &Routine, depth: usize) -> Option<u32> {
        use Instruction::*;
        let (chunk, profile) = (&routine.chunk, routine.profile()?);
        let (calls, is_sub) =
            (profile.sites[0].visits(), !routine.sub.is_lvalue && chunk.register_count <= MOST_REGISTERS);
        if depth >= MOST_LEVELS || calls < 3 || !is_sub || profile.reached() > LONGEST || chunk.code.len() > 8 * LONGEST
        {
            return None;
        }
        let mut framed = 0;
        for (index, (op, site)) in chunk.code.iter().zip(&profile.sites).enumerate() {
            let instruction = &op.instruction;
            let is_refused = match *instruction {
                _ if survey::may_localise(instruction) || survey::may_change_arguments(instruction) => true,
                _ if site.visits() == 0 => false,
                Return { .. } => site.is_unruly() || survey::is_in_list(chunk, index),
                ReturnList { mark, items, .. } => {
                    site.is_unruly() || !mark.is_none() || items.range().len() > 1 || survey::is_in_list(chunk, index)
                }
                Arguments { .. } | CallShared { .. } | Goto { .. } | EvalString { .. } | LoopControl { .. } => true,
                _ => instruction.target().is_some_and(|target| target.0 as usize <= index),
            };
            if is_refused {
                return None;
            }
            if site.visits() > framed && !self.is_frameless(routine, index, depth + 1) {
                framed = site.visits();
            }
        }
        Some(100 * framed / calls)
    }

    /// Inlines those of the routines that the call has met which repay that. Returns whether they are all that it has met.
    pub fn inline_callees(&mut self, code: Gpr, context: Context, items: &[Operand]) -> bool {
        let (mut callees, depth) = (self.request.callees(self.level.routine, self.level.index), self.callers.len() + 1);
        let (known, site) = (callees.len(), self.site());
        // A sub is inlined in itself once.
        let is_worthwhile = |callee: &Routine| {
            !self
                .callers
                .iter()
                .skip(1)
                .chain(self.callers.first().map(|_| &self.level))
                .any(|level| std::ptr::eq(level.routine, callee))
                && self.framed_share(callee, depth).is_some_and(|share| share <= 70)
        };
        let is_common = self.callers.is_empty() && !self.loop_ends.is_empty()
            || 4 * site.visits() >= self.level.profile.sites[0].visits();
        let is_possible = items.len() <= MOST_ARGUMENTS && !items.iter().any(|item| self.may_be_pointer(*item));
        callees.retain(|(callee, _)| {
            is_common
                && is_possible
                && !site.has(Site::OTHER_CALLEES)
                && self.inlined_count < MOST_IN_ALL
                && is_worthwhile(callee)
        });
        if callees.is_empty() {
            return false;
        }
        let (is_complete, other) = (callees.len() == known, self.asm.label());
        if matches!(self.op().instruction, Instruction::CallMethod { .. }) {
            self.asm.test(code);
            if is_complete { self.fail_if(Equal) } else { self.asm.jump_if(Equal, other) }
        }
        let count = callees.len();
        for (position, (callee, weak)) in callees.into_iter().enumerate() {
            let miss = self.asm.label();
            self.compare_address(
                code.at(entry_offset(context)).into(),
                std::ptr::from_ref(callee).expose_provenance() as u64,
            );
            if is_complete && position + 1 == count {
                self.fail_if(NotEqual)
            } else {
                self.asm.jump_if(NotEqual, miss)
            }
            let (state, locked) = (self.state.clone(), self.pool.locked);
            self.inline(code, callee, weak);
            (self.state, self.pool.locked) = (state, locked);
            self.asm.bind(miss);
        }
        self.asm.bind(other);
        self.next = (!is_complete).then_some(self.level.index + 1);
        is_complete
    }

    /// Each way out of the callee ends with a jump to the caller's next instruction.
    fn inline(&mut self, code: Gpr, callee: &'a Routine, weak: Weak<Routine>) {
        let Some(profile) = callee.profile() else { return };
        if callee
            .chunk
            .code
            .iter()
            .any(|op| matches!(op.instruction, Instruction::Call { .. } | Instruction::CallMethod { .. }))
        {
            self.asm.compare_number(W32, code.at(Code::DEPTH_OFFSET), WARNED_DEPTH as i32);
            self.fail_if(Equal);
        }
        let (index, base) = (self.level.index, self.level.spare());
        let level = Level::new(callee, profile, self.levels.len() as u16, base);
        self.levels.push(machine::Level { routine: weak, base, caller: Some((self.level.id, index as u32)) });
        self.state.types.resize(usize::from(level.spare()) + 1, Types::UNCOUNTED);
        self.callers.push(std::mem::replace(&mut self.level, level));
        self.deepest = self.deepest.max(self.callers.len());
        self.register_count = self.register_count.max(self.state.types.len());
        self.inlined_count += profile.reached();
        self.asm.store(self.frame().at(layout::CODE), code);
        self.run(0);
        if let Some(caller) = self.callers.pop() {
            self.level = caller;
        }
        self.begin(index);
    }
}
