//! What keeps a search linear once it has backtracked heavily.
//!
//! The search starts its attempt again on a second program, in which counted loops are written out,
//! unlimited runs go a character at a time, and every place where two paths meet is a
//! [`Rare::Remember`](crate::program::Rare::Remember). What happens from such a place depends only on
//! the position, and on which of the loops around it have taken nothing in this pass. That is a
//! *state*, and no state is explored twice: a failure is remembered, and so is the end that it led to
//! inside an atomic group or a lookahead.
//!
//! A search that runs code cannot start again, and with references or calls the way on depends on more
//! than the state. Such a pattern has one program, in which only the unlimited loops are junctions, as in
//! perl. They start to remember after as many visits as perl's do, so that until then every code block
//! runs. A failure is not remembered if anything on the way to it depended on the past.

use super::{Frame, Next, RareFrame, Search, UNSET};
use crate::program::{CURRENT_CALL, Junction, Label, Program, Register};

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
    origin: usize,
    /// A bit for each state.
    failures: Pages,
    /// For each state, one more than its end, or zero.
    ends: Pages,
}

impl Memory {
    pub fn from(origin: usize) -> Self {
        Self { origin, ..Self::default() }
    }

    pub fn fail(&mut self, state: usize) {
        *self.failures.get_mut(state / 32) |= 1 << (state % 32);
    }
}

impl Search<'_> {
    #[inline]
    pub(super) fn watch(&mut self, program: &Program, junction: &Junction, next: Label, at: usize) -> Next {
        let patience = (self.input.text.len() + 1).saturating_mul(program.watched_loops.max(1) as usize);
        self.loop_visits += 1;
        if self.loop_visits <= patience {
            return Next::Go(next, at);
        } else if self.loop_visits == patience + 1 {
            self.matcher.memory = Memory::default();
        }
        self.remember(program, junction, next, at)
    }

    /// Notes that the way on depends on the past. Perl then forgets all failures, which only code can tell.
    #[inline]
    pub(super) fn recollect(&mut self) {
        self.recollections = self.recollections.wrapping_add(1);
        if !self.outermost.tree.code_blocks.is_empty() {
            self.loop_visits = 0;
        }
    }

    pub(super) fn remember(&mut self, program: &Program, junction: &Junction, next: Label, at: usize) -> Next {
        let idle = junction.passes.iter().filter(|&&start| self.matcher.registers[start as usize] == at).count();
        let memory = &self.matcher.memory;
        let Some(position) = at.checked_sub(memory.origin) else { return Next::Go(next, at) };
        let in_call = self.matcher.registers[CURRENT_CALL as usize] != UNSET;
        let slot = junction.slot as usize + idle + if in_call { junction.passes.len() + 1 } else { 0 };
        let state = position * program.junction_slots as usize + slot;
        if memory.failures.get(state / 32) >> (state % 32) & 1 != 0 {
            return Next::Backtrack;
        } else if let Some(exit) = junction.exit
            && let end @ 1.. = memory.ends.get(state)
        {
            return Next::Go(program.targets[exit as usize], end as usize - 1);
        }
        self.matcher.stack.push(Frame::Rare(RareFrame::Failed { state, recollections: self.recollections }));
        Next::Go(next, at)
    }

    /// Notes that each state on the way through an atomic group or a lookahead leads to `at`.
    pub(super) fn note_success(&mut self, entered: Register, at: usize) {
        let (height, matcher) = (*self.register(entered), &mut *self.matcher);
        for frame in matcher.stack.iter().skip(height) {
            if let (Frame::Rare(RareFrame::Failed { state, .. }), Ok(end)) = (frame, u32::try_from(at + 1)) {
                *matcher.memory.ends.get_mut(*state) = end;
            }
        }
    }
}
