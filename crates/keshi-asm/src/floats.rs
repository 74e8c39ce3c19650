//! Instructions on doubles. They need no more than SSE2, which every x86-64 has.

use crate::operands::emit;
use crate::{Assembler, Gpr, Location, Xmm};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Of the right operand.
    SquareRoot,
    /// It sets the flags as for numbers without sign. NaN is `Unordered`, and also `Equal` and `Below`.
    Compare,
}

impl Assembler {
    pub fn copy_float(&mut self, to: Xmm, from: Xmm) {
        if to != from {
            emit!(self, movaps_a(to.0, from.0));
        }
    }

    /// Takes the bits as they are.
    pub fn load_float(&mut self, to: Xmm, from: impl Into<Location>) {
        match from.into() {
            Location::Gpr(from) => emit!(self, movq_a(to.0, from.0)),
            Location::Memory(from) => emit!(self, movsd_a_m(to.0, from.encoded())),
        }
    }

    pub fn store_float(&mut self, to: impl Into<Location>, from: Xmm) {
        match to.into() {
            Location::Gpr(to) => emit!(self, movq_b(to.0, from.0)),
            Location::Memory(to) => emit!(self, movsd_c_m(to.encoded(), from.0)),
        }
    }

    pub fn compute_float(&mut self, op: FloatOp, left: Xmm, right: Xmm) {
        match op {
            FloatOp::Add => emit!(self, addsd_a(left.0, right.0)),
            FloatOp::Subtract => emit!(self, subsd_a(left.0, right.0)),
            FloatOp::Multiply => emit!(self, mulsd_a(left.0, right.0)),
            FloatOp::Divide => emit!(self, divsd_a(left.0, right.0)),
            FloatOp::SquareRoot => emit!(self, sqrtsd_a(left.0, right.0)),
            FloatOp::Compare => emit!(self, ucomisd_a(left.0, right.0)),
        }
    }

    pub fn clear_float(&mut self, register: Xmm) {
        emit!(self, xorps_a(register.0, register.0));
    }

    pub fn convert_to_float(&mut self, to: Xmm, from: impl Into<Location>) {
        // The conversion keeps the upper half, and would wait for whatever last wrote that.
        self.clear_float(to);
        emit!(self, cvtsi2sdq_a(to.0, from.into().encoded()));
    }

    /// Rounds towards zero.
    pub fn convert_to_integer(&mut self, to: Gpr, from: Xmm) {
        emit!(self, cvttsd2si_aq(to.0, from.0));
    }
}
