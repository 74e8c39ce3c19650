//! The state at the head of a loop.
//!
//! It is chosen from what the observer saw there, and each way in is guarded to fit it. So the body is translated once,
//! and a test of something that the body leaves alone is made only on the way in.

use crate::prelude::*;
use crate::survey::{self, Usage};

pub struct Head {
    label: Label,
    state: State,
}

/// A longer loop gains too little from guessing, and would leave too often.
const LONGEST_TIGHT: usize = 160;

impl Translator<'_> {
    pub fn start_loop(&mut self, head: usize) {
        let (chunk, profile, end) = (self.chunk(), self.level.profile, self.loop_ends[&head]);
        let count = chunk.register_count as usize;
        let mut state = State { types: vec![Types::ALL; count], linked: 1, ..State::default() };
        if let Some(seen) = profile.head(head).filter(|_| !self.site().is_unruly()) {
            let (usage, is_tight) = (survey::usage(chunk, profile, head..=end), self.is_tight(head, end));
            for (register, types) in state.types.iter_mut().enumerate() {
                *types = head_types(self.state.types[register], seen[register], usage[register], is_tight);
            }
            if is_tight
                && self.loop_ends.range(head + 1..).next().is_none_or(|(inner, _)| *inner > end)
                && !self.mostly_calls(head, end)
            {
                state.held = self.choose_registers(&state.types, &usage, &seen);
            }
        }
        state.types.push(Types::UNCOUNTED);
        self.pool.used |= state.occupied();
        self.fit(&state);
        self.state.clone_from(&state);
        let label = self.asm.label_here();
        self.heads.insert(head, Head { label, state });
    }

    /// Ends the present path with a jump back.
    pub fn close_loop(&mut self, head: usize) {
        let Some(Head { label, state }) = self.heads.remove(&head) else { return };
        let index = self.level.index;
        self.begin(head);
        self.fit(&state);
        self.asm.jump(label);
        self.level.index = index;
        self.heads.insert(head, Head { label, state });
    }

    fn is_tight(&self, head: usize, end: usize) -> bool {
        (head..=end).filter(|index| self.is_reached(*index)).nth(LONGEST_TIGHT).is_none()
    }

    /// Whether most passes call something that takes the processor's registers.
    fn mostly_calls(&self, head: usize, end: usize) -> bool {
        let sites = &self.level.profile.sites;
        let is_heavy = |index: usize| {
            2 * sites[index].visits() > sites[head].visits() && !self.is_frameless(self.level.routine, index, 1)
        };
        (head..=end).any(is_heavy)
    }

    /// The registers that are named most, each with a processor register.
    fn choose_registers(&self, types: &[Types], usage: &[Usage], seen: &[Seen]) -> Vec<Held> {
        // Those that survive calls come first, and some of each kind are left for the instructions.
        let mut gprs = [R12, R14, R15, R10, R9].into_iter().filter(|gpr| self.pool.usual >> gpr.0 & 1 != 0);
        let mut floats = (5..14).rev().map(Xmm);
        let mut wanted: Vec<_> = (0..usage.len()).filter(|it| usage[*it].is_live && usage[*it].weight > 1).collect();
        wanted.sort_by_key(|register| std::cmp::Reverse(usage[*register].weight));
        let held = |register: usize| {
            let (types, seen) = (types[register], seen[register]);
            let place = match types {
                Types::FLOAT => Place::Xmm(floats.next()?),
                Types::NUMBER if !seen.has(Seen::LARGE) => Place::Mixed(floats.next()?),
                Types::INT | Types::ARRAY | Types::HASH | Types::CELL => Place::Gpr(gprs.next()?),
                _ => return None,
            };
            let special = if types == Types::CELL { Seen::GUARDED_CELL } else { Seen::SPECIAL };
            let is_plain = types.meets(Types::OBJECT) && !seen.has(special) && !usage[register].is_written;
            let clear_flags = if is_plain { flag::SLOW_READ | flag::SLOW_WRITE } else { 0 };
            Some(Held {
                is_stored: !usage[register].is_written,
                clear_flags,
                ..Held::new(register as Register, place, types)
            })
        };
        wanted.into_iter().filter_map(held).collect()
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
