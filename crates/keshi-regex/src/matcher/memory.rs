//! What keeps a search linear once it has backtracked heavily.
//!
//! The search starts its attempt again on a second program, in which counted loops are written out,
//! unlimited runs go a character at a time, and every place where two paths meet is a
//! [`Rare::Remember`](crate::program::Rare::Remember). What happens from such a place depends only on
//! the position, and on which of the loops around it have taken nothing in this pass. That is a
//! *state*, and no state is explored twice: a failure is remembered, and so is the end that it led to
//! inside an atomic group or a lookahead.

use super::{Frame, Next, RareFrame, Search};
use crate::program::{Junction, Label, Program, Register};

const PAGE: usize = 1024;

/// An endless array of zeros, with memory only where it has been written.
#[derive(Default)]
struct Pages(Vec<Option<Box<[u32; PAGE]>>>);

impl Pages {
    fn get(&self, index: usize) -> u32 {
        self.0.get(index / PAGE).and_then(Option::as_ref).map_or(0, |page| page[index % PAGE])
    }

    fn get_mut(&mut self, index: usize) -> &mut u32 {
        if self.0.len() <= index / PAGE {
            self.0.resize(index / PAGE + 1, None);
        }
        &mut self.0[index / PAGE].get_or_insert_with(|| Box::new([0; PAGE]))[index % PAGE]
    }
}

#[derive(Default)]
pub(super) struct Memory {
    /// The earliest position that a state can have.
    pub origin: usize,
    /// A bit for each state.
    failures: Pages,
    /// For each state, one more than its end, or zero.
    ends: Pages,
}

impl Memory {
    pub fn fail(&mut self, state: usize) {
        *self.failures.get_mut(state / 32) |= 1 << (state % 32);
    }
}

impl Search<'_> {
    pub(super) fn remember(&mut self, program: &Program, junction: &Junction, next: Label, at: usize) -> Next {
        let idle = junction.passes.iter().filter(|&&start| self.matcher.registers[start as usize] == at).count();
        let memory = &self.matcher.memory;
        let Some(position) = at.checked_sub(memory.origin) else { return Next::Go(next, at) };
        let state = position * program.junction_slots + junction.slot + idle;
        if memory.failures.get(state / 32) >> (state % 32) & 1 != 0 {
            return Next::Backtrack;
        } else if let Some(exit) = junction.exit
            && let end @ 1.. = memory.ends.get(state)
        {
            return Next::Go(program.targets[exit as usize], end as usize - 1);
        }
        self.matcher.stack.push(Frame::Rare(RareFrame::Failed(state)));
        Next::Go(next, at)
    }

    /// Notes that each state on the way through an atomic group or a lookahead leads to `at`.
    pub(super) fn note_success(&mut self, entered: Register, at: usize) {
        let (height, matcher) = (*self.register(entered), &mut *self.matcher);
        for frame in matcher.stack.iter().skip(height) {
            if let (Frame::Rare(RareFrame::Failed(state)), Ok(end)) = (frame, u32::try_from(at + 1)) {
                *matcher.memory.ends.get_mut(*state) = end;
            }
        }
    }
}
