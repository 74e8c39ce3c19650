//! Constant folding. An operation that would warn or die is left for run time.

use super::*;
use keshi_runtime::{Array, Number, number};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::{BinaryOp, Builtin, UnaryOp};

/// Keeps `'x' x 1e9` and `1 .. 1e9` from being built.
const LARGEST_RESULT: f64 = 10_000.0;

fn numeric(value: &Value) -> Option<f64> {
    let is_clean = value.as_str().is_none_or(|text| number::parse(text.bytes()).1);
    is_clean.then(|| value.plain_number().to_float())
}

impl Builder<'_> {
    fn plain_value(&self, op: OpId) -> Option<Value> {
        self.value_of(op).filter(|value| value.is_defined() && !value.is_reference()).cloned()
    }

    pub(super) fn truth_of(&self, op: OpId) -> Option<bool> {
        self.value_of(op).filter(|value| !value.is_blessed()).map(Value::plain_truth)
    }

    fn folded(&mut self, value: Value) -> OpId {
        let op = self.constant(value);
        self[op].is_folded = true;
        op
    }

    pub(super) fn fold_binary(&mut self, op: BinaryOp, left: OpId, right: OpId) -> Option<OpId> {
        use BinaryOp::*;
        let (mut left, mut right) = (self.plain_value(left)?, self.plain_value(right)?);
        let is_textual = op == Concat || op == Xor || op.family() == keshi_ops::Family::StringOrder;
        let is_safe = match op {
            Isa | Smartmatch => false,
            _ if is_textual => true,
            Repeat => (0.0..LARGEST_RESULT).contains(&(numeric(&right)? * left.plain_str().len() as f64)),
            Divide => numeric(&left).is_some() && numeric(&right)? != 0.0,
            Modulo => numeric(&left).is_some() && numeric(&right)?.abs() >= 1.0,
            _ => numeric(&left).is_some() && numeric(&right).is_some(),
        };
        let is_integer = self.site.pragmas.has(hint::INTEGER) && !is_textual && op != Repeat;
        if is_integer {
            // With these operands, and the result rounded, the pragma makes no other difference.
            let small = |value: &Value| numeric(value).filter(|it| (0.0..2e9).contains(it)).map(|it| it as i64);
            (left, right) = (small(&left)?.into(), small(&right).filter(|&it| it != 0)?.into());
        }
        let value = is_safe.then(|| self.vm.binary(op, &left, &right).ok())??;
        let value = match value {
            Value::Float(number) if is_integer && op == Divide => Value::Int(number as i64),
            Value::Float(_) | Value::Unsigned(_) if is_integer => return None,
            value => value,
        };
        Some(self.folded(value))
    }

    pub(super) fn fold_unary(&mut self, op: UnaryOp, operand: OpId) -> Option<OpId> {
        if op == UnaryOp::Not {
            return self.truth_of(operand).map(|truth| self.folded((!truth).into()));
        }
        let operand = self.plain_value(operand).filter(|_| !self.site.pragmas.has(hint::INTEGER))?;
        let value = match (op, operand) {
            (UnaryOp::Negate, Value::Float(number)) => Value::Float(-number),
            (UnaryOp::Negate, Value::Int(number)) => Value::Int(number.checked_neg()?),
            (UnaryOp::Complement | UnaryOp::NumericComplement, Value::Int(number)) => (!number as u64).into(),
            _ => return None,
        };
        Some(self.folded(value))
    }

    pub(super) fn fold_reference(&mut self, operand: OpId) -> Option<OpId> {
        let value = self.plain_value(operand)?;
        Some(self.folded(Value::ScalarRef(keshi_runtime::Scalar::read_only(value))))
    }

    pub(super) fn fold_function(&mut self, function: Builtin, operands: &[OpId]) -> Option<OpId> {
        let values: Vec<Value> = operands.iter().map(|&op| self.plain_value(op)).collect::<Option<_>>()?;
        let first = values.first()?;
        let text = first.plain_str();
        let is_safe = match function {
            // Beyond ASCII the result depends on the pragmas of the code that asks for the tree.
            Builtin::Lc | Builtin::Uc | Builtin::Fc | Builtin::Lcfirst | Builtin::Ucfirst | Builtin::Quotemeta => {
                text.bytes().is_ascii()
            }
            Builtin::Join => true,
            Builtin::Sin | Builtin::Cos | Builtin::Exp | Builtin::Atan2 => {
                values.iter().all(|value| numeric(value).is_some())
            }
            Builtin::Log => numeric(first)? > 0.0,
            Builtin::Chr => {
                (0.0..if self.site.pragmas.has(hint::BYTES) { 256.0 } else { 55296.0 }).contains(&numeric(first)?)
            }
            Builtin::Hex => text.len() <= 8 && text.bytes().iter().all(u8::is_ascii_hexdigit),
            Builtin::Oct => text.len() <= 10 && text.bytes().iter().all(|byte| (b'0'..b'8').contains(byte)),
            _ => false,
        };
        let value = is_safe.then(|| self.vm.call_builtin(function, &values).ok())??;
        Some(self.folded(value))
    }

    /// Turns a range between constants, which has been found to be in list context, into an array.
    pub(super) fn fold_range(&mut self, op: OpId) -> bool {
        let Some(&flop) = self[op].kids.first().filter(|&&kid| self.name(kid) == "flop") else { return false };
        let range = self.kid(self.kid(flop, 0), 0);
        let [Some(from), Some(to)] = [0, 1].map(|end| self.plain_value(self.kid(range, end))) else { return false };
        let letter = |value: &Value| match value.as_str()?.bytes() {
            &[letter] if letter.is_ascii_alphabetic() => Some(letter),
            _ => None,
        };
        let items: Vec<Value> = match (from.plain_number(), to.plain_number(), letter(&from), letter(&to)) {
            (.., Some(from), Some(to)) if from.is_ascii_lowercase() == to.is_ascii_lowercase() => {
                (from..=to).map(|letter| Str::from_bytes(&[letter]).into()).collect()
            }
            (Number::Int(low), Number::Int(high), ..)
                if from.is_number() && (high as f64 - low as f64) < LARGEST_RESULT =>
            {
                (low..=high).map(Value::Int).collect()
            }
            _ => return false,
        };
        let array = self.constant(Array::from_values(items).into());
        self.rename(op, "rv2av");
        (self[op].is_null, self[op].kids, self[op].private) = (false, vec![array], 1);
        true
    }
}
