//! `unpack`.
//!
//! In character mode, each character of UTF-8 data stands for one packed byte. In byte mode
//! (`U0`), and for data that is not UTF-8, the bytes are read as they are.

use super::template::{Count, Layout, Symbol, Template};
use crate::Number;
use crate::operands::{Complaint, Reporter};
use keshi_text::utf8;
use std::os::unix::fs::FileExt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item<'a> {
    Number(Number),
    /// The bytes, and whether they are UTF-8.
    Text(&'a [u8], bool),
    Undefined,
}

pub trait Receiver: Reporter {
    fn push(&mut self, item: Item);
    /// Takes back the last item, as the count before a `/`.
    fn pop_integer(&mut self) -> Result<i64, Self::Error>;
}

/// With `only_first`, as in scalar context, this stops as soon as it has produced an item.
pub fn unpack<R: Receiver>(
    template: &[u8],
    data: &[u8],
    utf8: bool,
    only_first: bool,
    receiver: &mut R,
) -> Result<(), R::Error> {
    let wants_utf8 = template.windows(2).any(|pair| pair == b"U0");
    let mut template = Template::new(template, "unpack");
    let byte_mode = template.peek() == Some(b'U');
    let mut upgraded = Vec::new();
    let upgrade = !utf8 && (byte_mode || wants_utf8);
    if upgrade {
        utf8::append_upgraded(data, &mut upgraded);
    }
    let mut unpacker = Unpacker {
        receiver,
        data: if upgrade { &upgraded } else { data },
        at: 0,
        was_utf8: utf8,
        is_utf8: utf8 || upgrade,
        characters: (utf8 || upgrade) && !byte_mode,
        only_first,
        produced: 0,
        stalls: 0,
        checksum: None,
    };
    unpacker.run(template, &Group { start: 0, outer: None })
}

const MOST_STALLS: usize = 1 << 21;

struct Group<'a> {
    start: usize,
    outer: Option<&'a Group<'a>>,
}

/// The running total after `%`.
struct Checksum {
    bits: usize,
    integer: u64,
    float: f64,
}

struct Unpacker<'a, R> {
    receiver: &'a mut R,
    data: &'a [u8],
    at: usize,
    was_utf8: bool,
    is_utf8: bool,
    characters: bool,
    only_first: bool,
    produced: usize,
    /// The repeats of groups that got no further, and their items. Data could ask for any number of them.
    stalls: usize,
    checksum: Option<Checksum>,
}

impl<'a, R: Receiver> Unpacker<'a, R> {
    fn run(&mut self, mut template: Template, group: &Group) -> Result<(), R::Error> {
        let produced_before = self.produced;
        while let Some(mut symbol) = template.next(self.receiver)?
            && !(self.only_first && self.produced > produced_before)
        {
            if symbol.code == b'%' {
                let bits = if symbol.count == Count::Absent { 16 } else { symbol.count_or(self.rest().len()) };
                self.checksum = (bits > 0).then_some(Checksum { bits, integer: 0, float: 0.0 });
                continue;
            }
            let mut written_count = true;
            loop {
                let past_end = self.rest().is_empty();
                self.symbol(&symbol, written_count, &template, group)?;
                if self.checksum.is_some() {
                    self.finish_checksum(&symbol);
                }
                if !symbol.is_length {
                    break;
                }
                if self.produced == produced_before {
                    return Ok(());
                }
                symbol = template.next(self.receiver)?.ok_or_else(|| self.fail("Code missing after '/'"))?;
                if matches!(symbol.count, Count::Given(_)) {
                    return Err(self.fail("Count after length/code"));
                } else if past_end {
                    return Err(self.fail("length/code after end of string"));
                }
                self.produced -= 1;
                let count = usize::try_from(self.receiver.pop_integer()?);
                symbol.count = Count::Given(count.map_err(|_| self.fail("Negative '/' count"))?);
                written_count = false;
            }
        }
        Ok(())
    }

    #[cold]
    fn fail(&mut self, problem: &str) -> R::Error {
        self.receiver.error(format!("{problem} in unpack"))
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.data[self.at..]
    }

    #[inline]
    fn push(&mut self, item: Item) {
        self.produced += 1;
        self.receiver.push(item);
    }

    #[inline]
    fn number(&mut self, number: Number) {
        match &mut self.checksum {
            None => self.push(Item::Number(number)),
            Some(sum) => {
                sum.integer = sum.integer.wrapping_add(number.to_unsigned());
                sum.float += number.to_float();
            }
        }
    }

    fn finish_checksum(&mut self, symbol: &Symbol) {
        let Some(Checksum { bits, integer, float }) = self.checksum.take() else { return };
        self.push(Item::Number(if bits > 64 || symbol.layout().is_some_and(|layout| layout.float) {
            let modulus = 2f64.powi(bits.min(1023) as i32);
            Number::Float(float.rem_euclid(modulus) % modulus)
        } else {
            Number::Unsigned(integer & u64::MAX >> (64 - bits))
        }));
    }

    /// The next byte, or in character mode the next character.
    #[inline]
    fn unit(&mut self) -> Result<Option<u64>, R::Error> {
        if self.characters {
            return self.character();
        }
        let byte = self.rest().first().map(|&byte| byte as u64);
        self.at += byte.is_some() as usize;
        Ok(byte)
    }

    fn character(&mut self) -> Result<Option<u64>, R::Error> {
        if self.rest().is_empty() {
            return Ok(None);
        }
        let (code, length) = utf8::decode(self.rest()).ok_or_else(|| self.fail("Malformed UTF-8 string"))?;
        self.at += length;
        Ok(Some(code))
    }

    /// Fills `bytes` from as many units; false, with nothing consumed, if there are too few.
    fn narrow(&mut self, bytes: &mut [u8], code: u8) -> Result<bool, R::Error> {
        let (start, mut wide) = (self.at, false);
        for byte in bytes.iter_mut() {
            let Some(unit) = self.unit()? else {
                self.at = start;
                return Ok(false);
            };
            (*byte, wide) = (unit as u8, wide || unit > 255);
        }
        if wide {
            let what = if bytes.len() == 1 { "Character" } else { "Character(s)" };
            self.receiver.warn(Complaint::Unpack, format!("{what} in '{}' format wrapped in unpack", code as char))?;
        }
        Ok(true)
    }

    fn byte(&mut self, code: u8) -> Result<Option<u8>, R::Error> {
        let mut byte = [0];
        Ok(self.narrow(&mut byte, code)?.then_some(byte[0]))
    }

    fn symbol<'t>(
        &mut self,
        symbol: &Symbol<'t>,
        written_count: bool,
        template: &Template<'t>,
        group: &Group,
    ) -> Result<(), R::Error> {
        let (code, count) = (symbol.code, symbol.count_or(self.data.len()));
        let items = if self.only_first && self.checksum.is_none() { count.min(1) } else { count };
        let switches_mode = written_count && symbol.count == Count::Given(0);
        match code {
            b'C' if switches_mode => self.characters = self.is_utf8,
            b'U' if switches_mode => self.characters = false,
            b'C' | b'W' | b'U' => {
                for _ in 0..items {
                    let Some(value) = (if code == b'U' { self.encoded()? } else { self.unit()? }) else { break };
                    self.number(Number::Int(value as i64));
                }
            }
            b'a' | b'A' | b'Z' if self.checksum.is_some() => {
                let written_count = false;
                self.symbol(&Symbol { code: b'W', ..*symbol }, written_count, template, group)?;
            }
            b'a' | b'A' | b'Z' => self.string(symbol, count),
            b'b' | b'B' | b'h' | b'H' => self.digits(symbol)?,
            b'w' => (0..items.min(self.rest().len())).try_for_each(|_| self.compressed())?,
            b'u' => self.uudecode(),
            b'(' => {
                let (characters, only_first, produced) = (self.characters, self.only_first, self.produced);
                let checksum = self.checksum.take();
                for pass in 0..count {
                    if symbol.count == Count::Star && self.rest().is_empty() || only_first && self.produced > produced {
                        break;
                    }
                    let (start, before) = (self.at, self.produced);
                    self.run(template.inside(symbol), &Group { start, outer: Some(group) })?;
                    self.characters = characters;
                    // A pass that reads nothing would only be repeated, and the count may have come from the data.
                    if self.at == start && self.produced == before {
                        break;
                    } else if self.at <= start && pass > 0 {
                        self.stalls += 1 + self.produced - before;
                        if self.stalls > MOST_STALLS + 4 * self.data.len() {
                            return Err(self.fail("Out of memory for a group that does not advance"));
                        }
                    }
                }
                self.checksum = checksum;
            }
            b'x' | b'X' | b'@' | b'.' => self.position(symbol, group)?,
            b'/' => return Err(self.fail("'/' must follow a numeric type")),
            b'P' if symbol.count == Count::Star => return Err(self.fail("'P' must have an explicit size")),
            _ => {
                let layout = symbol.layout().ok_or_else(|| template.invalid_type(self.receiver, code))?;
                if matches!(layout.size, 2 | 4) && !layout.float && !self.characters && self.checksum.is_none() {
                    (if layout.size == 2 { Self::integers::<2> } else { Self::integers::<4> })(self, layout, items);
                    return Ok(());
                }
                for _ in 0..if code == b'P' { 1 } else { items } {
                    let Some(bits) = self.fixed(code, layout)? else { break };
                    let unused = 64usize.saturating_sub(8 * layout.size);
                    let number = match code {
                        b'p' | b'P' => {
                            self.pointer(bits as u64, (code == b'P').then_some(count))?;
                            continue;
                        }
                        b'f' => Number::Float(f32::from_bits(bits as u32) as f64),
                        b'd' | b'F' => Number::Float(f64::from_bits(bits as u64)),
                        b'D' => Number::Float(super::from_extended(bits)),
                        _ if layout.signed => Number::Int((bits as i64) << unused >> unused),
                        _ => i64::try_from(bits).map_or(Number::Unsigned(bits as u64), Number::Int),
                    };
                    self.number(number);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn fixed(&mut self, code: u8, layout: Layout) -> Result<Option<u128>, R::Error> {
        let mut buffer = [0; 16];
        let bytes = if self.characters {
            if !self.narrow(&mut buffer[..layout.size], code)? {
                return Ok(None);
            }
            &buffer[..layout.size]
        } else {
            let Some(bytes) = self.rest().get(..layout.size) else { return Ok(None) };
            self.at += layout.size;
            bytes
        };
        let join = |bits: u128, &byte: &u8| bits << 8 | byte as u128;
        Ok(Some(if layout.big_endian { bytes.iter().fold(0, join) } else { bytes.iter().rev().fold(0, join) }))
    }

    /// The usual run of short integers, straight from the bytes.
    fn integers<const SIZE: usize>(&mut self, layout: Layout, most: usize) {
        for mut bytes in self.rest().as_chunks::<SIZE>().0.iter().copied().take(most) {
            if layout.big_endian {
                bytes.reverse();
            }
            let mut word = [0; 8];
            word[..SIZE].copy_from_slice(&bytes);
            let unused = if layout.signed { 64 - 8 * SIZE } else { 0 };
            self.at += SIZE;
            self.push(Item::Number(Number::Int(i64::from_le_bytes(word) << unused >> unused)));
        }
    }

    /// `U`: a character spelled in UTF-8 by the next units.
    fn encoded(&mut self) -> Result<Option<u64>, R::Error> {
        if !self.characters {
            if self.rest().is_empty() || utf8::decode(self.rest()).is_some_and(|(code, _)| code <= i64::MAX as u64) {
                return self.character();
            }
            let (length, faults) = keshi_text::malformed::describe(self.rest());
            self.at += length;
            faults.into_iter().try_for_each(|fault| self.receiver.warn(Complaint::Malformed, fault + " in unpack"))?;
            return Ok(Some(0xFFFD));
        }
        let Some(first) = self.byte(b'U')? else { return Ok(None) };
        let mut bytes = vec![first; utf8::sequence_length(first)];
        if !self.narrow(&mut bytes[1..], b'U')? {
            return Ok(None);
        }
        utf8::decode(&bytes).map(|(code, _)| Some(code)).ok_or_else(|| self.fail("Malformed UTF-8 string"))
    }

    fn string(&mut self, symbol: &Symbol, count: usize) {
        let rest = self.rest();
        let mut text = &rest[..if self.characters { utf8::offset(rest, count) } else { count.min(rest.len()) }];
        let mut used = text.len();
        if symbol.code == b'Z' {
            text = &text[..memchr::memchr(0, text).unwrap_or(used)];
            if symbol.count == Count::Star {
                used = used.min(text.len() + 1);
            }
        } else if symbol.code == b'A' {
            let unicode = self.characters && self.was_utf8;
            while let Some(last) = text.iter().rposition(|&byte| !unicode || !utf8::is_continuation(byte)) {
                let is_space = |tail| str::from_utf8(tail).is_ok_and(|tail| tail.trim().is_empty());
                if !(matches!(text[last], 0 | b' ' | b'\t'..=b'\r') || unicode && is_space(&text[last..])) {
                    break;
                }
                text = &text[..last];
            }
        }
        self.at += used;
        if self.characters && !self.was_utf8 {
            let bytes: Vec<u8> = utf8::characters(text).map(|code| code as u8).collect();
            return self.push(Item::Text(&bytes, false));
        }
        self.push(Item::Text(text, self.characters));
    }

    /// Bit strings and hexadecimal strings.
    fn digits(&mut self, symbol: &Symbol) -> Result<(), R::Error> {
        let bits = if symbol.code | 0x20 == b'b' { 1 } else { 4 };
        let count = symbol.count_or(usize::MAX).min(self.rest().len() * (8 / bits));
        let mut digits = Vec::with_capacity(count);
        while digits.len() < count {
            let Some(byte) = self.byte(symbol.code)? else { break };
            digits.extend((0..(8 / bits).min(count - digits.len())).map(|at| {
                let shift = if symbol.code.is_ascii_uppercase() { 8 - bits * (at + 1) } else { bits * at };
                b"0123456789abcdef"[(byte >> shift) as usize & ((1 << bits) - 1)]
            }));
        }
        match self.checksum {
            None => self.push(Item::Text(&digits, false)),
            Some(_) if bits == 1 => self.number(Number::Int(memchr::memchr_iter(b'1', &digits).count() as i64)),
            Some(_) => {}
        }
        Ok(())
    }

    /// A BER integer. One too large for 64 bits comes out as a string of digits.
    fn compressed(&mut self) -> Result<(), R::Error> {
        if self.rest().is_empty() {
            return Ok(());
        }
        let (mut value, mut decimal) = (0u64, Vec::new());
        loop {
            let byte = self.byte(b'w')?.ok_or_else(|| self.fail("Unterminated compressed integer"))?;
            if decimal.is_empty() && value >> 57 != 0 {
                decimal.extend(value.to_string().bytes().rev());
            }
            value = value << 7 | (byte & 0x7f) as u64;
            if !decimal.is_empty() {
                let carry = decimal.iter_mut().fold((byte & 0x7f) as u32, |carry, digit| {
                    let sum = (*digit - b'0') as u32 * 128 + carry;
                    *digit = b'0' + (sum % 10) as u8;
                    sum / 10
                });
                decimal.extend(carry.to_string().bytes().rev().filter(|_| carry > 0));
            }
            if byte < 0x80 {
                break;
            }
        }
        decimal.reverse();
        if decimal.is_empty() {
            self.number(Number::Unsigned(value));
        } else {
            self.push(Item::Text(&decimal, false));
        }
        Ok(())
    }

    fn uudecode(&mut self) {
        let mut rest = self.rest();
        let mut bytes = Vec::new();
        while let Some((&length @ b'!'..=b'`', tail)) = rest.split_first() {
            rest = tail;
            let mut left = (length as usize - 32) & 63;
            while left > 0 && !rest.is_empty() {
                let bits = (0..4).fold(0u32, |bits, _| match rest.split_first() {
                    Some((&letter @ b' '..=b'`', tail)) => {
                        rest = tail;
                        bits << 6 | (letter as u32 - 32) & 63
                    }
                    _ => bits << 6,
                });
                bytes.extend_from_slice(&bits.to_be_bytes()[1..=left.min(3)]);
                left = left.saturating_sub(3);
            }
            // Some encoders put a check character before the newline.
            if let [b'\n', tail @ ..] | [_, b'\n', tail @ ..] = rest {
                rest = tail;
            }
        }
        let is_too_short = self.rest().len() < 2;
        self.at = self.data.len() - rest.len();
        if self.checksum.is_none() {
            self.push(if is_too_short { Item::Undefined } else { Item::Text(&bytes, false) });
        }
    }

    /// Reads through the kernel, so that a wild pointer is an error rather than a crash.
    fn pointer(&mut self, address: u64, length: Option<usize>) -> Result<(), R::Error> {
        if address == 0 {
            self.push(Item::Undefined);
            return Ok(());
        }
        let memory = std::fs::File::open("/proc/self/mem").ok();
        let (mut bytes, mut chunk) = (Vec::new(), [0; 256]);
        while length.is_none_or(|length| bytes.len() < length) {
            let read = memory.as_ref().and_then(|memory| memory.read_at(&mut chunk, address + bytes.len() as u64).ok());
            let chunk = &chunk[..read.filter(|&count| count > 0).ok_or_else(|| self.fail("Bad pointer"))?];
            let end = length.map_or_else(|| memchr::memchr(0, chunk), |length| Some(length - bytes.len()));
            bytes.extend_from_slice(&chunk[..end.map_or(chunk.len(), |end| end.min(chunk.len()))]);
            if length.is_none() && end.is_some() {
                break;
            }
        }
        self.push(Item::Text(&bytes, false));
        Ok(())
    }

    fn position(&mut self, symbol: &Symbol, group: &Group) -> Result<(), R::Error> {
        let (data, at) = (self.data, self.at);
        let characters = self.characters && !(symbol.native && matches!(symbol.code, b'@' | b'.'));
        let distance = |from: usize, to: usize| if characters { utf8::count(&data[from..to]) } else { to - from };
        let is_start = |&at: &usize| data.get(at).is_none_or(|&byte| !utf8::is_continuation(byte));
        let forward = |from: usize, count: usize| match characters {
            true => (from..=data.len()).filter(is_start).nth(count),
            false => from.checked_add(count).filter(|&end| end <= data.len()),
        };
        let back = |count: usize| match characters {
            true => (0..=at).rev().filter(is_start).nth(count),
            false => at.checked_sub(count),
        };
        let count = symbol.count_or(data.len());
        let target = match symbol.code {
            b'.' => {
                let mut groups = std::iter::successors(Some(group), |group| group.outer);
                let origin = match symbol.count {
                    Count::Star => 0,
                    Count::Given(0) => at,
                    _ => groups.nth(count - 1).map_or(0, |group| group.start),
                };
                let offset = if origin <= at { distance(origin, at) as i64 } else { -(distance(at, origin) as i64) };
                self.push(Item::Number(Number::Int(offset)));
                return Ok(());
            }
            b'@' => forward(group.start, count),
            b'x' if symbol.native => {
                let here = distance(0, at);
                forward(at, here.checked_next_multiple_of(count).map_or(0, |end| end - here))
            }
            b'x' => forward(at, count),
            _ if symbol.native => back(distance(0, at).checked_rem(count).unwrap_or(0)),
            _ => back(count),
        };
        self.at = target.ok_or_else(|| self.fail(&format!("'{}' outside of string", symbol.code as char)))?;
        Ok(())
    }
}
