//! `unpack`.
//!
//! In character mode, each character of UTF-8 data stands for one packed byte. In byte mode
//! (`U0`), and for data that is not UTF-8, the bytes are read as they are.

use super::digits;
use super::template::{Count, Layout, Plain, Symbol, Template};
use crate::operands::{Complaint, Reporter};
use crate::{Number, Str};
use keshi_text::{utf8, walk};
use std::os::unix::fs::FileExt;

#[derive(Clone, Debug, PartialEq)]
pub enum Item<'a> {
    Number(Number),
    /// The bytes, and whether they are UTF-8.
    Text(&'a [u8], bool),
    /// Text that is not a part of the data.
    Made(Str),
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
    let wants_utf8 = template
        .iter()
        .zip(template.get(1..).unwrap_or_default())
        .fold(false, |found, pair| found | (*pair.0 == b'U') & (*pair.1 == b'0'));
    let mut template = Template::new(template, "unpack");
    let byte_mode = template.peek() == Some(b'U');
    let upgrade = !utf8 && (byte_mode || wants_utf8);
    let data = if upgrade { utf8::upgrade(data) } else { data.into() };
    let mut unpacker = Unpacker {
        receiver,
        data: &data,
        at: 0,
        was_utf8: utf8,
        is_utf8: utf8 || upgrade,
        characters: (utf8 || upgrade) && !byte_mode,
        only_first,
        produced: 0,
        stalls: 0,
        checksum: None,
    };
    unpacker.run(&mut template, &Group { start: 0, outer: None })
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
    fn run(&mut self, template: &mut Template, group: &Group) -> Result<(), R::Error> {
        let produced_before = self.produced;
        while !template.is_finished() {
            let Some(plain) = template.next_plain() else {
                if self.next_symbol(template, group, produced_before)? { continue } else { break }
            };
            let (count, is_kept) = (plain.count.or(self.data.len()), self.checksum.is_none());
            match plain.layout() {
                _ if self.only_first && self.produced > produced_before => break,
                Some(layout) if is_kept && count > 0 && self.is_plain(plain.code) => {
                    self.numbers(layout, if self.only_first { 1 } else { count });
                }
                None if is_kept && matches!(plain.code, b'a' | b'A' | b'Z') => self.string(plain.code, plain.count),
                _ => {
                    let written_count = true;
                    self.summed_symbol(&plain.symbol(), written_count, template, group)?;
                }
            }
        }
        Ok(())
    }

    /// Reads and unpacks a symbol of any form, with those that it is the length of. False if that ends the template.
    #[inline(never)]
    fn next_symbol(
        &mut self,
        template: &mut Template,
        group: &Group,
        produced_before: usize,
    ) -> Result<bool, R::Error> {
        let mut next = template.next(self.receiver)?;
        let (Some(symbol), false) = (&mut next, self.only_first && self.produced > produced_before) else {
            return Ok(false);
        };
        if symbol.code == b'%' {
            let bits = if symbol.count == Count::Absent { 16 } else { symbol.count_or(self.rest().len()) };
            self.checksum = (bits > 0).then_some(Checksum { bits, integer: 0, float: 0.0 });
            return Ok(true);
        }
        let mut written_count = true;
        loop {
            let past_end = self.rest().is_empty();
            self.summed_symbol(symbol, written_count, template, group)?;
            if !symbol.is_length || self.produced == produced_before {
                return Ok(!symbol.is_length);
            }
            *symbol = template.next(self.receiver)?.ok_or_else(|| self.fail("Code missing after '/'"))?;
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

    /// Unpacks a symbol, and gives the checksum if one has been asked for.
    #[inline(always)]
    fn summed_symbol<'t>(
        &mut self,
        symbol: &Symbol<'t>,
        written_count: bool,
        template: &Template<'t>,
        group: &Group,
    ) -> Result<(), R::Error> {
        self.symbol(symbol, written_count, template, group)?;
        if self.checksum.is_some() {
            self.finish_checksum(symbol);
        }
        Ok(())
    }

    /// Unpacks a group of one number or one string of a fixed width, such as `(a4)*`. False for any other.
    fn repeat_plain(&mut self, plain: Plain, passes: Count) -> bool {
        match (plain.layout(), plain.count) {
            _ if self.only_first || self.checksum.is_some() || self.characters || self.rest().is_empty() => {
                return false;
            }
            (Some(layout), Count::Absent) if self.is_plain(plain.code) => self.numbers(layout, passes.or(usize::MAX)),
            (None, Count::Absent | Count::Given(1..)) if matches!(plain.code, b'a' | b'A' | b'Z') => {
                let filled = self.rest().len().div_ceil(plain.count.or(1));
                if passes.or(filled) > filled {
                    return false;
                }
                (0..passes.or(filled)).for_each(|_| self.string(plain.code, plain.count));
            }
            _ => return false,
        }
        true
    }

    /// Whether the numbers of a symbol with a layout are just so many bytes of the data, and at most eight.
    #[inline(always)]
    fn is_plain(&self, code: u8) -> bool {
        !self.characters && !matches!(code, b'D' | b'p' | b'P')
    }

    #[cold]
    fn fail(&mut self, problem: &str) -> R::Error {
        self.receiver.error(format!("{problem} in unpack"))
    }

    #[inline]
    fn rest(&self) -> &'a [u8] {
        &self.data[self.at..]
    }

    #[inline(always)]
    fn push(&mut self, item: Item) {
        self.produced += 1;
        self.receiver.push(item);
    }

    #[inline(always)]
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

    #[inline(always)]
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
        if let Some(ascii) = self.rest().get(..bytes.len()).filter(|part| part.is_ascii()) {
            bytes.copy_from_slice(ascii);
            self.at += ascii.len();
            return Ok(true);
        }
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

    #[inline]
    fn byte(&mut self, code: u8) -> Result<Option<u8>, R::Error> {
        if let Some(&byte) = self.rest().first().filter(|byte| !self.characters || byte.is_ascii()) {
            self.at += 1;
            return Ok(Some(byte));
        }
        let mut byte = [0];
        Ok(self.narrow(&mut byte, code)?.then_some(byte[0]))
    }

    #[inline(never)]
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
            b'C' | b'W' if !self.characters => {
                self.checked_numbers(Layout { size: 1, signed: false, float: false, big_endian: false }, items);
            }
            b'C' | b'W' | b'U' => {
                let is_direct = (code == b'U') != self.characters;
                for _ in 0..items {
                    let value = match utf8::decode(self.rest()) {
                        Some((value @ ..0x8000_0000, length)) if is_direct || length == 1 => {
                            self.at += length;
                            Some(value)
                        }
                        _ if code == b'U' => self.encoded()?,
                        _ => self.unit()?,
                    };
                    let Some(value) = value else { break };
                    self.number(Number::Int(value as i64));
                }
            }
            b'a' | b'A' | b'Z' if self.checksum.is_some() => {
                let written_count = false;
                self.symbol(&Symbol { code: b'W', ..*symbol }, written_count, template, group)?;
            }
            b'a' | b'A' | b'Z' => self.string(code, symbol.count),
            b'b' | b'B' | b'h' | b'H' => self.digits(symbol)?,
            b'w' => (0..items.min(self.rest().len())).try_for_each(|_| self.compressed())?,
            b'u' => self.uudecode(),
            b'(' if let Some(plain) = template.inside(symbol).only_plain()
                && self.repeat_plain(plain, symbol.count) => {}
            b'(' => {
                let (characters, only_first, produced) = (self.characters, self.only_first, self.produced);
                let checksum = self.checksum.take();
                for pass in 0..count {
                    let is_spent = symbol.count == Count::Star && pass > 0 && self.rest().is_empty();
                    if is_spent || only_first && self.produced > produced {
                        break;
                    }
                    let (start, before) = (self.at, self.produced);
                    self.run(&mut template.inside(symbol), &Group { start, outer: Some(group) })?;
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
                if self.is_plain(code) {
                    self.checked_numbers(layout, items);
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

    /// At most `most` numbers, straight from the bytes.
    #[inline(always)]
    fn numbers(&mut self, layout: Layout, most: usize) {
        let data = self.take_numbers(layout, most);
        self.produced += data.len() >> layout.size.trailing_zeros();
        each_number(
            data,
            layout,
            #[inline(always)]
            |number| self.receiver.push(Item::Number(number)),
        );
    }

    /// The same, where they may be for a checksum.
    fn checked_numbers(&mut self, layout: Layout, most: usize) {
        let Some(mut sum) = self.checksum.take() else { return self.numbers(layout, most) };
        let data = self.take_numbers(layout, most);
        if sum.bits > 64 || layout.float {
            let mut total = sum.float;
            each_number(
                data,
                layout,
                #[inline(always)]
                |number| total += number.to_float(),
            );
            sum.float = total;
        } else if layout.size == 1 && !layout.signed {
            // Narrow sums are added many at a time.
            let sums = data.chunks(256).map(|bytes| bytes.iter().map(|&byte| u16::from(byte)).sum::<u16>());
            sum.integer = sum.integer.wrapping_add(sums.map(u64::from).sum());
        } else {
            let (mut total, layout) = (sum.integer, Layout { float: false, ..layout });
            each_number(
                data,
                layout,
                #[inline(always)]
                |number| total = total.wrapping_add(number.to_unsigned()),
            );
            sum.integer = total;
        }
        self.checksum = Some(sum);
    }

    #[inline(always)]
    fn take_numbers(&mut self, layout: Layout, most: usize) -> &'a [u8] {
        let (rest, shift) = (self.rest(), layout.size.trailing_zeros());
        let length = most.min(rest.len() >> shift) << shift;
        self.at += length;
        &rest[..length]
    }

    /// `U`: a character spelled in UTF-8 by the next units.
    #[inline(never)]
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
        let bytes = &mut [first; utf8::LONGEST][..utf8::sequence_length(first)];
        if !self.narrow(&mut bytes[1..], b'U')? {
            return Ok(None);
        }
        utf8::decode(bytes).map(|(code, _)| Some(code)).ok_or_else(|| self.fail("Malformed UTF-8 string"))
    }

    fn string(&mut self, code: u8, written: Count) {
        let (rest, count) = (self.rest(), written.or(usize::MAX));
        let mut text = &rest[..if self.characters { utf8::offset(rest, count) } else { count.min(rest.len()) }];
        let mut used = text.len();
        if code == b'Z' {
            text = &text[..memchr::memchr(0, text).unwrap_or(used)];
            if written == Count::Star {
                used = used.min(text.len() + 1);
            }
        } else if code == b'A' {
            text = trimmed(text, self.characters && self.was_utf8);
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
        let (each, rest) = (digits::per_byte(symbol.code), self.rest());
        let wanted = symbol.count_or(usize::MAX).min(rest.len() * each);
        let mut narrowed = Vec::new();
        let bytes = if self.characters {
            while narrowed.len() * each < wanted
                && let Some(byte) = self.byte(symbol.code)?
            {
                narrowed.push(byte);
            }
            &narrowed
        } else {
            self.at += wanted.div_ceil(each);
            &rest[..wanted.div_ceil(each)]
        };
        let count = wanted.min(bytes.len() * each);
        if self.checksum.is_none() {
            let mut text = Str::with_byte_capacity(bytes.len() * each);
            text.resize(bytes.len() * each);
            digits::unpack(symbol.code, bytes, text.bytes_mut());
            if count < text.len() {
                text.resize(count);
            }
            self.push(Item::Made(text));
        } else if each == 8 {
            let (whole, part) = bytes.split_at(count / 8);
            let ((words, rest), unused) = (whole.as_chunks(), 8 - count % 8);
            let last = part.first().map_or(0, |byte| if symbol.code == b'b' { byte << unused } else { byte >> unused });
            let ones = words.iter().map(|&word| u64::from_ne_bytes(word).count_ones());
            let ones = ones.chain(rest.iter().chain([&last]).map(|byte| byte.count_ones()));
            self.number(Number::Int(ones.map(i64::from).sum()));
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
        let mut bytes = Vec::new();
        let rest = digits::uudecode(self.rest(), &mut bytes);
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

/// Reads numbers of at most eight bytes.
#[inline(always)]
fn each_number(data: &[u8], layout: Layout, take: impl FnMut(Number)) {
    #[inline(always)]
    fn of_size<const SIZE: usize>(data: &[u8], layout: Layout, mut take: impl FnMut(Number)) {
        let unused = 64 - 8 * SIZE;
        for bytes in data.as_chunks::<SIZE>().0 {
            let word = match bytes[..] {
                [byte] => byte.into(),
                [a, b] => u16::from_le_bytes([a, b]).into(),
                [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
                _ => bytes.first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes)),
            };
            let bits = if layout.big_endian { word.swap_bytes() >> unused } else { word };
            match SIZE {
                4 if layout.float => take(Number::Float(f32::from_bits(bits as u32).into())),
                8 if layout.float => take(Number::Float(f64::from_bits(bits))),
                _ if layout.signed => take(Number::Int((bits as i64) << unused >> unused)),
                _ => take(bits.into()),
            }
        }
    }
    match layout.size {
        1 => of_size::<1>(data, layout, take),
        2 => of_size::<2>(data, layout, take),
        4 => of_size::<4>(data, layout, take),
        _ => of_size::<8>(data, layout, take),
    }
}

/// Without the white space and NULs at its end.
#[inline]
fn trimmed(mut text: &[u8], is_unicode: bool) -> &[u8] {
    loop {
        while let [start @ .., 0 | b' ' | b'\t'..=b'\r'] = text {
            text = start;
        }
        if !is_unicode || text.last().is_none_or(u8::is_ascii) {
            return text;
        }
        let (start, last) = text.split_at(walk::previous_boundary(text, text.len(), is_unicode));
        if !str::from_utf8(last).is_ok_and(|last| last.trim().is_empty()) {
            return text;
        }
        text = start;
    }
}
