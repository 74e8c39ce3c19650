//! Small subs compiled into their callers.
//!
//! An inlined call has registers of its own, above its caller's, and gets a frame as soon as anything could tell that it
//! has none. So `caller`, warnings and errors stay exact.

use super::Opening;
use super::calls::entry_offset;
use crate::prelude::*;
use crate::survey;
use crate::translator::Level;
use keshi_runtime::Code;
use keshi_vm::machine::{self, MOST_LEVELS, WARNED_DEPTH};
use std::rc::{Rc, Weak};

/// In instructions that have run: of one callee, and of all those in one piece of code.
const LONGEST: usize = 48;
const MOST_IN_ALL: usize = 400;
const MOST_ARGUMENTS: usize = 8;
const MOST_REGISTERS: u32 = 64;

/// Whether a routine has been observed enough, and could be given a frame in the middle of an inlined call.
fn can_be_level(routine: &Routine, depth: usize) -> bool {
    let chunk = &routine.chunk;
    depth < MOST_LEVELS
        && routine.profile().is_some_and(|profile| profile.sites[0].visits() >= 3)
        && !routine.sub.is_lvalue
        && chunk.register_count <= MOST_REGISTERS
        && chunk.code.len() <= 8 * LONGEST
        && !chunk
            .code
            .iter()
            .any(|op| survey::may_localise(&op.instruction) || survey::may_change_arguments(&op.instruction))
}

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
        if profile.reached() > LONGEST || !can_be_level(routine, depth) {
            return None;
        }
        let mut framed = 0;
        for (index, (op, site)) in chunk.code.iter().zip(&profile.sites).enumerate() {
            let is_refused = match op.instruction {
                _ if site.visits() == 0 => false,
                _ if let Some(is_simple) = survey::is_simple_return(chunk, index) => site.is_unruly() || !is_simple,
                Arguments { .. } | CallShared { .. } | Goto { .. } | EvalString { .. } | LoopControl { .. } => true,
                other => other.target().is_some_and(|target| target.0 as usize <= index),
            };
            if is_refused {
                return None;
            }
            if site.visits() > framed && !self.is_frameless(routine, index, depth + 1) {
                framed = site.visits();
            }
        }
        Some(100 * framed / profile.sites[0].visits())
    }

    /// Whether the present call is one to inline anything at.
    pub fn may_inline(&self, items: &[Operand]) -> bool {
        let site = self.site();
        let is_common = self.callers.is_empty() && !self.loop_ends.is_empty()
            || 8 * site.visits() >= self.level.profile.sites[0].visits();
        is_common
            && !site.is_unruly()
            && !site.has(Site::OTHER_CALLEES)
            && self.inlined_count < MOST_IN_ALL
            && items.len() <= MOST_ARGUMENTS
            && !items.iter().any(|item| self.may_be_pointer(*item))
    }

    /// Inlines those of the routines that the call has met which repay that. Returns whether they are all that it has met.
    pub fn inline_callees(&mut self, code: Gpr, context: Context) -> bool {
        let (mut callees, depth) = (self.request.callees(self.level.routine, self.level.index), self.callers.len() + 1);
        let known = callees.len();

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
        callees.retain(|(callee, _)| is_worthwhile(callee));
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
            self.compare_entry(code, context, callee);
            if is_complete && position + 1 == count {
                self.fail_if(NotEqual)
            } else {
                self.asm.jump_if(NotEqual, miss)
            }
            let (state, locked) = (self.state.clone(), self.pool.locked);
            self.inline(code, callee, weak, None);
            (self.state, self.pool.locked) = (state, locked);
            self.asm.bind(miss);
        }
        self.asm.bind(other);
        self.next = (!is_complete).then_some(self.level.index + 1);
        is_complete
    }

    /// Inlines the opening of the one routine that the call has met, if it has one. The present path is then that of the
    /// calls which go further, if there are any, and has yet to find the code.
    pub fn inline_opening(&mut self, code: Gpr, context: Context) -> Option<()> {
        let [(callee, weak)] = self.request.callees(self.level.routine, self.level.index).try_into().ok()?;
        let opening = Opening::of(callee).filter(|_| can_be_level(callee, self.callers.len() + 1))?;
        if matches!(self.op().instruction, Instruction::CallMethod { .. }) {
            self.fail_if_null(code);
        }
        self.compare_entry(code, context, callee);
        self.fail_if(NotEqual);
        let retreats = self.inline(code, callee, weak, Some(opening))?.retreats;
        self.next = (!retreats.is_empty()).then_some(self.level.index + 1);
        self.merge(retreats, false);
        Some(())
    }

    fn compare_entry(&mut self, code: Gpr, context: Context, callee: &Routine) {
        self.compare_address(
            code.at(entry_offset(context)).into(),
            std::ptr::from_ref(callee).expose_provenance() as u64,
        );
    }

    /// Leaves to the interpreter a call that may be the one to be warned of. Levels without a frame are not yet counted.
    fn check_depth(&mut self, code: Gpr, callee: &Routine) {
        let unlinked = (usize::from(self.state.linked)..=self.callers.len())
            .filter(|depth| Rc::ptr_eq(&self.level_at(*depth).routine.sub, &callee.sub))
            .count() as i32;
        self.asm.load32(RAX, code.at(Code::DEPTH_OFFSET));
        self.asm.add(W32, RAX, unlinked - WARNED_DEPTH as i32);
        self.asm.compare_number(W32, RAX, unlinked);
        self.fail_if(BelowOrEqual);
    }

    /// Each way out of the callee ends with a jump to the caller's next instruction.
    fn inline(
        &mut self,
        code: Gpr,
        callee: &'a Routine,
        weak: Weak<Routine>,
        opening: Option<Opening>,
    ) -> Option<Opening> {
        let profile = callee.profile()?;
        if callee
            .chunk
            .code
            .iter()
            .any(|op| matches!(op.instruction, Instruction::Call { .. } | Instruction::CallMethod { .. }))
        {
            self.check_depth(code, callee);
        }
        let (index, base) = (self.level.index, self.level.spare());
        let (level, counted) =
            (Level { opening, ..Level::new(callee, profile, self.levels.len() as u16, base) }, self.instruction_count);
        self.levels.push(machine::Level { routine: weak, base, caller: Some((self.level.id, index as u32)) });
        self.state.types.resize(usize::from(level.spare()) + 1, Types::UNCOUNTED);
        self.callers.push(std::mem::replace(&mut self.level, level));
        self.deepest = self.deepest.max(self.callers.len());
        self.register_count = self.register_count.max(self.state.types.len());
        let is_whole = self.level.opening.is_none();
        self.inlined_count += if is_whole { profile.reached() } else { 0 };
        self.asm.store(self.frame().at(layout::CODE), code);
        self.run(0);
        self.inlined_count += if is_whole { 0 } else { self.instruction_count - counted };
        let callee = std::mem::replace(&mut self.level, self.callers.pop()?);
        self.begin(index);
        callee.opening
    }
}
