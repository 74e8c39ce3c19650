//! `tr///`.

use crate::base::parts::{self, Part};
use keshi_runtime::Str;
use keshi_syntax::tree::Transliteration;
use keshi_text::{utf8, walk};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use wide::u8x16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    /// Not in the search list.
    Pass,
    Delete,
    Become(u32),
}

/// A stretch of the search list, and what becomes of its first character.
#[derive(Clone, Copy)]
struct Rule {
    low: u32,
    high: u32,
    fate: Fate,
    /// Whether the later characters become later ones, instead of the same one.
    ascends: bool,
}

/// What becomes of one byte.
#[derive(Clone, Copy)]
struct Outcome {
    new: u8,
    counts: bool,
    is_kept: bool,
}

/// The translation for one encoding, where that can be done a byte at a time.
struct ByteTable {
    outcomes: [Outcome; 256],
    keeps_length: bool,
}

pub(crate) struct Translation {
    /// In order, and apart.
    rules: Vec<Rule>,
    /// What the rules say about each character below 256.
    bytes: Box<[Fate; 256]>,
    /// For bytes and for UTF-8.
    tables: [OnceCell<Option<Box<ByteTable>>>; 2],
    squeezes: bool,
}

impl Part for parts::Translation {
    type State = Translation;
}

impl Translation {
    pub(crate) fn new(table: &Transliteration) -> Translation {
        let from = if table.complement { complement(&table.from) } else { table.from.clone() };
        let to = if table.to.is_empty() && !table.delete { &from } else { &table.to };
        let (mut rules, mut targets) = (Vec::new(), to.iter().copied());
        let mut target = targets.next();
        for &(mut low, high) in &from {
            loop {
                let Some((first, last)) = target else {
                    let fate = to.last().filter(|_| !table.delete).map_or(Fate::Delete, |range| Fate::Become(range.1));
                    rules.push(Rule { low, high, fate, ascends: false });
                    break;
                };
                let span = (high - low).min(last - first);
                rules.push(Rule { low, high: low + span, fate: Fate::Become(first), ascends: true });
                target = if first + span < last { Some((first + span + 1, last)) } else { targets.next() };
                if low + span == high {
                    break;
                }
                low += span + 1;
            }
        }
        if !rules.is_sorted_by(|a, b| a.high < b.low) {
            rules = without_overlaps(&rules);
        }
        let mut bytes = Box::new([Fate::Pass; 256]);
        for rule in &rules {
            (rule.low..=rule.high.min(255)).for_each(|code| bytes[code as usize] = rule.apply(code));
        }
        Translation { squeezes: table.squeeze, rules, bytes, tables: Default::default() }
    }

    #[inline(always)]
    fn fate(&self, code: u32) -> Fate {
        if let Some(fate) = self.bytes.get(code as usize) {
            return *fate;
        }
        let rule = self.rules.get(self.rules.partition_point(|rule| rule.high < code));
        rule.filter(|rule| rule.low <= code).map_or(Fate::Pass, |rule| rule.apply(code))
    }

    #[inline]
    fn table(&self, utf8: bool) -> Option<&ByteTable> {
        self.tables[usize::from(utf8)].get_or_init(|| self.new_table(utf8)).as_deref()
    }

    #[cold]
    fn new_table(&self, is_utf8: bool) -> Option<Box<ByteTable>> {
        // In UTF-8, one fate has to serve for every character past ASCII.
        let wide = match self.rules.last().filter(|rule| is_utf8 && rule.high >= 0x80) {
            None => None,
            Some(rule) if rule.low <= 0x80 && rule.high == u32::MAX => Some(rule),
            Some(_) => return None,
        };
        let limit = if is_utf8 { 0x80 } else { 0x100 };
        let mut outcomes = [Outcome { new: 0, counts: false, is_kept: true }; 256];
        for (byte, outcome) in (0..=255).zip(&mut outcomes) {
            let rule = wide.filter(|_| byte >= 0x80);
            // The first byte of a character speaks for the rest.
            let is_spare = rule.is_some() && utf8::is_continuation(byte);
            let own = if u32::from(byte) < limit { self.bytes[usize::from(byte)] } else { Fate::Pass };
            let (new, is_kept) = match rule.map_or(own, |rule| rule.fate) {
                Fate::Pass => {
                    outcome.new = byte;
                    continue;
                }
                Fate::Delete => (byte, false),
                Fate::Become(first) if let Some(Rule { low, ascends: true, .. }) = rule => {
                    (first == *low && !self.squeezes).then_some((byte, true))?
                }
                Fate::Become(new) => (new < limit).then_some((new as u8, !is_spare))?,
            };
            *outcome = Outcome { new, counts: !is_spare, is_kept };
        }
        let keeps_length = !self.squeezes && outcomes.iter().all(|outcome| outcome.is_kept);
        Some(Box::new(ByteTable { outcomes, keeps_length }))
    }

    /// The search list, if it is one range of characters that are each a byte: its first, and how many follow.
    #[inline]
    fn only_range(&self, utf8: bool) -> Option<(u8, u8)> {
        let [Rule { low, high, .. }] = self.rules[..] else { return None };
        (high < if utf8 { 0x80 } else { 0x100 }).then_some((low as u8, (high - low) as u8))
    }

    /// How many characters are in the search list.
    pub(crate) fn count(&self, text: &Str) -> usize {
        if let Some((byte, 0)) = self.only_range(text.is_utf8()) {
            return memchr::memchr_iter(byte, text.bytes()).count();
        }
        match self.table(text.is_utf8()) {
            Some(table) => text.bytes().iter().map(|byte| usize::from(table.outcomes[usize::from(*byte)].counts)).sum(),
            None => text.chars().filter(|code| self.fate(*code) != Fate::Pass).count(),
        }
    }

    /// Returns the same count.
    pub(crate) fn apply(&self, text: &mut Str) -> usize {
        let Some(table) = self.table(text.is_utf8()) else { return self.apply_to_characters(text) };
        let (range, mut count) = (self.only_range(text.is_utf8()), 0);
        if let Some((low, span)) = range.filter(|range| table.keeps_length && (self.rules[0].ascends || range.1 == 0)) {
            return shift_range(text.bytes_mut(), low, span, table.outcomes[usize::from(low)].new);
        } else if table.keeps_length {
            for byte in text.bytes_mut() {
                let outcome = table.outcomes[usize::from(*byte)];
                (*byte, count) = (outcome.new, count + usize::from(outcome.counts));
            }
            return count;
        }
        let first = if let Some((byte, 0)) = range { memchr::memchr(byte, text.bytes()) } else { Some(0) };
        let Some(first) = first else { return 0 };
        let mut length = first;
        let (rest, bytes) = (first..text.len(), text.bytes_mut());
        if self.squeezes {
            const NO_RUN: u32 = 0x100;
            let mut last = NO_RUN;
            for index in rest {
                let Outcome { new, counts, is_kept } = table.outcomes[usize::from(bytes[index])];
                count += usize::from(counts);
                if !is_kept {
                    continue;
                } else if !counts {
                    last = NO_RUN;
                } else if std::mem::replace(&mut last, new.into()) == u32::from(new) {
                    continue;
                }
                bytes[length] = new;
                length += 1;
            }
        } else {
            for index in rest {
                let outcome = table.outcomes[usize::from(bytes[index])];
                bytes[length] = outcome.new;
                (length, count) = (length + usize::from(outcome.is_kept), count + usize::from(outcome.counts));
            }
        }
        text.resize(length);
        count
    }

    #[inline(never)]
    fn apply_to_characters(&self, text: &mut Str) -> usize {
        let (bytes, is_utf8) = (text.bytes(), text.is_utf8());
        let (mut output, mut last, mut count) = (Vec::with_capacity(bytes.len() + 8), Fate::Pass, 0);
        let (mut at, mut is_wide) = (0, is_utf8);
        while at < bytes.len() {
            let (code, next) = walk::decode(bytes, at, is_utf8);
            let code = u32::try_from(code).unwrap_or(u32::MAX);
            match self.step(code, &mut last, &mut count) {
                Some(new @ ..0x80) => output.push(new as u8),
                Some(new @ ..0x800) => {
                    is_wide |= new > 0xFF;
                    output.push(0xC0 | (new >> 6) as u8);
                    output.push(0x80 | new as u8 & 0x3F);
                }
                Some(new) if new == code => bytes[at..next].iter().for_each(|byte| output.push(*byte)),
                Some(new) => {
                    is_wide = true;
                    utf8::encode(new.into(), &mut output);
                }
                None => {}
            }
            at = next;
        }
        *text = Str::from_utf8(&output);
        if !is_wide {
            text.downgrade();
        }
        count
    }

    /// `last` is the fate of the last character that was not deleted.
    #[inline(always)]
    fn step(&self, code: u32, last: &mut Fate, count: &mut usize) -> Option<u32> {
        let fate = self.fate(code);
        *count += usize::from(fate != Fate::Pass);
        let new = match fate {
            Fate::Delete => return None,
            Fate::Become(_) if self.squeezes && fate == *last => return None,
            Fate::Become(new) => new,
            Fate::Pass => code,
        };
        *last = fate;
        Some(new)
    }
}

impl Rule {
    fn apply(&self, code: u32) -> Fate {
        match self.fate {
            Fate::Become(first) if self.ascends => Fate::Become(first + (code - self.low)),
            fate => fate,
        }
    }
}

/// Moves one range of bytes, and counts them.
fn shift_range(bytes: &mut [u8], low: u8, span: u8, first: u8) -> usize {
    let ((blocks, rest), shift, mut count) = (bytes.as_chunks_mut::<16>(), first.wrapping_sub(low), 0);
    for block in blocks {
        let old = u8x16::from_array(*block);
        let offset = old - u8x16::splat(low);
        let is_inside = offset.min(u8x16::splat(span)).simd_eq(offset);
        *block = (old + (is_inside & u8x16::splat(shift))).to_array();
        count += is_inside.to_bitmask().count_ones() as usize;
    }
    for byte in rest {
        let is_inside = byte.wrapping_sub(low) <= span;
        (*byte, count) = (byte.wrapping_add(shift * u8::from(is_inside)), count + usize::from(is_inside));
    }
    count
}

/// Sorts rules, and leaves each character to the first that covers it.
fn without_overlaps(rules: &[Rule]) -> Vec<Rule> {
    let mut by_end = BTreeMap::<u32, Rule>::new();
    for rule in rules {
        let mut next = Some(rule.low);
        while let Some(low) = next.filter(|low| *low <= rule.high) {
            let end = match by_end.range(low..).next().map(|entry| *entry.1) {
                Some(earlier) if earlier.low <= low => earlier.high,
                earlier => {
                    let high = earlier.map_or(rule.high, |earlier| rule.high.min(earlier.low - 1));
                    by_end.insert(high, Rule { low, high, fate: rule.apply(low), ascends: rule.ascends });
                    high
                }
            };
            next = end.checked_add(1);
        }
    }
    by_end.into_values().collect()
}

fn complement(ranges: &[(u32, u32)]) -> Vec<(u32, u32)> {
    let mut sorted = ranges.to_vec();
    sorted.sort_unstable();
    let (mut gaps, mut next) = (Vec::new(), Some(0));
    for (low, high) in sorted {
        gaps.extend(next.filter(|next| *next < low).map(|next| (next, low - 1)));
        next = next.zip(high.checked_add(1)).map(|(next, after)| next.max(after));
    }
    gaps.extend(next.map(|next| (next, u32::MAX)));
    gaps
}
