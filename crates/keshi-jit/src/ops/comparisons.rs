//! Comparing numbers and strings.

use super::arithmetic::Forecast;
use super::integers::Integer;
use crate::prelude::*;
use keshi_syntax::pragmas::hint;

/// Longer constants are compared by a function.
const LONGEST_INLINE_TEXT: usize = 24;

/// The condition for an operator, with and without sign.
fn conditions(op: BinaryOp) -> (Condition, Condition) {
    match op {
        BinaryOp::Less | BinaryOp::StringLess => (Less, Below),
        BinaryOp::Greater | BinaryOp::StringGreater => (Greater, Above),
        BinaryOp::LessEqual | BinaryOp::StringLessEqual => (LessOrEqual, BelowOrEqual),
        BinaryOp::GreaterEqual | BinaryOp::StringGreaterEqual => (GreaterOrEqual, AboveOrEqual),
        BinaryOp::Equal | BinaryOp::StringEqual => (Equal, Equal),
        _ => (NotEqual, NotEqual),
    }
}

impl Translator<'_> {
    pub fn compare(&mut self, op: BinaryOp, mode: Mode, outlet: Outlet, operands: [Operand; 2]) -> Option<()> {
        let forecasts = [self.number_forecast(operands[0])?, self.number_forecast(operands[1])?];
        let all = |test: fn(Forecast) -> bool| forecasts.into_iter().all(test);
        let is_signed =
            if mode.has(Mode::INTEGER) { all(Forecast::truncates).then_some(true)? } else { all(Forecast::is_integer) };
        let is_unsigned = !is_signed && all(Forecast::is_unsigned);
        if all(|it| it.types.is_within(Types::REFERENCE) && !it.seen.has(Seen::OVERLOADED)) {
            return self.compare_addresses(op, outlet, operands);
        }
        if !(is_signed || is_unsigned || all(Forecast::fits_float)) {
            return None;
        }
        let values = [0, 1].map(|side| self.read_number(operands[side], forecasts[side].types));
        if !is_signed && !is_unsigned {
            return self.compare_floats(op, outlet, operands, values);
        }
        let [left, right] = values.map(|value| if is_signed { self.integer(value) } else { self.unsigned(value) });
        let pick = |op: BinaryOp| if is_signed { conditions(op).0 } else { conditions(op).1 };
        let compare = |this: &mut Self| {
            let left = this.integer_in(left, RAX);
            this.compute(Arithmetic::Compare, left, right);
        };
        match (op, left, right) {
            (BinaryOp::Compare, ..) => {
                self.order(outlet, &operands, [pick(BinaryOp::Less), pick(BinaryOp::Greater)], compare)?
            }
            (BinaryOp::Equal | BinaryOp::NotEqual, Integer::Known(left), Integer::Known(right)) => {
                self.settle_on(outlet, &operands, (left == right) == (op == BinaryOp::Equal))
            }
            _ => self.decide(outlet, &operands, |this, test| {
                compare(this);
                test.end(&mut this.asm, pick(op));
            }),
        }
        Some(())
    }

    /// `<=>` or `cmp`, from code that sets the flags.
    fn order(
        &mut self,
        outlet: Outlet,
        used: &[Operand],
        [less, greater]: [Condition; 2],
        compare: impl FnOnce(&mut Self),
    ) -> Option<()> {
        let (Outlet::Value(_, target), order) = (outlet, self.gpr()) else { return None };
        compare(self);
        self.asm.set(order, 0);
        for (condition, number) in [(less, u64::MAX), (greater, 1)] {
            self.asm.set(RAX, number);
            self.asm.load_if(condition, order, RAX);
        }
        used.iter().for_each(|operand| self.consume(*operand));
        self.put(target, Val::int_in(order));
        Some(())
    }

    fn compare_floats(&mut self, op: BinaryOp, outlet: Outlet, operands: [Operand; 2], values: [Val; 2]) -> Option<()> {
        let [left, right] = values.map(|value| self.float(value).0);
        if op == BinaryOp::Compare {
            return self.order(outlet, &operands, [Below, Above], |this| {
                this.asm.compute_float(FloatOp::Compare, left, right);
                this.fail_if(Unordered);
                this.asm.compute_float(FloatOp::Compare, left, right);
            });
        }
        // NaN is below everything, so each order is asked as "above".
        let (first, second, condition) = match op {
            BinaryOp::Less => (right, left, Above),
            BinaryOp::LessEqual => (right, left, AboveOrEqual),
            _ => (left, right, conditions(op).1),
        };
        self.decide(outlet, &operands, |this, test| {
            this.asm.compute_float(FloatOp::Compare, first, second);
            if matches!(condition, Equal | NotEqual) {
                this.asm.jump_if(Unordered, test.outcome(condition == NotEqual));
            }
            test.end(&mut this.asm, condition);
        });
        Some(())
    }

    fn compare_addresses(&mut self, op: BinaryOp, outlet: Outlet, operands: [Operand; 2]) -> Option<()> {
        Some(op).filter(|op| *op != BinaryOp::Compare)?;
        let [left, right] = operands.map(|operand| {
            let reference = self.read(operand, Types::REFERENCE);
            let object = self.payload(reference);
            self.require_no_overloading(object, self.seen(operand));
            object
        });
        self.decide(outlet, &operands, |this, test| {
            this.asm.compare(left, right);
            test.end(&mut this.asm, conditions(op).1);
        });
        Some(())
    }

    pub fn compare_texts(&mut self, op: BinaryOp, outlet: Outlet, operands: [Operand; 2]) -> Option<()> {
        let expect = |operand: Operand| self.expected_within(operand, Types::TEXT | Types::INT, Types::STR);
        let types = [expect(operands[0])?, expect(operands[1]).filter(|_| !self.has_hint(hint::BYTES))?];
        let values = [0, 1].map(|side| self.read(operands[side], Translator::text_types(types[side])));
        let (condition, is_equality) =
            (conditions(op).0, matches!(op, BinaryOp::StringEqual | BinaryOp::StringNotEqual));
        if !is_equality || values.iter().any(|value| value.types.meets(Types::INT)) {
            let arguments = values.map(|value| self.words(value)).concat();
            let compare = |this: &mut Self| {
                this.call_plain(function!(plain::compare_texts), &arguments);
                this.asm.test(RAX);
            };
            if op == BinaryOp::StringCompare {
                return self.order(outlet, &operands, [Less, Greater], compare);
            }
            self.decide(outlet, &operands, |this, test| {
                compare(this);
                test.end(&mut this.asm, condition);
            });
            return Some(());
        }
        // The bytes of ASCII are the same in either encoding.
        let short = |side: usize| {
            self.constant(operands[side])?
                .as_str()
                .map(Str::bytes)
                .filter(|it| it.is_ascii() && it.len() <= LONGEST_INLINE_TEXT)
        };
        let (other, constant) = short(1).map_or((1, short(0)), |constant| (0, Some(constant)));
        let text = self.payload(values[other]);
        let second = constant.is_none().then(|| self.payload(values[1 - other]));
        self.decide(outlet, &operands, |this, test| {
            let test = if condition == Equal { test } else { test.negated() };
            match second {
                Some(second) => this.test_equal(text, second, test),
                None => this.test_equal_to(text, constant.unwrap_or_default(), test),
            }
        });
        Some(())
    }

    fn test_equal(&mut self, left: Gpr, right: Gpr, test: Test) {
        self.asm.compare(left, right);
        self.asm.jump_if(Equal, test.yes);
        self.call_plain(function!(plain::differ), &[left.into(), right.into()]);
        self.asm.test(RAX);
        test.end(&mut self.asm, Equal);
    }

    fn test_equal_to(&mut self, text: Gpr, bytes: &[u8], test: Test) {
        self.asm.compare_number(W32, text.at(Str::LENGTH_OFFSET), bytes.len() as i32);
        if !bytes.is_empty() {
            self.asm.jump_if(NotEqual, test.no);
            let (start, size) = (self.text_start(text), 1 << bytes.len().ilog2().min(2));
            // The last piece may overlap the one before.
            for offset in (0..bytes.len()).step_by(size).map(|offset| offset.min(bytes.len() - size)) {
                if offset != 0 {
                    self.asm.jump_if(NotEqual, test.no);
                }
                let piece = bytes[offset..][..size].iter().rev().fold(0, |piece, byte| piece << 8 | i32::from(*byte));
                self.asm.load_part([W8, W16, W32][size / 2], RCX, start.at(offset).into());
                self.asm.compare_number(W32, RCX, piece);
            }
        }
        test.end(&mut self.asm, Equal);
    }
}
