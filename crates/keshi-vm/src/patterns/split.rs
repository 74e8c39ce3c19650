//! `split`.

use super::{Pattern, Site};
use crate::base::{Mark, Result, Vm};
use keshi_regex::{Input, text, unicode};
use keshi_runtime::{Str, Value};
use keshi_syntax::pragmas::hint;
use std::ops::Range;
use std::rc::Rc;
use wide::u8x16;

impl Vm {
    /// Pushes the fields. `\G` stays at `position` throughout.
    pub(crate) fn split(&mut self, site: &Site, subject: &Str, position: usize, limit: i64) -> Result<()> {
        let (pattern, mark) = (self.site_pattern(site)?, Mark::top(self));
        let (bytes, utf8) = (subject.bytes(), subject.is_utf8());
        let regex = pattern.regex().filter(|regex| regex.code_blocks().is_empty() && !regex.is_provisional());
        let literal = regex.filter(|regex| !site.is_space.get() && regex.is_self_contained());
        let literal = literal.and_then(|regex| regex.literal(utf8));
        if site.is_space.get() {
            self.split_words(subject, limit);
        } else if regex.is_some_and(|regex| regex.is_empty()) {
            self.fields(subject, 0, limit, |at| Some(text::next_boundary(bytes, at, utf8)).map(|end| end..end));
        } else if let Some(&[byte]) = literal {
            self.fields(subject, 0, limit, |at| find_byte(bytes, at, byte).map(|found| found..found + 1));
        } else if regex.is_some_and(|regex| regex.is_lone_caret()) {
            let line_end = |at| find_byte(bytes, at, b'\n').map(|found| found + 1).filter(|end| *end < bytes.len());
            self.fields(subject, 0, limit, |at| line_end(at).map(|end| end..end));
        } else {
            self.split_matches(site, &pattern, subject, position, limit)?;
        }
        if limit == 0 {
            let is_kept = |field: &Value| field.as_str().is_some_and(|text| !text.is_empty());
            let kept = mark.values(self).iter().rposition(is_kept).map_or(0, |last| last + 1);
            mark.raised(kept, self).truncate(self);
        }
        if self.is_tainting() {
            self.taint.is_seen |= pattern.modifiers.is_tainted;
            for field in mark.values(self) {
                *field = self.taint_if_seen(field.take());
            }
        }
        Ok(())
    }

    /// How many fields there are with no limit, if that can be told without making them.
    pub(crate) fn count_fields(&mut self, site: &Site, subject: &Str) -> Result<Option<usize>> {
        let (pattern, bytes) = (self.site_pattern(site)?, subject.bytes());
        let Some(regex) = pattern.regex().filter(|regex| regex.is_self_contained() && !self.is_tainting()) else {
            return Ok(None);
        };
        Ok(if site.is_space.get() {
            self.has_narrow_spaces(subject).then(|| count_words(bytes))
        } else if regex.is_empty() {
            Some(subject.char_count())
        } else if let Some(&[byte]) = regex.literal(subject.is_utf8()) {
            let last = bytes.iter().rposition(|other| *other != byte);
            Some(last.map_or(0, |last| 1 + memchr::memchr_iter(byte, &bytes[..last]).count()))
        } else {
            None
        })
    }

    #[inline]
    fn has_narrow_spaces(&self, subject: &Str) -> bool {
        match subject.bytes() {
            bytes if subject.is_utf8() => bytes.is_ascii() || !has_wide_space(bytes),
            bytes => !self.has_hint(hint::UNICODE_STRINGS) || memchr::memchr2(0x85, 0xA0, bytes).is_none(),
        }
    }

    /// `separator` finds the next one from an offset inside the subject, and ends after that offset.
    #[inline]
    fn fields(
        &mut self,
        subject: &Str,
        mut at: usize,
        limit: i64,
        mut separator: impl FnMut(usize) -> Option<Range<usize>>,
    ) {
        let (start, mut room) = (at, limit);
        while at < subject.len()
            && room != 1
            && let Some(found) = separator(at)
        {
            self.push_field(subject, at..found.start);
            (at, room) = (found.end, room.saturating_sub(1));
        }
        if at < subject.len() || at > start && limit != 0 {
            self.push_last_field(subject, at);
        }
    }

    #[inline(always)]
    fn push_field(&mut self, subject: &Str, range: Range<usize>) {
        let field = self.substring(subject, range);
        self.push(field);
    }

    #[inline(always)]
    fn push_last_field(&mut self, subject: &Str, start: usize) {
        if start == 0 { self.push(subject.clone()) } else { self.push_field(subject, start..subject.len()) }
    }

    fn split_words(&mut self, subject: &Str, limit: i64) {
        let (bytes, utf8) = (subject.bytes(), subject.is_utf8());
        if self.has_narrow_spaces(subject) {
            return self.split_narrow_words(subject, limit);
        }
        // The first offset from `at` that does, or does not, have white space.
        let seek = |mut at: usize, wanted: bool| {
            while at < bytes.len() {
                let (code, next) = text::decode(bytes, at, utf8);
                if unicode::is_space(code) == wanted {
                    break;
                }
                at = next;
            }
            at
        };
        self.fields(subject, seek(0, false), limit, |at| {
            let start = seek(at, true);
            (start < bytes.len()).then(|| start..seek(start, false))
        });
    }

    /// Where only ASCII can be white space.
    #[inline(never)]
    fn split_narrow_words(&mut self, subject: &Str, limit: i64) {
        let (bytes, limit) = (subject.bytes(), limit.max(-1));
        let mut room = limit;
        // The start of the word that is being read, and whether the last byte was in a word.
        let (mut start, mut carry, mut base) = (0, 0, 0);
        'words: while base <= bytes.len() {
            let inside = !spaces_from(bytes, base);
            let after_word = inside << 1 | carry;
            let (mut starts, mut ends) = (inside & !after_word, !inside & after_word);
            let mut is_open = carry != 0;
            loop {
                if !is_open {
                    if starts == 0 {
                        break;
                    }
                    start = base + starts.trailing_zeros() as usize;
                    starts &= starts - 1;
                    if room == 1 {
                        break 'words;
                    }
                }
                if ends == 0 {
                    break;
                }
                self.push_field(subject, start..base + ends.trailing_zeros() as usize);
                (ends, room, is_open) = (ends & (ends - 1), room.wrapping_sub(1), false);
            }
            (carry, base) = (inside >> 63, base + 64);
        }
        // What lies past the end counts as a word, so the last field has begun even if it is empty.
        if start < bytes.len() || room != limit && limit != 0 {
            self.push_field(subject, start..bytes.len());
        }
    }

    #[inline(never)]
    fn split_matches(
        &mut self,
        site: &Site,
        pattern: &Rc<Pattern>,
        subject: &Str,
        position: usize,
        limit: i64,
    ) -> Result<()> {
        let (record, mut at, mut room) = (site.record(self), 0, limit);
        let mut input = Input { position, may_back_up: false, ..Input::new(subject.bytes(), subject.is_utf8()) };
        while at < subject.len() && room != 1 {
            (input.start, input.min_end) = (at, at + 1);
            let Some(found) = self.find(pattern, subject, &input, record)?.filter(|found| found.end > at) else {
                break;
            };
            self.push_field(subject, at..found.start.max(at));
            if let count @ 2.. = self.patterns.records[record as usize].numbered {
                self.push_range(record, 1..count);
            }
            (at, room) = (found.end, room.saturating_sub(1));
        }
        if at < subject.len() || at > 0 && limit != 0 {
            self.push_last_field(subject, at);
        }
        self.patterns.records[record as usize].source = None;
        Ok(())
    }
}

/// Whether UTF-8 text has white space that is not ASCII.
fn has_wide_space(bytes: &[u8]) -> bool {
    let is_space = |at: usize| unicode::is_space(text::decode(bytes, at, true).0);
    memchr::memchr2_iter(0xC2, 0xE1, bytes).chain(memchr::memchr2_iter(0xE2, 0xE3, bytes)).any(is_space)
}

fn count_words(bytes: &[u8]) -> usize {
    let (mut count, mut carry) = (0, 0);
    for base in (0..bytes.len()).step_by(64) {
        let inside = !spaces_from(bytes, base) & u64::MAX >> 64usize.saturating_sub(bytes.len() - base);
        count += (inside & !(inside << 1 | carry)).count_ones() as usize;
        carry = inside >> 63;
    }
    count
}

/// A bit for each of up to 64 bytes that is ASCII white space. Fewer at a time would mean more mispredicted loops.
#[inline(always)]
fn spaces_from(bytes: &[u8], start: usize) -> u64 {
    let rest = &bytes[start..];
    if let Some(block) = rest.first_chunk::<64>() {
        return block.as_chunks().0.iter().rev().fold(0, |bits, part| bits << 16 | spaces(part));
    }
    let (parts, tail) = rest.as_chunks();
    let last = match bytes.last_chunk() {
        Some(last) => spaces(last) >> (16 - tail.len()),
        None => tail.iter().rev().fold(0, |bits, byte| bits << 1 | u64::from(is_space(*byte))),
    };
    parts.iter().rev().fold(last, |bits, part| bits << 16 | spaces(part))
}

#[inline(always)]
fn is_space(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ')
}

#[inline(always)]
fn spaces(part: &[u8; 16]) -> u64 {
    let part = u8x16::from_array(*part);
    let control = part - u8x16::splat(b'\t');
    let is_control = control.min(u8x16::splat(b'\r' - b'\t')).simd_eq(control);
    (is_control | part.simd_eq(u8x16::splat(b' '))).to_bitmask().into()
}

/// The first offset from `at` that has the byte.
///
/// Most fields are so short that setting up a vector search would cost more than looking at a word at a time.
#[inline(always)]
fn find_byte(text: &[u8], mut at: usize, byte: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let far = at + 48;
    while let Some(word) = text.get(at..)?.first_chunk() {
        let word = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        // A borrow can mark a byte wrongly only above one that is marked rightly.
        if let marks @ 1.. = word.wrapping_sub(ONES) & !word & (ONES << 7) {
            return Some(at + marks.trailing_zeros() as usize / 8);
        }
        at += 8;
        if at == far {
            return Some(at + memchr::memchr(byte, &text[at..])?);
        }
    }
    Some(at + text[at..].iter().position(|other| *other == byte)?)
}
