//! Inline paths for copying, clearing, pushing, receiving arguments and returning.

use crate::analysis::{Cells, Type};
use crate::slots::{Held, Slot};
use crate::translate::{TRUSTED, Translator};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{Block, InstBuilder};
use keshi_bytecode::{Context, Operand};
use keshi_runtime::{Value, flag, tag};
use keshi_vm::machine::{self, layout, status};
use std::ops::Range;

/// More registers than this are cheaper to compile, and hardly slower to run, as a loop in a handler.
const MOST_INLINE: usize = 3;

/// Whether arguments stay in `@_` when they are taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Taking {
    Copy,
    Shift,
}

impl Translator<'_> {
    pub fn copy(&mut self, dst: Operand, src: Operand) {
        if let Some(number) = self.known(src) {
            return self.write(dst, number);
        }
        if self.type_of(src) == Type::Number {
            let (slot, float) = (self.slot(src), self.builder.use_var(self.variables[src.index() as usize].1));
            let value = Held::Words(self.load_tag(slot), self.load_payload(slot));
            self.write(dst, value);
            return self.remember(dst, Held::Float(float));
        }
        self.with_fallback(|this, slow| {
            let value = this.peek(src, slow);
            this.claim(src, value);
            this.write(dst, value);
        });
    }

    /// The registers that may hold counts, last first.
    fn counted(&self, range: Range<u32>) -> Vec<Operand> {
        range.rev().map(Operand::register).filter(|register| self.type_of(*register) == Type::Any).collect()
    }

    /// Goes to `slow` if one of the registers does hold a count.
    fn require_plain(&mut self, registers: &[Operand], slow: Block) {
        const { assert!(tag::STR >= 8) };
        let mut tags = self.integer(0);
        for register in registers {
            let slot = self.slot(*register);
            let found = self.load_tag(slot);
            tags = self.builder.ins().bor(tags, found);
        }
        self.require(IntCC::UnsignedLessThan, tags, 8, slow);
    }

    pub fn clear(&mut self, range: Range<u32>) {
        let counted = self.counted(range);
        if counted.len() > MOST_INLINE {
            return self.general();
        }
        counted.into_iter().for_each(|register| self.release(register));
    }

    pub fn return_value(&mut self, value: Operand, live: u32) {
        let mut counted = self.counted(0..live);
        counted.retain(|register| !value.is_temporary() || register.as_register() != value.as_register());
        self.leave_sub(counted, |this, slow| {
            let result = this.peek(value, slow);
            this.claim(value, result);
            Some(result)
        });
    }

    /// `ReturnList` of nothing outside list context, or of a marked list that is one plain value.
    pub fn return_list(&mut self, mark: Operand, live: u32) {
        if !self.analysis.is_tiny() || self.analysis.request.routine.sub.is_lvalue {
            return self.general();
        }
        self.leave_sub(self.counted(0..live), |this, slow| {
            let (base, top) = (this.load(this.frame, layout::ARGUMENTS_END), this.load(this.vm, layout::LIST_TOP));
            let size = this.builder.ins().isub(top, base);
            if mark.is_none() {
                let context = this.builder.ins().load(I8, TRUSTED, this.frame, layout::CONTEXT as i32);
                this.require(IntCC::Equal, size, 0, slow);
                this.require(IntCC::NotEqual, context, Context::List as i64, slow);
                return None;
            }
            this.require(IntCC::Equal, size, size_of::<Value>() as i64, slow);
            let height = this.int_operand(mark, Cells::Leave, slow);
            let is_at_base = this.builder.ins().icmp(IntCC::Equal, height, base);
            this.divert_unless(is_at_base, slow);
            let (found, payload) = (this.load_tag(Slot(base, 0)), this.load_payload(Slot(base, 0)));
            for special in [tag::HOLE, tag::CELL, tag::ALIAS, tag::LITERAL] {
                this.require(IntCC::NotEqual, found, special as i64, slow);
            }
            this.builder.ins().store(TRUSTED, base, this.vm, layout::LIST_TOP as i32);
            Some(Held::Words(found, payload))
        });
    }

    /// Returns what `result` takes, and empties the registers.
    fn leave_sub(&mut self, mut counted: Vec<Operand>, result: impl FnOnce(&mut Self, Block) -> Option<Held>) {
        if counted.len() > MOST_INLINE && !self.analysis.is_tiny() {
            return self.general();
        }
        let (slow, before) = (self.cold_block(), self.state.clone());
        if counted.len() > MOST_INLINE {
            self.require_plain(&std::mem::take(&mut counted), slow);
        }
        if let Some(result) = result(self, slow) {
            let destination = self.load(self.frame, layout::RESULT);
            self.store(Slot(destination, 0), result);
        }
        counted.into_iter().for_each(|register| self.release(register));
        let status = self.integer(status::RETURN as i64);
        self.builder.ins().return_(&[status]);
        self.builder.switch_to_block(slow);
        self.state = before;
        self.general();
    }

    pub fn mark(&mut self, dst: Operand) {
        let height = self.load(self.vm, layout::LIST_TOP);
        self.write(dst, Held::Int(height));
    }

    pub fn push(&mut self, items: &[Operand]) {
        if items.len() > MOST_INLINE + 1 {
            return self.general();
        }
        self.with_fallback(|this, slow| _ = this.push_items(items, slow));
    }

    pub fn native(&mut self, mark: Operand, items: &[Operand]) {
        if !mark.is_none() || items.len() > MOST_INLINE + 1 {
            return self.general();
        }
        self.with_fallback(|this, slow| {
            let arguments = [this.push_items(items, slow)];
            this.call_checked(machine::call_native as *const () as usize, &arguments);
        });
    }

    /// Returns where the first of them went.
    fn push_items(&mut self, items: &[Operand], slow: Block) -> cranelift_codegen::ir::Value {
        let (top, limit) = (self.load(self.vm, layout::LIST_TOP), self.load(self.vm, layout::LIST_END));
        let end = self.builder.ins().iadd_imm_s(top, (items.len() * size_of::<Value>()) as i64);
        let is_full = self.builder.ins().icmp(IntCC::UnsignedGreaterThan, end, limit);
        self.divert_if(is_full, slow);
        let look = |item: &Operand| match item.is_raw() {
            true => {
                let slot = self.slot(*item);
                Held::Words(self.load_tag(slot), self.load_payload(slot))
            }
            false => self.peek(*item, slow),
        };
        let values: Vec<_> = items.iter().map(look).collect();
        for ((item, value), offset) in items.iter().zip(values).zip((0..).step_by(size_of::<Value>())) {
            self.claim(*item, value);
            self.store(Slot(top, offset), value);
        }
        self.builder.ins().store(TRUSTED, end, self.vm, layout::LIST_TOP as i32);
        top
    }

    pub fn argument_count(&mut self, dst: Operand) {
        self.with_fallback(|this, slow| {
            let (first, end) =
                (this.load(this.frame, layout::NEXT_ARGUMENT), this.load(this.frame, layout::ARGUMENTS_END));
            this.divert_unless(first, slow);
            let bytes = this.builder.ins().isub(end, first);
            let count = this.builder.ins().ushr_imm_u(bytes, size_of::<Value>().ilog2() as i64);
            this.write(dst, Held::Int(count));
        });
    }

    pub fn are_few_and_empty(&self, targets: &[Operand]) -> bool {
        let is_empty = |target: &Operand| !target.is_none() && !target.is_raw() && self.type_of(*target) != Type::Any;
        targets.len() <= MOST_INLINE + 1 && targets.iter().all(is_empty)
    }

    /// Copies arguments, from the one at `skip`, to registers that hold no counts.
    pub fn take_arguments(&mut self, targets: &[Operand], skip: u32, taking: Taking) {
        if !self.are_few_and_empty(targets) || skip > u16::MAX.into() {
            return self.general();
        }
        let offset = |index: usize| (skip as usize + index) * size_of::<Value>();
        let may_vivify = matches!(self.op().instruction, keshi_bytecode::Instruction::Argument { .. });
        self.with_fallback(|this, slow| {
            let (first, end) =
                (this.load(this.frame, layout::NEXT_ARGUMENT), this.load(this.frame, layout::ARGUMENTS_END));
            this.divert_unless(first, slow);
            let needed = this.builder.ins().iadd_imm_s(first, offset(targets.len()) as i64);
            let is_short = this.builder.ins().icmp(IntCC::UnsignedGreaterThan, needed, end);
            this.divert_if(is_short, slow);
            let fetch = |index| {
                let argument = Slot(first, offset(index) as i32);
                let (found, payload) = (this.load_tag(argument), this.load_payload(argument));
                let kind = this.builder.ins().iadd_imm_s(found, -(tag::ALIAS as i64));
                let is_pointer = this.builder.ins().icmp_imm_s(
                    IntCC::UnsignedLessThanOrEqual,
                    kind,
                    (tag::LITERAL - tag::ALIAS) as i64,
                );
                let own = this.builder.ins().iadd_imm_s(first, offset(index) as i64);
                let address = this.builder.ins().select(is_pointer, payload, own);
                let (slot, found) = this.through_cell(Slot(address, 0), flag::MAGIC, slow);
                // An undefined `$_[N]` may have to be vivified.
                this.require(
                    if may_vivify { IntCC::UnsignedGreaterThan } else { IntCC::NotEqual },
                    found,
                    tag::HOLE as i64,
                    slow,
                );
                (found, this.builder.ins().load(I64, TRUSTED, slot.0, slot.1 + 8))
            };
            let values: Vec<_> = (0..targets.len()).map(fetch).collect();
            for (target, (found, payload)) in targets.iter().zip(values) {
                this.retain(found, payload);
                this.write(*target, Held::Words(found, payload));
            }
            if taking == Taking::Shift {
                this.builder.ins().store(TRUSTED, needed, this.frame, layout::NEXT_ARGUMENT as i32);
            }
        });
    }
}
