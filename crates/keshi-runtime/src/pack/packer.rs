//! `pack`.
//!
//! Once the result is UTF-8, the template is in one of two modes. In character mode (`C0`) each
//! packed byte becomes a character; in byte mode (`U0`) it goes straight into the encoding.

use super::template::{Count, Layout, Symbol, Template};
use crate::encoding::well_formed_length;
use crate::operands::{Complaint, Operands, Output};
use crate::{Number, Str, buffer};
use keshi_text::utf8;
use std::borrow::Cow;

/// `buffer` is empty, and becomes the result.
pub fn pack<O: Operands>(template: &[u8], operands: &mut O, buffer: Vec<u8>) -> Result<Output, O::Error> {
    let mut template = Template::new(template, "pack");
    let output = Output { bytes: buffer, utf8: template.peek() == Some(b'U') };
    let mut packer = Packer { operands, next: 0, length: None, output, characters: false, group_starts: Vec::new() };
    packer.run(&mut template)?;
    let Packer { output, operands, .. } = packer;
    let rest = if output.utf8 { &output.bytes[well_formed_length(&output.bytes)..] } else { b"" };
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
    fn run(&mut self, template: &mut Template) -> Result<(), O::Error> {
        while !template.is_finished() {
            let Some(plain) = template.next_plain() else {
                self.next_symbol(template)?;
                continue;
            };
            match (plain.layout(), plain.count.or(self.left())) {
                (Some(layout), count @ 1..) => self.numbers(plain.code, layout, count)?,
                (None, _) if matches!(plain.code, b'a' | b'A' | b'Z') => self.string(plain.code, plain.count)?,
                _ => self.symbol(&plain.symbol(), template)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn next_symbol(&mut self, template: &mut Template) -> Result<(), O::Error> {
        match &template.next(self.operands)? {
            Some(symbol) if symbol.is_length => self.counted(*symbol, template),
            Some(symbol) => self.symbol(symbol, template),
            None => Ok(()),
        }
    }

    /// Packs a length, and the item after its `/`, which may be a length again.
    #[inline(never)]
    fn counted<'t>(&mut self, mut symbol: Symbol<'t>, template: &mut Template<'t>) -> Result<(), O::Error> {
        loop {
            let mut next = None;
            if symbol.is_length {
                let counted = template.next(self.operands)?;
                let counted = counted.ok_or_else(|| self.fail("Code missing after '/' in pack"))?;
                let length = self.length_of(&counted)?;
                (next, self.length) = (Some(Symbol { count: Count::Given(length), ..counted }), Some(length));
            }
            self.symbol(&symbol, template)?;
            self.length = None;
            let Some(next) = next else { return Ok(()) };
            symbol = next;
        }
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

    #[inline(always)]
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

    #[inline(always)]
    fn take(&mut self) -> Option<usize> {
        if self.left() == 0 {
            return None;
        }
        self.next += 1;
        Some(self.next - 1)
    }

    #[inline(always)]
    fn number(&mut self) -> Result<Number, O::Error> {
        if let Some(length) = self.length {
            return Ok(Number::Unsigned(length as u64));
        }
        if let Some(index) = self.take() { self.operands.number(index) } else { Ok(Number::Int(0)) }
    }

    #[inline(always)]
    fn integer(&mut self, code: u8) -> Result<u64, O::Error> {
        if let Some(length) = self.length {
            return Ok(length as u64);
        }
        let Some(index) = self.take() else { return Ok(0) };
        let number = self.operands.integer(index)?;
        match number.non_finite_name() {
            None => Ok(number.to_unsigned()),
            Some(name) => Err(self.refuse(name, code)),
        }
    }

    #[cold]
    fn refuse(&mut self, name: &str, code: u8) -> O::Error {
        self.fail(&format!("Cannot pack {name} with '{}'", code as char))
    }

    #[inline(always)]
    fn text(&mut self) -> Result<Str, O::Error> {
        if let Some(length) = self.length {
            return Ok(itoa::Buffer::new().format(length).into());
        }
        if let Some(index) = self.take() { self.operands.string(index) } else { Ok(Str::default()) }
    }

    /// The low bytes of the first `limit` characters, and whether any was wider.
    #[inline]
    fn narrow(text: &Str, limit: usize) -> (Cow<'_, [u8]>, bool) {
        if !text.is_utf8() || text.bytes()[..limit.min(text.len())].is_ascii() {
            return (text.bytes()[..limit.min(text.len())].into(), false);
        }
        let (mut bytes, mut bits) = (Vec::with_capacity(limit.min(text.len())), 0);
        for code in utf8::characters(text.bytes()).take(limit) {
            bytes.push(code as u8);
            bits |= code;
        }
        (bytes.into(), bits > 255)
    }

    #[inline(always)]
    fn push(&mut self, bytes: &[u8]) {
        if self.characters {
            utf8::append_upgraded(bytes, &mut self.output.bytes);
        } else {
            buffer::append(&mut self.output.bytes, bytes);
        }
    }

    #[inline]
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

    #[inline(never)]
    fn symbol<'t>(&mut self, symbol: &Symbol<'t>, template: &Template<'t>) -> Result<(), O::Error> {
        let code = symbol.code;
        let count = symbol.count_or(if matches!(code, b'@' | b'X' | b'x' | b'u') { 0 } else { self.left() });
        match code {
            b'C' if count == 0 => self.characters = self.output.utf8,
            b'U' if count == 0 => {
                self.upgrade();
                self.characters = false;
            }
            b'a' | b'A' | b'Z' => self.string(code, symbol.count)?,
            b'b' | b'B' | b'h' | b'H' => self.digits(symbol)?,
            b'U' | b'W' | b'w' => {
                self.output.reserve(count, self.operands)?;
                for _ in 0..count {
                    if code == b'w' { self.compressed()? } else { self.character(code)? }
                }
            }
            b'u' => self.uuencode(count)?,
            b'(' if let Some(plain) = template.inside(symbol).only_plain()
                && let (Some(layout), Count::Absent, false) = (plain.layout(), plain.count, plain.code == b'P') =>
            {
                self.numbers(plain.code, layout, count)?;
            }
            b'(' => {
                let mut characters = self.characters;
                for _ in 0..count {
                    let was_utf8 = self.output.utf8;
                    self.group_starts.push(self.output.bytes.len());
                    self.run(&mut template.inside(symbol))?;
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
                self.numbers(code, layout, count)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn numbers(&mut self, code: u8, layout: Layout, count: usize) -> Result<(), O::Error> {
        let count = if code == b'P' { 1 } else { count };
        self.output.reserve(count.saturating_mul(layout.size), self.operands)?;
        for _ in 0..count {
            self.fixed(code, layout)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn fixed(&mut self, code: u8, layout: Layout) -> Result<(), O::Error> {
        let bits = match code {
            b'f' => (self.number()?.to_float() as f32).to_bits().into(),
            b'd' | b'F' => self.number()?.to_float().to_bits(),
            b'D' => return self.extended(layout),
            b'p' | b'P' => self.take().map_or(Ok(0), |index| self.operands.text_address(index))? as u64,
            _ => self.integer(code)?,
        };
        if layout.size == 1 && bits.wrapping_add(if layout.signed { 128 } else { 0 }) > 255 {
            self.wrapped("Character", code)?;
        }
        let bytes = if layout.big_endian { (bits << (64 - 8 * layout.size)).to_be_bytes() } else { bits.to_le_bytes() };
        if self.characters {
            utf8::append_upgraded(&bytes[..layout.size], &mut self.output.bytes);
        } else {
            buffer::append_part(&mut self.output.bytes, bytes, layout.size);
        }
        Ok(())
    }

    #[inline(never)]
    fn extended(&mut self, layout: Layout) -> Result<(), O::Error> {
        let bits = super::to_extended(self.number()?.to_float());
        self.push(&if layout.big_endian { bits.to_be_bytes() } else { bits.to_le_bytes() });
        Ok(())
    }

    #[inline]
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
            _ => utf8::with_encoded(value, |bytes| self.push(bytes)),
        }
        Ok(())
    }

    fn string(&mut self, code: u8, count: Count) -> Result<(), O::Error> {
        let text = self.text()?;
        let length = text.char_count();
        let terminator = (code == b'Z') as usize;
        let width = count.or(length + terminator);
        let kept = length.min(width.saturating_sub(terminator));
        if text.is_utf8() && !self.output.utf8 {
            self.upgrade();
            self.characters = true;
        }
        if text.is_utf8() && self.characters {
            self.output
                .bytes
                .extend_from_slice(&text.bytes()[..if kept == length { text.len() } else { text.byte_offset(kept) }]);
        } else if !text.is_utf8() {
            self.push(&text.bytes()[..kept]);
        } else {
            let (bytes, wide) = Self::narrow(&text, kept);
            if wide {
                self.wrapped("Character(s)", code)?;
            }
            self.push(&bytes);
        }
        self.fill(if code == b'A' { b' ' } else { 0 }, width - kept)
    }

    /// Bit strings and hexadecimal strings.
    fn digits(&mut self, symbol: &Symbol) -> Result<(), O::Error> {
        let text = self.text()?;
        let (digits, _) = Self::narrow(&text, symbol.count_or(usize::MAX));
        let count = symbol.count_or(digits.len());
        let (digits, start) = (&digits[..count.min(digits.len())], self.output.bytes.len());
        let each = super::digits::pack(symbol.code, digits, &mut self.output.bytes);
        if self.characters {
            let bytes = self.output.bytes.split_off(start);
            self.push(&bytes);
        }
        self.fill(0, count.div_ceil(each) - digits.len().div_ceil(each))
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
        let mut decimal: Vec<u8> = match number {
            Number::Float(value) if value >= u64::MAX as f64 && !self.operands.is_text(index) => {
                format!("{value:.0}").into()
            }
            Number::Float(value) if value >= u64::MAX as f64 => match self.operands.text(index)?.0.trim_ascii() {
                digits if digits.iter().all(u8::is_ascii_digit) => digits.to_vec(),
                _ => return Err(self.fail("Can only compress unsigned integers in pack")),
            },
            _ => {
                let value = number.to_unsigned();
                for place in (0..=(value | 1).ilog2() / 7).rev() {
                    self.push(&[(value >> (7 * place)) as u8 & 0x7f | u8::from(place > 0) << 7]);
                }
                return Ok(());
            }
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
        let text = self.text()?;
        let (bytes, wide) = Self::narrow(&text, usize::MAX);
        if wide {
            self.wrapped("Character(s)", b'u')?;
        }
        super::digits::uuencode(&bytes, width.min(63), &mut self.output.bytes);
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
