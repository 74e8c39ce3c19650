//! Values as strings, numbers and truths, with magic, overloading and warnings. Each of these also accepts a cell.

use crate::base::{Category, Result, Vm};
use keshi_runtime::string::UTF8;
use keshi_runtime::tag::CELL;
use keshi_runtime::{Detail, Number, Ptr, Scalar, Str, Value};
use keshi_syntax::pragmas::hint;
use keshi_text::{utf8, walk};

impl Vm {
    #[inline]
    pub fn to_str(&mut self, value: &Value) -> Result<Str> {
        if let Value::Str(text) = value { Ok(text.clone()) } else { self.convert_to_str(value) }
    }

    #[inline(never)]
    fn convert_to_str(&mut self, value: &Value) -> Result<Str> {
        match value {
            Value::Cell(cell) => {
                let value = self.get_scalar(cell)?;
                self.to_str(&value)
            }
            Value::Undef | Value::Hole => self.warn_of_undefined(value).map(|()| self.empty_string()),
            Value::False => Ok(self.empty_string()),
            Value::Float(_) => Ok(self.with_decimal_point(value.plain_str())),
            Value::Rich(rich) => {
                self.taint.is_seen |= value.is_tainted();
                Ok(rich.text())
            }
            Value::Int(digit @ 0..10) => Ok(self.character(b'0' + *digit as u8)),
            _ if value.is_reference() => match self.overloaded_conversion("\"\"", value)? {
                Some(converted) => self.to_str(&converted),
                None => {
                    self.taint.is_seen |= value.is_tainted();
                    Ok(self.pattern_text(value).unwrap_or_else(|| value.plain_str()))
                }
            },
            _ => Ok(value.plain_str()),
        }
    }

    /// A reference to a pattern reads as the pattern, whatever it is blessed into.
    fn pattern_text(&self, value: &Value) -> Option<Str> {
        let Value::ScalarRef(scalar) = value else { return None };
        let Value::Rich(rich) = scalar.get() else { return None };
        let is_pattern = matches!(rich.detail, Detail::Pattern(_));
        (is_pattern && !self.ignores_overload(Some("\"\""))).then(|| rich.text())
    }

    /// The characters as Rust text, for names and messages.
    pub fn to_text(&mut self, value: &Value) -> Result<String> {
        Ok(self.to_str(value)?.to_string())
    }

    /// The string as bytes. Dies if a character does not fit one.
    pub fn to_bytes(&mut self, value: &Value) -> Result<Str> {
        let mut text = self.to_str(value)?;
        if text.downgrade() { Ok(text) } else { Err(self.error(format!("Wide character in {}", self.operation()))) }
    }

    #[inline]
    pub fn to_number(&mut self, value: &Value) -> Result<Number> {
        match value {
            Value::Int(number) => Ok(Number::Int(*number)),
            Value::Float(number) => Ok(Number::Float(*number)),
            _ => self.convert_to_number(value).map(|(number, _)| number),
        }
    }

    /// Also tells whether the value was wholly a number.
    #[inline(never)]
    pub(crate) fn convert_to_number(&mut self, value: &Value) -> Result<(Number, bool)> {
        match value {
            Value::Cell(cell) => {
                let value = self.get_scalar(cell)?;
                self.convert_to_number(&value)
            }
            Value::Undef | Value::Hole => self.warn_of_undefined(value).map(|()| (Number::Int(0), false)),
            Value::Str(text) => {
                self.numify_argument(value);
                self.parse_number(text)
            }
            Value::Glob(_) => self.parse_number(&value.plain_str()),
            Value::Rich(rich) if let Detail::Pattern(_) = rich.detail => self.parse_number(&rich.text()),
            Value::Rich(_) if value.is_marked() => {
                self.taint.is_seen |= value.is_tainted();
                self.convert_to_number(&value.untainted())
            }
            _ if value.is_blessed()
                && let Some(converted) = self.overloaded_conversion("0+", value)? =>
            {
                self.convert_to_number(&converted)
            }
            Value::Numified(text) => Ok(self.read_number(text)),
            _ => Ok((value.plain_number(), true)),
        }
    }

    fn parse_number(&mut self, text: &Str) -> Result<(Number, bool)> {
        let (number, is_clean) = self.read_number(text);
        if !is_clean {
            self.numify_word(text);
        }
        if !is_clean && self.warns(Category::Numeric) {
            let message = format!("Argument \"{}\" isn't numeric in {}", excerpt(text), self.operation());
            self.warn(Category::Numeric, message)?;
        }
        Ok((number, is_clean))
    }

    /// The nearest `i64`.
    #[inline]
    pub fn to_int(&mut self, value: &Value) -> Result<i64> {
        Ok(self.to_number(value)?.clamped())
    }

    #[inline]
    pub fn to_float(&mut self, value: &Value) -> Result<f64> {
        Ok(self.to_number(value)?.to_float())
    }

    #[inline]
    pub fn is_true(&mut self, value: &Value) -> Result<bool> {
        if value.tag() < CELL { Ok(value.plain_truth()) } else { self.convert_to_truth(value) }
    }

    #[inline(never)]
    fn convert_to_truth(&mut self, value: &Value) -> Result<bool> {
        let converted = match value {
            Value::Cell(cell) => Some(self.get_scalar(cell)?),
            _ => self.overloaded_conversion("bool", value)?,
        };
        converted.map_or(Ok(true), |converted| self.is_true(&converted))
    }

    /// Like [`Vm::to_str`], but under `use bytes` each byte is a character.
    #[inline]
    pub fn to_characters(&mut self, value: &Value) -> Result<Str> {
        self.to_str(value).map(|text| self.as_characters(text))
    }

    /// The same, for a value that is not needed afterwards.
    #[inline]
    pub(crate) fn take_characters(&mut self, value: Value) -> Result<Str> {
        if let Value::Str(text) = value { Ok(self.as_characters(text)) } else { self.to_characters(&value) }
    }

    /// The same, for what is a string already.
    #[inline]
    pub fn as_characters(&self, mut text: Str) -> Str {
        if text.is_utf8() && self.has_hint(hint::BYTES) {
            text.set_utf8(false);
        }
        text
    }

    /// The cell of an argument that is passed for changing.
    pub fn modifiable<'a>(&mut self, argument: &'a Value) -> Result<&'a Ptr<Scalar>> {
        if let Value::Cell(cell) = argument { Ok(cell) } else { Err(self.read_only()) }
    }
}

/// The start of a string, with what cannot be printed escaped.
pub(crate) fn excerpt(text: &Str) -> String {
    let mut shown = String::new();
    for code in text.chars() {
        if shown.len() >= 32 {
            return shown + "...";
        }
        let code = if code > 127 && !text.is_utf8() {
            shown += "M-";
            code - 128
        } else {
            code
        };
        match code {
            0 => shown += "\\0",
            9 => shown += "\\t",
            10 => shown += "\\n",
            12 => shown += "\\f",
            13 => shown += "\\r",
            92 => shown += "\\\\",
            32..127 => shown.push(code as u8 as char),
            _ if text.is_utf8() => shown += &format!("\\x{{{code:x}}}"),
            _ => shown.extend(['^', (code as u8 ^ 64) as char]),
        }
    }
    shown
}

/// Whether the last character has fewer bytes than its first one announces.
#[inline(always)]
pub fn is_cut_short(text: &Str) -> bool {
    let bytes = text.bytes();
    text.is_utf8() && bytes.last().is_some_and(|last| *last >= 0x80) && {
        let last = &bytes[walk::previous_boundary(bytes, bytes.len(), UTF8)..];
        utf8::sequence_length(last[0]) > last.len()
    }
}
