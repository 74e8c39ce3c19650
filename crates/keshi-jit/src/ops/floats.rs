//! Operators on floats, and on numbers that may be of either kind.
//!
//! Two integers give an integer even where the work is done in floats, because arithmetic past 2⁵³ can tell them apart.

use crate::prelude::*;
use keshi_runtime::number::SAME_AS_INTEGER;

const SPARE: Xmm = Xmm(14);
/// A result within 2 to this power is below [`SAME_AS_INTEGER`], and needs no test.
const SAFE_BITS: u8 = 49;
const MODEST: f64 = (1 << Seen::MODEST_BITS) as f64;

/// What a number was before it became a float.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Float,
    Int,
    /// With its tag.
    Either(Location),
}

impl Translator<'_> {
    /// Only an integer that a float holds exactly may stand in for one.
    fn widen(&mut self, to: Xmm, integer: Location) {
        self.asm.load(RAX, integer);
        self.asm.convert_to_float(to, RAX);
        self.asm.shift(Shift::SignedRight, RAX, 52);
        self.asm.add(W64, RAX, 1);
        self.asm.compare_number(W64, RAX, 1);
        self.fail_if(Above);
    }

    /// An integer or a float, in a float register.
    pub fn float(&mut self, value: Val) -> (Xmm, Kind) {
        let value = self.refresh(value);
        match value.form {
            _ if value.types == Types::FLOAT => (self.float_register(value), Kind::Float),
            Form::Mixed(xmm, tag) => (xmm, Kind::Either(tag)),
            Form::Constant(bits) if (bits as i64).unsigned_abs() < 1 << 53 => {
                let xmm = self.xmm();
                self.set_float(xmm, (bits as i64 as f64).to_bits());
                (xmm, Kind::Int)
            }
            Form::Gpr(integer) if value.bound <= SAFE_BITS => {
                let xmm = self.xmm();
                self.asm.convert_to_float(xmm, integer);
                (xmm, Kind::Int)
            }
            Form::Memory(memory) => {
                let xmm = self.xmm();
                if value.types == Types::INT {
                    self.widen(xmm, memory.at(8).into());
                    return (xmm, Kind::Int);
                }
                self.asm.load_float(xmm, memory.at(8));
                self.asm.compare_number(W32, memory, tag::FLOAT as i32);
                self.rarely(NotEqual, |this| this.widen(xmm, memory.at(8).into()));
                value.register.into_iter().for_each(|register| self.cache(register, Place::Mixed(xmm)));
                (xmm, Kind::Either(memory.into()))
            }
            _ => {
                let (integer, xmm) = (self.payload(value), self.xmm());
                debug_assert_eq!(value.types, Types::INT);
                self.widen(xmm, integer.into());
                (xmm, Kind::Int)
            }
        }
    }

    /// NaN is the largest.
    fn compare_size(&mut self, number: Xmm, limit: f64) {
        // This leaves the sign outside the 32 bits that are compared.
        self.asm.store_float(RAX, number);
        self.asm.shift(Shift::Right, RAX, 31);
        self.asm.compare_number(W32, RAX, (limit.to_bits() >> 31) as i32);
    }

    /// Guards that it is below the size from which perl might keep a result as an integer.
    pub fn require_small(&mut self, number: Xmm) {
        self.compare_size(number, SAME_AS_INTEGER);
        self.fail_if(AboveOrEqual);
    }

    /// Guards a much lower size, so that the next few operations need no test at all.
    fn require_modest(&mut self, number: Xmm) {
        self.compare_size(number, MODEST);
        self.fail_if(AboveOrEqual);
    }

    /// Tests an operand in place of the result, if that is one test too and it is a variable, which may be used again.
    pub fn bound_operands(&mut self, op: BinaryOp, operands: [Operand; 2], values: [Val; 2]) -> [Val; 2] {
        let values = [0, 1].map(|side| self.bound_integer(operands[side], values[side]));
        let side = usize::from(bound(values[0]) != u8::MAX);
        let (operand, value) = (operands[side], values[side]);
        let bounded = |it: Val| if it.register == value.register { Val { bound: Seen::MODEST_BITS, ..it } } else { it };
        let is_likely = self.is_well_known() && value.types == Types::FLOAT && !self.seen(operand).has(Seen::IMMODEST);
        let is_enough = value.bound == u8::MAX && result_bound(op, values.map(bounded)) <= SAFE_BITS;
        let Some(register) = value.register.filter(|_| is_likely && is_enough && !operand.is_temporary()) else {
            return values;
        };
        let number = self.float_register(value);
        self.require_modest(number);
        self.state.find_mut(register).into_iter().for_each(|held| held.bound = Seen::MODEST_BITS);
        values.map(|it| if it.register == value.register { self.view(register) } else { it })
    }

    fn bound_integer(&mut self, operand: Operand, value: Val) -> Val {
        const LIMIT: i32 = 1 << Seen::MODEST_INTEGER_BITS;
        let is_likely = self.is_well_known() && !self.seen(operand).has(Seen::IMMODEST);
        if value.types != Types::INT || !is_likely || matches!(value.form, Form::Constant(_)) {
            return value;
        }
        let integer = self.payload(value);
        self.asm.address(RAX, integer.plus(LIMIT));
        self.asm.compare_number(W64, RAX, 2 * LIMIT);
        self.fail_if(Above);
        Val { bound: Seen::MODEST_INTEGER_BITS, ..Val::int_in(integer) }
    }

    /// `+`, `-`, `*` and `/`. `results` are those that have been met.
    pub fn float_operation(&mut self, op: BinaryOp, operands: [Val; 2], results: Seen) -> Val {
        // A quotient of a large float may be an integer.
        if op == BinaryOp::Divide
            && operands[0].types == Types::INT
            && let Some(factor) = exact_reciprocal(operands[1])
        {
            return self.float_operation(
                BinaryOp::Multiply,
                [operands[0], Val::constant(&Value::Float(factor))],
                results,
            );
        }
        let [(left, left_kind), (right, right_kind)] = operands.map(|operand| self.float(operand));
        let has_fraction = |value: &Val| matches!(value.form, Form::Constant(bits) if value.types == Types::FLOAT && f64::from_bits(bits).fract() != 0.0);
        let result = self.xmm();
        self.asm.copy_float(result, left);
        let operation = match op {
            BinaryOp::Add => FloatOp::Add,
            BinaryOp::Subtract => FloatOp::Subtract,
            BinaryOp::Multiply => FloatOp::Multiply,
            _ => FloatOp::Divide,
        };
        self.asm.compute_float(operation, result, right);
        let is_float = op == BinaryOp::Divide || left_kind == Kind::Float || right_kind == Kind::Float;
        let mut bound = result_bound(op, operands);
        if bound <= SAFE_BITS || op != BinaryOp::Divide && operands.iter().any(has_fraction) {
        } else if is_float && self.is_well_known() && results.types() == Types::FLOAT && !results.has(Seen::IMMODEST) {
            self.require_modest(result);
            bound = Seen::MODEST_BITS;
        } else if results.has(Seen::LARGE) {
            self.compare_size(result, SAME_AS_INTEGER);
            self.rarely(AboveOrEqual, |this| this.require_fraction(op, left, right));
        } else {
            self.require_small(result);
        }
        if is_float {
            Val { bound, ..Val::new(Types::FLOAT, Form::Xmm(result)) }
        } else {
            self.of_kinds(result, [left_kind, right_kind], results, op == BinaryOp::Multiply)
        }
    }

    /// For a large result.
    fn require_fraction(&mut self, op: BinaryOp, left: Xmm, right: Xmm) {
        if op == BinaryOp::Divide {
            self.asm.store_float(RAX, right);
            self.asm.compute(Arithmetic::Add, RAX, RAX);
            self.fail_if(Equal);
        }
        self.asm.store_float(RCX, left);
        self.asm.store_float(RDX, right);
        self.call_plain(function!(plain::has_fraction), &[RCX.into(), RDX.into()]);
        self.fail_if_null(RAX);
    }

    /// A small result, which is an integer if all its operands were.
    fn of_kinds(&mut self, result: Xmm, kinds: [Kind; 2], results: Seen, may_be_minus_zero: bool) -> Val {
        const { assert!(tag::FLOAT | tag::INT == tag::FLOAT) };
        let tag = self.gpr();
        self.asm.set(tag, tag::INT);
        for kind in kinds {
            if let Kind::Either(own) = kind {
                self.asm.compute_part(W32, Arithmetic::Or, tag, own);
            }
        }
        if results.types() == Types::FLOAT {
            return self.narrow(Val::new(Types::NUMBER, Form::Mixed(result, tag.into())), Types::FLOAT);
        }
        if may_be_minus_zero {
            self.asm.compare_number(W32, tag, tag::INT as i32);
            self.rarely(Equal, |this| {
                this.asm.clear_float(SPARE);
                this.asm.compute_float(FloatOp::Add, result, SPARE);
            });
        }
        Val::new(Types::NUMBER, Form::Mixed(result, tag.into()))
    }

    /// `-`, `abs` and `sqrt`.
    pub fn float_function(&mut self, function: Function, operand: Val, results: Seen) -> Val {
        let ((number, kind), result) = (self.float(operand), self.xmm());
        if function == Function::Sqrt {
            self.asm.clear_float(result);
            self.asm.compute_float(FloatOp::Compare, number, result);
            self.fail_if(Below);
            self.asm.compute_float(FloatOp::SquareRoot, result, number);
            let bound = if operand.bound == u8::MAX { u8::MAX } else { operand.bound.div_ceil(2) };
            return Val { bound, ..Val::new(Types::FLOAT, Form::Xmm(result)) };
        }
        let (operation, mask) =
            if function == Function::Abs { (Arithmetic::And, u64::MAX >> 1) } else { (Arithmetic::Xor, 1 << 63) };
        self.asm.store_float(RAX, number);
        self.asm.set(R11, mask);
        self.asm.compute(operation, RAX, R11);
        self.asm.load_float(result, RAX);
        match kind {
            Kind::Float => Val { bound: operand.bound, ..Val::new(Types::FLOAT, Form::Xmm(result)) },
            _ => self.of_kinds(result, [kind, Kind::Int], results, function == Function::Negate),
        }
    }
}

/// Dividing by a power of two is multiplying by this, which is quicker.
fn exact_reciprocal(divisor: Val) -> Option<f64> {
    let Form::Constant(bits) = divisor.form else { return None };
    (divisor.types == Types::INT && (2..1 << 32).contains(&bits) && bits.is_power_of_two()).then(|| 1.0 / bits as f64)
}

/// See [`Val::bound`].
fn bound(number: Val) -> u8 {
    let Form::Constant(bits) = number.form else { return number.bound };
    let size = if number.types == Types::FLOAT { f64::from_bits(bits) } else { bits as i64 as f64 }.abs();
    (0..=SAFE_BITS).find(|power| size <= (1u64 << power) as f64).unwrap_or(u8::MAX)
}

fn result_bound(op: BinaryOp, operands: [Val; 2]) -> u8 {
    match (op, operands.map(bound)) {
        (BinaryOp::Add | BinaryOp::Subtract, [left, right]) => left.max(right).saturating_add(1),
        (BinaryOp::Multiply, [left, right]) => left.saturating_add(right),
        _ => u8::MAX,
    }
}
