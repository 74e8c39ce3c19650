//! The tier above the quick one: its steps as machine code.

#![allow(unsafe_code, reason = "this is where the crate vouches for the code that it generates")]

use std::cell::{Cell, OnceCell};

use super::translate::{Translation, translate};
use super::{Attempt, FAILED, Quick, Step};
use crate::caseless::match_letters;
use crate::matcher::execute::is_wide_word_boundary;
use crate::program::Rare;

/// In place of an offset: the steps must be interpreted after all.
pub(super) const DECLINED: usize = FAILED - 1;

thread_local!(static PATIENCE: Cell<u32> = const { Cell::new(u32::MAX) });

/// From now on, a pattern on this thread is compiled to machine code once it has been tried at so many places.
pub fn use_machine_code(after: u32) {
    PATIENCE.set(after);
}

/// What [`use_machine_code`] was last given on this thread.
pub fn machine_code_patience() -> u32 {
    PATIENCE.get()
}

#[derive(Default)]
pub(super) struct Machine {
    attempts: Cell<u32>,
    translation: OnceCell<Option<Translation>>,
}

impl Quick {
    /// As [`Attempt::run`] does. The attempt is always of the same steps, and its registers are unset.
    #[inline(always)]
    pub(super) fn run(&self, attempt: &mut Attempt<'_>) -> usize {
        type Entry = unsafe extern "C" fn(&mut Attempt<'_>, usize, *const u8, usize) -> usize;
        let (text, at, Machine { attempts, translation }) = (attempt.text, attempt.from, &self.machine);
        match translation.get() {
            Some(Some(translation)) if at <= text.len() => {
                // SAFETY: the code has this signature, and the steps keep its tables alive. It never moves past the
                // end of the text, and tests each offset before it reads there.
                let end = unsafe {
                    let entry = std::mem::transmute::<*const u8, Entry>(translation.code.start());
                    entry(attempt, at, text.as_ptr(), text.len())
                };
                if end != DECLINED {
                    return end;
                }
                attempt.registers.fill(u32::MAX);
            }
            Some(_) => {}
            None if attempts.replace(attempts.get().wrapping_add(1)) < PATIENCE.get() => {}
            None => self.compile(attempt),
        }
        attempt.run(self.first_step, attempt.from, 0)
    }

    #[cold]
    fn compile(&self, attempt: &Attempt<'_>) {
        self.machine.translation.get_or_init(|| translate(attempt.program, self, attempt.input.utf8));
    }

    #[cfg(test)]
    pub fn has_machine_code(&self) -> bool {
        matches!(self.machine.translation.get(), Some(Some(_)))
    }
}

/// A new position or [`FAILED`], and what else the step has found.
#[repr(C)]
pub(super) struct Found(usize, usize);

/// What machine code calls for a part of a step, with the position and the step's index.
pub(super) type Helper = extern "C" fn(&mut Attempt<'_>, usize, usize, usize) -> Found;

/// Takes a step that has met a character past ASCII, or that looks among words. A run also gives its earliest end, and a
/// word its branch.
pub(super) extern "C" fn take_step(attempt: &mut Attempt<'_>, at: usize, step: usize, _: usize) -> Found {
    let (text, program) = (attempt.text, attempt.program);
    let found = match &attempt.steps[step] {
        Step::Caseless(letters, rules) => match_letters(text, attempt.input.utf8, at, letters, *rules).zip(Some(0)),
        Step::Character(run) => Some((attempt.character(*run, at), 0)),
        Step::Possessive(stretch) | Step::Greedy(stretch) => {
            program.runs[stretch.run].longest_wide(text, at).map(|(floor, end)| (end, floor))
        }
        Step::WideWordBoundary(word, negated, rules) => {
            (is_wide_word_boundary(text, at, &program.sets[*word as usize], *rules) != *negated).then_some((at, 0))
        }
        Step::Words(index) if let Rare::Words(trie, _) = &program.rare[*index as usize] => {
            trie.first_hit(text, at, 0).map(|hit| (if hit.has_more { DECLINED } else { hit.end }, hit.branch as usize))
        }
        other => attempt.step_rarely(other, at).zip(Some(0)),
    };
    found.map_or(Found(FAILED, 0), |(at, more)| Found(at, more))
}

/// Where a run that goes on to `limit` at most must stop, or for a lazy one, may stop.
pub(super) extern "C" fn find_stop(attempt: &mut Attempt<'_>, at: usize, step: usize, limit: usize) -> Found {
    match &attempt.steps[step] {
        Step::Possessive(stretch) | Step::Greedy(stretch) | Step::Lazy(stretch) => {
            Found(stretch.stops.find(&attempt.text[..limit], at), limit)
        }
        _ => Found(at, limit),
    }
}

/// The latest place, from `floor` on, at which a greedy run could end.
pub(super) extern "C" fn give_back(attempt: &mut Attempt<'_>, at: usize, step: usize, floor: usize) -> Found {
    let Step::Greedy(stretch) = &attempt.steps[step] else { return Found(FAILED, floor) };
    Found(attempt.program.runs[stretch.run].last_end(attempt.text, floor, at).unwrap_or(FAILED), floor)
}
