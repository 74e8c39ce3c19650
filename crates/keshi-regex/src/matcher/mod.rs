//! The backtracking matcher.
//!
//! One explicit stack holds both the choices still to try and the notes that undo what has been
//! done since. Invariant: once the stack is empty, every capture that a match might go round is
//! unset again, so a new attempt needs no clearing.

mod execute;
mod memory;
mod quick;
mod rare;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

pub(crate) use quick::Quick;
pub use quick::{Verdict, machine_code_patience, use_machine_code};

use crate::program::{LAST_CLOSED, Label, Program, Register, start_of};
use crate::scan::Scanners;
use crate::start::Sighting;
use crate::{Host, Regex, Stop};

/// The end offset of a group that has not captured.
pub const UNSET: usize = usize::MAX;

/// How much work is done between two calls of [`Host::poll`]. A choice, or a byte of a run, is one.
const POLL_INTERVAL: usize = 1 << 14;

/// Making the quick form costs about as much as this many searches save.
const HOT: u32 = 40;

/// As far back as a lookbehind can reach in ordinary text.
const LOOKBEHIND_BYTES: usize = 1024;

/// What to search. No offset may be past the end of the text.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub text: &'a [u8],
    pub utf8: bool,
    /// Where the search begins.
    pub start: usize,
    /// Where `\G` matches.
    pub position: usize,
    /// A match that ends before this does not count, which is how `/g` gets past an empty match.
    pub min_end: usize,
    /// Whether a pattern with something before its `\G` may match before `start`.
    pub may_back_up: bool,
}

impl<'a> Input<'a> {
    #[inline]
    pub fn new(text: &'a [u8], utf8: bool) -> Self {
        Self { text, utf8, start: 0, position: 0, min_end: 0, may_back_up: true }
    }
}

/// The groups of a match. Group 0 is the whole match.
#[derive(Clone, Copy)]
pub struct Captures<'a> {
    /// A start and an end for each group. The start means nothing if the end is [`UNSET`].
    pub offsets: &'a [usize],
    /// The group that closed last, or 0.
    pub last_closed: usize,
}

impl Captures<'_> {
    #[inline]
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        match *self.offsets.get(2 * group..2 * group + 2)? {
            [start, end] if end != UNSET => Some(start..end),
            _ => None,
        }
    }
}

/// Working memory, which any number of searches with any patterns can use in turn.
#[derive(Default)]
pub struct Matcher {
    registers: Vec<usize>,
    stack: Vec<Frame>,
    /// The records of recursive calls: see `rare::CALL_HEADER`.
    calls: Vec<usize>,
    /// Empty unless the search has backtracked heavily.
    memory: memory::Memory,
    /// The names passed on the current path, with the position if `(*SKIP:name)` can go there.
    marks: Vec<(Arc<[u8]>, Option<usize>)>,
    last_name: Option<Arc<[u8]>>,
    /// The outermost pattern and those from `(??{ })`. Empty until there is one of the latter.
    contexts: Vec<Context>,
    /// The registers of contexts that have ended.
    spare_registers: Vec<Vec<usize>>,
    scanners: Scanners,
}

#[derive(Clone, Copy)]
enum Frame {
    Choice {
        to: Label,
        at: usize,
    },
    /// A greedy run, which is the instruction before `to`, can end anywhere from `floor` to before `at`.
    GiveBack {
        to: Label,
        floor: usize,
        at: usize,
    },
    /// A lazy run, which is the instruction before `to`, can take `left` more characters.
    TakeMore {
        to: Label,
        left: usize,
        at: usize,
    },
    /// The untried branches of a dispatch.
    Branches {
        next: u32,
        end: usize,
        at: usize,
    },
    Restore {
        register: Register,
        value: usize,
    },
    Unclose {
        group: u32,
        end: usize,
        last_closed: usize,
    },
    Rare(RareFrame),
}

#[derive(Clone, Copy)]
enum RareFrame {
    /// A lookbehind can still start at each character after `at`, `left` times.
    StepForward {
        to: Label,
        left: u32,
        at: usize,
    },
    /// The trie at `head` has a word for a branch from this one on.
    Words {
        head: Label,
        from: u32,
        at: usize,
    },
    /// Notes that a state has failed, unless [`Search::recollections`] has changed since.
    Failed {
        state: usize,
        recollections: u32,
    },
    /// Ends the attempt; the next starts here or later.
    Abandon(usize),
    /// Drops the choices down to this height.
    Unwind(usize),
    Unmark,
    Rewind(usize),
    /// Drops the call records from this one on.
    Release(usize),
    /// Goes back to a context, dropping the current one if `discard`.
    Switch {
        to: usize,
        discard: bool,
    },
}

impl Frame {
    /// Whether the frame undoes something, as opposed to offering another way to go on.
    #[inline]
    fn is_undo(&self) -> bool {
        use RareFrame::{Release, Rewind, Switch, Unmark};
        matches!(
            self,
            Self::Restore { .. } | Self::Unclose { .. } | Self::Rare(Unmark | Rewind(_) | Release(_) | Switch { .. })
        )
    }
}

/// A pattern that is being matched as part of another.
struct Context {
    /// `None` for the outermost.
    regex: Option<Rc<Regex>>,
    owner: usize,
    /// Its registers, while it is not the current one.
    registers: Vec<usize>,
    parent: usize,
    return_to: Label,
    entered_at: usize,
}

/// A search in progress.
struct Search<'a> {
    matcher: &'a mut Matcher,
    input: &'a Input<'a>,
    host: &'a mut dyn Host,
    outermost: &'a Regex,
    /// Where the current attempt began.
    attempt: usize,
    /// The next attempt begins here or later.
    resume: usize,
    sighting: Sighting,
    context: usize,
    /// The work since the last poll, and before it. Their sum wraps to the total.
    work: usize,
    earlier_work: usize,
    /// It has done so much work that something has been done about it.
    is_heavy: bool,
    /// How many times a watched loop has decided whether to go on.
    loop_visits: usize,
    /// How often the way on has depended on what happened before, as it does at a backreference.
    recollections: u32,
}

/// What the matcher does next.
#[derive(Clone, Copy)]
enum Next {
    Go(Label, usize),
    Backtrack,
}

enum Outcome {
    Done(bool),
    /// Go on with the program of the current context.
    Switched(Next),
    /// Start the attempt again, remembering failures.
    Heavy,
}

impl Matcher {
    /// Looks for the leftmost match. If there is one, [`Matcher::captures`] has it.
    pub fn search(&mut self, regex: &Regex, input: &Input<'_>, host: &mut dyn Host) -> Result<bool, Stop> {
        let program = regex.program(input.utf8);
        let mut sighting = Sighting::default();
        if program.searches.get() > HOT {
            self.warm(regex, program);
        }
        if !regex.is_self_contained {
            self.marks.clear();
            self.last_name = None;
            if program.start.spares_code(input) {
                return Ok(false);
            }
        }
        match program.start.first(input, &mut sighting) {
            Some(attempt) => self.search_from(regex, program, input, host, attempt, sighting),
            None => Ok(false),
        }
    }

    #[cold]
    fn warm(&mut self, regex: &Regex, program: &Program) {
        program.searches.set(0);
        program.quick.get_or_init(|| Quick::new(program, regex.tree.group_count, &mut self.scanners));
    }

    fn search_from(
        &mut self,
        regex: &Regex,
        program: &Program,
        input: &Input<'_>,
        host: &mut dyn Host,
        attempt: usize,
        sighting: Sighting,
    ) -> Result<bool, Stop> {
        self.clear_registers(program);
        if let Some(literal) = program.start.whole_literal()
            && attempt + literal.len() >= input.min_end
        {
            self.registers[start_of(0) as usize..][..2].copy_from_slice(&[attempt, attempt + literal.len()]);
            return Ok(true);
        }
        self.stack.clear();
        self.calls.clear();
        let mut search = Search::new(self, input, host, regex, attempt, sighting);
        match search.execute(program, Next::Go(0, attempt)) {
            Ok(Outcome::Done(found)) if search.matcher.contexts.is_empty() => {
                if !found {
                    program.note_failure(search.earlier_work.wrapping_add(search.work));
                }
                Ok(found)
            }
            outcome => search.follow_switches(outcome),
        }
    }

    #[inline(always)]
    fn clear_registers(&mut self, program: &Program) {
        // Most patterns need no more than this, and a fill of fixed size is a few stores.
        const USUAL: usize = 12;
        let count = program.register_count as usize;
        match self.registers.first_chunk_mut::<USUAL>() {
            Some(registers) if count <= USUAL => *registers = [UNSET; USUAL],
            _ => {
                self.registers.clear();
                self.registers.resize(count.max(USUAL), UNSET);
            }
        }
        self.registers[LAST_CLOSED as usize] = 0;
    }

    fn drop_contexts(&mut self, from: usize) {
        const SPARES: usize = 16;
        while self.contexts.len() > from
            && let Some(Context { registers, .. }) = self.contexts.pop()
        {
            if registers.capacity() > 0 && self.spare_registers.len() < SPARES {
                self.spare_registers.push(registers);
            }
        }
    }

    /// The groups of the last search, which must have found a match of `regex`.
    #[inline]
    pub fn captures(&self, regex: &Regex) -> Captures<'_> {
        let offsets = &self.registers[start_of(0) as usize..start_of(regex.tree.group_count + 1) as usize];
        Captures { offsets, last_closed: self.registers[LAST_CLOSED as usize] }
    }

    /// The name for `$REGMARK`: the last one on the path of the match.
    pub fn mark(&self) -> Option<&[u8]> {
        self.marks.last().map(|mark| &*mark.0)
    }

    /// The name for `$REGERROR`: the last one that a failed search passed.
    pub fn last_name(&self) -> Option<&[u8]> {
        self.last_name.as_deref()
    }
}

impl<'a> Search<'a> {
    #[inline(always)]
    fn new(
        matcher: &'a mut Matcher,
        input: &'a Input<'a>,
        host: &'a mut dyn Host,
        outermost: &'a Regex,
        attempt: usize,
        sighting: Sighting,
    ) -> Self {
        // The first poll comes early, so that a short subject is not backtracked over for long.
        let work = POLL_INTERVAL.saturating_sub(input.text.len().saturating_mul(16).saturating_add(256));
        let earlier_work = work.wrapping_neg();
        let (resume, context, is_heavy, loop_visits, recollections) = Default::default();
        Search {
            matcher,
            input,
            host,
            outermost,
            attempt,
            resume,
            sighting,
            context,
            work,
            earlier_work,
            is_heavy,
            loop_visits,
            recollections,
        }
    }

    #[cold]
    fn follow_switches(&mut self, mut outcome: Result<Outcome, Stop>) -> Result<bool, Stop> {
        if let Ok(Outcome::Heavy) = outcome {
            let program = self.outermost.remembering_program(self.input.utf8);
            self.is_heavy = true;
            self.matcher.stack.clear();
            self.matcher.clear_registers(program);
            self.matcher.memory = memory::Memory::from(self.attempt.saturating_sub(LOOKBEHIND_BYTES));
            outcome = self.execute(program, Next::Go(0, self.attempt));
            (self.matcher.memory, self.matcher.stack) = Default::default();
        }
        while let Ok(Outcome::Switched(next)) = outcome {
            let inner = self.matcher.contexts[self.context].regex.clone();
            let program = match &inner {
                Some(inner) => inner.inner_program(self.input.utf8),
                None => self.outermost.program(self.input.utf8),
            };
            outcome = self.execute(program, next);
        }
        self.matcher.drop_contexts(0);
        outcome.map(|outcome| matches!(outcome, Outcome::Done(true)))
    }

    /// Lets the host in, and looks for another way if the search has done more work than one that tried each
    /// instruction at each place would.
    #[cold]
    fn poll(&mut self, program: &Program) -> Result<Option<Outcome>, Stop> {
        self.earlier_work = self.earlier_work.wrapping_add(std::mem::take(&mut self.work));
        self.host.poll()?;
        let (regex, input) = (self.outermost, self.input);
        let places = (input.text.len() + 1).saturating_sub(input.start);
        if self.is_heavy || self.earlier_work <= places.saturating_mul(program.ops.len() + 8) {
            // Come back when that may have changed.
            let due = places.saturating_mul(program.ops.len() + 8).checked_sub(self.earlier_work);
            self.work = POLL_INTERVAL.saturating_sub(due.filter(|_| !self.is_heavy).unwrap_or(POLL_INTERVAL));
            self.earlier_work = self.earlier_work.wrapping_sub(self.work);
            return Ok(None);
        }
        self.is_heavy = true;
        Ok(if regex.tree.code_blocks.is_empty() && regex.fails_precheck(program, input) {
            Some(Outcome::Done(false))
        } else {
            regex.tree.has_no_history().then_some(Outcome::Heavy)
        })
    }
}
