//! Reading and writing operands, through cells where they have been met.

use crate::prelude::*;
use crate::translator::Level;

/// Where a result is to go. Its guards have been passed.
#[derive(Clone, Copy)]
pub enum Target {
    Nowhere,
    Register(Register),
    /// A slot outside the frame, and the types that it may have now.
    Slot(Memory, Types),
}

/// A register that is read as a value is never one of these.
const ONLY_PASSED: Types = Types::HOLE.or(Types::POINTER);

impl<'a> Translator<'a> {
    /// What the operand has held as the instruction began.
    pub fn seen(&self, operand: Operand) -> Seen {
        self.constant(operand).map_or_else(|| self.level.profile.operand(self.level.index, operand).0, Seen::value)
    }

    /// And as it ended.
    pub fn seen_after(&self, operand: Operand) -> Seen {
        self.level.profile.operand(self.level.index, operand).1
    }

    /// Whether the instruction has run often enough for what it has not met to be unlikely.
    pub fn is_well_known(&self) -> bool {
        self.site().visits() >= 12 || self.request.is_stressed
    }

    /// The types that the operand's value is likely to have, or `guess`. `None` if it has had magic.
    pub fn expected(&self, operand: Operand, guess: Types) -> Option<Types> {
        let seen = self.seen(operand);
        let known = self.register(operand).map_or(Types::ALL, |register| self.state.types(register));
        let types = match seen.types() & known {
            _ if !known.meets(Types::CELL) && known.0.count_ones() == 1 => known,
            _ if seen.has(Seen::MAGIC_CELL) => return None,
            _ if known.meets(Types::CELL) => seen.types(),
            Types::NONE if known.0.count_ones() == 2 => known,
            Types::NONE => seen.types(),
            both => both,
        };
        Some(if types.is_empty() { guess } else { types })
    }

    /// The same, if all are among `handled`. With no feedback, the first of those is the guess.
    pub fn expected_within(&self, operand: Operand, handled: Types, guess: Types) -> Option<Types> {
        self.expected(operand, guess).filter(|types| types.is_within(handled))
    }

    /// What to accept of a value that is only moved. Knowing more saves work, and guessing too much costs exits.
    pub fn movable(&self, types: Types) -> Types {
        match types {
            Types::NONE | Types::UNDEF => Types::PLAIN,
            _ if !self.is_well_known() => Types::PLAIN,
            _ if types.only().is_some() || types == Types::NUMBER || types == Types::INT | Types::UNSIGNED => types,
            _ if types.is_within(Types::UNCOUNTED) => Types::UNCOUNTED & Types::PLAIN,
            _ if types.is_within(Types::UNCOUNTED | Types::TEXT) => Types::PLAIN - Types::OBJECT,
            _ => Types::PLAIN,
        }
    }

    /// The operand's slot as it is.
    pub fn slot(&mut self, operand: Operand) -> Val {
        self.slot_at(self.callers.len(), operand)
    }

    pub fn level_at(&self, depth: usize) -> &Level<'a> {
        self.callers.get(depth).unwrap_or(&self.level)
    }

    /// The same for an operand of any level.
    pub fn slot_at(&mut self, depth: usize, operand: Operand) -> Val {
        let level = self.level_at(depth);
        if operand.is_constant() {
            return Val::constant(&level.routine.constants[operand.index() as usize]);
        }
        let Some(register) = operand.as_register().map(|index| level.base + index as Register) else {
            let captures = self.gpr();
            self.load_captures(depth, captures);
            return Val::slot(captures.at(operand.offset()), Types::ALL - ONLY_PASSED);
        };
        let known = &mut self.state.types[usize::from(register)];
        if !known.is_within(ONLY_PASSED | Types::CELL) {
            *known = *known - ONLY_PASSED;
        }
        self.view(register)
    }

    /// The operand's slot and its feedback. A captured variable is guarded to be of the kind that it has been.
    pub fn likely_slot(&mut self, operand: Operand) -> (Val, Seen) {
        let (seen, is_capture) = (self.seen(operand), !operand.is_constant() && operand.as_register().is_none());
        let types = if seen == Seen(0) && !operand.is_raw() { Types::CELL } else { seen.slot_types() };
        if !is_capture || ![Types::CELL, Types::ARRAY, Types::HASH].contains(&types) {
            return (self.slot(operand), seen);
        }
        let pointer = self.pointer_at(Source::Capture(self.callers.len() as u8, operand.cooked()), types);
        (Val::new(types, Form::Gpr(pointer)), seen)
    }

    /// The operand's value, guarded to have one of these types.
    pub fn read(&mut self, operand: Operand, allowed: Types) -> Val {
        let (slot, seen) = self.likely_slot(operand);
        let value = self.through_cell(slot, seen, flag::MAGIC);
        self.narrow(value, allowed)
    }

    /// The value of an operand that is only moved.
    pub fn read_any(&mut self, operand: Operand) -> Option<Val> {
        let known = self.register(operand).map_or(Types::ALL, |register| self.state.types(register));
        let expected = self.expected(operand, Types::PLAIN).filter(|types| types.is_within(Types::PLAIN))?;
        Some(self.read(operand, if known.meets(Types::CELL) { self.movable(expected) } else { Types::PLAIN }))
    }

    /// Looks inside a cell that has none of `flags`, if the slot is likely to be one. Otherwise the result may still be.
    pub fn through_cell(&mut self, slot: Val, seen: Seen, flags: u16) -> Val {
        if !slot.types.meets(Types::CELL) || slot.types != Types::CELL && !seen.has(Seen::CELL) {
            return slot;
        }
        let (Form::Memory(memory), true) = (slot.form, slot.types != Types::CELL && seen.has(Seen::DIRECT)) else {
            let cell = self.narrow(slot, Types::CELL);
            let cell = self.payload(cell);
            self.require_plain(cell, flags);
            return Val::slot(cell.at(Scalar::VALUE_OFFSET), Types::PLAIN);
        };
        let address = self.reuse(memory.base);
        self.asm.address(address, memory);
        self.asm.compare_number(W32, address.at(0), tag::CELL as i32);
        self.unless(NotEqual, |this| {
            this.asm.load(address, address.at(8));
            this.require_plain(address, flags);
            this.asm.add(W64, address, Scalar::VALUE_OFFSET as i32);
        });
        Val::slot(address.at(0), (slot.types - Types::CELL) | Types::PLAIN)
    }

    /// What to accept of a value that is about to be replaced.
    pub fn replaceable(&self, types: Types) -> Types {
        let classes = [
            Types::INT,
            Types::FLOAT,
            Types::UNCOUNTED,
            Types::UNCOUNTED | Types::TEXT,
            Types::ALL - Types::CELL - Types::CODE,
        ];
        let class =
            classes.into_iter().find(|class| !types.is_empty() && self.is_well_known() && types.is_within(*class));
        class.unwrap_or(Types::ALL - Types::CELL)
    }

    /// Prepares to overwrite a temporary, or to assign to a variable.
    pub fn target(&mut self, dst: Operand) -> Option<Target> {
        let register = self.register(dst);
        match register {
            _ if dst.is_none() => Some(Target::Nowhere),
            Some(register) if dst.is_temporary() || !self.state.types(register).meets(Types::CELL) => {
                Some(Target::Register(register))
            }
            _ => {
                let old = self.seen(dst).types();
                let is_direct = register.is_some() && !self.seen(dst).has(Seen::CELL);
                let allowed = self.replaceable(old);
                Some(
                    self.modifiable(
                        dst,
                        if is_direct && old.is_within(Types::UNCOUNTED) { allowed | Types::UNCOUNTED } else { allowed },
                    )?
                    .0,
                )
            }
        }
    }

    /// The same for a variable, with the value that it has, which is guarded to be of these types.
    pub fn modifiable(&mut self, variable: Operand, allowed: Types) -> Option<(Target, Val)> {
        let (seen, register) = (self.seen(variable), self.register(variable));
        if variable.is_constant()
            || variable.is_temporary()
            || seen.has(Seen::GUARDED_CELL)
            || register.is_none() && seen.has(Seen::DIRECT)
        {
            return None;
        }
        // It may be written through a pointer, which the state does not follow.
        let is_either = |types: Types| {
            seen.has(Seen::CELL) && seen.has(Seen::DIRECT) && types.meets(Types::CELL) && types != Types::CELL
        };
        if let Some(register) = register.filter(|register| is_either(self.state.types(*register))) {
            self.settle(register);
            self.state.types[usize::from(register)] = Types::ALL;
        }
        let (slot, seen) = self.likely_slot(variable);
        let value = self.through_cell(slot, seen, flag::SLOW_WRITE);
        let value = self.narrow(value, allowed);
        Some(match (value.register, value.form) {
            (Some(register), _) => (Target::Register(register), value),
            (_, Form::Memory(memory)) => (Target::Slot(memory, value.types), value),
            _ => unreachable!("a variable is in a register or in memory"),
        })
    }

    /// Stores the value, and gives up the count of what was there.
    pub fn put(&mut self, target: Target, value: Val) {
        let old = match target {
            Target::Nowhere if value.is_owned => return self.give_up(value),
            Target::Nowhere => return,
            Target::Register(register) if !self.state.owns_count(register) => return self.assign(register, value),
            Target::Register(register) => self.view(register),
            Target::Slot(memory, types) => Val::slot(memory, types),
        };
        // It may be the last hold on the code that is running, until that has a frame.
        if old.register.is_none() && old.types.meets(Types::CODE) {
            self.link();
        }
        let is_counted = old.types.meets(Types::COUNTED);
        if is_counted {
            self.load_words(old, RCX, RDX);
        }
        match target {
            Target::Slot(memory, types) => {
                let value = self.counted(value);
                self.store(memory, value, types);
            }
            _ => old.register.into_iter().for_each(|register| self.assign(register, value)),
        }
        if is_counted {
            self.wants_poll = true;
            self.give_up(Val::new(old.types, Form::Pair(RCX, RDX)));
        }
    }
}
