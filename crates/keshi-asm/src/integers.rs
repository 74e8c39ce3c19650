//! Instructions on general registers. No move changes the flags.

use crate::Width::*;
use crate::operands::emit;
use crate::{Assembler, Condition, Gpr, Location, Memory, Width};
use cranelift_assembler_x64::{Fixed, TrapCode, inst};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Arithmetic {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Compare,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shift {
    Left,
    Right,
    SignedRight,
}

/// The encoder wants one for a division, and nothing reads it.
const TRAP: TrapCode = TrapCode(std::num::NonZeroU8::MIN);

/// Picks an instruction by the operation.
macro_rules! by_operation {
    ($this:ident, $op:ident, [$add:ident $subtract:ident $and:ident $or:ident $xor:ident $compare:ident] $operands:tt) => {
        match $op {
            Arithmetic::Add => emit!($this, $add $operands),
            Arithmetic::Subtract => emit!($this, $subtract $operands),
            Arithmetic::And => emit!($this, $and $operands),
            Arithmetic::Or => emit!($this, $or $operands),
            Arithmetic::Xor => emit!($this, $xor $operands),
            Arithmetic::Compare => emit!($this, $compare $operands),
        }
    };
}

impl Assembler {
    pub fn load(&mut self, to: Gpr, from: impl Into<Location>) {
        self.load_part(W64, to, from.into());
    }

    /// Fills the rest of the register with zeros.
    pub fn load_part(&mut self, width: Width, to: Gpr, from: Location) {
        match width {
            W8 => emit!(self, movzbl_rm(to.0, from.encoded())),
            W16 => emit!(self, movzwl_rm(to.0, from.encoded())),
            W32 => emit!(self, movl_rm(to.0, from.encoded())),
            W64 if from == to.into() => {}
            W64 => emit!(self, movq_rm(to.0, from.encoded())),
        }
    }

    pub fn load32(&mut self, to: Gpr, from: impl Into<Location>) {
        self.load_part(W32, to, from.into());
    }

    pub fn set(&mut self, to: Gpr, number: u64) {
        match (u32::try_from(number), i32::try_from(number as i64)) {
            (Ok(number), _) => emit!(self, movl_oi(to.0, number)),
            (_, Ok(number)) => emit!(self, movq_mi_sxl(to.0, number)),
            _ => emit!(self, movabsq_oi(to.0, number)),
        }
    }

    pub fn address(&mut self, to: Gpr, of: Memory) {
        match of {
            Memory { base, index: None, offset: 0 } => self.load(to, base),
            _ => emit!(self, leaq_rm(to.0, of.encoded())),
        }
    }

    pub fn store(&mut self, to: Memory, from: Gpr) {
        self.store_part(W64, to, from);
    }

    pub fn store_part(&mut self, width: Width, to: Memory, from: Gpr) {
        match width {
            W8 => emit!(self, movb_mr(to.encoded(), from.0)),
            W16 => emit!(self, movw_mr(to.encoded(), from.0)),
            W32 => emit!(self, movl_mr(to.encoded(), from.0)),
            W64 => emit!(self, movq_mr(to.encoded(), from.0)),
        }
    }

    pub fn store_number(&mut self, width: Width, to: Memory, number: i32) {
        match width {
            W8 => emit!(self, movb_mi(to.encoded(), number as u8)),
            W16 => emit!(self, movw_mi(to.encoded(), number as u16)),
            W32 => emit!(self, movl_mi(to.encoded(), number)),
            W64 => emit!(self, movq_mi_sxl(to.encoded(), number)),
        }
    }

    pub fn compute(&mut self, op: Arithmetic, left: Gpr, right: impl Into<Location>) {
        self.compute_part(W64, op, left, right.into());
    }

    /// The width is 32 or 64.
    pub fn compute_part(&mut self, width: Width, op: Arithmetic, left: Gpr, right: Location) {
        let (left, right) = (left.0, right.encoded());
        match width {
            W64 => by_operation!(self, op, [addq_rm subq_rm andq_rm orq_rm xorq_rm cmpq_rm] (left, right)),
            _ => by_operation!(self, op, [addl_rm subl_rm andl_rm orl_rm xorl_rm cmpl_rm] (left, right)),
        }
    }

    /// The width is 32 or 64, but for a comparison.
    pub fn compute_number(&mut self, width: Width, op: Arithmetic, left: Location, number: i32) {
        let left = left.encoded();
        match (width, i8::try_from(number)) {
            (W8, _) => emit!(self, cmpb_mi(left, number as u8)),
            (W16, _) => emit!(self, cmpw_mi(left, number as u16)),
            (W32, Ok(small)) => {
                by_operation!(self, op, [addl_mi_sxb subl_mi_sxb andl_mi_sxb orl_mi_sxb xorl_mi_sxb cmpl_mi_sxb] (left, small))
            }
            (W64, Ok(small)) => {
                by_operation!(self, op, [addq_mi_sxb subq_mi_sxb andq_mi_sxb orq_mi_sxb xorq_mi_sxb cmpq_mi_sxb] (left, small))
            }
            (W32, _) => by_operation!(self, op, [addl_mi subl_mi andl_mi orl_mi xorl_mi cmpl_mi] (left, number)),
            (W64, _) => {
                by_operation!(self, op, [addq_mi_sxl subq_mi_sxl andq_mi_sxl orq_mi_sxl xorq_mi_sxl cmpq_mi] (left, number))
            }
        }
    }

    pub fn add(&mut self, width: Width, left: impl Into<Location>, number: i32) {
        self.compute_number(width, Arithmetic::Add, left.into(), number);
    }

    pub fn compare(&mut self, left: Gpr, right: impl Into<Location>) {
        self.compute_part(W64, Arithmetic::Compare, left, right.into());
    }

    pub fn compare_number(&mut self, width: Width, left: impl Into<Location>, number: i32) {
        self.compute_number(width, Arithmetic::Compare, left.into(), number);
    }

    /// Sets the flags by the register's sign, and by whether it is zero.
    pub fn test(&mut self, register: Gpr) {
        emit!(self, testq_mr(register.0, register.0));
    }

    /// `Equal` then says that none of these bits is set.
    pub fn test_bits(&mut self, location: impl Into<Location>, bits: u32) {
        match u8::try_from(bits) {
            Ok(bits) => emit!(self, testb_mi(location.into().encoded(), bits)),
            _ => emit!(self, testl_mi(location.into().encoded(), bits)),
        }
    }

    /// `Below` then says that the bit is set.
    pub fn test_bit(&mut self, bits: Gpr, index: Gpr) {
        emit!(self, btq_mr(bits.0, index.0));
    }

    pub fn multiply(&mut self, left: Gpr, right: impl Into<Location>) {
        emit!(self, imulq_rm(left.0, right.into().encoded()));
    }

    pub fn multiply_number(&mut self, to: Gpr, left: impl Into<Location>, number: i32) {
        emit!(self, imulq_rmi_sxl(to.0, left.into().encoded(), number));
    }

    /// Multiplies RAX, without sign, into RDX and RAX.
    pub fn multiply_wide(&mut self, right: impl Into<Location>) {
        emit!(self, mulq_m(Fixed(0), Fixed(2), right.into().encoded()));
    }

    /// Divides RAX, without sign, and leaves the remainder in RDX. The width is 32 or 64.
    pub fn divide(&mut self, width: Width, divisor: Gpr) {
        self.set(crate::RDX, 0);
        match width {
            W64 => emit!(self, divq_m(Fixed(0), Fixed(2), divisor.0, TRAP)),
            _ => emit!(self, divl_m(Fixed(0), Fixed(2), divisor.0, TRAP)),
        }
    }

    pub fn divide_signed(&mut self, divisor: Gpr) {
        emit!(self, cqto_zo(Fixed(2), Fixed(0)));
        emit!(self, idivq_m(Fixed(0), Fixed(2), divisor.0, TRAP));
    }

    pub fn negate(&mut self, register: Gpr) {
        emit!(self, negq_m(register.0));
    }

    pub fn complement(&mut self, register: Gpr) {
        emit!(self, notq_m(register.0));
    }

    pub fn shift(&mut self, shift: Shift, register: Gpr, count: u8) {
        match shift {
            Shift::Left => emit!(self, shlq_mi(register.0, count)),
            Shift::Right => emit!(self, shrq_mi(register.0, count)),
            Shift::SignedRight => emit!(self, sarq_mi(register.0, count)),
        }
    }

    pub fn shift_by_rcx(&mut self, shift: Shift, register: Gpr) {
        match shift {
            Shift::Left => emit!(self, shlq_mc(register.0, Fixed(1))),
            Shift::Right => emit!(self, shrq_mc(register.0, Fixed(1))),
            Shift::SignedRight => emit!(self, sarq_mc(register.0, Fixed(1))),
        }
    }

    pub fn load_if(&mut self, condition: Condition, to: Gpr, from: impl Into<Location>) {
        let from = from.into().encoded();
        macro_rules! by_condition {
            ($($condition:ident $name:ident)*) => {
                match condition {
                    $(Condition::$condition => emit!(self, $name(to.0, from)),)*
                }
            };
        }
        by_condition! {
            Overflow cmovoq_rm NoOverflow cmovnoq_rm Below cmovbq_rm AboveOrEqual cmovaeq_rm Equal cmoveq_rm
            NotEqual cmovneq_rm BelowOrEqual cmovbeq_rm Above cmovaq_rm Sign cmovsq_rm NoSign cmovnsq_rm
            Unordered cmovpq_rm Ordered cmovnpq_rm Less cmovlq_rm GreaterOrEqual cmovgeq_rm LessOrEqual cmovleq_rm
            Greater cmovgq_rm
        }
    }

    pub fn push(&mut self, register: Gpr) {
        emit!(self, pushq_o(register.0));
    }

    pub fn push_number(&mut self, number: i32) {
        match i8::try_from(number) {
            Ok(small) => inst::pushq_i8::new(small).encode(self.bytes()),
            _ => inst::pushq_i32::new(number).encode(self.bytes()),
        }
    }

    pub fn pop(&mut self, register: Gpr) {
        emit!(self, popq_o(register.0));
    }

    pub fn call_through(&mut self, location: impl Into<Location>) {
        emit!(self, callq_m(location.into().encoded()));
    }

    pub fn jump_through(&mut self, location: impl Into<Location>) {
        emit!(self, jmpq_m(location.into().encoded()));
    }

    pub fn ret(&mut self) {
        inst::retq_zo::new().encode(self.bytes());
    }
}
