//! The state at the head of a loop.
//!
//! It is chosen from what the observer saw there, and each way in is guarded to fit it. So the body is translated once,
//! and a test of something that the body leaves alone is made only on the way in.

use crate::prelude::*;
use crate::survey::{self, LoopUsage, Usage};
use keshi_vm::machine::{Arrivals, Landing};

pub struct Head {
    label: Label,
    /// Where the interpreter comes in, with every register in the frame.
    pub landing: Label,
    state: State,
}

impl Head {
    pub fn describe(&self, index: usize, address: usize) -> Landing {
        // The last is the spare.
        let types = (0..).zip(self.state.types.iter().copied()).take(self.state.types.len() - 1);
        Landing { head: index as u32, address, types: types.filter(|(_, types)| *types != Types::ALL).collect() }
    }
}

/// A longer loop gains too little from guessing, and would leave too often.
const LONGEST_TIGHT: usize = 160;

impl Translator<'_> {
    /// Returns whether any path gets to the head.
    pub fn start_loop(&mut self, head: usize) -> bool {
        let (chunk, profile, end) = (self.chunk(), self.level.profile, self.loop_ends[&head]);
        let count = chunk.register_count as usize;
        let mut state = State { types: vec![Types::ALL; count], linked: 1, ..State::default() };
        let is_start = self.request.head == Some(head as u32);
        if let Some(arrivals) = profile.head(head).filter(|_| !self.site().is_unruly()) {
            let usage = survey::usage(chunk, profile, head..=end);
            let is_tight = (head..=end).filter(|index| self.is_reached(*index)).nth(LONGEST_TIGHT).is_none();
            let is_innermost =
                is_tight && self.loop_ends.range(head + 1..).next().is_none_or(|(inner, _)| *inner > end);
            let settles = |(it, usage): (&Arrivals, &Usage)| {
                usage.is_live && it.later.slot_types() == Types::FLOAT && it.first.slot_types() != Types::FLOAT
            };
            let is_peeled = is_innermost && arrivals.iter().zip(&usage.registers).any(settles);
            if is_peeled && !is_start && !self.peel(head, end) {
                return false;
            }
            let seen: Vec<_> =
                arrivals.iter().map(|it| if is_peeled { it.later } else { Seen(it.first.0 | it.later.0) }).collect();
            for (register, types) in state.types.iter_mut().enumerate() {
                *types = head_types(self.state.types[register], seen[register], usage.registers[register], is_tight);
            }
            if is_innermost && !self.mostly_calls(head, end) {
                self.choose_registers(&mut state, &usage, &seen);
            }
        }
        state.types.push(Types::UNCOUNTED);
        self.pool.used |= state.occupied();
        if !is_start {
            self.fit(&state);
        }
        let label = self.asm.label_here();
        self.state = State { types: state.types.clone(), linked: 1, ..State::default() };
        let landing = self.aside(|this| {
            this.fit(&state);
            this.asm.jump(label);
        });
        self.state.clone_from(&state);
        self.heads.insert(head, Head { label, landing, state });
        true
    }

    /// Translates the first pass apart, so that a sum which starts as an integer is a float at the head.
    fn peel(&mut self, head: usize, end: usize) -> bool {
        self.peeled = Some((head, Vec::new()));
        let mut next = Some(head);
        while let Some(index) = next {
            self.instruction(index);
            next = self.arrive(end);
        }
        let edges = self.peeled.take().map(|(_, edges)| edges).unwrap_or_default();
        let goes_round = !edges.is_empty();
        self.level.position = head;
        self.begin(head);
        self.merge(edges, false);
        goes_round
    }

    /// Ends the present path with a jump back.
    pub fn close_loop(&mut self, head: usize) {
        let Some(known) = self.heads.remove(&head) else { return };
        let index = self.level.index;
        self.begin(head);
        self.fit(&known.state);
        self.asm.jump(known.label);
        self.level.index = index;
        self.heads.insert(head, known);
    }

    /// Whether most passes call something that takes the processor's registers.
    fn mostly_calls(&self, head: usize, end: usize) -> bool {
        let sites = &self.level.profile.sites;
        let is_heavy = |index: usize| {
            2 * sites[index].visits() > sites[head].visits() && !self.is_frameless(self.level.routine, index, 1)
        };
        (head..=end).any(is_heavy)
    }

    /// Gives processor registers to the variables that are named most.
    fn choose_registers(&self, state: &mut State, usage: &LoopUsage, seen: &[Seen]) {
        // Those that survive calls come first, and some of each kind are left for the instructions.
        let (mut gprs, mut floats) = ([R12, R14, R15, R10, R9].into_iter(), (5..14).rev().map(Xmm));
        let live = usage.registers.iter().enumerate().filter(|(_, usage)| usage.is_live && usage.weight > 1);
        let registers = live.map(|(register, usage)| (usage.weight, Ok(register)));
        let mut wanted: Vec<_> =
            registers.chain(usage.outside.iter().map(|outside| (outside.weight, Err(outside)))).collect();
        wanted.sort_by_key(|(weight, _)| std::cmp::Reverse(*weight));
        let clear_flags =
            |is_cell: bool, seen: Seen| match seen.has(if is_cell { Seen::GUARDED_CELL } else { Seen::SPECIAL }) {
                true => 0,
                false => flag::SLOW_READ | flag::SLOW_WRITE,
            };
        for (_, variable) in wanted {
            match variable {
                Ok(register) => {
                    let (types, seen, is_written) =
                        (state.types[register], seen[register], usage.registers[register].is_written);
                    let place = match types {
                        Types::FLOAT => floats.next().map(Place::Xmm),
                        Types::NUMBER if !seen.has(Seen::LARGE) => floats.next().map(Place::Mixed),
                        Types::INT | Types::ARRAY | Types::HASH | Types::CELL => gprs.next().map(Place::Gpr),
                        _ => None,
                    };
                    let clear_flags = if types.meets(Types::OBJECT) && !is_written {
                        clear_flags(types == Types::CELL, seen)
                    } else {
                        0
                    };
                    let held = |place| Held {
                        is_stored: !is_written,
                        clear_flags,
                        ..Held::new(register as Register, place, types)
                    };
                    state.held.extend(place.map(held));
                }
                Err(outside) => {
                    let (source, types) = match self.glob(outside.operand) {
                        Some(glob) => (Source::Glob(glob, Glob::SCALAR_OFFSET), Types::NONE),
                        None => (Source::Capture(0, outside.operand.cooked()), outside.seen.slot_types()),
                    };
                    let clear_flags = clear_flags(outside.seen.has(Seen::CELL), outside.seen);
                    state.cached.extend(gprs.next().map(|gpr| Cached { source, gpr, types, clear_flags }));
                }
            }
        }
    }

    /// Guards that the present state fits that of a head, and brings the machine to it.
    fn fit(&mut self, wanted: &State) {
        self.poll_if_due(Reason::Destructor(self.level.index as u32));
        for (register, types) in (0..).zip(&wanted.types) {
            if !self.state.types(register).is_within(*types) {
                let value = self.view(register);
                if self.narrow(value, *types).register.is_none() {
                    return;
                }
                self.pool.locked = 0;
            }
        }
        for held in wanted.held.iter().filter(|held| held.clear_flags != 0) {
            let object = self.view(held.register);
            let object = self.payload(object);
            self.require_plain(object, held.clear_flags);
            self.pool.locked = 0;
        }
        for held in wanted.held.iter().filter(|held| matches!(held.place, Place::Mixed(_))) {
            self.make_mixed(held.register);
        }
        for cached in &wanted.cached {
            let object = self.pointer_at(cached.source, cached.types);
            self.require_plain(object, cached.clear_flags);
        }
        self.conform(wanted);
    }

    /// Puts a number in a float register, whichever kind it is.
    fn make_mixed(&mut self, register: Register) {
        if self.state.types(register) == Types::INT {
            self.spill(register);
            self.state.types[usize::from(register)] = Types::NUMBER;
        }
        if self.state.types(register) == Types::NUMBER {
            let value = self.view(register);
            self.float(value);
        }
    }
}

/// `known` is what holds on the way in.
fn head_types(known: Types, seen: Seen, usage: Usage, is_tight: bool) -> Types {
    let met = seen.slot_types();
    let with_marks = |types: Types| if types.meets(Types::STR) { types | Types::TEXT } else { types };
    if usage.weight == 0 {
        return with_marks(known | met);
    }
    if !usage.is_live {
        return if met.is_within(Types::UNCOUNTED) { Types::UNCOUNTED } else { Types::ALL };
    }
    if !is_tight {
        return if met.is_within(known) && !usage.is_written { with_marks(known) } else { Types::ALL };
    }
    match if known.0.count_ones() <= 2 { met | known } else { met } {
        types if types.only().is_some() || types == Types::NUMBER || types == Types::INT | Types::UNSIGNED => {
            with_marks(types)
        }
        types if types.is_within(Types::UNCOUNTED) => Types::UNCOUNTED,
        types if types.meets(Types::CELL) => Types::ALL,
        _ => Types::ALL - Types::CELL,
    }
}
