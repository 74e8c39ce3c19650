//! `tr///`.

use crate::base::parts::{self, Part};
use keshi_runtime::Str;
use keshi_syntax::tree::Transliteration;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    /// Not in the search list.
    Pass,
    Delete,
    Become(u32),
}

/// A stretch of the search list, and what becomes of its first character.
struct Rule {
    low: u32,
    high: u32,
    fate: Fate,
    /// Whether the later characters become later ones, instead of the same one.
    ascends: bool,
}

pub(crate) struct Translation {
    /// The first that covers a character applies.
    rules: Vec<Rule>,
    /// What the rules say about each character below 256.
    bytes: Box<[Fate; 256]>,
    /// Each byte's replacement and 1 if it counts, when every byte stays a byte.
    plain: Option<Box<[[u8; 2]; 256]>>,
    /// It neither touches nor makes a character past ASCII, so UTF-8 can be treated as bytes.
    is_ascii: bool,
    /// Some character below 256 becomes one that is not.
    widens: bool,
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
        let mut bytes = Box::new([Fate::Pass; 256]);
        for rule in rules.iter().rev() {
            (rule.low..=rule.high.min(255)).for_each(|code| bytes[code as usize] = rule.apply(code));
        }
        let plain = |byte: usize| match bytes[byte] {
            Fate::Become(code) => [code as u8, 1],
            _ => [byte as u8, 0],
        };
        let is_plain = !table.squeeze && bytes.iter().all(|fate| matches!(fate, Fate::Pass | Fate::Become(0..256)));
        Translation {
            is_ascii: rules.iter().all(|rule| rule.high < 128 && !matches!(rule.apply(rule.high), Fate::Become(128..))),
            plain: is_plain.then(|| Box::new(std::array::from_fn(plain))),
            widens: bytes.iter().any(|fate| matches!(fate, Fate::Become(256..))),
            squeezes: table.squeeze,
            rules,
            bytes,
        }
    }

    #[inline]
    fn fate(&self, code: u32) -> Fate {
        match self.bytes.get(code as usize) {
            Some(fate) => *fate,
            None => self
                .rules
                .iter()
                .find(|rule| (rule.low..=rule.high).contains(&code))
                .map_or(Fate::Pass, |rule| rule.apply(code)),
        }
    }

    /// How many characters are in the search list.
    pub(crate) fn count(&self, text: &Str) -> usize {
        match &self.plain {
            _ if let ([Rule { low, high, .. }], true) = (&self.rules[..], self.is_ascii)
                && low == high =>
            {
                memchr::memchr_iter(*low as u8, text.bytes()).count()
            }
            Some(plain) if self.is_ascii || !text.is_utf8() => {
                text.bytes().iter().map(|byte| usize::from(plain[usize::from(*byte)][1])).sum()
            }
            _ => text.chars().filter(|code| self.fate(*code) != Fate::Pass).count(),
        }
    }

    /// Returns the same count.
    pub(crate) fn apply(&self, text: &mut Str) -> usize {
        let is_bytewise = self.is_ascii || !text.is_utf8();
        let mut count = 0;
        if let Some(plain) = self.plain.as_ref().filter(|_| is_bytewise) {
            if let [Rule { low, high: high @ ..256, fate: Fate::Become(first), ascends: true }] = self.rules[..] {
                return shift_range(text.bytes_mut(), low as u8, (high - low) as u8, first as u8);
            }
            for byte in text.bytes_mut() {
                let [new, counts] = plain[usize::from(*byte)];
                (*byte, count) = (new, count + usize::from(counts));
            }
        } else if is_bytewise && !self.widens {
            let (bytes, mut length, mut last) = (text.bytes_mut(), 0, Fate::Pass);
            for index in 0..bytes.len() {
                if let Some(code) = self.step(bytes[index].into(), &mut last, &mut count) {
                    bytes[length] = code as u8;
                    length += 1;
                }
            }
            text.resize(length);
        } else {
            let (mut output, mut last) = (Str::with_capacity(text.len(), text.is_utf8()), Fate::Pass);
            text.chars()
                .filter_map(|code| self.step(code, &mut last, &mut count))
                .for_each(|code| output.push_char(code));
            *text = output;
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

/// Moves one range of bytes, in a way that compiles to vector instructions, and counts them.
fn shift_range(bytes: &mut [u8], low: u8, span: u8, first: u8) -> usize {
    let shift = |byte: &mut u8| {
        let offset = byte.wrapping_sub(low);
        *byte = if offset <= span { first.wrapping_add(offset) } else { *byte };
        u8::from(offset <= span)
    };
    bytes.chunks_mut(128).map(|chunk| usize::from(chunk.iter_mut().map(shift).sum::<u8>())).sum()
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
