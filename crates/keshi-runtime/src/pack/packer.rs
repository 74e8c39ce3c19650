//! `pack`.
//!
//! Once the result is UTF-8, the template is in one of two modes. In character mode (`C0`) each
//! packed byte becomes a character; in byte mode (`U0`) it goes straight into the encoding.

use super::template::{Count, Layout, Symbol, Template};
use crate::Number;
use crate::operands::{Complaint, Operands, Output};
use keshi_text::utf8;

pub fn pack<O: Operands>(template: &[u8], operands: &mut O) -> Result<Output, O::Error> {
    let mut template = Template::new(template, "pack");
    let output = Output { bytes: Vec::new(), utf8: template.peek() == Some(b'U') };
    let mut packer = Packer { operands, next: 0, length: None, output, characters: false, group_starts: Vec::new() };
    packer.run(template)?;
    let Packer { output, operands, .. } = packer;
    let mut rest = if output.utf8 { &output.bytes[..] } else { b"" };
    while let Some((_, length)) = utf8::decode(rest) {
        rest = &rest[length..];
    }
    if rest.is_empty() {
        return Ok(output);
    }
    for fault in keshi_text::malformed::describe(rest).1 {
        operands.warn(Complaint::Malformed, fault + " in pack")?;
    }
    Err(operands.error("Malformed UTF-8 character (fatal)".into()))
}

struct Packer<'a, O> {
    operands: &'a mut O,
    next: usize,
    /// The count before a `/`, which stands in for the next argument.
    length: Option<usize>,
    output: Output,
    characters: bool,
    group_starts: Vec<usize>,
}

impl<O: Operands> Packer<'_, O> {
    fn run(&mut self, mut template: Template) -> Result<(), O::Error> {
        let mut pending = None;
        while let Some(symbol) = pending.take().map_or_else(|| template.next(self.operands), |next| Ok(Some(next)))? {
            if symbol.is_length {
                let counted = template.next(self.operands)?;
                let mut counted = counted.ok_or_else(|| self.fail("Code missing after '/' in pack"))?;
                let length = self.length_of(&counted)?;
                counted.count = Count::Given(length);
                (pending, self.length) = (Some(counted), Some(length));
            }
            self.symbol(&symbol, &template)?;
            self.length = None;
        }
        Ok(())
    }

    fn length_of(&mut self, symbol: &Symbol) -> Result<usize, O::Error> {
        Ok(match (symbol.code, symbol.count) {
            (b'a' | b'A' | b'Z', Count::Given(count)) => count,
            (b'a' | b'A' | b'Z', _) => {
                let (bytes, utf8) = if self.left() > 0 { self.operands.text(self.next)? } else { (&b""[..], false) };
                (if utf8 { utf8::count(bytes) } else { bytes.len() }) + (symbol.code == b'Z') as usize
            }
            (_, Count::Given(count)) => count.min(self.left()),
            _ => self.left(),
        })
    }

    fn left(&self) -> usize {
        self.operands.count() - self.next
    }

    #[cold]
    fn fail(&mut self, message: &str) -> O::Error {
        self.operands.error(message.into())
    }

    #[cold]
    fn wrapped(&mut self, what: &str, code: u8) -> Result<(), O::Error> {
        let category = if what == "Character" { Complaint::Pack } else { Complaint::Utf8 };
        self.operands.warn(category, format!("{what} in '{}' format wrapped in pack", code as char))
    }

    fn take(&mut self) -> Option<usize> {
        (self.left() > 0).then(|| {
            self.next += 1;
            self.next - 1
        })
    }

    #[inline]
    fn number(&mut self) -> Result<Number, O::Error> {
        if let Some(length) = self.length {
            return Ok(Number::Unsigned(length as u64));
        }
        self.take().map_or(Ok(Number::Int(0)), |index| self.operands.number(index))
    }

    #[inline]
    fn integer(&mut self, code: u8) -> Result<u64, O::Error> {
        let number = match self.length {
            Some(length) => Number::Unsigned(length as u64),
            None => self.take().map_or(Ok(Number::Int(0)), |index| self.operands.integer(index))?,
        };
        match number.non_finite_name() {
            None => Ok(number.to_unsigned()),
            Some(name) => Err(self.fail(&format!("Cannot pack {name} with '{}'", code as char))),
        }
    }

    fn text(&mut self) -> Result<Output, O::Error> {
        if let Some(length) = self.length {
            return Ok(Output { bytes: length.to_string().into(), utf8: false });
        }
        let Some(index) = self.take() else { return Ok(Output::default()) };
        self.operands.text(index).map(|(bytes, utf8)| Output { bytes: bytes.to_vec(), utf8 })
    }

    /// The low bytes of the first `limit` characters, and whether any was wider.
    fn narrow(text: Output, limit: usize) -> (Vec<u8>, bool) {
        if !text.utf8 {
            return (text.bytes, false);
        }
        let characters = || utf8::characters(&text.bytes).take(limit);
        (characters().map(|code| code as u8).collect(), characters().any(|code| code > 255))
    }

    #[inline]
    fn push(&mut self, bytes: &[u8]) {
        if self.characters {
            utf8::append_upgraded(bytes, &mut self.output.bytes);
        } else {
            self.output.bytes.extend_from_slice(bytes);
        }
    }

    fn fill(&mut self, byte: u8, count: usize) -> Result<(), O::Error> {
        self.output.reserve(count, self.operands)?;
        self.output.fill(byte, count);
        Ok(())
    }

    fn upgrade(&mut self) {
        if !self.output.utf8 {
            for start in &mut self.group_starts {
                *start += self.output.bytes.iter().take(*start).filter(|byte| !byte.is_ascii()).count();
            }
            self.output.upgrade();
        }
    }

    fn symbol<'t>(&mut self, symbol: &Symbol<'t>, template: &Template<'t>) -> Result<(), O::Error> {
        let code = symbol.code;
        let count = symbol.count_or(if matches!(code, b'@' | b'X' | b'x' | b'u') { 0 } else { self.left() });
        match code {
            b'C' if count == 0 => self.characters = self.output.utf8,
            b'U' if count == 0 => {
                self.upgrade();
                self.characters = false;
            }
            b'a' | b'A' | b'Z' => self.string(symbol)?,
            b'b' | b'B' | b'h' | b'H' => self.digits(symbol)?,
            b'U' | b'W' | b'w' => {
                self.output.reserve(count, self.operands)?;
                for _ in 0..count {
                    if code == b'w' { self.compressed()? } else { self.character(code)? }
                }
            }
            b'u' => self.uuencode(count)?,
            b'(' => {
                let mut characters = self.characters;
                for _ in 0..count {
                    let was_utf8 = self.output.utf8;
                    self.group_starts.push(self.output.bytes.len());
                    self.run(template.inside(symbol))?;
                    self.group_starts.pop();
                    characters |= self.output.utf8 && !was_utf8;
                    self.characters = characters;
                    if symbol.count == Count::Star && self.left() == 0 {
                        break;
                    }
                }
            }
            b'x' | b'X' | b'@' | b'.' => self.position(symbol, count)?,
            b'%' => return Err(self.fail("'%' may not be used in pack")),
            _ => {
                let layout = symbol.layout().ok_or_else(|| template.invalid_type(self.operands, code))?;
                let count = if code == b'P' { 1 } else { count };
                self.output.reserve(count.saturating_mul(layout.size), self.operands)?;
                for _ in 0..count {
                    self.fixed(code, layout)?;
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn fixed(&mut self, code: u8, layout: Layout) -> Result<(), O::Error> {
        let bits = match code {
            b'f' => (self.number()?.to_float() as f32).to_bits() as u128,
            b'd' | b'F' => self.number()?.to_float().to_bits() as u128,
            b'D' => super::to_extended(self.number()?.to_float()),
            b'p' | b'P' => self.take().map_or(Ok(0), |index| self.operands.text_address(index))? as u128,
            _ => self.integer(code)? as u128,
        };
        if code == b'C' && bits > 255 || code == b'c' && i8::try_from(bits as i64).is_err() {
            self.wrapped("Character", code)?;
        }
        if layout.big_endian {
            self.push(&bits.to_be_bytes()[16 - layout.size..]);
        } else {
            self.push(&bits.to_le_bytes()[..layout.size]);
        }
        Ok(())
    }

    fn character(&mut self, code: u8) -> Result<(), O::Error> {
        let value = self.integer(code)?;
        if value > i64::MAX as u64 {
            return Err(self.fail(&utf8::too_large(value)));
        }
        if code == b'W' && value > 255 && !self.output.utf8 {
            self.upgrade();
            self.characters = true;
        }
        match (code, self.characters) {
            (b'W', true) | (b'U', false) => utf8::encode(value, &mut self.output.bytes),
            (b'W', _) => {
                if value > 255 {
                    self.wrapped("Character", code)?;
                }
                self.push(&[value as u8]);
            }
            _ => {
                let mut bytes = Vec::new();
                utf8::encode(value, &mut bytes);
                self.push(&bytes);
            }
        }
        Ok(())
    }

    fn string(&mut self, symbol: &Symbol) -> Result<(), O::Error> {
        let text = self.text()?;
        let length = if text.utf8 { utf8::count(&text.bytes) } else { text.bytes.len() };
        let terminator = (symbol.code == b'Z') as usize;
        let width = symbol.count_or(length + terminator);
        let kept = length.min(width.saturating_sub(terminator));
        if text.utf8 && !self.output.utf8 {
            self.upgrade();
            self.characters = true;
        }
        if text.utf8 && self.characters {
            self.output.bytes.extend_from_slice(&text.bytes[..utf8::offset(&text.bytes, kept)]);
        } else {
            let (bytes, wide) = Self::narrow(text, kept);
            if wide {
                self.wrapped("Character(s)", symbol.code)?;
            }
            self.push(&bytes[..kept.min(bytes.len())]);
        }
        self.fill(if symbol.code == b'A' { b' ' } else { 0 }, width - kept)
    }

    /// Bit strings and hexadecimal strings.
    fn digits(&mut self, symbol: &Symbol) -> Result<(), O::Error> {
        let (digits, _) = Self::narrow(self.text()?, usize::MAX);
        let count = symbol.count_or(digits.len());
        let bits = if symbol.code | 0x20 == b'b' { 1 } else { 4 };
        let digits = &digits[..count.min(digits.len())];
        for chunk in digits.chunks(8 / bits) {
            let byte = chunk.iter().enumerate().fold(0, |byte, (at, &digit)| {
                let value = if bits == 4 && digit.is_ascii_alphabetic() { digit + 9 } else { digit };
                let shift = if symbol.code.is_ascii_uppercase() { 8 - bits * (at + 1) } else { bits * at };
                byte | (value & ((1 << bits) - 1)) << shift
            });
            self.push(&[byte]);
        }
        self.fill(0, count.div_ceil(8 / bits) - digits.len().div_ceil(8 / bits))
    }

    /// A BER integer: base 128, high digit first, with the top bit set on all but the last.
    fn compressed(&mut self) -> Result<(), O::Error> {
        let index = self.next;
        let number = self.number()?;
        if let Some(name) = number.non_finite_name() {
            return Err(self.fail(&format!("Cannot compress {name} in pack")));
        }
        if number.to_float() < 0.0 {
            return Err(self.fail("Cannot compress negative numbers in pack"));
        }
        let mut decimal = match number {
            Number::Float(value) if value >= u64::MAX as f64 && !self.operands.is_text(index) => {
                format!("{value:.0}").into()
            }
            Number::Float(value) if value >= u64::MAX as f64 => match self.operands.text(index)?.0.trim_ascii() {
                digits if digits.iter().all(u8::is_ascii_digit) => digits.to_vec(),
                _ => return Err(self.fail("Can only compress unsigned integers in pack")),
            },
            _ => number.to_unsigned().to_string().into(),
        };
        let mut bytes = Vec::new();
        while bytes.is_empty() || decimal.iter().any(|&digit| digit != b'0') {
            let remainder = decimal.iter_mut().fold(0, |carry, digit| {
                let value = carry * 10 + (*digit - b'0') as u32;
                *digit = b'0' + (value / 128) as u8;
                value % 128
            });
            bytes.push(remainder as u8 | if bytes.is_empty() { 0 } else { 0x80 });
        }
        bytes.reverse();
        self.push(&bytes);
        Ok(())
    }

    fn uuencode(&mut self, count: usize) -> Result<(), O::Error> {
        let width = if count <= 2 { 45 } else { count / 3 * 3 };
        if width > 63 {
            self.operands.warn(Complaint::Pack, "Field too wide in 'u' format in pack".into())?;
        }
        let (bytes, wide) = Self::narrow(self.text()?, usize::MAX);
        if wide {
            self.wrapped("Character(s)", b'u')?;
        }
        let letter = |value: u32| if value & 63 == 0 { b'`' } else { 32 + (value & 63) as u8 };
        for line in bytes.chunks(width.min(63)) {
            self.output.bytes.push(letter(line.len() as u32));
            for triple in line.chunks(3) {
                let bits = (0..3).fold(0, |bits, at| bits << 8 | triple.get(at).map_or(0, |&byte| byte as u32));
                self.output.bytes.extend([18, 12, 6, 0].map(|shift| letter(bits >> shift)));
            }
            self.output.bytes.push(b'\n');
        }
        Ok(())
    }

    /// Every positioning code grows or shrinks the result.
    fn position(&mut self, symbol: &Symbol, count: usize) -> Result<(), O::Error> {
        let characters = self.characters && !(symbol.native && matches!(symbol.code, b'@' | b'.'));
        let end = self.output.bytes.len();
        let group = |level: usize| self.group_starts.iter().rev().nth(level).map_or(0, |&start| start.min(end));
        let origin = match (symbol.code, symbol.count) {
            (b'.', Count::Star) => 0,
            (b'.', Count::Given(0)) => end,
            (b'.', _) => group(count - 1),
            (b'@', _) => group(0),
            _ if symbol.native => 0,
            _ => end,
        };
        let here = if characters { utf8::count(&self.output.bytes[origin..]) } else { end - origin };
        let target = match symbol.code {
            b'.' => self.integer(b'.')? as i64,
            b'x' if symbol.native => here.checked_next_multiple_of(count).unwrap_or(here) as i64,
            b'X' if symbol.native => (here - here.checked_rem(count).unwrap_or(0)) as i64,
            b'X' => -(count as i64),
            _ => count as i64,
        };
        let change = target.saturating_sub(here as i64);
        if change >= 0 {
            return self.fill(0, change as usize);
        }
        let mut starts = (0..end).rev().filter(|&at| !characters || !utf8::is_continuation(self.output.bytes[at]));
        let Some(length) = starts.nth(change.unsigned_abs() as usize - 1) else {
            let code = if symbol.code == b'.' { '.' } else { 'X' };
            return Err(self.fail(&format!("'{code}' outside of string in pack")));
        };
        self.output.bytes.truncate(length);
        self.group_starts.iter_mut().for_each(|start| *start = length.min(*start));
        Ok(())
    }
}
