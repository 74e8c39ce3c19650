//! Numeric literals and v-strings. See perldata, "Scalar value constructors".

use super::*;
use crate::host::Literal;
use keshi_text::numeral;

impl Parser<'_> {
    pub(super) fn number(&mut self, mark: Mark) -> Parse {
        let start = self.input.position;
        let (value, overload, key) = match (self.at(0), self.at(1).to_ascii_lowercase()) {
            (b'0', b'x') => (self.power_of_two_number(4, 2), hint::OVERLOAD_BINARY, "binary"),
            (b'0', b'b') => (self.power_of_two_number(1, 2), hint::OVERLOAD_BINARY, "binary"),
            (b'0', b'o') if self.at(2).is_ascii_digit() || self.at(2) == b'_' => {
                (self.power_of_two_number(3, 2), hint::OVERLOAD_BINARY, "binary")
            }
            (b'0', b'0'..=b'9' | b'_') => (self.power_of_two_number(3, 1), hint::OVERLOAD_BINARY, "binary"),
            _ => match self.decimal_number() {
                Some((value, true)) => (value, hint::OVERLOAD_FLOAT, "float"),
                Some((value, false)) => (value, hint::OVERLOAD_INTEGER, "integer"),
                None => return Ok(self.version_string(mark)),
            },
        };
        self.finish_token(TokenKind::Number, start);
        let kind = match value {
            Literal::Integer(value) => Kind::Integer(value),
            Literal::Unsigned(value) => Kind::Unsigned(value),
            Literal::Float(value) => Kind::Float(value),
            Literal::String(ref text) => Kind::String(text.clone()),
        };
        if self.has_hint(overload) {
            let source = self.input.bytes[start..self.input.position].to_vec();
            if let Some(constant) = self.overloaded(key, source, value, None, mark)? {
                return Ok(self.node(Kind::Constant(constant), mark));
            }
        }
        Ok(self.node(kind, mark))
    }

    fn digits_end(&self, from: usize) -> usize {
        self.run_end(from, |byte| byte.is_ascii_digit() || byte == b'_')
    }

    /// The value, and whether it was written as a float. `None` if it is a v-string.
    fn decimal_number(&mut self) -> Option<(Literal, bool)> {
        let start = self.input.position;
        let whole = self.digits_end(start);
        let mut end = whole;
        if self.byte(end) == b'.' && self.byte(end + 1) != b'.' {
            end = self.digits_end(end + 1);
            if self.byte(end) == b'.' && self.byte(end + 1).is_ascii_digit() && whole > start {
                return None;
            }
        }
        if self.byte(end).eq_ignore_ascii_case(&b'e') {
            let sign = self.run_end(end + 1, |byte| byte == b'_');
            let digits = sign + usize::from(matches!(self.byte(sign), b'+' | b'-'));
            if self.byte(self.run_end(digits, |byte| byte == b'_')).is_ascii_digit() {
                end = self.digits_end(digits);
            }
        }
        self.input.position = end;
        let mut text = String::from_utf8_lossy(&self.input.bytes[start..end]);
        let has_underscores = text.contains('_');
        if has_underscores {
            text = text.replace('_', "").into();
        }
        let value = match text.parse::<u64>() {
            Ok(value) => unsigned(value),
            Err(_) => Literal::Float(text.parse().unwrap_or(0.0)),
        };
        if has_underscores {
            self.check_underscores(start, end, u8::is_ascii_digit);
        }
        Some((value, end > whole))
    }

    fn check_underscores(&mut self, start: usize, end: usize, is_digit: fn(&u8) -> bool) {
        for position in start..end {
            let is_after_digit =
                position > start && (is_digit(&self.byte(position - 1)) || self.byte(position - 1) == b'_');
            if self.byte(position) == b'_' && !(is_after_digit && is_digit(&self.byte(position + 1))) {
                self.warn(Category::Syntax, "Misplaced _ in number");
            }
        }
    }

    /// Reads a binary, octal or hexadecimal number, with this many bits to a digit.
    fn power_of_two_number(&mut self, bits: u32, prefix: usize) -> Literal {
        let (radix, start) = (1u32 << bits, self.input.position + prefix);
        let (base, limit) = match bits {
            1 => ("binary", "Binary number > 0b11111111111111111111111111111111"),
            3 => ("octal", "Octal number > 037777777777"),
            _ => ("hexadecimal", "Hexadecimal number > 0xffffffff"),
        };
        let is_digit = |byte: u8| byte == b'_' || char::from(byte).is_digit(radix.max(10));
        let end = self.run_end(start, is_digit);
        self.input.position = end;
        let digits = |parser: &Self, from: usize, to: usize| -> Vec<u32> {
            parser.input.bytes[from..to].iter().filter_map(|&byte| char::from(byte).to_digit(16)).collect()
        };
        let whole = digits(self, start, end);
        if let Some(digit) = whole.iter().find(|&&digit| digit >= radix) {
            self.error_with(&format!("Illegal {base} digit '{digit}'"), "at end of line");
        }
        self.check_underscores(start - usize::from(prefix == 1), end, u8::is_ascii_hexdigit);
        let accumulate = |sum: f64, &digit: &u32| sum * f64::from(radix) + f64::from(digit);
        let fraction_end = if self.byte(end) == b'.' { self.run_end(end + 1, is_digit) } else { end };
        let exponent = fraction_end + 1 + usize::from(matches!(self.byte(fraction_end + 1), b'+' | b'-'));
        if self.byte(fraction_end).eq_ignore_ascii_case(&b'p')
            && self.byte(exponent).is_ascii_digit()
            && !(whole.is_empty() && prefix == 2 && fraction_end <= end + 1)
            && digits(self, end, fraction_end).iter().all(|&digit| digit < radix)
        {
            self.input.position = self.digits_end(exponent);
            let text =
                String::from_utf8_lossy(&self.input.bytes[fraction_end + 1..self.input.position]).replace('_', "");
            let fraction = digits(self, end, fraction_end);
            let power = text.parse::<f64>().unwrap_or(0.0) - f64::from(bits) * fraction.len() as f64;
            if mantissa_bits(&whole, &fraction, bits) > f64::MANTISSA_DIGITS {
                self.warn(Category::Overflow, "Hexadecimal float: mantissa overflow");
            }
            match text.parse::<i64>() {
                Ok(1024..) => self.warn(Category::Overflow, "Hexadecimal float: exponent overflow"),
                Ok(..-1022) => self.warn(Category::Overflow, "Hexadecimal float: exponent underflow"),
                _ => {}
            }
            // Two steps, so that a subnormal result does not underflow on the way.
            let half = (power / 2.0).trunc();
            return Literal::Float(
                whole.iter().chain(&fraction).fold(0.0, accumulate) * half.exp2() * (power - half).exp2(),
            );
        }
        if whole.is_empty() && prefix == 2 {
            let shown = (end + 1).min(self.input.bytes.len());
            self.error_before(&format!("No digits found for {base} literal"), shown);
        }
        let exact = numeral::whole(whole.iter().copied(), radix);
        if exact.is_none() {
            self.warn_by_default(Category::Overflow, &format!("Integer overflow in {base} number"));
        }
        if exact.is_none_or(|value| value > u32::MAX.into()) {
            self.warn(Category::Portable, &format!("{limit} non-portable"));
        }
        exact.map_or_else(|| Literal::Float(whole.iter().fold(0.0, accumulate)), unsigned)
    }

    /// The end of digits and dots, perhaps after a `v`.
    pub(super) fn version_end(&self) -> usize {
        let mut end = self.digits_end(self.input.position + usize::from(self.at(0) == b'v'));
        while self.byte(end) == b'.' && self.byte(end + 1).is_ascii_digit() {
            end = self.digits_end(end + 1);
        }
        end
    }

    pub(super) fn version_string(&mut self, mark: Mark) -> NodeId {
        let written = self.take_version();
        let mut text = Text::default();
        for part in written.trim_start_matches('v').split('.') {
            let character = part.replace('_', "").parse().unwrap_or(0);
            if character > 0x7f {
                text.upgrade();
            }
            text.push(character);
        }
        self.node(Kind::Version(Box::new(text), written), mark)
    }

    pub(super) fn take_version(&mut self) -> Name {
        let (start, end) = (self.input.position, self.version_end());
        self.take_to(TokenKind::Number, end);
        String::from_utf8_lossy(&self.input.bytes[start..end]).into()
    }

    pub(super) fn is_at_version(&mut self) -> bool {
        let end = if self.peek() == b'v' { 1 } else { 0 };
        self.at(end).is_ascii_digit() && !self.starts_name(self.version_end())
    }
}

/// How many bits a float is written with. Zeros count, but for those in front and those that end the digit in which a
/// double runs out.
fn mantissa_bits(whole: &[u32], fraction: &[u32], bits: u32) -> u32 {
    let significant = &whole[whole.iter().take_while(|digit| **digit == 0).count()..];
    let leading = significant.first().map_or(0, |first| first.ilog2() + 1 + bits * (significant.len() as u32 - 1));
    fraction.iter().fold(leading, |width, &digit| match width < f64::MANTISSA_DIGITS && digit != 0 {
        true if width + bits >= f64::MANTISSA_DIGITS => width + bits - digit.trailing_zeros(),
        _ => width + bits,
    })
}

fn unsigned(value: u64) -> Literal {
    i64::try_from(value).map_or(Literal::Unsigned(value), Literal::Integer)
}
