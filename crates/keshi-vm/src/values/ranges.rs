//! The ends and the items of `..`.

use crate::base::{Result, Vm};
use crate::values::operators::next_string;
use keshi_runtime::{Number, Str, Value, number};

impl Vm {
    /// The ends of a range of numbers; `None` for a range of strings.
    #[inline]
    pub fn range_bounds(&mut self, from: &Value, to: &Value) -> Result<Option<(i64, i64)>> {
        if let (Value::Int(from), Value::Int(to)) = (from, to) {
            return Ok(Some((*from, *to)));
        }
        let plain = (self.lift_taint(from), self.lift_taint(to));
        let (from, to) = (plain.0.as_ref().unwrap_or(from), plain.1.as_ref().unwrap_or(to));
        let is_text = |value: &Value| matches!(value, Value::Str(_) | Value::Undef);
        let looks_numeric = |value: &Value| value.as_str().is_none_or(|text| number::parse(text.bytes()).1);
        let is_padded = from.as_str().is_some_and(|text| text.len() > 1 && text.bytes()[0] == b'0');
        let are_strings =
            !looks_numeric(from) || !looks_numeric(to) || is_padded || !(from.is_defined() || to.is_defined());
        if is_text(from) && is_text(to) && are_strings {
            return Ok(None);
        }
        match (self.to_number(from)?, self.to_number(to)?) {
            (from, to)
                if [from, to].iter().all(|end| {
                    matches!(end, Number::Int(_))
                        || (-9.223372036854775e18..9.223372036854775e18).contains(&end.to_float())
                }) =>
            {
                Ok(Some((from.clamped(), to.clamped())))
            }
            _ => Err(self.error("Range iterator outside integer range")),
        }
    }

    pub fn string_range(&mut self, from: &Value, to: &Value) -> Result<impl Iterator<Item = Str> + use<>> {
        let (first, last) = self.string_range_ends(from, to)?;
        Ok(std::iter::successors(first, move |text| string_after(text, &last)))
    }

    /// The first string, unless the range is empty, and the last.
    pub(crate) fn string_range_ends(&mut self, from: &Value, to: &Value) -> Result<(Option<Str>, Str)> {
        let (first, last) = (self.to_str(from)?, self.to_str(to)?);
        Ok(((first.char_count() <= last.char_count()).then_some(first), last))
    }
}

/// What follows `text` in a range that ends with `last`.
pub(crate) fn string_after(text: &Str, last: &Str) -> Option<Str> {
    next_string(text).filter(|next| text != last && next.len() <= last.char_count())
}
