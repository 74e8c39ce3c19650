//! `@_`, while it is not a real array. The arguments of an inlined call are the caller's operands, until it is linked.

use super::elements::undefined;
use crate::prelude::*;
use keshi_bytecode::Vivify;

/// Where the arguments that have not been shifted are.
#[derive(Clone, Copy)]
enum Passed<'a> {
    Operands(&'a [Operand]),
    /// On the list stack, from this address.
    Pushed(Gpr),
}

impl<'a> Translator<'a> {
    /// Guards that there are `count`, unless some have been missing before.
    fn passed(&mut self, count: usize) -> Passed<'a> {
        let depth = self.callers.len();
        if depth > 0 && !self.is_linked() {
            return Passed::Operands(&self.call_of(depth).1[self.state.shifted[depth].into()..]);
        }
        let next = self.gpr();
        self.asm.load(next, self.frame().at(layout::NEXT_ARGUMENT));
        self.fail_if_null(next);
        if count > 0 && !self.site().has(Site::MISSING) {
            self.asm.address(RAX, next.at(count * VALUE));
            self.asm.compare(RAX, self.frame().at(layout::ARGUMENTS_END));
            self.fail_if(Above);
        }
        Passed::Pushed(next)
    }

    /// `None` if any has had magic.
    fn arguments_seen(&self) -> Option<Seen> {
        self.elements_seen(Seen::MAGIC_CELL)
    }

    /// The value of one, for `dst`.
    fn argument_value(&mut self, passed: Passed, position: usize, dst: Operand, refused: Types) -> Val {
        let (seen, results) = (self.site().element(), self.seen_after(dst).types());
        let slot = match passed {
            Passed::Operands(items) => match items.get(position) {
                Some(item) => self.slot_at(self.callers.len() - 1, *item),
                None => Val::UNDEF,
            },
            Passed::Pushed(next) => {
                let slot = self.gpr();
                self.asm.address(slot, next.at(position * VALUE));
                if self.site().has(Site::MISSING) {
                    self.asm.compare(slot, self.frame().at(layout::ARGUMENTS_END));
                    self.asm.set(RAX, undefined());
                    self.asm.load_if(AboveOrEqual, slot, RAX);
                }
                if seen.has(Types::POINTER.0) || seen == Seen(0) {
                    self.test_pointer(slot.at(0));
                    self.asm.load_if(BelowOrEqual, slot, slot.at(8));
                }
                Val::slot(slot.at(0), Types::ALL)
            }
        };
        // The feedback is that of every caller, and this one may be known to pass something else.
        let allowed = if slot.types.meets(Types::CELL) { self.movable(results) } else { Types::PLAIN };
        let value = self.through_cell(slot, seen, flag::MAGIC);
        self.narrow(value, allowed - refused)
    }

    /// `BelowOrEqual` then says that the slot stands for another.
    pub fn test_pointer(&mut self, slot: Memory) {
        const { assert!(tag::LITERAL == tag::ALIAS + 1) };
        self.asm.load32(RAX, slot);
        self.asm.add(W32, RAX, -(tag::ALIAS as i32));
        self.asm.compare_number(W32, RAX, 1);
    }

    pub fn argument(&mut self, vivify: Vivify, dst: Operand, index: usize) -> Option<()> {
        let refused = if vivify == Vivify::No { Types::NONE } else { Types::UNDEF };
        self.arguments_seen().filter(|seen| index < 1 << 16 && !seen.types().meets(refused))?;
        let (target, passed) = (self.target(dst)?, self.passed(index + 1));
        let value = self.argument_value(passed, index, dst, refused);
        self.put(target, value);
        Some(())
    }

    pub fn shift_argument(&mut self, dst: Operand) -> Option<()> {
        let (_, target, passed) = (self.arguments_seen()?, self.target(dst)?, self.passed(1));
        let value = self.argument_value(passed, 0, dst, Types::NONE);
        match passed {
            Passed::Operands(left) => self.state.shifted[self.callers.len()] += u8::from(!left.is_empty()),
            Passed::Pushed(next) => {
                self.asm.add(W64, next, VALUE as i32);
                if self.site().has(Site::MISSING) {
                    let end = self.frame().at(layout::ARGUMENTS_END);
                    self.asm.compare(next, end);
                    self.asm.load_if(Above, next, end);
                }
                self.asm.store(self.frame().at(layout::NEXT_ARGUMENT), next);
            }
        }
        self.put(target, value);
        Some(())
    }

    /// Each target is a new variable, so a guard that fails half way leaves the same to do.
    pub fn unpack_arguments(&mut self, skip: usize, targets: &[Operand]) -> Option<()> {
        self.arguments_seen().filter(|_| skip < 1 << 16 && self.are_new(targets))?;
        self.pool.locked = 0;
        let (passed, locked) = (self.passed(skip + targets.len()), self.pool.locked);
        for (position, &dst) in (skip..).zip(targets).filter(|(_, dst)| !dst.is_none()) {
            let value = self.argument_value(passed, position, dst, Types::NONE);
            self.assign(self.register(dst)?, value);
            self.pool.locked = locked;
        }
        Some(())
    }

    pub fn argument_alias(&mut self, dst: Operand, index: usize) -> Option<()> {
        let target = Some(self.target(dst)?).filter(|_| index < 1 << 16 && !self.site().has(Site::MISSING))?;
        let (Passed::Pushed(next), tag) = (self.passed(index + 1), self.gpr()) else { return None };
        self.asm.add(W64, next, (index * VALUE) as i32);
        self.asm.set(tag, tag::ALIAS);
        self.test_pointer(next.at(0));
        self.asm.load_if(BelowOrEqual, tag, next.at(0));
        self.asm.load_if(BelowOrEqual, next, next.at(8));
        self.put(target, Val::new(Types::POINTER, Form::Pair(tag, next)));
        Some(())
    }

    fn count_arguments(&mut self) -> Val {
        match self.passed(0) {
            Passed::Operands(items) => Val::int(items.len() as i64),
            Passed::Pushed(count) => {
                self.asm.negate(count);
                self.asm.compute(Arithmetic::Add, count, self.frame().at(layout::ARGUMENTS_END));
                self.asm.shift(Shift::Right, count, VALUE.ilog2() as u8);
                Val::int_in(count)
            }
        }
    }

    pub fn argument_count(&mut self, dst: Operand) -> Option<()> {
        let (target, count) = (self.target(dst)?, self.count_arguments());
        self.put(target, count);
        Some(())
    }

    pub fn check_signature(&mut self, least: u32, most: u32, pairs_from: u32) -> Option<()> {
        match (pairs_from == u32::MAX).then(|| self.count_arguments())?.form {
            Form::Constant(count) => (least..=most).contains(&(count as u32)).then_some(()),
            Form::Gpr(count) => {
                self.asm.add(W64, count, -(least as i32));
                self.asm.compare_number(W64, count, (most - least).min(i32::MAX as u32) as i32);
                self.fail_if(Above);
                Some(())
            }
            _ => None,
        }
    }
}
