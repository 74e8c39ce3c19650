//! `~~`, by the table in perlop. The right operand chooses the test.

use crate::base::{Category, Context, Result, Slot, Vm};
use keshi_bytecode::Mode;
use keshi_runtime::{HashSet, Number, Value, flag};
use keshi_syntax::pragmas::hint;
use keshi_syntax::tree::BinaryOp;

fn is_pattern(value: &Value) -> bool {
    matches!(value, Value::ScalarRef(_)) && value.reference_type() == Some("REGEXP")
}

impl Vm {
    pub(crate) fn smartmatch(&mut self, left: &Value, right: &Value) -> Result<Value> {
        if !right.is_blessed() {
            return self.fits(left, right, &mut HashSet::default()).map(Value::from);
        }
        if let Some(method) = self.overload_method(right, "~~")? {
            return self.call(&method, &[right.clone(), left.clone(), Value::True], Context::Scalar);
        }
        if let Some(method) = self.overload_method(right, "nomethod")? {
            return self.call(&method, &[right.clone(), left.clone(), Value::True, "~~".into()], Context::Scalar);
        }
        self.fits(left, right, &mut HashSet::default()).map(Value::from)
    }

    fn any_of(&mut self, values: &[Value], mut test: impl FnMut(&mut Vm, &Value) -> Result<bool>) -> Result<bool> {
        values.iter().try_fold(false, |found, value| Ok(found || test(self, value)?))
    }

    fn matches_pattern(&mut self, text: &Value, pattern: &Value) -> Result<bool> {
        Ok(self.object_matches(text, pattern)?.plain_truth())
    }

    /// The answer for an integer or a string, against another or an array of them, where nothing can warn or run code.
    #[inline(always)]
    pub(crate) fn fits_plainly(&self, left: &Value, right: &Value) -> Option<bool> {
        let fits = |right: &Value| match (left, right) {
            (Value::Int(left), Value::Int(right)) => Some(left == right),
            (Value::Str(left), Value::Str(right)) if !self.has_hint(hint::BYTES) => Some(left == right),
            (Value::Str(left), Value::Int(right))
                if !self.has_hint(hint::INTEGER | hint::LOCALE)
                    && (left.number().1 || !self.warns(Category::Numeric)) =>
            {
                Some(left.number().0.compare(Number::Int(*right)).is_some_and(|order| order.is_eq()))
            }
            (Value::Int(_), Value::Str(right)) if !self.has_hint(hint::LOCALE) && !right.number().1 => Some(false),
            _ => None,
        };
        match right {
            Value::ArrayRef(array) if !right.is_blessed() && !array.has(flag::MAGIC) && !array.is_empty() => {
                let mut answers =
                    (0..array.len()).filter_map(|index| Slot::element(array, index)).map(|slot| fits(slot.peek()));
                answers.find(|answer| *answer != Some(false)).unwrap_or(Some(false))
            }
            _ => fits(right),
        }
    }

    /// `seen` holds the arrays on the right that are being compared, so that a cycle ends.
    fn fits(&mut self, left: &Value, right: &Value, seen: &mut HashSet<usize>) -> Result<bool> {
        if let Some(fits) = self.fits_plainly(left, right) {
            return Ok(fits);
        }
        self.check_depth()?;
        if !right.is_defined() {
            return Ok(!left.is_defined());
        }
        if right.is_blessed() && !is_pattern(right) {
            if self.overload_method(right, "~~")?.is_none() {
                return Err(self.error("Smart matching a non-overloaded object breaks encapsulation"));
            }
            return Ok(self.smartmatch(left, right)?.plain_truth());
        }
        if let (Value::ArrayRef(keys), Value::HashRef(_)) = (left, right)
            && keys.is_plain()
        {
            let found = (0..keys.len())
                .map(|index| self.fetch(&keys.get(index)).and_then(|key| self.element_exists(right, &key)))
                .find(|exists| !matches!(exists, Ok(false)));
            return found.unwrap_or(Ok(false));
        }
        let members = match left {
            _ if left.is_blessed() => None,
            Value::ArrayRef(array) => Some(self.array_values(array)?),
            Value::HashRef(hash) => Some(self.hash_keys(hash)?),
            _ => None,
        };
        let alone = std::slice::from_ref(left);
        match (right, &members) {
            (Value::CodeRef(code), _) => {
                let fails = |vm: &mut Vm, value: &Value| {
                    let result = vm.call(code, std::slice::from_ref(value), Context::Scalar)?;
                    Ok(!vm.is_true(&result)?)
                };
                Ok(!self.any_of(members.as_deref().unwrap_or(alone), fails)?)
            }
            (Value::HashRef(hash), Some(keys)) if matches!(left, Value::HashRef(_)) => Ok(keys.len()
                == self.hash_keys(hash)?.len()
                && !self.any_of(keys, |vm, key| Ok(!vm.element_exists(right, key)?))?),
            (Value::HashRef(hash), _) if is_pattern(left) => {
                let keys = self.hash_keys(hash)?;
                self.any_of(&keys, |vm, key| vm.matches_pattern(key, left))
            }
            (Value::HashRef(_), _) => self.any_of(members.as_deref().unwrap_or(alone), |vm, key| {
                Ok((key.is_defined() || members.is_some()) && vm.element_exists(right, key)?)
            }),
            (Value::ArrayRef(array), _) if seen.contains(&array.address()) => {
                Ok(left.referent().is_some_and(|object| object.address() == array.address()))
            }
            (Value::ArrayRef(array), None) if left.is_defined() && !left.is_reference() && !array.has(flag::MAGIC) => {
                let mut is_listed = false;
                let result = (0..array.len())
                    .map(|index| {
                        let value = self.fetch(&array.get(index))?;
                        is_listed = is_listed || value.is_reference() && seen.insert(array.address());
                        self.fits(left, &value, seen)
                    })
                    .find(|fits| !matches!(fits, Ok(false)));
                if is_listed {
                    seen.remove(&array.address());
                }
                result.unwrap_or(Ok(false))
            }
            (Value::ArrayRef(array), _) => {
                let values = self.array_values(array)?;
                seen.insert(array.address());
                let result = match (left, &members) {
                    (Value::HashRef(_), Some(_)) => self.any_of(&values, |vm, key| vm.element_exists(left, key)),
                    (_, Some(mine)) => {
                        mine.iter().zip(&values).try_fold(mine.len() == values.len(), |same, (left, right)| {
                            Ok(same && self.fits(left, right, seen)?)
                        })
                    }
                    _ if is_pattern(left) => self.any_of(&values, |vm, value| vm.matches_pattern(value, left)),
                    _ if !left.is_defined() => Ok(values.iter().any(|value| !value.is_defined())),
                    _ => self.any_of(&values, |vm, value| vm.fits(left, value, seen)),
                };
                seen.remove(&array.address());
                result
            }
            _ if is_pattern(right) => {
                self.any_of(members.as_deref().unwrap_or(alone), |vm, text| vm.matches_pattern(text, right))
            }
            _ if !left.is_defined() => Ok(false),
            _ => {
                if let Some(method) = self.overload_method(left, "~~")? {
                    let result = self.call(&method, &[left.clone(), right.clone(), Value::False], Context::Scalar)?;
                    return self.is_true(&result);
                }
                let is_number = |value: &Value| value.is_number() || matches!(value, Value::Numified(_));
                let is_numeric = is_number(right) || (is_number(left) && right.plain_str().number().1);
                let mode = if self.has_hint(hint::INTEGER) { Mode::INTEGER } else { Mode::PLAIN };
                let result =
                    self.operate(if is_numeric { BinaryOp::Equal } else { BinaryOp::StringEqual }, mode, left, right)?;
                self.is_true(&result)
            }
        }
    }
}
