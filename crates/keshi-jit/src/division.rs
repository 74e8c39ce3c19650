//! Integer division by a positive number. A 64-bit divide takes up to ninety cycles, so it is the last resort.

use crate::translate::Translator;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Value};

/// Which result of a division is wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// Rounded towards zero, as under `use integer`.
    Quotient,
    /// With the sign of the dividend, as under `use integer`.
    Remainder,
    /// Never negative.
    Modulus,
}

impl Translator<'_> {
    pub fn divide(&mut self, part: Part, dividend: Value, divisor: Value) -> Value {
        if let (Part::Modulus, Some(constant @ 1..)) = (part, self.constant_in(divisor)) {
            return self.constant_modulus(dividend, constant as u64);
        }
        let (wide, join) = (self.builder.create_block(), self.builder.create_block());
        let result = self.builder.append_block_param(join, I64);
        let both = self.builder.ins().bor(dividend, divisor);
        let high_bits = self.builder.ins().ushr_imm_u(both, 32);
        self.require(IntCC::Equal, high_bits, 0, wide);
        let [left, right] = [dividend, divisor].map(|number| self.builder.ins().ireduce(I32, number));
        let ins = self.builder.ins();
        let narrow = if part == Part::Quotient { ins.udiv(left, right) } else { ins.urem(left, right) };
        let narrow = self.builder.ins().uextend(I64, narrow);
        self.pass_to(join, &[narrow], wide);

        let ins = self.builder.ins();
        let mut answer = if part == Part::Quotient { ins.sdiv(dividend, divisor) } else { ins.srem(dividend, divisor) };
        if part == Part::Modulus {
            let sign = self.builder.ins().sshr_imm_u(answer, 63);
            let correction = self.builder.ins().band(sign, divisor);
            answer = self.builder.ins().iadd(answer, correction);
        }
        self.pass_to(join, &[answer], join);
        result
    }

    fn constant_in(&self, value: Value) -> Option<i64> {
        let graph = &self.builder.func.dfg;
        match graph.insts[graph.value_def(value).inst()?] {
            InstructionData::UnaryImm { imm, .. } => Some(imm.bits()),
            _ => None,
        }
    }

    /// Multiplies by the reciprocal, rounded up to 64 bits, which is exact for any dividend of 63.
    fn constant_modulus(&mut self, dividend: Value, divisor: u64) -> Value {
        if divisor.is_power_of_two() {
            return self.builder.ins().band_imm_u(dividend, divisor as i64 - 1);
        }
        let shift = divisor.ilog2();
        let reciprocal = self.integer((1u128 << (64 + shift)).div_ceil(divisor.into()) as i64);
        // Complementing a negative dividend, and then its quotient, rounds that down.
        let sign = self.builder.ins().sshr_imm_u(dividend, 63);
        let size = self.builder.ins().bxor(dividend, sign);
        let scaled = self.builder.ins().umulhi(size, reciprocal);
        let quotient = self.builder.ins().ushr_imm_u(scaled, i64::from(shift));
        let quotient = self.builder.ins().bxor(quotient, sign);
        let whole = self.builder.ins().imul_imm_s(quotient, divisor as i64);
        self.builder.ins().isub(dividend, whole)
    }
}
