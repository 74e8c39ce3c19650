//! The interpreter's side of the JIT: what is hot, what it has met, what machine code may call, and the way back.
//!
//! Code passes through three tiers. The interpreter only counts. The [`observer`] runs warm code, and notes what each
//! instruction meets. Machine code then takes all that for granted behind guards, and [`exits`] to the observer when one
//! fails.

mod exits;
mod feedback;
pub mod handlers;
mod observer;
pub mod plain;
mod tiers;

pub use crate::object::MethodCache;
pub use exits::{Exit, Fix, Level, MOST_LEVELS, Place, Reason, SAVED_WORDS, Version, leave};
pub use feedback::{Arrivals, Profile, Seen, Site, Types};
pub(super) use observer::observe;
pub(super) use tiers::Policy;

use crate::base::{Context, Frame, Result, Routine, Unwind, Vm};
use keshi_runtime::{Code, Value, World};
use std::cell::Cell;
use std::mem::{ManuallyDrop, MaybeUninit};

/// A call of a sub that is already running this often may warn.
pub const WARNED_DEPTH: u32 = 99;

/// A value in two of the processor's registers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Words {
    tag: u64,
    payload: MaybeUninit<u64>,
}

impl Words {
    /// In the tag of a call's result: the caller has more to do than to store it and lower the list stack.
    pub const UNUSUAL: u64 = 0x100;
    /// The payload is a `Box<Unwind>`.
    const THROWN: u64 = 0xFF | Words::UNUSUAL;

    #[inline(always)]
    fn new(tag: u64, payload: usize) -> Words {
        Words { tag, payload: MaybeUninit::new(payload as u64) }
    }

    /// They take over the value's count.
    #[inline(always)]
    fn of(value: Value) -> Words {
        // SAFETY: a value is a tag and a word that may be padding.
        unsafe { std::mem::transmute::<Value, Words>(value) }
    }

    /// # Safety
    /// They are the words of a value that outlasts the result.
    #[inline(always)]
    unsafe fn view(self) -> ManuallyDrop<Value> {
        // SAFETY: as the caller promises.
        unsafe { std::mem::transmute::<Words, ManuallyDrop<Value>>(self) }
    }

    #[inline(always)]
    pub(super) fn is_usual(self) -> bool {
        self.tag < Words::UNUSUAL
    }

    #[inline(always)]
    pub(super) fn ending(outcome: Result<Value>) -> Words {
        match outcome.map(Words::of) {
            Ok(words) => Words { tag: words.tag | Words::UNUSUAL, ..words },
            Err(unwind) => Words::new(Words::THROWN, Box::into_raw(unwind).expose_provenance()),
        }
    }

    /// # Safety
    /// An [`Entry`] has returned them, and they are not used again.
    #[inline(always)]
    pub(super) unsafe fn outcome(self) -> Result<Value> {
        // SAFETY: as the caller promises.
        unsafe {
            match self.tag {
                Words::THROWN => Err(thrown(self.payload.assume_init() as usize)),
                tag => Ok(ManuallyDrop::into_inner(Words { tag: tag & 0xFF, ..self }.view())),
            }
        }
    }
}

/// # Safety
/// The address is that of a box which has been given up.
unsafe fn thrown(address: usize) -> Box<Unwind> {
    // SAFETY: as the caller promises.
    unsafe { Box::from_raw(std::ptr::with_exposed_provenance_mut(address)) }
}

/// Runs a routine of the code on the arguments from the pointer to the top of the list stack, and leaves them there.
pub type Entry = unsafe extern "C" fn(*mut Vm, *const Code, *mut Value, Context) -> Words;
/// Takes over the innermost frame at the address of a [`Landing`], until that returns or an exit is taken.
type LoopEntry = unsafe extern "C" fn(*mut Vm, *mut Frame, usize) -> Words;

/// Offsets of the fields that machine code reads and writes.
pub mod layout {
    use super::*;
    use std::mem::offset_of;

    pub const REGISTERS: usize = offset_of!(Frame, tables);
    pub const CONSTANTS: usize = REGISTERS + size_of::<usize>();
    pub const CAPTURES: usize = REGISTERS + 2 * size_of::<usize>();
    pub const PC: usize = offset_of!(Frame, pc);
    pub const ROUTINE: usize = offset_of!(Frame, routine);
    pub const CODE: usize = offset_of!(Frame, code);
    pub const PARENT: usize = offset_of!(Frame, parent);
    pub const FIRST_ARGUMENT: usize = offset_of!(Frame, first_argument);
    pub const NEXT_ARGUMENT: usize = offset_of!(Frame, next_argument);
    pub const ARGUMENTS_END: usize = offset_of!(Frame, arguments_end);
    pub const REAL_ARGUMENTS: usize = offset_of!(Frame, real_arguments);
    pub const CONTEXT: usize = offset_of!(Frame, context);
    pub const RESULT: usize = offset_of!(Frame, result);
    pub const OUTER_MATCH: usize = offset_of!(Frame, outer_match);
    pub const OUTER_UNDO_HEIGHT: usize = offset_of!(Frame, outer_undo_height);
    pub const FRAME_SIZE: usize = size_of::<Frame>().next_multiple_of(16);

    pub const LIST_TOP: usize = offset_of!(Vm, stack.top);
    pub const LIST_END: usize = offset_of!(Vm, stack.end);
    pub const REGISTERS_TOP: usize = offset_of!(Vm, registers.top);
    pub const REGISTERS_END: usize = offset_of!(Vm, registers.end);
    pub const NATIVE_LIMIT: usize = offset_of!(Vm, native_limit);
    pub const FRAME: usize = offset_of!(Vm, frame);
    pub const LAST_MATCH: usize = offset_of!(Vm, last_match);
    pub const UNDO_HEIGHT: usize = offset_of!(Vm, undo.height);
    /// Two bytes, which are zero while neither the instruction nor its statement is tainted.
    pub const TAINT: usize = offset_of!(Vm, taint);
    /// See [`Request::is_stressed`].
    pub const GUARDS_LEFT: usize = offset_of!(Vm, execution.guards_left);

    pub const ENTRY: usize = offset_of!(Routine, tiers.entry);
}

pub struct Request<'a> {
    pub routine: &'a Routine,
    /// The head of the loop that is wanted, if it is not the whole routine.
    pub head: Option<u32>,
    /// What the code gives to [`leave`].
    pub version: *const Version,
    pub world: &'a World,
    pub shortcuts: fn(crate::base::Builtin) -> Option<crate::base::Shortcut>,
    /// The profiler wants a poll in each statement, to know which line is running.
    pub is_sampled: bool,
    /// The code has never run, so a lack of feedback says nothing.
    pub is_untried: bool,
    /// Each guard also counts [`layout::GUARDS_LEFT`] down, and fails at zero.
    pub is_stressed: bool,
}

impl<'a> Request<'a> {
    /// The routines that a call has run, and that are still alive.
    pub fn callees(&self, caller: &Routine, index: usize) -> Vec<(&'a Routine, std::rc::Weak<Routine>)> {
        let known = caller.profile().map(|profile| profile.callees(index)).unwrap_or_default();
        // SAFETY: nothing is freed for as long as the request lasts, since no Perl code runs.
        known
            .into_iter()
            .filter(|weak| weak.strong_count() > 0)
            .map(|weak| (unsafe { &*weak.as_ptr() }, weak))
            .collect()
    }
}

impl Routine {
    /// Which character shows that a pattern cannot match, and for each encoding a bit for each such ASCII character.
    pub fn screen(&self, pattern: u32) -> (&Cell<keshi_regex::Screened>, &[[Cell<u64>; 2]; 2]) {
        self.patterns[pattern as usize].screen()
    }
}

/// The head of a loop, at which the interpreter can hand a frame over.
pub struct Landing {
    pub head: u32,
    pub address: usize,
    /// What the registers must hold.
    pub types: Box<[(u16, Types)]>,
}

pub struct Translation {
    /// Unless it is only a loop, this starts with an [`Entry`].
    pub code: keshi_asm::Code,
    /// The address of its `LoopEntry`, if it has landings.
    pub loop_entry: usize,
    pub landings: Vec<Landing>,
    /// Where its own frame is, and that of its first inlined level, from the stack pointer.
    pub frame_offsets: [usize; 2],
    /// The routine, and then each call that is inlined.
    pub levels: Vec<Level>,
    pub exits: Vec<Exit>,
    pub fixes: Vec<Fix>,
    /// The bits of the constants that it reads.
    pub floats: Vec<Box<u64>>,
    /// How many registers it uses, with those of inlined subs.
    pub register_count: usize,
    pub instruction_count: usize,
    /// The names of the instructions that it leaves to their handlers.
    pub handled: Vec<&'static str>,
}

/// Gives `None` for code that is too large, or if there is no memory for it.
///
/// The code must do just what the interpreter would.
pub type Compiler = fn(&Request) -> Option<Translation>;
