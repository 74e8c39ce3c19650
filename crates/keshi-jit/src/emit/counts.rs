//! Counting. A copy is borrowed for as long as nothing is freed, which is often for all of its life.

use crate::prelude::*;
use std::ops::Range;

impl Translator<'_> {
    /// Emits `change` with the address of the value's count, for the case that it has one.
    fn with_count(&mut self, value: Val, change: impl FnOnce(&mut Self, Gpr)) {
        let reach = |this: &mut Self| {
            let object = match value.form {
                Form::Gpr(gpr) | Form::Pair(_, gpr) => gpr,
                Form::Memory(memory) => {
                    this.asm.load(R11, memory.at(8));
                    R11
                }
                Form::Constant(address) => {
                    this.asm.set(R11, address);
                    R11
                }
                _ => unreachable!("a number has no count"),
            };
            change(this, object);
        };
        match value.tag() {
            _ if !value.types.meets(Types::COUNTED) => {}
            Some(tag) if !value.types.is_within(Types::COUNTED) => {
                self.asm.compare_number(W32, tag, tag::STR as i32);
                self.unless(Below, reach);
            }
            _ => reach(self),
        }
    }

    pub fn retain(&mut self, value: Val) {
        self.with_count(value, |this, object| this.asm.add(W32, object.at(0), 1));
    }

    /// The value with a count, for the heap to hold.
    pub fn counted(&mut self, value: Val) -> Val {
        if !value.is_owned {
            self.retain(value);
        }
        value.owned()
    }

    /// Gives a count to each borrowed value that could be lost if one of these types were freed or changed in place.
    pub fn before_freeing(&mut self, types: Types) {
        let at_risk = if types.meets(Types::OBJECT) { Types::COUNTED } else { Types::TEXT };
        let is_at_risk = |state: &State, held: &Held| held.is_borrowed && state.types(held.register).meets(at_risk);
        while let Some(held) = self.state.held.iter().find(|held| is_at_risk(&self.state, held)) {
            self.own(held.register);
        }
    }

    /// Gives up a count of a value that no register has any more.
    pub fn give_up(&mut self, value: Val) {
        if !value.types.meets(Types::COUNTED) {
            return;
        }
        self.before_freeing(value.types);
        self.state.may_be_due |= value.types.meets(Types::OBJECT);
        let counted = value.types & Types::COUNTED;
        let tag = match value.tag() {
            // Freeing only has to tell strings from objects.
            Some(tag) if counted.meets(Types::TEXT) && counted.meets(Types::OBJECT) => Argument::Load(tag),
            _ => Argument::Number(counted.0.ilog2().into()),
        };
        self.with_count(value, |this, object| {
            this.asm.add(W32, object.at(0), -1);
            this.rarely(Equal, |this| this.call_plain(function!(plain::free), &[tag, object.into()]));
        });
    }

    /// Empties a register.
    pub fn release(&mut self, register: Register) {
        let locked = self.pool.locked;
        let old = self.state.owns_count(register).then(|| self.view(register));
        self.forget(register);
        self.pool.locked = locked;
        old.into_iter().for_each(|old| self.give_up(old));
    }

    /// Empties the operand if it is a temporary.
    pub fn consume(&mut self, operand: Operand) {
        if let Some(register) = self.register(operand).filter(|_| operand.is_temporary()) {
            self.release(register);
        }
    }

    /// Uses up the operand that the value was read from. The result has the operand's count, if that had one.
    pub fn claim(&mut self, operand: Operand, value: Val) -> Val {
        let Some(register) = self.register(operand).filter(|_| operand.is_temporary()) else { return value };
        if value.register == Some(register) {
            return self.take_over(register);
        }
        let mut value = value;
        if self.state.owns_count(register) {
            value = self.detach(value);
            value = self.counted(value);
        }
        self.release(register);
        value
    }

    /// The same, but a cell stays in its operand until that is consumed.
    pub fn transfer(&mut self, operand: Operand, value: Val) -> Val {
        match self.register(operand) {
            Some(register) if operand.is_temporary() && value.register == Some(register) => self.take_over(register),
            _ => self.refresh(value),
        }
    }

    /// Moves a register's slot out of it.
    pub fn take_over(&mut self, register: Register) -> Val {
        let value = Val { is_owned: self.state.owns_count(register), register: None, ..self.view(register) };
        self.forget(register);
        value
    }

    /// Empties registers, last first.
    pub fn clear(&mut self, range: Range<Register>) {
        /// More than this are smaller, and hardly slower, as a loop.
        const MOST_INLINE: usize = 2;
        let held: Vec<_> = self.state.held.iter().map(|held| held.register).filter(|it| range.contains(it)).collect();
        for &register in &held {
            if !self.state.owns_count(register) {
                self.forget(register);
            }
        }
        let counted: Vec<_> = range.rev().filter(|register| self.state.owns_count(*register)).collect();
        let (Some(&last), Some(&first), true) = (counted.first(), counted.last(), counted.len() > MOST_INLINE) else {
            return counted.into_iter().for_each(|register| self.release(register));
        };
        let types = counted.iter().fold(Types::NONE, |all, register| all | self.state.types(*register));
        held.into_iter().filter(|it| (first..=last).contains(it)).for_each(|register| self.spill(register));
        self.before_freeing(types);
        self.state.may_be_due |= types.meets(Types::OBJECT);
        let count = Argument::Number((last - first + 1).into());
        self.call_plain(function!(plain::clear), &[Argument::Address(self.home(first)), count]);
        for register in counted {
            self.state.types[usize::from(register)] = (self.state.types(register) - Types::COUNTED) | Types::UNDEF;
        }
    }
}
