//! Jumps, and the steps of loops.

use super::integers::Integer;
use crate::prelude::*;

impl Translator<'_> {
    /// A `foreach` starts by jumping to its last instruction. That is repeated here, so that the body has one head.
    pub fn jump(&mut self, target: usize) -> Option<()> {
        let (code, body) = (&self.chunk().code, self.level.index + 1);
        let test = target + usize::from(matches!(code[target].instruction, Instruction::ForgetTaint {}));
        let starts_loop =
            target >= body && code[test].instruction.counts_passes() && code[test].instruction.falls_through();
        self.next = Some(target);
        if starts_loop
            && code[test].instruction.target().is_some_and(|head| head.0 as usize == body)
            && self.is_reached(test)
        {
            (target..=test).for_each(|index| self.instruction(index));
            self.wants_poll = false;
        }
        Some(())
    }

    pub fn repeat(&mut self, head: usize) -> Option<()> {
        // The way into a loop needs no test for signals.
        if head <= self.level.position {
            self.poll(Reason::Poll(head as u32));
        }
        (self.next, self.wants_poll) = (Some(head), false);
        Some(())
    }

    pub fn start_range(&mut self, state: Operand, ends: [Operand; 2]) -> Option<()> {
        // A range of strings, as from "08", is no range of numbers.
        ends.iter().all(|end| self.expected_within(*end, Types::NUMBER, Types::INT).is_some()).then_some(())?;
        let types = [self.index_types(ends[0])?, self.index_types(ends[1])?];
        let (first, bounds) = (self.register(state)?, [0, 1].map(|end| self.read_integer(ends[end], types[end])));
        ends.into_iter().for_each(|end| self.consume(end));
        (first..).zip(bounds).for_each(|(register, bound)| self.put(Target::Register(register), bound.value()));
        self.wants_poll = false;
        Some(())
    }

    /// Leaves the loop if the condition holds.
    fn finish_loop_if(&mut self, condition: Condition) {
        let done = self.asm.label();
        self.asm.jump_if(condition, done);
        self.edge(done, self.level.index + 1);
    }

    fn counter(&mut self, register: Register) -> Val {
        let value = self.view(register);
        self.narrow(value, Types::INT)
    }

    pub fn next_in_range(&mut self, state: Operand, variable: Operand, head: usize) -> Option<()> {
        let first =
            self.register(state).filter(|_| self.register(variable).is_some() || self.glob(variable).is_some())?;
        let (next, last) = (self.counter(first), self.counter(first + 1));
        let (next, after) = (self.payload(next), self.gpr());
        match self.refresh(last).form {
            Form::Memory(memory) => self.asm.compare(next, memory.at(8)),
            Form::Constant(last) => self.compute(Arithmetic::Compare, next, Integer::Known(last as i64)),
            _ => {
                let last = self.payload(last);
                self.asm.compare(next, last);
            }
        }
        self.finish_loop_if(Greater);
        self.asm.load(after, next);
        self.asm.add(W64, after, 1);
        self.fail_if(Overflow);
        let target = self.loop_variable(variable, Types::INT)?;
        self.put(target, Val::int_in(next));
        self.assign(first, Val::int_in(after));
        self.repeat(head)
    }

    /// Where the value for a pass goes, if nothing else need see it. A package variable keeps its cell if nothing else
    /// knows that, and its last value has one of these types.
    fn loop_variable(&mut self, variable: Operand, types: Types) -> Option<Target> {
        let Some(glob) = self.glob(variable) else { return self.register(variable).map(Target::Register) };
        self.before_freeing(Types::CELL);
        let (cell, ready) = (self.glob_slot(glob, Glob::SCALAR_OFFSET), self.asm.label());
        let slot = cell.at(Scalar::VALUE_OFFSET);
        self.vacate(cell.0);
        self.forget_package_scalars(Some(cell));
        self.state.may_be_due = true;
        let replace = self.aside(|this| {
            this.call_plain(function!(plain::fresh_scalar), &[Argument::Number(glob.expose_provenance() as u64)]);
            this.asm.load(cell, RAX);
            this.store(slot, Val::int(0), Types::UNDEF);
            this.asm.jump(ready);
        });

        self.test_unshared(cell, 1, replace);
        if types == Types::INT {
            self.asm.compare_number(W32, slot, tag::INT as i32);
            self.asm.jump_if(NotEqual, replace);
        }
        self.asm.bind(ready);
        self.state.cached.iter_mut().filter(|it| it.gpr == cell).for_each(|it| it.clear_flags = u16::MAX);
        Some(Target::Slot(slot, types))
    }

    /// Jumps unless the cell has this count, and nothing but its value sets it apart.
    fn test_unshared(&mut self, cell: Gpr, count: i32, otherwise: Label) {
        self.asm.compare_number(W32, cell.at(0), count);
        self.asm.jump_if(NotEqual, otherwise);
        self.asm.load_part(W16, RAX, cell.at(Header::FLAGS_OFFSET).into());
        self.asm.compute(Arithmetic::Or, RAX, cell.at(Header::CLASS_OFFSET));
        self.asm.compute(Arithmetic::Or, RAX, cell.at(Header::EXTRA_OFFSET));
        self.asm.jump_if(NotEqual, otherwise);
    }

    pub fn next_element(&mut self, private: bool, state: Operand, variable: Operand, head: usize) -> Option<()> {
        let seen = self.site().element();
        if seen.slot_types() == Types::CELL && self.register(variable).is_some() && !self.site().has_failed() {
            return self.next_cell(state, variable, head);
        } else if !private || seen.has(Seen::CELL | Types::HOLE.0) {
            return self.advance(state, variable, head);
        }
        // The array is the loop's own, so a copy of each element will do.
        let first =
            self.register(state).filter(|_| self.register(variable).is_some() || self.glob(variable).is_some())?;
        let (slot, after) = self.next_slot(state, first)?;
        let value = self.narrow(Val::slot(slot.at(0), Types::ALL - Types::POINTER), self.movable(seen.types()));
        let target = self.loop_variable(variable, if value.types == Types::INT { Types::INT } else { Types::PLAIN })?;
        self.put(target, value);
        self.assign(first + 1, Val::int_in(after));
        self.repeat(head)
    }

    /// Leaves the loop at the end of its array. Otherwise gives the address of the next element, and the index after it.
    fn next_slot(&mut self, state: Operand, first: Register) -> Option<(Gpr, Gpr)> {
        let (array, index) = (self.container(Sigil::Array, state.raw(), flag::MAGIC)?, self.counter(first + 1));
        let (index, slot, after) = (self.payload(index), self.gpr(), self.gpr());
        self.asm.load32(RAX, array.at(Array::LENGTH_OFFSET));
        self.asm.compare(index, RAX);
        self.finish_loop_if(AboveOrEqual);
        self.asm.address(after, index.at(1));
        self.asm.load(slot, index);
        self.asm.shift(Shift::Left, slot, VALUE.ilog2() as u8);
        self.asm.compute(Arithmetic::Add, slot, array.at(Array::FIRST_OFFSET));
        self.pool.locked = 1 << slot.0 | 1 << after.0;
        Some((slot, after))
    }

    /// For elements that have cells already, as constants do.
    fn next_cell(&mut self, state: Operand, variable: Operand, head: usize) -> Option<()> {
        let (first, variable) = (self.register(state)?, self.register(variable)?);
        let (slot, after) = self.next_slot(state, first)?;
        let cell = self.narrow(Val::slot(slot.at(0), Types::ALL - Types::POINTER), Types::CELL);
        self.put(Target::Register(variable), cell);
        self.assign(first + 1, Val::int_in(after));
        self.repeat(head)
    }

    /// A step that aliases the variable to an element. As in the interpreter, one cell usually moves along the array.
    pub fn advance(&mut self, state: Operand, variable: Operand, head: usize) -> Option<()> {
        let first =
            self.register(state).filter(|_| self.callers.is_empty() && !self.site().element().has(Types::HOLE.0))?;
        let (register, glob) = (self.register(variable), self.glob(variable));
        self.before_freeing(Types::CELL);
        if glob.is_some() {
            self.forget_package_scalars(None);
        }
        [first, first + 1].into_iter().chain(register).for_each(|register| self.settle(register));
        let is_shared = matches!(self.op().instruction, Instruction::NextElement { private: false, .. });
        let (other, moved, done) = (self.asm.label(), self.asm.label(), self.asm.label());
        let slow = |this: &mut Self| {
            this.asm.bind(other);
            this.call_for(Target::Nowhere, function!(plain::advance), &[VM.into(), Argument::pointer(this.op())]);
            this.asm.compare_number(W32, RAX, 2);
            this.fail_if_declined(Equal);
            this.asm.test(RAX);
            this.asm.jump_if(Equal, done);
            this.asm.jump(moved);
        };
        if is_shared && self.site().element().has(Seen::DIRECT) && (register.is_some() || glob.is_some()) {
            self.move_cell_along(first, register, glob, other);
            self.aside(slow);
        } else {
            slow(self);
        }
        self.asm.bind(moved);
        self.state.may_be_due = true;
        self.state.types[usize::from(first) + 1] |= Types::INT;
        self.set_types(variable, |_| Types::ALL);
        self.edge(done, self.level.index + 1);
        if !matches!(self.op().instruction, Instruction::NextElement { private: true, .. }) {
            self.set_types(variable, |_| Types::CELL);
        }
        self.repeat(head)
    }

    fn move_cell_along(
        &mut self,
        state: Register,
        variable: Option<Register>,
        glob: Option<*const Glob>,
        other: Label,
    ) {
        let (cell, next, position) = (self.gpr(), self.gpr(), self.home(state + 1).at(8));
        let homes = [(Some(state), Types::ARRAY), (Some(state + 1), Types::INT), (variable, Types::CELL)];
        for (register, types) in homes.into_iter().filter_map(|(register, types)| Some((register?, types))) {
            if self.state.types(register) != types {
                self.asm.compare_number(W32, self.home(register), types.0.ilog2() as i32);
                self.asm.jump_if(NotEqual, other);
            }
        }
        match variable {
            Some(variable) => self.asm.load(cell, self.home(variable).at(8)),
            None => {
                glob.into_iter().for_each(|glob| self.load_glob_slot(cell, glob, Glob::SCALAR_OFFSET));
                self.asm.test(cell);
                self.asm.jump_if(Equal, other);
            }
        }
        self.test_unshared(cell, 2, other);
        self.asm.load(RCX, self.home(state).at(8));
        self.test_flags(RCX, flag::MAGIC);
        self.asm.jump_if(NotEqual, other);
        // Both this element and the one before must be in the array.
        self.asm.load(next, position);
        self.asm.load32(RAX, RCX.at(Array::LENGTH_OFFSET));
        self.asm.compare(next, RAX);
        self.asm.jump_if(AboveOrEqual, other);
        self.asm.shift(Shift::Left, next, VALUE.ilog2() as u8);
        self.asm.jump_if(Equal, other);
        self.asm.compute(Arithmetic::Add, next, RCX.at(Array::FIRST_OFFSET));
        let (last, inside) = (next.plus(-(VALUE as i32)), cell.at(Scalar::VALUE_OFFSET));
        self.asm.compare_number(W32, last, tag::CELL as i32);
        self.asm.jump_if(NotEqual, other);
        self.asm.compare(cell, last.at(8));
        self.asm.jump_if(NotEqual, other);
        let is_plain = self.test_tag(next.at(0).into(), Types::ALL, Types::PLAIN);
        self.asm.jump_if(!is_plain, other);
        self.store(last, Val::slot(inside, Types::PLAIN), Types::CELL);
        self.store(inside, Val::slot(next.at(0), Types::PLAIN), Types::ALL);
        self.store(next.at(0), Val::new(Types::CELL, Form::Gpr(cell)), Types::ALL);
        self.asm.add(W64, position, 1);
    }
}
