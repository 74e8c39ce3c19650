//! Guarded arithmetic on unboxed numbers, and counting through a range.

use crate::analysis::{Cells, Speculation, Type};
use crate::division::Part;
use crate::slots::{Held, Slot};
use crate::translate::Translator;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{Block, InstBuilder, MemFlagsData, Value};
use keshi_bytecode::{Function, Instruction, Label, Mode, Operand};
use keshi_runtime::{flag, number, tag};
use keshi_vm::BinaryOp;

impl Translator<'_> {
    pub fn int_operand(&mut self, operand: Operand, cells: Cells, fail: Block) -> Value {
        if let Some(Held::Int(number)) = self.known(operand) {
            return number;
        }
        self.payload_as(operand, tag::INT, cells, fail)
    }

    /// Only an integer that a float holds exactly may stand in for one.
    pub fn is_exact(&mut self, number: Value) -> Value {
        let shifted = self.builder.ins().iadd_imm_s(number, (1 << 53) - 1);
        self.builder.ins().icmp_imm_s(IntCC::UnsignedLessThan, shifted, (1 << 54) - 1)
    }

    pub fn widen(&mut self, number: Value, fail: Block) -> Value {
        let is_exact = self.is_exact(number);
        self.divert_unless(is_exact, fail);
        self.builder.ins().fcvt_from_sint(F64, number)
    }

    /// A value with this tag as a float, given how to get its payload as each kind of number.
    pub fn either_number(
        &mut self,
        found: Value,
        float: impl FnOnce(&mut Self) -> Value,
        int: impl FnOnce(&mut Self) -> Value,
        fail: Block,
    ) -> Value {
        let (other, join) = (self.builder.create_block(), self.builder.create_block());
        let result = self.builder.append_block_param(join, F64);
        self.require_tag(found, tag::FLOAT, other);
        let number = float(self);
        self.pass_to(join, &[number], other);
        self.require_tag(found, tag::INT, fail);
        let number = int(self);
        let number = self.widen(number, fail);
        self.pass_to(join, &[number], join);
        result
    }

    pub fn float_in(&mut self, slot: Slot, found: Value, fail: Block) -> Value {
        self.either_number(found, |this| this.load_float(slot), |this| this.load_payload(slot), fail)
    }

    /// The operand as a float, and its tag.
    pub fn float_operand(&mut self, operand: Operand, cells: Cells, fail: Block) -> (Value, Value) {
        if let Some(&keshi_runtime::Value::Int(number)) = self.analysis.constant(operand)
            && number.unsigned_abs() < 1 << 53
        {
            return (self.builder.ins().f64const(number as f64), self.integer(tag::INT as i64));
        }
        match self.known(operand) {
            Some(Held::Float(number)) => (number, self.integer(tag::FLOAT as i64)),
            Some(Held::Int(number)) => (self.widen(number, fail), self.integer(tag::INT as i64)),
            _ if self.type_of(operand) == Type::Number => {
                let number = self.builder.use_var(self.variables[operand.index() as usize].1);
                // Arithmetic on NaN fails its own guard, but a comparison has none.
                if matches!(self.op().instruction, Instruction::JumpCompare { .. }) {
                    let is_known = self.builder.ins().fcmp(FloatCC::Ordered, number, number);
                    self.divert_unless(is_known, fail);
                }
                let slot = self.slot(operand);
                (number, self.load_tag(slot))
            }
            _ => {
                let (slot, found) = self.locate(operand, cells, flag::MAGIC, fail);
                (self.float_in(slot, found, fail), found)
            }
        }
    }

    /// A small result that was worked out in floats: an integer if these tags are both an integer's. It is also given
    /// as a float.
    pub fn keep_integer(&mut self, result: Value, [left, right]: [Value; 2]) -> (Held, Value) {
        const { assert!(tag::FLOAT & !tag::INT != 0) };
        let (whole, join) = (self.cold_block(), self.builder.create_block());
        let [found, payload, float] = [I64, I64, F64].map(|kind| self.builder.append_block_param(join, kind));
        let both = self.builder.ins().bor(left, right);
        self.require(IntCC::NotEqual, both, tag::INT as i64, whole);
        let words = self.words(Held::Float(result));
        self.pass_to(join, &[words.0, words.1, result], whole);
        let number = self.builder.ins().fcvt_to_sint_sat(I64, result);
        // This drops the sign of a zero.
        let result = self.builder.ins().fcvt_from_sint(F64, number);
        self.pass_to(join, &[both, number, result], join);
        (Held::Words(found, payload), float)
    }

    /// Where a float is promised and no operand is known to be one, fails if all are integers.
    fn require_a_float(
        &mut self,
        operands: [Operand; 2],
        [left, right]: [Value; 2],
        speculation: Speculation,
        fail: Block,
    ) {
        if speculation.result == Type::Float && operands.iter().all(|operand| self.type_of(*operand) != Type::Float) {
            let both = self.builder.ins().bor(left, right);
            self.require(IntCC::NotEqual, both, tag::INT as i64, fail);
        }
    }

    fn write_result(&mut self, dst: Operand, result: Held, tags: [Value; 2], speculation: Speculation) {
        match (result, speculation.result) {
            (Held::Float(result), Type::Number) => {
                let (value, float) = self.keep_integer(result, tags);
                self.write(dst, value);
                self.remember(dst, Held::Float(float));
            }
            _ => self.write(dst, result),
        }
    }

    fn require_small(&mut self, number: Value, fail: Block) {
        // Without its sign, a float's bits are in the order of its size, and NaN's come last.
        let bits = self.builder.ins().bitcast(I64, MemFlagsData::new(), number);
        let size = self.builder.ins().iadd(bits, bits);
        self.require(IntCC::UnsignedLessThan, size, (number::SAME_AS_INTEGER.to_bits() << 1) as i64, fail);
    }

    /// Fails on a result that perl might keep as an integer, and so on division by zero.
    pub fn float_operation(&mut self, op: BinaryOp, left: Value, right: Value, fail: Block) -> Value {
        let result = match op {
            BinaryOp::Add => self.builder.ins().fadd(left, right),
            BinaryOp::Subtract => self.builder.ins().fsub(left, right),
            BinaryOp::Multiply => self.builder.ins().fmul(left, right),
            _ => self.builder.ins().fdiv(left, right),
        };
        self.require_small(result, fail);
        result
    }

    fn float_order(&mut self, left: Value, right: Value, fail: Block) -> Value {
        let [is_ordered, above, below] = [FloatCC::Ordered, FloatCC::GreaterThan, FloatCC::LessThan]
            .map(|test| self.builder.ins().fcmp(test, left, right));
        self.divert_unless(is_ordered, fail);
        let order = self.builder.ins().isub(above, below);
        self.builder.ins().sextend(I64, order)
    }

    pub fn int_operation(&mut self, op: BinaryOp, mode: Mode, left: Value, right: Value, fail: Block) -> Value {
        use BinaryOp::*;
        let wraps = mode.has(Mode::INTEGER);
        match op {
            Divide | Modulo => self.require(IntCC::SignedGreaterThan, right, 0, fail),
            ShiftLeft | ShiftRight => self.require(IntCC::UnsignedLessThan, right, 64, fail),
            _ => {}
        }
        let ins = self.builder.ins();
        let bits = match op {
            Add | Subtract | Multiply => {
                let (result, overflowed) = match op {
                    Add => ins.sadd_overflow(left, right),
                    Subtract => ins.ssub_overflow(left, right),
                    _ => ins.smul_overflow(left, right),
                };
                if !wraps {
                    self.divert_if(overflowed, fail);
                }
                return result;
            }
            Divide => return self.divide(Part::Quotient, left, right),
            Modulo => return self.divide(if wraps { Part::Remainder } else { Part::Modulus }, left, right),
            Compare => {
                let above = ins.icmp(IntCC::SignedGreaterThan, left, right);
                let below = self.builder.ins().icmp(IntCC::SignedLessThan, left, right);
                let order = self.builder.ins().isub(above, below);
                return self.builder.ins().sextend(I64, order);
            }
            ShiftLeft => ins.ishl(left, right),
            ShiftRight if wraps => ins.sshr(left, right),
            ShiftRight => ins.ushr(left, right),
            BitAnd | NumericAnd => ins.band(left, right),
            BitOr | NumericOr => ins.bor(left, right),
            _ => ins.bxor(left, right),
        };
        // Bits are unsigned, so one with the top bit set is no `i64`.
        if !wraps {
            self.require(IntCC::SignedGreaterThanOrEqual, bits, 0, fail);
        }
        bits
    }

    /// The number and its tag.
    fn operand(&mut self, operand: Operand, speculation: Speculation, fail: Block) -> (Value, Value) {
        match speculation.operands {
            Type::Int => (self.int_operand(operand, speculation.cells, fail), self.integer(tag::INT as i64)),
            _ => self.float_operand(operand, speculation.cells, fail),
        }
    }

    /// Once nothing can fail: uses up a temporary, or records what the guard has shown.
    fn settle(&mut self, operand: Operand, number: Value, speculation: Speculation) {
        if operand.is_temporary() && speculation.cells == Cells::LookInside {
            self.release(operand);
        }
        self.analysis.refine(operand, speculation, &mut self.state);
        if speculation.operands == Type::Int {
            self.remember(operand, Held::Int(number));
        }
    }

    pub fn speculate(&mut self, instruction: Instruction, speculation: Speculation) {
        use Instruction as I;
        let fail = self.guard_exit();
        let (op, mode, dst, left, right) = match instruction {
            I::Add { mode, dst, left, right } => (BinaryOp::Add, mode, dst, left, right),
            I::Subtract { mode, dst, left, right } => (BinaryOp::Subtract, mode, dst, left, right),
            I::Multiply { mode, dst, left, right } => (BinaryOp::Multiply, mode, dst, left, right),
            I::Divide { mode, dst, left, right } => (BinaryOp::Divide, mode, dst, left, right),
            I::Modulo { mode, dst, left, right } => (BinaryOp::Modulo, mode, dst, left, right),
            I::Binary { op, mode, dst, left, right } => (op, mode, dst, left, right),
            I::JumpCompare { op, when, left, right, .. } => {
                return self.compare(op, when, [left, right], speculation, fail);
            }
            I::Unary { function, dst, src } => return self.function(function, dst, src, speculation, fail),
            I::Step { delta, old, target } => return self.step(delta, old, target, speculation, fail),
            _ => unreachable!("no other instruction records types"),
        };
        let [(first, first_tag), (second, second_tag)] =
            [left, right].map(|side| self.operand(side, speculation, fail));
        if op != BinaryOp::Divide {
            self.require_a_float([left, right], [first_tag, second_tag], speculation, fail);
        }
        let result = match speculation.operands {
            Type::Int => Held::Int(self.int_operation(op, mode, first, second, fail)),
            _ if op == BinaryOp::Compare => Held::Int(self.float_order(first, second, fail)),
            _ => Held::Float(self.float_operation(op, first, second, fail)),
        };
        self.settle(left, first, speculation);
        self.settle(right, second, speculation);
        self.write_result(dst, result, [first_tag, second_tag], speculation);
    }

    fn compare(
        &mut self,
        op: BinaryOp,
        when: bool,
        [left, right]: [Operand; 2],
        speculation: Speculation,
        fail: Block,
    ) {
        let [first, second] = [left, right].map(|side| self.operand(side, speculation, fail).0);
        self.settle(left, first, speculation);
        self.settle(right, second, speculation);
        let holds = self.comparison(op, first, second, speculation.operands != Type::Int);
        let (yes, no) = self.outcomes(when);
        self.branch(holds, yes, no);
    }

    pub fn comparison(&mut self, op: BinaryOp, first: Value, second: Value, floats: bool) -> Value {
        let (for_ints, for_floats) = match op {
            BinaryOp::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
            BinaryOp::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
            BinaryOp::LessEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            BinaryOp::GreaterEqual => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
            BinaryOp::Equal => (IntCC::Equal, FloatCC::Equal),
            _ => (IntCC::NotEqual, FloatCC::NotEqual),
        };
        if floats {
            self.builder.ins().fcmp(for_floats, first, second)
        } else {
            self.builder.ins().icmp(for_ints, first, second)
        }
    }

    /// A comparison whose value is wanted, with an inline path for integers.
    pub fn truth_of_comparison(&mut self, op: BinaryOp, dst: Operand, operands: [Operand; 2]) {
        self.with_fallback(|this, slow| {
            let [first, second] = operands.map(|side| this.int_operand(side, Cells::LookInside, slow));
            operands.into_iter().filter(|side| side.is_temporary()).for_each(|side| this.release(side));
            let holds = this.comparison(op, first, second, false);
            let (yes, no) = (this.integer(tag::TRUE as i64), this.integer(tag::FALSE as i64));
            let truth = this.builder.ins().select(holds, yes, no);
            this.write(dst, Held::Words(truth, truth));
        });
    }

    fn function(&mut self, function: Function, dst: Operand, src: Operand, speculation: Speculation, fail: Block) {
        let (number, found) = self.operand(src, speculation, fail);
        if function != Function::Sqrt {
            self.require_a_float([src; 2], [found; 2], speculation, fail);
        }
        let result = match (function, speculation.operands) {
            (Function::Int, Type::Int) => Held::Int(number),
            (_, Type::Int) => {
                self.require(IntCC::NotEqual, number, i64::MIN, fail);
                let ins = self.builder.ins();
                Held::Int(if function == Function::Abs { ins.iabs(number) } else { ins.ineg(number) })
            }
            _ => {
                self.require_small(number, fail);
                match function {
                    Function::Int => Held::Int(self.builder.ins().fcvt_to_sint_sat(I64, number)),
                    Function::Abs => Held::Float(self.builder.ins().fabs(number)),
                    Function::Negate => Held::Float(self.builder.ins().fneg(number)),
                    _ => {
                        let root = self.builder.ins().sqrt(number);
                        self.require_small(root, fail);
                        Held::Float(root)
                    }
                }
            }
        };
        self.settle(src, number, speculation);
        self.write_result(dst, result, [found; 2], speculation);
    }

    fn step(&mut self, delta: i8, old: Operand, target: Operand, speculation: Speculation, fail: Block) {
        let (slot, before) = match self.known(target) {
            Some(Held::Int(number)) => (self.slot(target), number),
            _ => {
                let (slot, found) = self.locate(target, speculation.cells, flag::SLOW_WRITE, fail);
                self.require_tag(found, tag::INT, fail);
                (slot, self.load_payload(slot))
            }
        };
        let delta = self.integer(delta.into());
        let after = self.int_operation(BinaryOp::Add, Mode::PLAIN, before, delta, fail);
        self.store_payload(slot, after);
        self.remember(target, Held::Int(after));
        if !old.is_none() {
            self.write(old, Held::Int(before));
        }
    }

    /// Arithmetic under `use integer`, on integers and small floats.
    pub fn truncating(&mut self, op: BinaryOp, mode: Mode, dst: Operand, operands: [Operand; 2]) {
        self.with_fallback(|this, slow| {
            let [left, right] = operands.map(|operand| {
                let held = this.peek(operand, slow);
                let ((found, payload), join) = (this.words(held), this.builder.create_block());
                let (whole, other) = (this.builder.append_block_param(join, I64), this.builder.create_block());
                this.require_tag(found, tag::INT, other);
                this.pass_to(join, &[payload], other);
                this.require_tag(found, tag::FLOAT, slow);
                let float = this.builder.ins().bitcast(F64, MemFlagsData::new(), payload);
                this.require_small(float, slow);
                let truncated = this.builder.ins().fcvt_to_sint_sat(I64, float);
                this.pass_to(join, &[truncated], join);
                whole
            });
            let result = this.int_operation(op, mode, left, right, slow);
            this.write(dst, Held::Int(result));
        });
    }

    pub fn start_range(&mut self, state: Operand, from: Operand, to: Operand) {
        self.with_fallback(|this, slow| {
            let ends = [from, to].map(|end| this.int_operand(end, Cells::of_variable(end), slow));
            this.write(state.temporary(), Held::Int(ends[0]));
            this.write(state.following().temporary(), Held::Int(ends[1]));
        });
    }

    /// `NextInRange`, for integers and a lexical.
    pub fn count(&mut self, state: Operand, variable: Operand, target: Label) {
        let fail = self.guard_exit();
        let (next, last) =
            (self.int_operand(state, Cells::Leave, fail), self.int_operand(state.following(), Cells::Leave, fail));
        self.remember(state, Held::Int(next));
        self.remember(state.following(), Held::Int(last));
        let (is_done, exit) =
            (self.builder.ins().icmp(IntCC::SignedGreaterThan, next, last), self.block_at(self.index + 1));
        self.divert_if(is_done, exit);
        let one = self.integer(1);
        let (after, slot) = (self.int_operation(BinaryOp::Add, Mode::PLAIN, next, one, fail), self.slot(state));
        self.store_payload(slot, after);
        self.remember(state, Held::Int(after));
        self.write(variable.temporary(), Held::Int(next));
        self.poll();
        self.jump_to(target.0 as usize);
    }
}
