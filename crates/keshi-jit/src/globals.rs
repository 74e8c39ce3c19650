//! Inline paths for package scalars.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use keshi_bytecode::{Label, Operand};
use keshi_runtime::{Glob, Header, Scalar, flag, tag};

use crate::analysis::Cells;
use crate::slots::{Held, Slot};
use crate::translate::{TRUSTED, Translator};

impl Translator<'_> {
    /// What a glob, which the routine's constants keep alive, has in one of its slots. It may be null.
    pub fn glob_slot(&mut self, glob: &Glob, offset: usize) -> Value {
        let glob = self.integer(glob.address() as i64);
        let slots = self.load(glob, Glob::SLOTS_OFFSET);
        self.load(slots, offset)
    }

    fn scalar_of(&mut self, glob: Operand, slow: Block) -> Value {
        let scalar = match self.analysis.constant(glob) {
            Some(keshi_runtime::Value::Glob(glob)) => self.glob_slot(glob, Glob::SCALAR_OFFSET),
            _ => self.integer(0),
        };
        self.divert_unless(scalar, slow);
        scalar
    }

    pub fn global_cell(&mut self, dst: Operand, glob: Operand) {
        self.with_fallback(|this, slow| {
            let (scalar, cell) = (this.scalar_of(glob, slow), this.integer(tag::CELL as i64));
            this.add_to(scalar, 0, 1);
            this.write(dst, Held::Words(cell, scalar));
        });
    }

    pub fn global_value(&mut self, dst: Operand, glob: Operand) {
        self.with_fallback(|this, slow| {
            let scalar = this.scalar_of(glob, slow);
            this.require_no_flags(scalar, flag::MAGIC, slow);
            let slot = Slot(scalar, Scalar::VALUE_OFFSET as i32);
            let (found, payload) = (this.load_tag(slot), this.load_payload(slot));
            this.retain(found, payload);
            this.write(dst, Held::Words(found, payload));
        });
    }

    /// The slot inside a package scalar that is plain, and that only its glob holds.
    pub fn unshared_scalar(&mut self, glob: Operand, slow: Block) -> Slot {
        let scalar = self.scalar_of(glob, slow);
        let count = self.builder.ins().load(I32, TRUSTED, scalar, 0);
        self.require(IntCC::Equal, count, 1, slow);
        self.require_no_flags(scalar, u16::MAX, slow);
        let [class, extra] = [Header::CLASS_OFFSET, Header::EXTRA_OFFSET].map(|offset| self.load(scalar, offset));
        let is_special = self.builder.ins().bor(class, extra);
        self.divert_if(is_special, slow);
        Slot(scalar, Scalar::VALUE_OFFSET as i32)
    }

    /// `NextInRange` for a package variable, whose cell is used again if nothing else knows it.
    pub fn count_global(&mut self, state: Operand, glob: Operand, target: Label) {
        let (slow, exit, before) = (self.cold_block(), self.block_at(self.index + 1), self.state.clone());
        let (next, last) =
            (self.int_operand(state, Cells::Leave, slow), self.int_operand(state.following(), Cells::Leave, slow));
        let is_done = self.builder.ins().icmp(IntCC::SignedGreaterThan, next, last);
        self.divert_if(is_done, exit);
        self.require(IntCC::NotEqual, next, i64::MAX, slow);
        let slot = self.unshared_scalar(glob, slow);
        let found = self.load_tag(slot);
        self.require_tag(found, tag::INT, slow);
        self.store_payload(slot, next);
        let (after, counter) = (self.builder.ins().iadd_imm_s(next, 1), self.slot(state));
        self.store_payload(counter, after);
        self.poll();
        self.jump_to(target.0 as usize);
        self.builder.switch_to_block(slow);
        self.state = before;
        self.general();
    }
}
