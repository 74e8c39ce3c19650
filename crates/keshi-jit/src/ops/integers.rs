//! Operators on integers, with and without sign.

use crate::prelude::*;

/// An operand of an integer operator.
#[derive(Clone, Copy, PartialEq)]
pub enum Integer {
    Known(i64),
    In(Gpr),
}

/// What the 64 bits of the operands and of the result mean.
#[derive(Clone, Copy, PartialEq)]
pub enum Domain {
    /// Overflow fails a guard.
    Signed,
    /// The same, for operands that are not negative.
    Unsigned,
    /// As under `use integer`.
    Wrapping,
}

impl Integer {
    pub fn small(self) -> Option<i32> {
        if let Integer::Known(number) = self { number.try_into().ok() } else { None }
    }

    pub fn argument(self) -> Argument {
        match self {
            Integer::Known(number) => Argument::Number(number as u64),
            Integer::In(register) => register.into(),
        }
    }

    pub fn value(self) -> Val {
        match self {
            Integer::Known(number) => Val::int(number),
            Integer::In(register) => Val::int_in(register),
        }
    }
}

impl Translator<'_> {
    /// Whether [`Translator::integer`] takes these types.
    pub fn converts_to_integer(types: Types) -> bool {
        [Types::NUMBER, Types::INT | Types::UNSIGNED, Types::INT | Types::BOOLEAN]
            .iter()
            .any(|class| types.is_within(*class))
    }

    /// The bits of an integer, of a boolean, or of a small float without its fraction.
    pub fn integer(&mut self, value: Val) -> Integer {
        match value.form {
            Form::Constant(bits) if value.types.is_within(Types::INT | Types::UNSIGNED) => Integer::Known(bits as i64),
            _ if value.types.is_within(Types::BOOLEAN)
                && let Some(tag) = value.types.only() =>
            {
                Integer::Known((tag == tag::TRUE).into())
            }
            _ if value.types.meets(Types::FLOAT) => {
                let (float, whole) = (self.float(value).0, self.gpr());
                self.require_small(float);
                self.asm.convert_to_integer(whole, float);
                Integer::In(whole)
            }
            _ if value.types.meets(Types::BOOLEAN) => {
                let whole = self.gpr();
                self.load_words(value, RAX, whole);
                self.asm.add(W32, RAX, -(tag::FALSE as i32));
                self.asm.compare_number(W32, RAX, 1);
                self.asm.load_if(BelowOrEqual, whole, RAX);
                Integer::In(whole)
            }
            // A slot that is about to be written keeps its address.
            Form::Memory(memory) if value.register.is_none() => {
                let whole = self.gpr();
                self.asm.load(whole, memory.at(8));
                Integer::In(whole)
            }
            _ => Integer::In(self.payload(value)),
        }
    }

    pub fn read_integer(&mut self, operand: Operand, types: Types) -> Integer {
        let value = self.read_number(operand, types);
        self.integer(value)
    }

    /// The same, guarded to be no less than zero unless it is known to have no sign.
    pub fn unsigned(&mut self, value: Val) -> Integer {
        let integer = self.integer(value);
        match (integer, value.form, value.tag()) {
            _ if value.types == Types::UNSIGNED => {}
            (Integer::Known(0..), ..) | (_, Form::Bits(_), _) => {}
            (Integer::Known(_), ..) => self.fail(),
            (Integer::In(register), _, Some(tag)) if value.types.meets(Types::UNSIGNED) => {
                // The tag follows from the top bit, unless it is a negative integer.
                self.asm.load(RAX, register);
                self.asm.shift(Shift::Right, RAX, 63);
                self.asm.add(W32, RAX, tag::INT as i32);
                self.asm.compute_part(W32, Arithmetic::Compare, RAX, tag);
                self.fail_if(NotEqual);
            }
            (Integer::In(register), ..) => {
                self.asm.test(register);
                self.fail_if(Sign);
            }
        }
        integer
    }

    pub fn load_integer(&mut self, to: Gpr, integer: Integer) {
        match integer {
            Integer::Known(number) => self.asm.set(to, number as u64),
            Integer::In(register) => self.asm.load(to, register),
        }
    }

    /// A register that has it, which is `spare` if it is in none.
    pub fn integer_in(&mut self, integer: Integer, spare: Gpr) -> Gpr {
        let Integer::In(register) = integer else {
            self.load_integer(spare, integer);
            return spare;
        };
        register
    }

    pub fn compute(&mut self, op: Arithmetic, left: Gpr, right: Integer) {
        match right.small() {
            Some(small) => self.asm.compute_number(W64, op, left.into(), small),
            None => {
                let right = self.integer_in(right, R11);
                self.asm.compute(op, left, right);
            }
        }
    }

    /// A register with the integer, for an instruction to change.
    fn changeable(&mut self, integer: Integer) -> Gpr {
        let result = if let Integer::In(register) = integer { self.reuse(register) } else { self.gpr() };
        self.load_integer(result, integer);
        result
    }

    /// `+`, `-`, `*` and `%`, and `/` if that truncates.
    pub fn integer_operation(&mut self, op: BinaryOp, domain: Domain, left: Integer, right: Integer) -> Val {
        let (left, right) = match left {
            Integer::Known(_) if matches!(op, BinaryOp::Add | BinaryOp::Multiply) => (right, left),
            _ => (left, right),
        };
        let result = self.changeable(left);
        match (op, domain, right.small()) {
            (BinaryOp::Add, ..) => self.compute(Arithmetic::Add, result, right),
            (BinaryOp::Subtract, ..) => self.compute(Arithmetic::Subtract, result, right),
            (BinaryOp::Multiply, Domain::Unsigned, _) => {
                self.load_integer(RAX, right);
                self.asm.multiply_wide(result);
                self.asm.load(result, RAX);
            }
            (BinaryOp::Multiply, _, Some(small)) => self.asm.multiply_number(result, result, small),
            (BinaryOp::Multiply, ..) => {
                let right = self.integer_in(right, R11);
                self.asm.multiply(result, right);
            }
            _ => self.divide(op, domain, result, right),
        }
        match domain {
            _ if matches!(op, BinaryOp::Divide | BinaryOp::Modulo) => {}
            Domain::Signed => self.fail_if(Overflow),
            Domain::Unsigned => {
                self.fail_if(Below);
                return Val::new(Types::INT | Types::UNSIGNED, Form::Bits(result));
            }
            Domain::Wrapping => {}
        }
        Val::int_in(result)
    }

    /// Replaces the dividend. The divisor is guarded to be positive, and so to have no top bit.
    fn divide(&mut self, op: BinaryOp, domain: Domain, dividend: Gpr, divisor: Integer) {
        match divisor {
            Integer::Known(..=0) => return self.fail(),
            Integer::Known(known) if domain != Domain::Unsigned || (known as u64).is_power_of_two() => {
                return self.divide_by_constant(op, domain, dividend, known as u64);
            }
            Integer::Known(_) => {}
            Integer::In(register) => {
                self.asm.test(register);
                self.fail_if(LessOrEqual);
            }
        }
        // A 64-bit division takes up to ninety cycles, so it is the last resort.
        let (divisor, wide, done) = (self.integer_in(divisor, RCX), self.asm.label(), self.asm.label());
        self.asm.load(RAX, dividend);
        self.asm.compute(Arithmetic::Or, dividend, divisor);
        self.asm.shift(Shift::Right, dividend, 32);
        self.asm.jump_if(NotEqual, wide);
        self.asm.divide(W32, divisor);
        self.asm.jump(done);
        self.asm.bind(wide);
        if domain == Domain::Unsigned {
            self.asm.divide(W64, divisor)
        } else {
            self.asm.divide_signed(divisor)
        }
        if domain == Domain::Signed {
            self.asm.address(dividend, RDX.indexed(divisor, 1));
            self.asm.test(RDX);
            self.asm.load_if(Sign, RDX, dividend);
        }
        self.asm.bind(done);
        self.asm.load(dividend, if op == BinaryOp::Divide { RAX } else { RDX });
    }

    /// Multiplies by the reciprocal, rounded up to 64 bits, which is exact for any dividend of 63.
    fn divide_by_constant(&mut self, op: BinaryOp, domain: Domain, dividend: Gpr, divisor: u64) {
        let (shift, rounds_down) = (divisor.ilog2(), domain != Domain::Wrapping);
        if divisor.is_power_of_two() && rounds_down {
            return self.compute(Arithmetic::And, dividend, Integer::Known(divisor as i64 - 1));
        }
        // Complementing a negative dividend, and then its quotient, rounds that down. Negating them rounds towards zero.
        let flip = |this: &mut Self| {
            this.asm.compute(Arithmetic::Xor, RDX, RCX);
            if !rounds_down {
                this.asm.compute(Arithmetic::Subtract, RDX, RCX);
            }
        };
        self.asm.load(RCX, dividend);
        self.asm.shift(Shift::SignedRight, RCX, 63);
        self.asm.load(RDX, dividend);
        flip(self);
        if !divisor.is_power_of_two() {
            self.asm.set(RAX, (1u128 << (64 + shift)).div_ceil(divisor.into()) as u64);
            self.asm.multiply_wide(RDX);
        }
        self.asm.shift(Shift::Right, RDX, shift as u8);
        flip(self);
        if op == BinaryOp::Divide {
            return self.asm.load(dividend, RDX);
        }
        self.asm.set(RAX, divisor);
        self.asm.multiply(RDX, RAX);
        self.asm.compute(Arithmetic::Subtract, dividend, RDX);
    }

    /// `&`, `|`, `^` and the shifts.
    pub fn bit_operation(&mut self, op: BinaryOp, domain: Domain, left: Integer, right: Integer) -> Val {
        use BinaryOp::*;
        let result = self.changeable(left);
        let shift = match op {
            ShiftRight if domain == Domain::Wrapping => Shift::SignedRight,
            ShiftRight => Shift::Right,
            _ => Shift::Left,
        };
        match (op, right) {
            (BitAnd | NumericAnd, Integer::Known(0xFFFF_FFFF)) => self.asm.load32(result, result),
            (BitAnd | NumericAnd, _) => self.compute(Arithmetic::And, result, right),
            (BitOr | NumericOr, _) => self.compute(Arithmetic::Or, result, right),
            (BitXor | NumericXor, _) => self.compute(Arithmetic::Xor, result, right),
            (_, Integer::Known(count @ 0..64)) => self.asm.shift(shift, result, count as u8),
            _ => {
                self.load_integer(RCX, right);
                self.asm.compare_number(W64, RCX, 64);
                self.fail_if(AboveOrEqual);
                self.asm.shift_by_rcx(shift, result);
            }
        }
        match (op, left, right) {
            (BitAnd | NumericAnd, Integer::Known(0..), _) | (BitAnd | NumericAnd, _, Integer::Known(0..)) => {
                Val::int_in(result)
            }
            (ShiftRight, _, Integer::Known(1..64)) => Val::int_in(result),
            _ => self.bits(domain, result),
        }
    }

    /// The result of a bitwise operator, which has no sign unless it wraps.
    pub fn bits(&mut self, domain: Domain, result: Gpr) -> Val {
        let bits = Val::new(Types::INT | Types::UNSIGNED, Form::Bits(result));
        match domain {
            Domain::Wrapping => Val::int_in(result),
            Domain::Unsigned => bits,
            Domain::Signed => self.narrow(bits, Types::INT),
        }
    }

    pub fn integer_function(&mut self, function: Function, domain: Domain, operand: Integer) -> Val {
        let result = self.changeable(operand);
        match function {
            Function::Negate | Function::IntegerNegate => {
                self.asm.negate(result);
                self.fail_if(Overflow);
            }
            Function::Abs => {
                self.asm.load(RAX, result);
                self.asm.negate(RAX);
                self.asm.load_if(Greater, result, RAX);
                self.fail_if(Overflow);
            }
            _ => {
                self.asm.complement(result);
                return self.bits(domain, result);
            }
        }
        Val::int_in(result)
    }
}
