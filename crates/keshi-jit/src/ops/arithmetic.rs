//! Choosing how an operator on numbers is to work, from what it has met.

use super::integers::Domain;
use crate::prelude::*;

/// An operand, before it is read.
#[derive(Clone, Copy)]
pub struct Forecast {
    pub types: Types,
    pub seen: Seen,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Integers(Domain),
    Bits(Domain),
    Floats,
    Power,
}

const WHOLE: Types = Types::INT.or(Types::UNSIGNED);

impl Forecast {
    /// Whether it is a number that a float can stand for.
    pub fn fits_float(self) -> bool {
        self.types == Types::FLOAT || self.types.is_within(Types::NUMBER) && !self.seen.has(Seen::LARGE)
    }

    /// Whether it is an integer once any fraction is dropped.
    pub fn truncates(self) -> bool {
        Translator::converts_to_integer(self.types) && !(self.types.meets(Types::FLOAT) && self.seen.has(Seen::LARGE))
    }

    pub fn is_integer(self) -> bool {
        self.types.is_within(Types::INT | Types::BOOLEAN)
    }

    pub fn is_unsigned(self) -> bool {
        self.types.is_within(WHOLE) && !self.seen.has(Seen::NEGATIVE)
    }
}

pub fn choose(op: BinaryOp, mode: Mode, operands: [Forecast; 2], results: Seen) -> Option<Method> {
    use BinaryOp::*;
    let all = |test: fn(Forecast) -> bool| operands.into_iter().all(test);
    let wraps = mode.has(Mode::INTEGER);
    let overflows = results.has(Seen::LARGE) && results.types().meets(Types::FLOAT);
    let goes_high = results.types().meets(Types::UNSIGNED);
    let is_numeric = all(|it| it.truncates() && !it.types.meets(Types::BOOLEAN));
    Some(match op {
        BitAnd | BitOr | BitXor | NumericAnd | NumericOr | NumericXor | ShiftLeft | ShiftRight if is_numeric => {
            Method::Bits(if wraps {
                Domain::Wrapping
            } else if goes_high {
                Domain::Unsigned
            } else {
                Domain::Signed
            })
        }
        Add | Subtract | Multiply | Divide | Modulo if wraps => {
            all(Forecast::truncates).then_some(Method::Integers(Domain::Wrapping))?
        }
        Modulo if operands[0].types.meets(Types::UNSIGNED) => {
            all(Forecast::is_unsigned).then_some(Method::Integers(Domain::Unsigned))?
        }
        Modulo if all(|it| it.truncates() && !it.types.meets(Types::UNSIGNED)) => Method::Integers(Domain::Signed),
        Add | Subtract | Multiply if all(Forecast::is_integer) && !overflows && !goes_high => {
            Method::Integers(Domain::Signed)
        }
        Add | Subtract | Multiply if all(|it| it.types.is_within(WHOLE | Types::BOOLEAN)) => {
            (all(Forecast::is_unsigned) && !overflows && !results.has(Seen::NEGATIVE))
                .then_some(Method::Integers(Domain::Unsigned))?
        }
        Add | Subtract | Multiply | Divide if all(Forecast::fits_float) => {
            (!results.has(Seen::LARGE) || results.types() == Types::FLOAT).then_some(Method::Floats)?
        }
        Power if !wraps && all(Forecast::fits_float) => Method::Power,
        _ => return None,
    })
}

impl Translator<'_> {
    pub fn forecast(&self, operand: Operand) -> Option<Forecast> {
        Some(Forecast { types: self.expected(operand, Types::INT)?, seen: self.seen(operand) })
    }

    /// Whether the operand has held digits that were already marked as a number, and otherwise only integers and strings.
    fn holds_digits(&self, operand: Operand) -> bool {
        let types = self.expected_within(operand, Types::INT | Types::TEXT, Types::INT);
        types.is_some_and(|types| types.meets(Types::NUMIFIED)) && !self.seen(operand).has(Seen::IMMODEST)
    }

    /// For an operand that [`Translator::read_number`] will read.
    pub fn number_forecast(&self, operand: Operand) -> Option<Forecast> {
        self.forecast(operand)
            .map(|it| if self.holds_digits(operand) { Forecast { types: Types::INT, ..it } } else { it })
    }

    /// The same, but the operators on bits tell strings from numbers.
    pub fn operand_forecast(&self, op: BinaryOp, operand: Operand) -> Option<Forecast> {
        use BinaryOp::*;
        if matches!(op, BitAnd | BitOr | BitXor) { self.forecast(operand) } else { self.number_forecast(operand) }
    }

    pub fn read_number(&mut self, operand: Operand, types: Types) -> Val {
        if types != Types::INT || !self.holds_digits(operand) {
            return self.read(operand, types);
        }
        // The handler marks a string that has not been used as a number yet.
        if self.seen(operand).types().meets(Types::STR) {
            self.allow_fallback();
        }
        let (locked, value) = (self.pool.locked, self.read(operand, Types::INT | Types::NUMIFIED));
        let number = self.gpr();
        self.load_words(value, RAX, number);
        self.pool.locked = locked | 1 << number.0;
        self.asm.compare_number(W32, RAX, tag::INT as i32);
        self.unless(Equal, |this| {
            this.call_plain(function!(plain::digits), &[number.into()]);
            this.asm.load(number, RAX);
            this.asm.test(number);
            this.fail_if(Sign);
        });
        Val::int_in(number)
    }

    /// The same for an index or a count.
    pub fn index_types(&self, operand: Operand) -> Option<Types> {
        self.number_forecast(operand)
            .filter(|it| it.types.is_within(Types::NUMBER) && it.truncates())
            .map(|it| it.types)
    }

    pub fn operate(&mut self, op: BinaryOp, method: Method, operands: [Val; 2], results: Seen) -> Val {
        match method {
            Method::Floats => self.float_operation(op, operands, results),
            Method::Integers(domain) => {
                let [left, right] =
                    operands.map(|it| if domain == Domain::Unsigned { self.unsigned(it) } else { self.integer(it) });
                self.integer_operation(op, domain, left, right)
            }
            Method::Bits(domain) => {
                let [left, right] = operands.map(|it| self.integer(it));
                self.bit_operation(op, domain, left, right)
            }
            Method::Power => {
                let (arguments, slot) = (operands.map(|it| self.words(it)).concat(), self.scratch(VALUE));
                self.call_plain(function!(plain::power), &arguments);
                self.store(slot, Val::new(Types::ALL, Form::Pair(RAX, RDX)), Types::ALL);
                let types = Types::NUMBER | Types::UNSIGNED;
                self.narrow(Val::slot(slot, types | Types::HOLE), self.movable(results.types()) & types)
            }
        }
    }

    /// Makes an undefined value zero, as `+=` and `++` would take it. A guard that fails later leaves the same to do.
    pub fn zero_if_undefined(&mut self, value: Val) -> Val {
        if !value.types.meets(Types::UNDEF) {
            return value;
        }
        let (types, register) = ((value.types - Types::UNDEF) | Types::INT, value.register);
        register.into_iter().for_each(|register| self.settle(register));
        let memory = match value.form {
            _ if let Some(register) = register => self.home(register),
            Form::Memory(memory) => memory,
            _ => unreachable!("a variable is in a register or in memory"),
        };
        self.asm.compare_number(W32, memory, tag::UNDEF as i32);
        self.rarely(Equal, |this| this.store(memory, Val::int(0), Types::UNDEF));
        register.into_iter().for_each(|register| self.state.types[usize::from(register)] = types);
        Val { register, ..Val::slot(memory, types) }
    }

    /// The forecast for the left side of `op=`, and the types that it is read with.
    pub fn accumulator(op: BinaryOp, mode: Mode, left: Forecast) -> Forecast {
        match op {
            BinaryOp::Add | BinaryOp::Subtract if mode.has(Mode::ASSIGN) && left.types.meets(Types::UNDEF) => {
                Forecast { types: (left.types - Types::UNDEF) | Types::INT, ..left }
            }
            _ => left,
        }
    }

    /// A variable that is read and then written.
    fn accumulate_in(&mut self, variable: Operand, types: Types) -> Option<(Target, Val)> {
        let (target, value) = self.modifiable(variable, types)?;
        let value = self.zero_if_undefined(value);
        Some((if let Target::Slot(memory, _) = target { Target::Slot(memory, value.types) } else { target }, value))
    }

    pub fn binary(&mut self, op: BinaryOp, mode: Mode, dst: Operand, [left, right]: [Operand; 2]) -> Option<()> {
        let is_in_place = dst == left && !dst.is_temporary() && !right.same_slot(left);
        let first = if is_in_place { self.forecast(left) } else { self.operand_forecast(op, left) }?;
        let (second, results) = (self.operand_forecast(op, right)?, self.seen_after(dst));
        let method = choose(
            op,
            mode,
            [if is_in_place { Translator::accumulator(op, mode, first) } else { first }, second],
            results,
        )?;
        let second = self.read_number(right, second.types);
        let (target, first) = match is_in_place {
            true => self.accumulate_in(left, first.types)?,
            false => (self.target(dst)?, self.read_number(left, first.types)),
        };
        let values = if method == Method::Floats && !is_in_place {
            self.bound_operands(op, [left, right], [first, second])
        } else {
            [first, second]
        };
        let result = self.operate(op, method, values, results);
        self.consume(left);
        self.consume(right);
        self.put(target, result);
        Some(())
    }

    pub fn step(&mut self, delta: i8, old: Operand, variable: Operand) -> Option<()> {
        let (before, results) = (self.forecast(variable)?, self.seen_after(variable));
        // Only `--` gives back the undef that it found.
        let mode = if delta > 0 || old.is_none() { Mode::ASSIGN } else { Mode::PLAIN };
        let counted = Translator::accumulator(BinaryOp::Add, mode, before);
        let one = Forecast { types: Types::INT, seen: Seen(0) };
        let method = choose(BinaryOp::Add, mode, [counted, one], Seen(results.0 & !Seen::LARGE))?;
        Some(()).filter(|()| {
            counted.types.is_within(Types::NUMBER)
                && !(counted.types.meets(Types::FLOAT) && before.seen.has(Seen::LARGE))
        })?;
        let (kept, (target, value)) = (self.target(old)?, self.accumulate_in(variable, before.types)?);
        let result =
            self.operate(BinaryOp::Add, method, [value, Val::int(delta.into())], Seen(results.0 & !Seen::LARGE));
        let value = if old.is_none() { Val::UNDEF } else { self.copy_out(value) };
        self.put(target, result);
        self.put(kept, value);
        Some(())
    }

    pub fn number_function(&mut self, function: Function, dst: Operand, src: Operand) -> Option<()> {
        use Function::*;
        let (forecast, results, target) = (self.forecast(src)?, self.seen_after(dst), self.target(dst)?);
        let is_handled = match function {
            Negate | Abs => forecast.types == Types::INT || forecast.fits_float(),
            Sqrt => forecast.fits_float(),
            Int | IntegerNegate => forecast.types.is_within(Types::NUMBER) && forecast.truncates(),
            Complement | NumericComplement | IntegerComplement => forecast.types.is_within(WHOLE),
            _ => false,
        };
        let value = is_handled.then(|| self.read(src, forecast.types))?;
        let result = match function {
            Sqrt => self.float_function(function, value, results),
            Negate | Abs if value.types != Types::INT => self.float_function(function, value, results),
            Int => self.integer(value).value(),
            _ => {
                let operand = self.integer(value);
                self.integer_function(
                    function,
                    if function == IntegerComplement { Domain::Wrapping } else { Domain::Unsigned },
                    operand,
                )
            }
        };
        self.consume(src);
        self.put(target, result);
        Some(())
    }
}
