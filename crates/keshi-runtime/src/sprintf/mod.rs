//! `sprintf`. See `perldoc -f sprintf`.
//!
//! A field is written straight into the output, so the usual formats allocate nothing.

pub mod float;

use crate::operands::{Complaint, Operands, Output};
use crate::string::{BYTES, UTF8};
use crate::{Number, buffer};
use keshi_text::utf8;

/// Appends the formatted text. `name` is the operator that messages blame.
pub fn format<O: Operands>(
    format: &[u8],
    utf8: bool,
    operands: &mut O,
    name: &str,
    output: &mut Output,
) -> Result<(), O::Error> {
    if utf8 {
        output.upgrade();
    }
    Formatter { rest: format, utf8, operands, name, output, next: 0, check_redundant: true, lacks_argument: false }
        .run()
}

#[derive(Clone, Copy, Default)]
struct Field {
    left: bool,
    zeros: bool,
    alternate: bool,
    /// What marks a number that is not negative.
    plus: Option<u8>,
    width: usize,
    precision: Option<usize>,
    /// The size prefix, with `hh` as `c` and `ll` as `q`.
    size: u8,
    conversion: u8,
}

struct Formatter<'a, O> {
    rest: &'a [u8],
    utf8: bool,
    operands: &'a mut O,
    name: &'a str,
    output: &'a mut Output,
    next: usize,
    check_redundant: bool,
    /// The directive that is being read has asked for one that is not there.
    lacks_argument: bool,
}

impl<'a, O: Operands> Formatter<'a, O> {
    fn run(&mut self) -> Result<(), O::Error> {
        while !self.rest.is_empty() {
            let near = self.rest.iter().take(16).position(|&byte| byte == b'%');
            let length = near.or_else(|| memchr::memchr(b'%', self.rest)).unwrap_or(self.rest.len());
            let (literal, directive) = self.rest.split_at(length);
            if !literal.is_empty() {
                self.output.append(literal, self.utf8);
            }
            let Some(rest) = directive.get(1..) else { break };
            self.rest = rest;
            let next = self.next;
            if !self.directive()? {
                self.reject(directive)?;
                (self.next, self.lacks_argument) = (next, false);
            } else if self.lacks_argument {
                self.lacks_argument = false;
                self.operands.warn(Complaint::Missing, format!("Missing argument in {}", self.name))?;
            }
        }
        if self.check_redundant && self.next < self.operands.count() {
            self.operands.warn(Complaint::Redundant, format!("Redundant argument in {}", self.name))?;
        }
        Ok(())
    }

    #[cold]
    fn reject(&mut self, from: &'a [u8]) -> Result<(), O::Error> {
        let directive = &from[..from.len() - self.rest.len()];
        let show = |&byte: &u8| if (32..127).contains(&byte) { (byte as char).into() } else { format!("\\{byte:03o}") };
        let what = match directive {
            b"%" => "end of string".into(),
            _ => format!("\"{}\"", directive.iter().map(show).collect::<String>()),
        };
        self.check_redundant = false;
        // A `%` that spoils one directive starts the next.
        let length = directive.len() - usize::from(matches!(directive, [_, .., b'%']));
        self.rest = &from[length..];
        self.output.append(&directive[..length], self.utf8);
        self.operands.warn(Complaint::Printf, format!("Invalid conversion in {}: {what}", self.name))
    }

    fn peek(&self) -> u8 {
        self.rest.first().copied().unwrap_or(0)
    }

    fn bump(&mut self) -> u8 {
        self.rest.split_off_first().copied().unwrap_or(0)
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.bump();
        }
        found
    }

    fn overflow(&mut self) -> O::Error {
        self.operands.error(format!("Integer overflow in format string for {}", self.name))
    }

    /// A number that does not start with 0, or 0 if there is none.
    fn digits(&mut self) -> Result<usize, O::Error> {
        let mut value = 0usize;
        while self.peek().is_ascii_digit() && (value > 0 || self.peek() != b'0') {
            value = value.saturating_mul(10).saturating_add((self.bump() - b'0') as usize);
            if value > usize::MAX / 4 {
                return Err(self.overflow());
            }
        }
        Ok(value)
    }

    /// The index of argument number `position`, or of the next one for 0; `None` if it is missing.
    #[inline(always)]
    fn argument(&mut self, position: usize) -> Result<Option<usize>, O::Error> {
        let index = if position == 0 {
            self.next += 1;
            self.next - 1
        } else {
            self.check_redundant = false;
            position - 1
        };
        if index < self.operands.count() {
            return Ok(Some(index));
        }
        self.lacks_argument = true;
        Ok(None)
    }

    fn number(&mut self, index: Option<usize>) -> Result<Number, O::Error> {
        index.map_or(Ok(Number::Int(0)), |index| self.operands.number(index))
    }

    #[inline(always)]
    fn whole(&mut self, index: Option<usize>) -> Result<Number, O::Error> {
        if let Some(index) = index { self.operands.integer(index) } else { Ok(Number::Int(0)) }
    }

    /// What may follow `*`: a position with its `$`. `None` if the `$` is lacking.
    fn star_position(&mut self) -> Result<Option<usize>, O::Error> {
        let position = self.digits()?;
        Ok((position == 0 || self.bump() == b'$').then_some(position))
    }

    fn star_value(&mut self, position: usize) -> Result<i64, O::Error> {
        let index = self.argument(position)?;
        let number = self.number(index)?;
        if number.clamped().unsigned_abs() > u64::MAX / 4 {
            Err(self.overflow())
        } else {
            Ok(number.to_unsigned() as i64)
        }
    }

    /// The usual directive, up to its conversion: one flag, and a width and a precision of two digits, each optional.
    #[inline(always)]
    fn plain_field(&mut self) -> Option<Field> {
        fn number(text: &[u8]) -> (usize, &[u8]) {
            match text {
                [tens @ b'1'..=b'9', units @ b'0'..=b'9', rest @ ..] => {
                    (((tens - b'0') * 10 + (units - b'0')).into(), rest)
                }
                [units @ b'1'..=b'9', rest @ ..] => ((units - b'0').into(), rest),
                _ => (0, text),
            }
        }
        let (mut field, mut rest) = (Field::default(), self.rest);
        if let [flag @ (b'0' | b'-'), tail @ ..] = rest {
            (field.zeros, field.left, rest) = (*flag == b'0', *flag == b'-', tail);
        }
        (field.width, rest) = number(rest);
        if let [b'.', tail @ ..] = rest {
            let (precision, tail) = if let [b'0', tail @ ..] = tail { (0, tail) } else { number(tail) };
            (field.precision, rest) = (Some(precision), tail);
        }
        let [conversion @ (b'c'..=b'g' | b's' | b'u' | b'x' | b'X'), rest @ ..] = rest else { return None };
        (field.conversion, self.rest) = (*conversion, rest);
        Some(field)
    }

    /// Formats the directive after a `%`; false if it is not one.
    #[inline(always)]
    fn directive(&mut self) -> Result<bool, O::Error> {
        match self.plain_field() {
            Some(field) => self.convert(&field, 0, None),
            None => self.any_directive(),
        }
    }

    #[inline(never)]
    fn any_directive(&mut self) -> Result<bool, O::Error> {
        let mut field = Field { width: self.digits()?, ..Field::default() };
        let position = if field.width > 0 && self.eat(b'$') { std::mem::take(&mut field.width) } else { 0 };
        let mut joiner = None;
        if field.width == 0 && !self.flags_and_width(&mut field, &mut joiner)? {
            return Ok(false);
        }
        if self.eat(b'.') {
            field.precision = if self.eat(b'*') {
                let Some(position) = self.star_position()? else { return Ok(false) };
                usize::try_from(self.star_value(position)?).ok()
            } else {
                while self.eat(b'0') {}
                Some(self.digits()?)
            };
        }
        if matches!(self.peek(), b'h' | b'l' | b'q' | b'L' | b'V' | b'z' | b't' | b'j') {
            field.size = match self.bump() {
                b'h' if self.eat(b'h') => b'c',
                b'l' if self.eat(b'l') => b'q',
                size => size,
            };
        }
        field.conversion = self.bump();
        self.convert(&field, position, joiner.as_ref())
    }

    /// Formats argument number `position`, or the next for 0; false if there is no such conversion.
    #[inline(always)]
    fn convert(&mut self, field: &Field, position: usize, joiner: Option<&Output>) -> Result<bool, O::Error> {
        match (field.conversion, joiner) {
            (b'd' | b'i' | b'u' | b'o' | b'x' | b'X' | b'b' | b'B' | b'D' | b'U' | b'O', joiner) => {
                let index = self.argument(position)?;
                self.reserve(field)?;
                match joiner {
                    Some(joiner) => self.vector(*field, index, joiner)?,
                    None => match self.whole(index)? {
                        Number::Float(value) if !value.is_finite() => self.non_finite(field, value),
                        number => self.integer(field, number.to_unsigned()),
                    },
                }
            }
            (_, Some(_)) => return Ok(false),
            (b's', _) => {
                let index = self.argument(position)?;
                self.output.reserve(field.width, self.operands)?;
                let (bytes, utf8) =
                    if let Some(index) = index { self.operands.text(index)? } else { (&b""[..], false) };
                string(self.output, field, bytes, utf8);
            }
            (b'%', _) => {
                self.check_redundant &= position == 0;
                self.reserve(field)?;
                string(self.output, field, b"%", BYTES);
            }
            (b'c', _) => self.character(field, position)?,
            (b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'a' | b'A', _)
                if !matches!(field.size, b'c' | b'h' | b'z' | b't' | b'j') =>
            {
                let index = self.argument(position)?;
                let value = index.map_or(Ok(0.0), |index| self.operands.float(index))?;
                if field.width.max(field.precision.unwrap_or(0)) > i32::MAX as usize - 400 {
                    return Err(self.operands.error("Numeric format result too large".into()));
                }
                self.reserve(field)?;
                if value.is_finite() { self.float(field, value) } else { self.non_finite(field, value) }
            }
            (b'p', _) => {
                let address = self.argument(position)?.map_or(0, |index| self.operands.address(index));
                self.reserve(field)?;
                self.integer(&Field { conversion: b'x', ..*field }, address as u64);
            }
            (b'n', _) => self.store_count(position)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    #[cold]
    fn store_count(&mut self, position: usize) -> Result<(), O::Error> {
        let is_there = position.checked_sub(1).unwrap_or(self.next) < self.operands.count();
        let Some(index) = (if is_there { self.argument(position)? } else { None }) else {
            return Err(self.operands.error(format!("Missing argument for %n in {}", self.name)));
        };
        let Output { bytes, utf8 } = &*self.output;
        self.operands.store(index, if *utf8 { utf8::count(bytes) } else { bytes.len() })
    }

    fn flags_and_width(&mut self, field: &mut Field, joiner: &mut Option<Output>) -> Result<bool, O::Error> {
        loop {
            match self.peek() {
                b'-' => field.left = true,
                b'0' => field.zeros = true,
                b'#' => field.alternate = true,
                b'+' => field.plus = Some(b'+'),
                b' ' => field.plus = field.plus.or(Some(b' ')),
                _ => break,
            }
            self.bump();
        }
        loop {
            let star = self.eat(b'*');
            let Some(position) = (if star { self.star_position()? } else { Some(0) }) else { return Ok(false) };
            if self.eat(b'v') {
                let mut text = Output::default();
                if joiner.is_some() {
                    return Ok(false);
                } else if !star {
                    text.append(b".", BYTES);
                } else if let Some(index) = self.argument(position)? {
                    let (bytes, utf8) = self.operands.text(index)?;
                    text.append(bytes, utf8);
                }
                *joiner = Some(text);
            } else if star {
                let width = self.star_value(position)?;
                field.left |= width < 0;
                field.width = width.unsigned_abs() as usize;
                return Ok(true);
            } else {
                while self.eat(b'0') {
                    field.zeros = true;
                }
                field.width = self.digits()?;
                return Ok(true);
            }
        }
    }

    #[inline]
    fn reserve(&mut self, field: &Field) -> Result<(), O::Error> {
        self.output.reserve(field.width + field.precision.unwrap_or(0), self.operands)
    }

    fn character(&mut self, field: &Field, position: usize) -> Result<(), O::Error> {
        let index = self.argument(position)?;
        let number = self.whole(index)?;
        if let Some(name) = number.non_finite_name() {
            return Err(self.operands.error(format!("Cannot printf {name} with 'c'")));
        }
        let code = number.to_unsigned();
        if code > i64::MAX as u64 {
            return Err(self.operands.error(utf8::too_large(code)));
        }
        self.reserve(field)?;
        if let Ok(byte) = u8::try_from(code) {
            string(self.output, field, &[byte], BYTES);
        } else {
            utf8::with_encoded(code, |bytes| string(self.output, field, bytes, UTF8));
        }
        Ok(())
    }

    fn vector(&mut self, mut field: Field, index: Option<usize>, joiner: &Output) -> Result<(), O::Error> {
        let Some(index) = index else { return Ok(()) };
        let (bytes, utf8) = self.operands.vector(index)?;
        let (mut rest, mut parts, mut faults) = (bytes, Vec::with_capacity(bytes.len()), Vec::new());
        while let Some(&first) = rest.first() {
            let (part, length) = if utf8 { utf8::decode(rest) } else { Some((first.into(), 1)) }.unwrap_or_else(|| {
                let (length, found) = keshi_text::malformed::describe(rest);
                faults.extend(found);
                (0xFFFD, length)
            });
            parts.push(part);
            rest = &rest[length..];
        }
        for fault in faults {
            self.operands.warn(Complaint::Malformed, format!("{fault} in {}", self.name))?;
        }
        field.size = 0;
        for (at, part) in parts.into_iter().enumerate() {
            if at > 0 {
                self.output.append(&joiner.bytes, joiner.utf8);
                field.plus = None;
            }
            self.reserve(&field)?;
            self.integer(&field, part);
        }
        Ok(())
    }

    fn integer(&mut self, field: &Field, bits: u64) {
        let unused = match field.size {
            _ if matches!(field.conversion, b'D' | b'U' | b'O') => 0,
            b'c' => 56,
            b'h' => 48,
            _ => 0,
        };
        let (mut value, mut sign) = (bits << unused >> unused, None);
        if matches!(field.conversion, b'd' | b'i' | b'D') {
            let signed = (bits << unused) as i64 >> unused;
            (value, sign) = (signed.unsigned_abs(), if signed < 0 { Some(b'-') } else { field.plus });
        }
        let digit_bits = match field.conversion {
            b'x' | b'X' => 4,
            b'o' | b'O' => 3,
            b'b' | b'B' => 1,
            _ => 0,
        };
        let (mut decimal, mut other) = (itoa::Buffer::new(), [0; 64]);
        let digits = if value == 0 && field.precision == Some(0) {
            // C prints no digits here.
            b""
        } else if digit_bits == 0 {
            decimal.format(value).as_bytes()
        } else {
            let symbols = if field.conversion == b'X' { b"0123456789ABCDEF" } else { b"0123456789abcdef" };
            let (mut start, mut rest) = (other.len(), value);
            while rest > 0 || start == other.len() {
                start -= 1;
                (other[start], rest) = (symbols[rest as usize & ((1 << digit_bits) - 1) & 15], rest >> digit_bits);
            }
            &other[start..]
        };
        let has_prefix = field.alternate && value != 0 && matches!(digit_bits, 1 | 4);
        let mut zeros = usize::from(field.alternate && digit_bits == 3 && digits != b"0");
        zeros = zeros.max(field.precision.unwrap_or(0).saturating_sub(digits.len()));
        let length = usize::from(sign.is_some()) + 2 * usize::from(has_prefix) + zeros + digits.len();
        let (gap, output) = (field.width.saturating_sub(length), &mut self.output.bytes);
        match field {
            Field { left: true, .. } => {}
            Field { zeros: true, precision: None, .. } => zeros += gap,
            _ => buffer::fill(output, b' ', gap),
        }
        if let Some(sign) = sign {
            output.push(sign);
        } else if has_prefix {
            buffer::append_part(output, [b'0', field.conversion], 2);
        }
        buffer::fill(output, b'0', zeros);
        buffer::append(output, digits);
        if field.left {
            buffer::fill(output, b' ', gap);
        }
    }

    fn float(&mut self, field: &Field, value: f64) {
        let point = self.operands.decimal_point();
        if point.as_ref().is_some_and(|point| point.is_utf8()) {
            self.output.upgrade();
        }
        let output = &mut self.output.bytes;
        let start = output.len();
        if let Some(sign) = if value.is_sign_negative() { Some(b'-') } else { field.plus } {
            output.push(sign);
        }
        let (value, precision, mut digits_start) = (value.abs(), field.precision.unwrap_or(6), output.len());
        match field.conversion.to_ascii_lowercase() {
            b'e' => float::scientific(value, precision, field.alternate, output),
            b'g' => float::general(value, precision, field.alternate, output),
            b'f' => {
                float::fixed(value, precision, output);
                if field.alternate && precision == 0 {
                    output.push(b'.');
                }
            }
            _ => {
                output.extend_from_slice(b"0x");
                digits_start += 2;
                float::hexadecimal(value, field.precision, field.alternate, output);
            }
        }
        if field.conversion.is_ascii_uppercase() {
            output[start..].make_ascii_uppercase();
        }
        pad(output, field, start, digits_start);
        if let Some(point) = point
            && let Some(at) = output[start..].iter().position(|&byte| byte == b'.')
        {
            output.splice(start + at..=start + at, point.bytes().iter().copied());
        }
    }

    fn non_finite(&mut self, field: &Field, value: f64) {
        let name = match Number::Float(value).non_finite_name() {
            Some("Inf") if field.plus.is_some() => "+Inf",
            name => name.unwrap_or_default(),
        };
        string(self.output, &Field { precision: None, ..*field }, name.as_bytes(), BYTES);
    }
}

#[inline(always)]
fn string(output: &mut Output, field: &Field, mut bytes: &[u8], utf8: bool) {
    if let Some(precision) = field.precision {
        bytes = &bytes[..if utf8 { utf8::offset(bytes, precision) } else { precision.min(bytes.len()) }];
    }
    let may_be_narrow = utf8 && bytes.len() / utf8::LONGEST < field.width;
    let gap = field.width.saturating_sub(if may_be_narrow { utf8::count(bytes) } else { bytes.len() });
    if !field.left {
        output.fill(if field.zeros { b'0' } else { b' ' }, gap);
    }
    output.append(bytes, utf8);
    if field.left {
        output.fill(b' ', gap);
    }
}

/// Widens the number at `start`. Zeros go after its sign and prefix.
#[inline]
fn pad(output: &mut Vec<u8>, field: &Field, start: usize, digits_start: usize) {
    let gap = field.width.saturating_sub(output.len() - start);
    match field {
        Field { left: true, .. } => buffer::fill(output, b' ', gap),
        Field { zeros: true, .. } => insert(output, digits_start, b'0', gap),
        _ => insert(output, start, b' ', gap),
    }
}

/// Puts `count` copies of a byte before offset `at`.
#[inline]
pub fn insert(output: &mut Vec<u8>, at: usize, byte: u8, count: usize) {
    if count > 0 {
        let end = output.len();
        buffer::fill(output, byte, count);
        output.copy_within(at..end, at + count);
        output[at..at + count].fill(byte);
    }
}

#[cfg(test)]
mod tests {
    use crate::operands::{Output, fixture::Words};

    fn sprintf(format: &str, arguments: &[&str]) -> String {
        let (mut words, mut output) = (Words(arguments, Vec::new()), Output::default());
        super::format(format.as_bytes(), false, &mut words, "sprintf", &mut output).unwrap();
        String::from_utf8(output.bytes).unwrap() + &words.1.concat()
    }

    #[test]
    fn integers() {
        assert_eq!(sprintf("%05d|%-4x|%#o|%#.4b|%+.0d", &["-42", "255", "8", "2", "0"]), "-0042|ff  |010|0b0010|+");
        assert_eq!(sprintf("%hhd|%u|%v02x|%4d", &["257", "-1", "1.", "inf"]), "1|18446744073709551615|31.2e| Inf");
    }

    #[test]
    fn floats() {
        assert_eq!(sprintf("%.0f %.0f %.2f %08.3f", &["0.5", "1.5", "2.675", "-0.01"]), "0 2 2.67 -000.010");
        assert_eq!(
            sprintf("%g %g %#g %G %.1e", &["1e5", "999999.5", "1", "1e-5", "0"]),
            "100000 1e+06 1.00000 1E-05 0.0e+00"
        );
        assert_eq!(
            sprintf("%a %.1a %a %A", &["1.5", "1.999999", "5e-324", "255"]),
            "0x1.8p+0 0x2.0p+0 0x1p-1074 0X1.FEP+7"
        );
    }

    #[test]
    fn strings_count_characters() {
        assert_eq!(sprintf("%2$*1$.2s|%3$c", &["4", "é€x", "233"]), "  é€|é");
    }

    #[test]
    fn complaints() {
        assert_eq!(sprintf("%y|", &["1"]), "%y|Invalid conversion in sprintf: \"%y\"");
        assert_eq!(sprintf("%d|", &[]), "0|Missing argument in sprintf");
        assert_eq!(sprintf("|", &["1"]), "|Redundant argument in sprintf");
    }
}
