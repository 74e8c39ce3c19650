//! What the operators mean, for any plain values. The instructions come here when their fast paths do not apply.

use crate::base::{Category, Context, Result, Vm};
use crate::object::OperatorForm;
use keshi_bytecode::{Function, Mode};
use keshi_runtime::{Detail, Number, Str, Value, number, string};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::BinaryOp::{self, *};
use keshi_text::utf8;
use std::cmp::Ordering;

/// Whether a comparison holds. `None` is the order of a NaN.
#[inline(always)]
pub(crate) fn holds(op: BinaryOp, order: Option<Ordering>) -> bool {
    // For each operator, a bit for less, equal, greater and unordered.
    const MASKS: [u8; 13] =
        [0b0001, 0b0100, 0b0011, 0b0110, 0b0010, 0b1101, 0, 0b0001, 0b0100, 0b0011, 0b0110, 0b0010, 0b1101];
    let mask = MASKS.get((op as usize).wrapping_sub(Less as usize)).unwrap_or(&0);
    mask >> order.map_or(3, |order| order as i32 + 1) & 1 != 0
}

fn shift(value: u64, left_by: i64, is_signed: bool) -> u64 {
    match left_by {
        0..64 => value << left_by,
        64.. => 0,
        _ if is_signed => ((value as i64) >> left_by.unsigned_abs().min(63)) as u64,
        _ => value.checked_shr(left_by.unsigned_abs().min(64) as u32).unwrap_or(0),
    }
}

/// The result for two integers, unless it is an error or the operator is about strings.
#[inline(always)]
pub(crate) fn integer_operation(op: BinaryOp, mode: Mode, left: i64, right: i64) -> Option<Value> {
    let wraps = mode.has(Mode::INTEGER);
    let bits = |bits: u64| if wraps { Value::Int(bits as i64) } else { bits.into() };
    Some(match op {
        Add if wraps => left.wrapping_add(right).into(),
        Subtract if wraps => left.wrapping_sub(right).into(),
        Multiply if wraps => left.wrapping_mul(right).into(),
        Divide if wraps && right != 0 => left.wrapping_div(right).into(),
        Modulo if wraps && right != 0 => left.wrapping_rem(right).into(),
        Add => left.checked_add(right)?.into(),
        Subtract => left.checked_sub(right)?.into(),
        Multiply => left.checked_mul(right)?.into(),
        Modulo if right > 0 => left.rem_euclid(right).into(),
        ShiftLeft => bits(shift(left as u64, right, wraps)),
        ShiftRight => bits(shift(left as u64, right.saturating_neg(), wraps)),
        BitAnd | NumericAnd => bits((left & right) as u64),
        BitOr | NumericOr => bits((left | right) as u64),
        BitXor | NumericXor => bits((left ^ right) as u64),
        Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual => holds(op, Some(left.cmp(&right))).into(),
        Compare => Value::Int(left.cmp(&right) as i64),
        _ => return None,
    })
}

/// The result of an operator on numbers. `None` for division by zero.
#[inline]
pub(crate) fn number_operation(op: BinaryOp, mode: Mode, left: Number, right: Number) -> Option<Value> {
    match op {
        Power => Some(left.power(right).into()),
        ShiftLeft | ShiftRight => integer_operation(op, mode, left.to_int(), right.clamped()),
        _ if mode.has(Mode::INTEGER) => integer_operation(op, mode, left.to_int(), right.to_int()),
        Add => Some(left.plus(right).into()),
        Subtract => Some(left.minus(right).into()),
        Multiply => Some(left.times(right).into()),
        Divide => left.divided_by(right).map(Value::from),
        Modulo => left.modulo(right).map(Value::from),
        Compare => Some(left.compare(right).map(|order| order as i64).into()),
        Less | Greater | LessEqual | GreaterEqual | Equal | NotEqual => Some(holds(op, left.compare(right)).into()),
        _ => integer_operation(op, mode, left.to_int(), right.to_int()),
    }
}

/// Whether the bitwise operators take the value as a number.
fn is_numeric(value: &Value) -> bool {
    match value {
        Value::Rich(rich) => match &rich.detail {
            Detail::Input(input) => input.peek().is_number(),
            detail => matches!(detail, Detail::Number(_) | Detail::Tainted(Some(_))),
        },
        _ => value.is_number() || matches!(value, Value::Numified(_) | Value::True | Value::False),
    }
}

/// `"az"` becomes `"ba"`. `None` unless the text is letters and then digits.
pub fn next_string(text: &Str) -> Option<Str> {
    let letters = text.bytes().iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    if text.is_empty() || !text.bytes()[letters..].iter().all(u8::is_ascii_digit) {
        return None;
    }
    let mut next = text.slice(0, text.len());
    for byte in next.bytes_mut().iter_mut().rev() {
        let wrapped = b"zZ9".iter().position(|last| last == byte);
        *byte = wrapped.map_or(*byte + 1, |index| b"aA0"[index]);
        if wrapped.is_none() {
            return Some(next);
        }
    }
    let first = if letters == 0 { b'1' } else { next.bytes()[0] };
    next.splice(0, 0, &[first]);
    Some(next)
}

impl Vm {
    pub fn binary(&mut self, op: BinaryOp, left: &Value, right: &Value) -> Result<Value> {
        self.operate(op, Mode::PLAIN, left, right)
    }

    pub(crate) fn operate(&mut self, op: BinaryOp, mode: Mode, left: &Value, right: &Value) -> Result<Value> {
        match op {
            Xor => return Ok((self.is_true(left)? != self.is_true(right)?).into()),
            Isa => return self.isa(left, right),
            Smartmatch => return self.smartmatch(left, right),
            _ if mode.has(Mode::STEP) => return self.stepped(left, op == Add),
            _ => {}
        }
        if (left.is_blessed() || right.is_blessed())
            && let Some(result) =
                self.overloaded_binary(op.symbol, left, right, OperatorForm::assignment_if(mode.has(Mode::ASSIGN)))?
        {
            return Ok(result);
        }
        let blank;
        let left = match op {
            _ if left.is_defined() || !mode.has(Mode::ASSIGN) => left,
            Add | Subtract => &Value::Int(0),
            Concat | BitOr | BitXor | NumericOr | NumericXor | StringOr | StringXor => {
                blank = if is_numeric(right) || matches!(op, NumericOr | NumericXor) {
                    Value::False
                } else {
                    self.empty_string().into()
                };
                &blank
            }
            _ => left,
        };
        match op {
            Concat => {
                let (mut text, right) = self.string_operands(left, right)?;
                text.push(&right);
                Ok(text.into())
            }
            Repeat => self.repeat(left, right),
            StringLess | StringGreater | StringLessEqual | StringGreaterEqual | StringEqual | StringNotEqual
            | StringCompare => {
                let (left, right) = self.string_operands(left, right)?;
                let order = left.cmp(&right);
                Ok(if op == StringCompare { Value::Int(order as i64) } else { holds(op, Some(order)).into() })
            }
            StringAnd | StringOr | StringXor => self.bitwise_strings(op, left, right),
            BitAnd | BitOr | BitXor if !is_numeric(left) && !is_numeric(right) => self.bitwise_strings(op, left, right),
            _ => self.operate_on_numbers(op, mode, left, right),
        }
    }

    fn operate_on_numbers(&mut self, op: BinaryOp, mode: Mode, left: &Value, right: &Value) -> Result<Value> {
        // Perl first tries the right operand as an integer, and some operators always start there.
        let starts_right = matches!(op, Power | ShiftLeft | ShiftRight)
            || (op == Modulo && !mode.has(Mode::INTEGER))
            || right.as_str().is_some();
        let is_bitwise = matches!(op, BitAnd | BitOr | BitXor | NumericAnd | NumericOr | NumericXor);
        let early =
            (starts_right && !is_bitwise).then(|| self.as_operand(1, |vm| vm.convert_to_number(right))).transpose()?;
        let first = self.as_operand(0, |vm| vm.convert_to_number(left))?;
        let second = early.map_or_else(|| self.as_operand(1, |vm| vm.convert_to_number(right)), Ok)?;
        // Perl never takes these for integers, which shows in large results.
        let is_rounded = |value: &Value, (number, is_clean): (Number, bool), other: &Value| {
            !is_clean
                || matches!((value, number), (Value::Str(_) | Value::Numified(_), Number::Float(_)))
                || matches!((value, other, op), (Value::Floated(_), Value::Float(_), Add | Subtract | Multiply))
        };
        let is_exact = mode.has(Mode::INTEGER) || !(is_rounded(left, first, right) || is_rounded(right, second, left));
        let rounded = match (op, first.0.to_float(), second.0.to_float()) {
            _ if is_exact => return self.numeric_operation(op, mode, first.0, second.0),
            (Add, first, second) => first + second,
            (Subtract, first, second) => first - second,
            (Multiply, first, second) => first * second,
            (Divide, first, second) if second != 0.0 => first / second,
            (Power, first, second) => first.powf(second),
            _ => return self.numeric_operation(op, mode, first.0, second.0),
        };
        // A sum that starts from undef is likely to go on in integers, which are faster.
        let is_count = !(left.is_defined() && right.is_defined()) && rounded.abs() < number::SAME_AS_INTEGER;
        Ok(if is_count && rounded != 0.0 { Number::from_whole(rounded).into() } else { rounded.into() })
    }

    fn string_operands(&mut self, left: &Value, right: &Value) -> Result<(Str, Str)> {
        // In a chain of `.`, the caller has said how far it has come.
        let last = self.operand_position().unwrap_or(1);
        Ok((self.as_operand(0, |vm| vm.string_operand(left))?, self.as_operand(last, |vm| vm.string_operand(right))?))
    }

    /// Under `use bytes`, text is the bytes that encode it.
    pub(crate) fn string_operand(&mut self, value: &Value) -> Result<Str> {
        let mut text = self.to_str(value)?;
        if text.is_utf8() && self.has_hint(hint::BYTES) {
            text.set_utf8(false);
        }
        Ok(text)
    }

    fn numeric_operation(&mut self, op: BinaryOp, mode: Mode, left: Number, right: Number) -> Result<Value> {
        let result = number_operation(op, mode, left, right);
        result.ok_or_else(|| self.error(if op == Divide { "Illegal division by zero" } else { "Illegal modulus zero" }))
    }

    /// The right side of `x`.
    pub fn repeat_count(&mut self, count: &Value) -> Result<usize> {
        let count = self.to_number(count)?;
        if !count.to_float().is_finite() {
            return self.warn(Category::Numeric, "Non-finite repeat count does nothing").map(|()| 0);
        }
        if count.clamped() < 0 {
            self.warn(Category::Numeric, "Negative repeat count does nothing")?;
        }
        Ok(count.clamped().max(0) as usize)
    }

    fn repeat(&mut self, text: &Value, count: &Value) -> Result<Value> {
        let (count, text) = (self.repeat_count(count)?, self.to_str(text)?);
        if text.len().saturating_mul(count) > string::MAX_LENGTH {
            return Err(self.error("Out of memory in perl:repeat:safesysmalloc"));
        }
        Ok(text.repeated(count).into())
    }

    fn isa(&mut self, object: &Value, class: &Value) -> Result<Value> {
        if !object.is_blessed() {
            return Ok(Value::False);
        }
        let result = self.call_method("isa", &[object.clone(), class.clone()], Context::Scalar)?;
        Ok(self.is_true(&result)?.into())
    }

    /// What `++` or `--` makes of a value.
    pub(crate) fn stepped(&mut self, value: &Value, is_increment: bool) -> Result<Value> {
        if let Some(plain) = self.lift_taint(value) {
            return self.stepped(&plain, is_increment);
        }
        if let Some(result) = self.overloaded_step(is_increment, value)? {
            return Ok(result);
        }
        // Perl steps all digits as text, until they have been used as a number.
        if let Value::Str(text) = value
            && is_increment
            && let Some(next) = next_string(text)
        {
            return Ok(next.into());
        }
        let is_blank = !value.is_defined() || (is_increment && value.as_str().is_some_and(Str::is_empty));
        let number = match () {
            _ if is_blank => Number::Int(0),
            _ if value.is_reference() => value.plain_number(),
            _ => self.to_number(value)?,
        };
        let number = if matches!(number, Number::Int(i64::MIN)) && !is_increment {
            Number::Float(i64::MIN as f64)
        } else {
            number
        };
        if let Number::Float(float) = number
            && float.is_finite()
            && !(-number::EXACT..number::EXACT).contains(&if is_increment { float } else { -float })
        {
            let action = if is_increment { "incrementing" } else { "decrementing" };
            self.warn(Category::Imprecision, format!("Lost precision when {action} {float:.6} by 1"))?;
        }
        let step = if is_increment { 1 } else { -1 };
        Ok(match number {
            Number::Float(float) if float.abs() >= number::EXACT => (float + step as f64).into(),
            _ => number.plus(Number::Int(step)).into(),
        })
    }

    pub(crate) fn apply_function(&mut self, function: Function, value: &Value) -> Result<Value> {
        let operator = match function {
            Function::Negate | Function::IntegerNegate => "neg",
            Function::Not => "!",
            Function::Complement | Function::IntegerComplement | Function::NumericComplement => "~",
            Function::StringComplement => "~.",
            Function::Int => "int",
            Function::Abs => "abs",
            Function::Sqrt => "sqrt",
            Function::Defined | Function::Stringify | Function::Length | Function::Ord | Function::Ref => "",
        };
        if !operator.is_empty()
            && value.is_blessed()
            && let Some(result) = self.overloaded_unary(operator, value)?
        {
            return Ok(result);
        }
        Ok(match function {
            Function::Negate | Function::IntegerNegate => {
                return self.negate(value, function == Function::IntegerNegate);
            }
            Function::Not => (!self.is_true(value)?).into(),
            Function::Complement | Function::IntegerComplement
                if !is_numeric(value) && !value.is_reference() && value.is_defined() =>
            {
                return self.apply_function(Function::StringComplement, value);
            }
            Function::Complement | Function::NumericComplement => (!self.to_number(value)?.to_unsigned()).into(),
            Function::IntegerComplement => (!self.to_number(value)?.to_int()).into(),
            Function::StringComplement => return self.complement_string(value),
            Function::Defined => value.is_defined().into(),
            Function::Stringify => self.to_str(value)?.into(),
            Function::Length if !value.is_defined() => Value::Undef,
            Function::Length => self.string_operand(value)?.char_count().into(),
            Function::Ord => match self.string_operand(value)? {
                text if text.is_utf8() => utf8::characters(text.bytes()).next().unwrap_or(0).into(),
                text => text.chars().next().unwrap_or(0).into(),
            },
            Function::Ref => self.reference_name(value).into(),
            Function::Int => match self.to_number(value)? {
                Number::Float(number) if number > i64::MIN as f64 => Number::from_whole(number.trunc()).into(),
                whole => whole.into(),
            },
            Function::Abs => match self.to_number(value)? {
                Number::Float(number) => number.abs().into(),
                whole => if whole.to_float() < 0.0 { whole.negated() } else { whole }.into(),
            },
            Function::Sqrt => match self.to_float(value)? {
                number if number < 0.0 => {
                    return Err(self.error(format!("Can't take sqrt of {}", number::format_float(number))));
                }
                number => number.sqrt().into(),
            },
        })
    }

    /// What `ref` returns.
    #[inline]
    pub(crate) fn reference_name(&mut self, value: &Value) -> Str {
        match (value, value.referent().map(|object| object.class())) {
            (_, None) => self.empty_string(),
            (_, Some(Some(class))) => class.name.clone(),
            (Value::ArrayRef(_), _) => self.strings.type_names[0].clone(),
            (Value::HashRef(_), _) => self.strings.type_names[1].clone(),
            _ => value.reference_type().unwrap_or("").into(),
        }
    }

    fn negate(&mut self, value: &Value, is_integer: bool) -> Result<Value> {
        if let Some(plain) = self.lift_taint(value) {
            return self.negate(&plain, is_integer);
        }
        if let Some(text) = value.as_str()
            && (matches!(value, Value::Str(_)) || !number::parse(text.bytes()).1)
            && let Some(first) = text.chars().next().and_then(char::from_u32)
        {
            let is_word = first.is_ascii_alphabetic() || first == '_';
            if is_word || first == '+' || (first == '-' && !number::parse(text.bytes()).1) {
                let mut negated = text.clone();
                negated.splice(0, !is_word as usize, if first == '-' { b"+" } else { b"-" });
                return Ok(negated.into());
            }
        }
        let (number, is_clean) = self.convert_to_number(value)?;
        let number = if is_clean { number } else { Number::Float(number.to_float()) };
        Ok(if is_integer { number.to_int().wrapping_neg().into() } else { number.negated().into() })
    }
}
