//! Inline paths for elements of plain arrays, and for the fields of plain hashes.

use crate::analysis::Cells;
use crate::slots::{Held, Slot};
use crate::translate::{TRUSTED, Translator};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use keshi_bytecode::{Instruction, Label, Mode, Operand, Vivify};
use keshi_runtime::{Array, Glob, Hash, flag, tag};
use keshi_vm::{BinaryOp, Sigil};

/// The end of an array from which an index counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Counted {
    FromStart,
    /// The index is negative.
    FromEnd,
}

/// What an element is wanted for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Reading,
    Writing,
}

impl Translator<'_> {
    fn container(&mut self, operand: Operand, expected: u64, flags: u16, slow: Block) -> Value {
        let container = match self.analysis.constant(operand) {
            Some(keshi_runtime::Value::Glob(glob)) if operand.is_raw() => {
                let offset = if expected == tag::ARRAY_REF { Glob::ARRAY_OFFSET } else { Glob::HASH_OFFSET };
                let container = self.glob_slot(glob, offset);
                self.divert_unless(container, slow);
                container
            }
            _ => self.payload_as(
                operand,
                expected,
                if operand.is_raw() { Cells::Leave } else { Cells::LookInside },
                slow,
            ),
        };
        self.require_no_flags(container, flags, slow);
        container
    }

    fn nth(&mut self, first: Value, count: Value, index: Value, size: usize, slow: Block) -> Value {
        let is_inside = self.builder.ins().icmp(IntCC::UnsignedLessThan, index, count);
        self.divert_unless(is_inside, slow);
        let odd_part = size >> size.trailing_zeros();
        let index = if odd_part == 1 { index } else { self.builder.ins().imul_imm_s(index, odd_part as i64) };
        let offset = self.builder.ins().ishl_imm_u(index, i64::from(size.trailing_zeros()));
        self.builder.ins().iadd(first, offset)
    }

    /// The key's slot, if it is where the instruction last found it.
    pub fn field_slot(
        &mut self,
        hash: Value,
        op: &keshi_bytecode::Op,
        key: Option<&keshi_runtime::Str>,
        slow: Block,
    ) -> Slot {
        let note = self.integer(op.note.as_ptr() as i64);
        let hint = self.builder.ins().uload32(TRUSTED, note, 0);
        let (first, used) =
            (self.load(hash, Hash::FIRST_OFFSET), self.builder.ins().uload32(TRUSTED, hash, Hash::USED_OFFSET as i32));
        let entry = self.nth(first, used, hint, Hash::ENTRY_SIZE, slow);
        let found = self.load(entry, 0);
        self.require(IntCC::Equal, found, key.map_or(-1, |key| key.address() as i64), slow);
        Slot(entry, Hash::SLOT_OFFSET as i32)
    }

    pub fn array_slot(&mut self, array: Value, index: Value, counted: Counted, slow: Block) -> Slot {
        let (first, length) = (
            self.load(array, Array::FIRST_OFFSET),
            self.builder.ins().uload32(TRUSTED, array, Array::LENGTH_OFFSET as i32),
        );
        let index = if counted == Counted::FromEnd { self.builder.ins().iadd(index, length) } else { index };
        Slot(self.nth(first, length, index, size_of::<keshi_runtime::Value>(), slow), 0)
    }

    /// An existing element's slot, looking through its cell, and its tag. A hash's key is a constant string.
    fn element(
        &mut self,
        sigil: Sigil,
        container: Operand,
        key: Operand,
        purpose: Purpose,
        slow: Block,
    ) -> (Slot, Value) {
        let writes = purpose == Purpose::Writing;
        let flags = if writes { flag::SLOW_WRITE } else { flag::SLOW_READ };
        let slot = if sigil == Sigil::Hash {
            let hash = self.container(container, tag::HASH_REF, flags, slow);
            self.field_slot(hash, self.op(), self.analysis.constant(key).and_then(|key| key.as_str()), slow)
        } else {
            let (array, index) = (
                self.container(container, tag::ARRAY_REF, flags, slow),
                self.int_operand(key, Cells::of_variable(key), slow),
            );
            let counted = match self.analysis.constant(key) {
                Some(keshi_runtime::Value::Int(..0)) => Counted::FromEnd,
                _ => Counted::FromStart,
            };
            self.array_slot(array, index, counted, slow)
        };
        self.through_cell(slot, if writes { flag::SLOW_WRITE } else { flag::MAGIC }, slow)
    }

    /// `NextElement`, for a variable that needs only a copy of each element.
    pub fn next_element(&mut self, state: Operand, variable: Operand, target: Label) {
        let slow = self.builder.create_block();
        let array = self.container(state.raw(), tag::ARRAY_REF, flag::MAGIC, slow);
        let position = self.slot(state.following());
        let (found, index) = (self.load_tag(position), self.load_payload(position));
        self.require_tag(found, tag::INT, slow);
        let element = self.array_slot(array, index, Counted::FromStart, slow);
        let (found, payload) = (self.load_tag(element), self.load_payload(element));
        self.require(IntCC::NotEqual, found, tag::HOLE as i64, slow);
        self.require(IntCC::NotEqual, found, tag::CELL as i64, slow);
        let slot = if variable.is_constant() { self.unshared_scalar(variable, slow) } else { self.slot(variable) };
        self.vacate(slot, slow);
        self.retain(found, payload);
        self.store(slot, Held::Words(found, payload));
        let next = self.builder.ins().iadd_imm_s(index, 1);
        self.store_payload(position, next);
        self.poll();
        self.jump_to(target.0 as usize);
        self.builder.switch_to_block(slow);
        self.general();
    }

    /// Gives up the count of a value that is about to be overwritten, unless that is its last.
    fn vacate(&mut self, slot: Slot, slow: Block) {
        let (found, join) = (self.load_tag(slot), self.builder.create_block());
        self.require(IntCC::UnsignedGreaterThanOrEqual, found, tag::STR as i64, join);
        let payload = self.load_payload(slot);
        let count = self.builder.ins().uload32(TRUSTED, payload, 0);
        self.require(IntCC::NotEqual, count, 1, slow);
        self.add_to(payload, 0, -1);
        self.pass_to(join, &[], join);
    }

    pub fn array_length(&mut self, offset: i8, dst: Operand, array: Operand) {
        if array.is_constant() && !array.is_raw() {
            return self.general();
        }
        self.with_fallback(|this, slow| {
            let array = this.container(array, tag::ARRAY_REF, flag::SLOW_READ, slow);
            let length = this.builder.ins().uload32(TRUSTED, array, Array::LENGTH_OFFSET as i32);
            let length = this.builder.ins().iadd_imm_s(length, i64::from(offset));
            this.write(dst, Held::Int(length));
        });
    }

    /// `my (...) = @array`, where each variable has an element.
    pub fn unpack_array(&mut self, array: Operand, targets: &[Operand]) {
        if array.is_constant() && !array.is_raw() || !self.are_few_and_empty(targets) {
            return self.general();
        }
        self.with_fallback(|this, slow| {
            let array = this.container(array, tag::ARRAY_REF, flag::SLOW_READ, slow);
            let length = this.builder.ins().uload32(TRUSTED, array, Array::LENGTH_OFFSET as i32);
            this.require(IntCC::UnsignedGreaterThanOrEqual, length, targets.len() as i64, slow);
            let first = this.load(array, Array::FIRST_OFFSET);
            let fetch = |index: usize| {
                let element = Slot(first, (index * size_of::<keshi_runtime::Value>()) as i32);
                let found = this.load_tag(element);
                this.require(IntCC::NotEqual, found, tag::HOLE as i64, slow);
                this.require(IntCC::NotEqual, found, tag::CELL as i64, slow);
                (found, this.load_payload(element))
            };
            let values: Vec<_> = (0..targets.len()).map(fetch).collect();
            for (target, (found, payload)) in targets.iter().zip(values) {
                this.retain(found, payload);
                this.write(*target, Held::Words(found, payload));
            }
        });
    }

    pub fn get(&mut self, sigil: Sigil, vivify: Vivify, dst: Operand, container: Operand, key: Operand) {
        if container.is_constant() && !container.is_raw() {
            return self.general();
        }
        self.with_fallback(|this, slow| {
            let (slot, found) = this.element(sigil, container, key, Purpose::Reading, slow);
            let test = if vivify == Vivify::No { IntCC::NotEqual } else { IntCC::UnsignedGreaterThan };
            this.require(test, found, tag::HOLE as i64, slow);
            let payload = this.load_payload(slot);
            this.retain(found, payload);
            this.write(dst, Held::Words(found, payload));
        });
    }

    pub fn set(&mut self, sigil: Sigil, container: Operand, key: Operand, value: Operand) {
        if container.is_constant() && !container.is_raw() {
            return self.general();
        }
        self.with_fallback(|this, slow| {
            let (slot, _) = this.element(sigil, container, key, Purpose::Writing, slow);
            let held = this.peek(value, slow);
            this.vacate(slot, slow);
            this.claim(value, held);
            this.store(slot, held);
        });
    }

    pub fn update(&mut self, instruction: Instruction) {
        let Instruction::Update { sigil, op, mode, dst, container, key, value } = instruction else { return };
        let is_field = self.analysis.constant(key).is_some_and(|key| key.as_str().is_some());
        let is_arithmetic =
            matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply) && !mode.has(Mode::INTEGER);
        if !is_arithmetic
            || !dst.is_none()
            || container.is_constant() && !container.is_raw()
            || is_field != (sigil == Sigil::Hash)
        {
            return self.general();
        }
        self.with_fallback(|this, slow| {
            let (slot, found) = this.element(sigil, container, key, Purpose::Writing, slow);
            let (floats, join, cells) =
                (this.builder.create_block(), this.builder.create_block(), Cells::of_variable(value));
            this.require_tag(found, tag::INT, floats);
            let (left, right) = (this.load_payload(slot), this.int_operand(value, cells, floats));
            let result = this.int_operation(op, Mode::PLAIN, left, right, slow);
            this.store_payload(slot, result);
            this.pass_to(join, &[], floats);
            let (left, right) = (this.float_in(slot, found, slow), this.float_operand(value, cells, slow).0);
            let result = this.float_operation(op, left, right, slow);
            this.store(slot, Held::Float(result));
            this.pass_to(join, &[], join);
        });
    }
}
