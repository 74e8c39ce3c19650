//! Reading and writing values in the frame and on the heap.

use crate::analysis::{Cells, Type};
use crate::translate::{TRUSTED, Translator};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I16, I32, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};
use keshi_bytecode::{Operand, seen};
use keshi_runtime::{Header, Scalar, flag, tag};
use keshi_vm::machine::{self, layout};

/// The address of a value.
#[derive(Clone, Copy)]
pub struct Slot(pub Value, pub i32);

/// A value in machine registers.
#[derive(Clone, Copy)]
pub enum Held {
    Int(Value),
    Float(Value),
    /// A tag and a payload.
    Words(Value, Value),
}

impl Translator<'_> {
    pub fn type_of(&self, operand: Operand) -> Type {
        self.analysis.type_of(operand, &self.state)
    }

    pub fn load(&mut self, base: Value, offset: usize) -> Value {
        self.builder.ins().load(I64, TRUSTED, base, offset as i32)
    }

    pub fn slot(&mut self, operand: Operand) -> Slot {
        match (operand.as_register(), self.analysis.constant(operand)) {
            (Some(_), _) => Slot(self.registers, operand.offset() as i32),
            (_, Some(constant)) => Slot(self.integer(std::ptr::from_ref(constant) as i64), 0),
            _ => Slot(self.load(self.frame, layout::CAPTURES), operand.offset() as i32),
        }
    }

    pub fn load_tag(&mut self, Slot(base, offset): Slot) -> Value {
        self.builder.ins().load(I64, TRUSTED, base, offset)
    }

    pub fn load_payload(&mut self, Slot(base, offset): Slot) -> Value {
        self.builder.ins().load(I64, TRUSTED, base, offset + 8)
    }

    pub fn load_float(&mut self, Slot(base, offset): Slot) -> Value {
        self.builder.ins().load(F64, TRUSTED, base, offset + 8)
    }

    pub fn store_tag(&mut self, Slot(base, offset): Slot, tag: u64) {
        let tag = self.integer(tag as i64);
        self.builder.ins().store(TRUSTED, tag, base, offset);
    }

    pub fn store_payload(&mut self, Slot(base, offset): Slot, payload: Value) {
        self.builder.ins().store(TRUSTED, payload, base, offset + 8);
    }

    pub fn store(&mut self, slot: Slot, value: Held) {
        match value {
            Held::Int(_) => self.store_tag(slot, tag::INT),
            Held::Float(_) => self.store_tag(slot, tag::FLOAT),
            Held::Words(tag, _) => _ = self.builder.ins().store(TRUSTED, tag, slot.0, slot.1),
        }
        let (Held::Int(payload) | Held::Float(payload) | Held::Words(_, payload)) = value;
        self.store_payload(slot, payload);
    }

    pub fn words(&mut self, value: Held) -> (Value, Value) {
        match value {
            Held::Int(number) => (self.integer(tag::INT as i64), number),
            Held::Float(number) => {
                (self.integer(tag::FLOAT as i64), self.builder.ins().bitcast(I64, MemFlagsData::new(), number))
            }
            Held::Words(tag, payload) => (tag, payload),
        }
    }

    /// Brings a register's variable up to date, now that it is known to be of this type.
    pub fn reload(&mut self, register: Operand, known: Type) {
        if let (Some(_), Type::Int | Type::Float) = (register.as_register(), known) {
            let slot = self.slot(register);
            let value = if known == Type::Int {
                Held::Int(self.load_payload(slot))
            } else {
                Held::Float(self.load_float(slot))
            };
            self.remember(register, value);
        }
    }

    pub fn remember(&mut self, register: Operand, value: Held) {
        let Some(index) = register.as_register() else { return };
        match value {
            Held::Int(number) => {
                self.builder.def_var(self.variables[index as usize].0, number);
                if self.is_mixed[index as usize] {
                    let (is_exact, float) = (self.is_exact(number), self.builder.ins().fcvt_from_sint(F64, number));
                    let unknown = self.builder.ins().f64const(f64::NAN);
                    let float = self.builder.ins().select(is_exact, float, unknown);
                    self.builder.def_var(self.variables[index as usize].1, float);
                }
            }
            Held::Float(number) => self.builder.def_var(self.variables[index as usize].1, number),
            Held::Words(..) => {}
        }
    }

    /// The operand as a number, if it is known to be one.
    pub fn known(&mut self, operand: Operand) -> Option<Held> {
        let variables = operand.as_register().map(|index| self.variables[index as usize]);
        match (self.analysis.constant(operand), self.type_of(operand)) {
            (Some(keshi_runtime::Value::Int(number)), _) => Some(Held::Int(self.integer(*number))),
            (Some(keshi_runtime::Value::Float(number)), _) => Some(Held::Float(self.builder.ins().f64const(*number))),
            (_, Type::Int) => Some(Held::Int(self.builder.use_var(variables?.0))),
            (_, Type::Float) => Some(Held::Float(self.builder.use_var(variables?.1))),
            _ => None,
        }
    }

    pub fn require_no_flags(&mut self, object: Value, flags: u16, fail: Block) {
        let found = self.builder.ins().load(I16, TRUSTED, object, Header::FLAGS_OFFSET as i32);
        let found = self.builder.ins().band_imm_u(found, i64::from(flags));
        self.divert_if(found, fail);
    }

    /// The slot or, if it is a cell without any of `flags`, the cell's own; and that one's tag.
    pub fn through_cell(&mut self, slot: Slot, flags: u16, fail: Block) -> (Slot, Value) {
        let cell = self.cold_block();
        self.through_cell_in(cell, slot, flags, fail)
    }

    /// The same, with the block for the case of a cell.
    fn through_cell_in(&mut self, cell: Block, slot: Slot, flags: u16, fail: Block) -> (Slot, Value) {
        let join = self.builder.create_block();
        let (address, found) = (self.builder.append_block_param(join, I64), self.builder.append_block_param(join, I64));
        let (outer, outer_tag) = (self.builder.ins().iadd_imm_s(slot.0, i64::from(slot.1)), self.load_tag(slot));
        let is_cell = self.builder.ins().icmp_imm_s(IntCC::Equal, outer_tag, tag::CELL as i64);
        self.builder.ins().brif(is_cell, cell, &[], join, &[outer.into(), outer_tag.into()]);
        self.builder.switch_to_block(cell);
        let (inner, inner_tag) = self.inside_cell(slot, flags, fail);
        let inner = self.builder.ins().iadd_imm_s(inner.0, i64::from(inner.1));
        self.pass_to(join, &[inner, inner_tag], join);
        (Slot(address, 0), found)
    }

    fn inside_cell(&mut self, slot: Slot, flags: u16, fail: Block) -> (Slot, Value) {
        let scalar = self.load_payload(slot);
        self.require_no_flags(scalar, flags, fail);
        let inner = Slot(scalar, Scalar::VALUE_OFFSET as i32);
        (inner, self.load_tag(inner))
    }

    /// Where an operand's value is, and its tag.
    pub fn locate(&mut self, operand: Operand, cells: Cells, flags: u16, fail: Block) -> (Slot, Value) {
        let slot = self.slot(operand);
        if cells == Cells::LookInside && self.type_of(operand) == Type::Any {
            let cell = if self.expects_cell(operand) { self.builder.create_block() } else { self.cold_block() };
            return self.through_cell_in(cell, slot, flags, fail);
        }
        (slot, self.load_tag(slot))
    }

    fn expects_cell(&self, operand: Operand) -> bool {
        let op = self.op();
        operand.as_register().is_none_or(|register| self.gets_cell[register as usize])
            || op.instruction.records_types() && op.note.get() & seen::CELL != 0
    }

    /// The payload of an operand that has this tag, perhaps inside a cell.
    pub fn payload_as(&mut self, operand: Operand, expected: u64, cells: Cells, fail: Block) -> Value {
        if cells == Cells::Leave || self.type_of(operand) != Type::Any || self.expects_cell(operand) {
            let (slot, found) = self.locate(operand, cells, flag::MAGIC, fail);
            self.require_tag(found, expected, fail);
            return self.load_payload(slot);
        }
        let (slot, other, join) = (self.slot(operand), self.cold_block(), self.builder.create_block());
        let (result, found) = (self.builder.append_block_param(join, I64), self.load_tag(slot));
        self.require_tag(found, expected, other);
        let payload = self.load_payload(slot);
        self.pass_to(join, &[payload], other);
        self.require_tag(found, tag::CELL, fail);
        let (inner, found) = self.inside_cell(slot, flag::MAGIC, fail);
        self.require_tag(found, expected, fail);
        let payload = self.load_payload(inner);
        self.pass_to(join, &[payload], join);
        result
    }

    /// Adds one to the value's count, if it has one.
    pub fn retain(&mut self, found: Value, payload: Value) {
        let join = self.builder.create_block();
        self.require(IntCC::UnsignedGreaterThanOrEqual, found, tag::STR as i64, join);
        self.add_to(payload, 0, 1);
        self.pass_to(join, &[], join);
    }

    /// Changes a 32-bit counter.
    pub fn add_to(&mut self, object: Value, offset: usize, change: i64) {
        let count = self.builder.ins().load(I32, TRUSTED, object, offset as i32);
        let count = self.builder.ins().iadd_imm_s(count, change);
        self.builder.ins().store(TRUSTED, count, object, offset as i32);
    }

    /// The first half of taking an operand's value: everything that can still fail.
    pub fn peek(&mut self, operand: Operand, fail: Block) -> Held {
        self.known(operand).unwrap_or_else(|| {
            let (slot, found) = self.locate(operand, Cells::of_variable(operand), flag::MAGIC, fail);
            if operand.is_temporary() && self.type_of(operand) == Type::Any {
                self.require(IntCC::NotEqual, found, tag::CELL as i64, fail);
            }
            Held::Words(found, self.load_payload(slot))
        })
    }

    /// The second half: a temporary's count moves, and any other is raised.
    pub fn claim(&mut self, operand: Operand, value: Held) {
        let (Held::Words(found, payload), Type::Any) = (value, self.type_of(operand)) else { return };
        if operand.is_temporary() {
            let slot = self.slot(operand);
            self.store_tag(slot, tag::UNDEF);
            self.analysis.write(operand, Type::Plain, &mut self.state);
        } else {
            self.retain(found, payload);
        }
    }

    /// Empties a register, unless it is known to hold no count.
    pub fn release(&mut self, register: Operand) {
        if self.type_of(register) != Type::Any {
            return;
        }
        let (slot, last, join) = (self.slot(register), self.cold_block(), self.builder.create_block());
        let found = self.load_tag(slot);
        self.require(IntCC::UnsignedGreaterThanOrEqual, found, tag::STR as i64, join);
        let payload = self.load_payload(slot);
        let count = self.builder.ins().load(I32, TRUSTED, payload, 0);
        self.require(IntCC::NotEqual, count, 1, last);
        let count = self.builder.ins().iadd_imm_s(count, -1);
        self.builder.ins().store(TRUSTED, count, payload, 0);
        self.store_tag(slot, tag::UNDEF);
        self.pass_to(join, &[], last);
        let address = self.builder.ins().iadd_imm_s(slot.0, i64::from(slot.1));
        self.call_checked(machine::release as *const () as usize, &[address]);
        self.pass_to(join, &[], join);
        self.analysis.write(register.temporary(), Type::Plain, &mut self.state);
    }

    /// Overwrites a temporary or assigns to a variable, giving up the value's count.
    pub fn write(&mut self, dst: Operand, value: Held) {
        let (slot, old) = (self.slot(dst), self.type_of(dst));
        self.remember(dst, value);
        match (old, value) {
            (Type::Int, Held::Int(number)) | (Type::Float, Held::Float(number)) => self.store_payload(slot, number),
            (Type::Any, _) => {
                let (counted, join) = (self.cold_block(), self.builder.create_block());
                let (target, found) = self.locate(dst, Cells::of_variable(dst), flag::SLOW_WRITE, counted);
                self.require(IntCC::UnsignedLessThan, found, tag::STR as i64, counted);
                self.store(target, value);
                self.pass_to(join, &[], counted);
                let (tag, payload) = self.words(value);
                let operand = self.integer(dst.bits().into());
                self.call_checked(machine::assign as *const () as usize, &[operand, tag, payload]);
                self.pass_to(join, &[], join);
            }
            _ => self.store(slot, value),
        }
    }
}
