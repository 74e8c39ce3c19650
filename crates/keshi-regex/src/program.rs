//! The matcher's instructions and their tables.
//!
//! All state that backtracking restores is in numbered registers: two fixed ones, then a start and
//! an end for each group, then whatever loops and look-arounds need. A group has captured when its
//! end is set.

use std::cell::{Cell, OnceCell};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use crate::byte_set::{ByteSet, Needle};
use crate::flags::Rules;
use crate::longest::Tokens;
use crate::lower::Single;
use crate::matcher::Quick;
use crate::musts::Precheck;
use crate::start::Start;
use crate::text::CodePoint;
use crate::tree::Verb;
use crate::trie::Trie;
use crate::unicode::Boundary;

/// An index into [`Program::ops`].
pub(crate) type Label = u32;
pub(crate) type Register = u32;

/// The number of the group that closed last.
pub(crate) const LAST_CLOSED: Register = 0;
/// Where the record of the innermost recursive call is.
pub(crate) const CURRENT_CALL: Register = 1;

#[inline]
pub(crate) const fn start_of(group: u32) -> Register {
    2 + 2 * group
}

#[inline]
pub(crate) const fn end_of(group: u32) -> Register {
    3 + 2 * group
}

#[derive(Default)]
pub(crate) struct Program {
    /// The last is [`Op::Fail`], for the matcher to start at when it has to backtrack.
    pub ops: Vec<Op>,
    pub sets: Vec<ByteSet>,
    pub literals: Vec<u8>,
    pub runs: Vec<Run>,
    pub dispatches: Vec<Dispatch>,
    /// The branches that the dispatches choose from, and the exits of junctions.
    pub targets: Vec<Label>,
    pub rare: Vec<Rare>,
    /// Indexed by the numbers of the groups that a recursion calls.
    pub callees: Box<[Callee]>,
    pub register_count: u32,
    /// How many states the junctions have at each position.
    pub junction_slots: u32,
    /// How many of the loops that have a [`Rare::Watch`] perl would watch too.
    pub watched_loops: u32,
    pub start: Start,
    /// Counted until there is a quick form, or it is known that there can be none.
    pub searches: Cell<u32>,
    pub quick: OnceCell<Option<Quick>>,
    /// How many bytes the precheck may still look at. Each costly failure earns some, and nothing else needs it.
    pub credit: Cell<u32>,
    /// How much more than the least a failure must cost to earn any. It rises while the precheck is of no use.
    pub doubt: Cell<u8>,
    pub precheck: OnceCell<Box<Precheck>>,
}

impl Program {
    /// Notes that a search has found nothing after so much work.
    #[inline]
    pub fn note_failure(&self, work: usize) {
        const COSTLY: usize = 8;
        // The precheck goes through this many bytes in the time of a few steps.
        const BYTES_FOR_A_STEP: usize = 512;
        if work > COSTLY + usize::from(self.doubt.get()) {
            self.credit.set(u32::try_from(work.saturating_mul(BYTES_FOR_A_STEP)).unwrap_or(u32::MAX));
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Callee {
    pub entry: Label,
    /// The registers of the groups in it, and then the others that it uses. A call need keep no more.
    pub registers: [Range<Register>; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Op {
    Byte(u8),
    EitherByte(u8, u8),
    Literal {
        start: u32,
        length: u32,
    },
    /// Small ASCII letters, which match whatever folds to them.
    Caseless {
        start: u32,
        length: u32,
        rules: Rules,
    },
    Set(u32),
    /// One character of a run's set.
    Character(u32),
    /// Requires a member of the set next.
    Peek(u32),
    /// Requires a member of the set before; the end stands for the start of the subject.
    PeekBehind(u32),
    /// Takes as much as it can of a run and never gives any back.
    Possessive(u32),
    Greedy(u32),
    Lazy(u32),
    /// Goes to `first`, and to `second` on failure. The sets `guards` and `guards + 1` say what each
    /// needs next, so that a hopeless path is neither tried nor saved.
    Fork {
        first: Label,
        second: Label,
        guards: u32,
    },
    /// Tries in turn the branches that can start with the next byte.
    Dispatch(u32),
    Jump(Label),
    /// Puts the position in a register that no earlier choice reads.
    Store(Register),
    /// Puts the position in a register, until backtracked over.
    Save(Register),
    /// Closes a group that every match must pass through once.
    CloseForGood(u32),
    Close(u32),
    /// Closes a group whose start was held back in a register.
    CloseFrom {
        group: u32,
        start: Register,
    },
    /// Unsets groups.
    Clear {
        first: u32,
        end: u32,
    },
    /// Zeroes a loop's counter.
    Reset(Register),
    /// Counts a pass, and goes to `to` if there have been fewer than `limit`.
    CountUpTo {
        counter: Register,
        limit: u32,
        to: Label,
    },
    JumpIfCounted {
        counter: Register,
        limit: u32,
        to: Label,
    },
    /// Leaves a loop whose last pass, begun at `start`, took nothing.
    JumpIfEmpty {
        start: Register,
        to: Label,
    },
    /// Puts the height of the stack in a register, and the position in the one after.
    Enter(Register),
    /// Drops the choices made since [`Op::Enter`], and if `rewind` goes back to its position.
    Cut {
        entered: Register,
        rewind: bool,
    },
    Start,
    LineStart,
    EndOrFinalNewline,
    Position,
    /// `\b` or `\B`, where every word character is one byte in the set.
    WordBoundary {
        word: u32,
        negated: bool,
    },
    /// The same, where a character of several bytes may be a word character.
    WideWordBoundary {
        word: u32,
        negated: bool,
        rules: Rules,
    },
    Fail,
    Match,
    Rare(u32),
}

/// The instructions that are kept out of the main loop.
pub(crate) enum Rare {
    Folded(Vec<CodePoint>, Rules),
    Grapheme,
    Segment {
        kind: Boundary,
        negated: bool,
    },
    /// Matches what the first of these groups to have captured has.
    Backreference {
        groups: Vec<u32>,
        fold: Option<Rules>,
    },
    /// Steps back by each count of characters in turn, the largest first, but only over `alphabet`.
    StepBack {
        min: usize,
        max: usize,
        alphabet: ByteSet,
    },
    /// Requires the position to be the one in the register.
    At(Register),
    /// Requires a script run from the position in the register.
    ScriptRun(Register),
    /// Skips the next instruction if the test holds.
    SkipIf(Test),
    Call(u32),
    /// Returns if the innermost call is of this group.
    Return(u32),
    /// `branch` has the height of the stack in the enclosing alternation, for `(*THEN)`.
    Verb {
        verb: Verb,
        name: Option<Arc<[u8]>>,
        branch: Option<Register>,
    },
    Code(u32),
    Postponed(u32),
    /// Tries the branches at these labels, in the order of their tokens.
    Longest(Arc<Tokens>, Vec<Label>),
    /// Tries the branches whose words are next. Each label is where one goes on after its word.
    Words(Rc<Trie>, Box<[Label]>),
    Remember(Junction),
    /// Remembers only once the search has passed many of these.
    Watch(Junction),
    /// Comes before the [`Op::Cut`] that is the exit of some junctions.
    Succeed(Register),
}

/// A place where paths meet, in a program that remembers failures.
pub(crate) struct Junction {
    /// The first of its slots, of which it has one more than `passes`, and as many again for calls.
    pub slot: u32,
    /// Where each loop around it that can take nothing began its pass.
    pub passes: Vec<Register>,
    /// The entry of [`Program::targets`] that ends the group it is in, if a match may skip to there.
    pub exit: Option<u32>,
}

pub(crate) enum Test {
    Captured(Vec<u32>),
    Recursing(Option<u32>),
    Code(u32),
}

/// A repetition of one character.
pub(crate) struct Run {
    pub single: Single,
    /// Whether it can be scanned a byte at a time.
    pub bytewise: bool,
    /// Finds where a bytewise run stops.
    pub stop: Needle,
    pub min: usize,
    pub max: usize,
    /// What the rest of the pattern needs next. It never has a UTF-8 continuation byte, so that
    /// stepping by bytes to a member ends at a whole character.
    pub follow: ByteSet,
    pub follow_byte: Option<u8>,
}

/// For each next byte, and for the end, where its branches start in [`Program::targets`]; the entry
/// after says where they stop.
pub(crate) type Dispatch = Box<[u32; 258]>;
