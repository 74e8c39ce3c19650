//! The pass over the bytecode, in its own order. Code that has never run is left out.

use crate::emit::{Edge, Head, Pool};
use crate::prelude::*;
use crate::survey;
use keshi_bytecode::{Chunk, Op};
use keshi_vm::machine::{self, Exit, Fix, Profile, Request, Translation};
use std::collections::BTreeMap;

/// These keep their jobs throughout. The second points past the first eight registers, so that a short offset reaches sixteen.
pub const VM: Gpr = R13;
pub const REGISTERS: Gpr = RBX;
pub const VALUE: usize = size_of::<Value>();
/// The state is copied at each jump.
const MOST_REGISTERS: u32 = 4000;

/// The routine that is being compiled, or a call that is inlined in it.
pub struct Level<'a> {
    pub routine: &'a Routine,
    pub profile: &'a Profile,
    /// Its entry in [`Translator::levels`].
    pub id: u16,
    pub base: Register,
    /// The instruction that is being translated, and how far the pass has got. They differ on the way into a loop.
    pub index: usize,
    pub position: usize,
    /// The jumps to each instruction that is still to come.
    pub edges: BTreeMap<usize, Vec<Edge>>,
    /// The exit for all that its handlers throw.
    pub thrown: Option<Label>,
    /// The failed guards of the present instruction, if those lead to its handler.
    pub fallback: Option<Vec<Edge>>,
    /// If only that much of it is inlined.
    pub opening: Option<crate::ops::Opening>,
    pub may_change_arguments: bool,
    pub has_dynamic_state: bool,
}

pub struct Translator<'a> {
    pub request: &'a Request<'a>,
    pub asm: Assembler,
    pub state: State,
    pub pool: Pool,
    pub level: Level<'a>,
    /// Outermost first.
    pub callers: Vec<Level<'a>>,
    /// Where the present path goes on after this instruction, unless it has ended.
    pub next: Option<usize>,
    /// What a guard that fails now has to say.
    pub reason: Reason,
    /// The guards that would be emitted are known to hold.
    pub is_checked: bool,
    /// The interpreter would end this instruction with a poll.
    pub wants_poll: bool,
    /// Only the outermost level has loops.
    pub loop_ends: BTreeMap<usize, usize>,
    pub heads: BTreeMap<usize, Head>,
    /// The head of the loop whose first pass is being translated apart, and the jumps back to it.
    pub peeled: Option<(usize, Vec<Edge>)>,
    pub range: std::ops::RangeInclusive<usize>,
    /// The ends of the code, for a frame that is linked and for one that is not.
    pub unlink: Option<Label>,
    pub epilogue: Label,
    /// What the prologue must provide.
    pub deepest: usize,
    pub scratch_bytes: usize,
    pub register_count: usize,
    pub pushes_unchecked: bool,

    pub levels: Vec<machine::Level>,
    pub exits: Vec<Exit>,
    pub exit_labels: Vec<(Label, u32)>,
    pub fixes: Vec<Fix>,
    #[expect(clippy::vec_box, reason = "the code has the address of each")]
    pub floats: Vec<Box<u64>>,
    pub instruction_count: usize,
    pub inlined_count: usize,
    pub handled: Vec<&'static str>,
}

impl<'a> Level<'a> {
    pub fn new(routine: &'a Routine, profile: &'a Profile, id: u16, base: Register) -> Level<'a> {
        let may_change_arguments = routine.chunk.code.iter().any(|op| survey::may_change_arguments(&op.instruction));
        Level {
            routine,
            profile,
            id,
            base,
            index: 0,
            position: 0,
            edges: BTreeMap::new(),
            thrown: None,
            fallback: None,
            opening: None,
            may_change_arguments,
            has_dynamic_state: survey::has_dynamic_state(&routine.chunk),
        }
    }

    /// One more register, after its own, which holds a result on its way out.
    pub fn spare(&self) -> Register {
        self.base + self.routine.chunk.register_count as Register
    }
}

pub fn translate(request: &Request) -> Option<Translation> {
    let (routine, profile) = (request.routine, request.routine.profile()?);
    let (chunk, mut asm) = (&routine.chunk, Assembler::default());
    if chunk.register_count > MOST_REGISTERS {
        return None;
    }
    let loop_ends = survey::loops(chunk, |index| request.is_untried || profile.sites[index].visits() > 0);
    let (start, is_loop) = (request.head.unwrap_or(0) as usize, request.head.is_some());
    let mut types = vec![if is_loop { Types::ALL } else { Types::UNCOUNTED }; chunk.register_count as usize];
    types.push(Types::UNCOUNTED);
    let mut translator = Translator {
        request,
        pool: Pool::new(!loop_ends.is_empty()),
        level: Level::new(routine, profile, 0, 0),
        callers: Vec::new(),
        next: None,
        reason: Reason::Guard,
        is_checked: false,
        wants_poll: false,
        range: start..=if is_loop { *loop_ends.get(&start)? } else { chunk.code.len() },
        loop_ends,
        heads: BTreeMap::new(),
        peeled: None,
        floats: Vec::new(),
        unlink: None,
        epilogue: asm.label(),
        deepest: 0,
        scratch_bytes: 0,
        register_count: types.len(),
        pushes_unchecked: false,
        levels: vec![machine::Level { routine: Default::default(), base: 0, caller: None }],
        exits: Vec::new(),
        exit_labels: Vec::new(),
        fixes: Vec::new(),
        instruction_count: 0,
        inlined_count: 0,
        handled: Vec::new(),
        state: State { types, linked: is_loop.into(), ..State::default() },
        asm,
    };
    translator.start_frame();
    translator.run(start);
    let (loop_entry, frame_offsets) = translator.finish_frame();
    let Translator {
        asm, pool, heads, levels, exits, fixes, floats, register_count, instruction_count, handled, ..
    } = translator;
    debug_assert!(!pool.is_exhausted);
    let labels: Vec<_> = heads.values().map(|head| head.landing).chain(loop_entry).collect();
    let (code, addresses) = asm.finish(&labels).filter(|_| !pool.is_exhausted)?;
    let landings =
        heads.iter().zip(&addresses).map(|((index, head), address)| head.describe(*index, *address)).collect();
    let loop_entry = addresses.last().copied().unwrap_or(0);
    Some(Translation {
        code,
        loop_entry,
        landings,
        frame_offsets,
        levels,
        exits,
        fixes,
        floats,
        register_count,
        instruction_count,
        handled,
    })
}

impl<'a> Translator<'a> {
    /// Translates the present level, until no path is left.
    pub fn run(&mut self, start: usize) {
        self.level.position = start;
        let mut next = Some(start);
        while let Some(index) = next {
            self.begin(index);
            if !self.callers.is_empty() || !self.loop_ends.contains_key(&index) || self.start_loop(index) {
                self.instruction(index);
            }
            next = self.arrive(self.chunk().code.len());
        }
    }

    pub fn instruction(&mut self, index: usize) {
        let (instruction, origins) = (self.chunk().code[index].instruction, &self.chunk().origins);
        self.begin(index);
        if self.level.opening.as_ref().is_some_and(|opening| !opening.has(index)) {
            return self.retreat();
        }
        self.instruction_count += 1;
        self.next = instruction.falls_through().then_some(index + 1);
        if self.request.is_sampled
            && index > 0
            && origins[index].place != origins[index - 1].place
            && self.is_reached(index - 1)
        {
            self.poll_before(index);
        }
        let is_tried = !self.site().is_unruly() || self.allow_fallback().is_some();
        let is_done = is_tried && self.specialise(instruction).is_some();
        let mut failures = self.level.fallback.take().unwrap_or_default();
        if !is_done {
            self.begin(index);
            if self.level.opening.is_some() {
                return self.retreat();
            }
            self.merge(std::mem::take(&mut failures), true);
            self.call_handler();
        }
        if self.wants_poll && self.next.is_some() {
            self.poll_if_due(Reason::Destructor(index as u32 + 1));
        }
        if !failures.is_empty() {
            self.fall_back(failures, index);
        }
    }

    pub fn begin(&mut self, index: usize) {
        (self.level.index, self.reason, self.wants_poll, self.pool.locked) = (index, Reason::Guard, false, 0);
    }

    pub fn chunk(&self) -> &'a Chunk {
        &self.level.routine.chunk
    }

    pub fn op(&self) -> &'a Op {
        &self.chunk().code[self.level.index]
    }

    pub fn site(&self) -> &'a Site {
        &self.level.profile.sites[self.level.index]
    }

    pub fn is_reached(&self, index: usize) -> bool {
        self.request.is_untried || self.level.profile.sites[index].visits() > 0
    }

    /// Whether the statement has a bit of `$^H`.
    pub fn has_hint(&self, hint: u32) -> bool {
        self.chunk().place(self.level.index).site.pragmas.has(hint)
    }

    pub fn constant(&self, operand: Operand) -> Option<&'a Value> {
        operand.is_constant().then(|| &self.level.routine.constants[operand.index() as usize])
    }

    pub fn register(&self, operand: Operand) -> Option<Register> {
        operand.as_register().map(|index| self.level.base + index as Register)
    }

    /// Emits code that seldom runs, which must end in a jump, and returns its label. It must leave the state as it is.
    pub fn aside(&mut self, emit: impl FnOnce(&mut Self)) -> Label {
        self.asm.step_aside();
        let label = self.asm.label_here();
        emit(self);
        self.asm.step_back();
        label
    }

    /// Runs such code if the condition holds, and then goes on here.
    pub fn rarely(&mut self, condition: Condition, emit: impl FnOnce(&mut Self)) {
        let back = self.asm.label();
        let rare = self.aside(|this| {
            emit(this);
            this.asm.jump(back);
        });
        self.asm.jump_if(condition, rare);
        self.asm.bind(back);
    }

    /// Skips some code if the condition holds. It must leave the state as it is.
    pub fn unless(&mut self, condition: Condition, emit: impl FnOnce(&mut Self)) {
        let end = self.asm.label();
        self.asm.jump_if(condition, end);
        emit(self);
        self.asm.bind(end);
    }
}
