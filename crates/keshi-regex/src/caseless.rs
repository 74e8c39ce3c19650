//! Comparing and finding text under `/i`, with short cuts for ASCII.

use wide::u8x16;

use crate::byte_set::ByteSet;
use crate::flags::Rules;
use crate::scan::is_same;
use crate::text::{self, CodePoint};
use crate::tree::Width;
use crate::unicode::fold_under;

/// The end of the text at `at` whose fold is exactly `wanted`.
pub(crate) fn match_folded(
    subject: &[u8],
    utf8: bool,
    mut at: usize,
    mut wanted: impl Iterator<Item = CodePoint>,
    rules: Rules,
) -> Option<usize> {
    while let Some(first) = wanted.next() {
        subject.get(at)?;
        let code;
        (code, at) = text::decode(subject, at, utf8);
        let folded = fold_under(code, rules);
        if folded[0] != first || !folded[1..].iter().all(|&part| wanted.next() == Some(part)) {
            return None;
        }
    }
    Some(at)
}

/// The end of the text at `at` that is the same as `wanted`, or with `fold` the same but for case.
#[inline]
pub(crate) fn match_again(subject: &[u8], utf8: bool, at: usize, wanted: &[u8], fold: Option<Rules>) -> Option<usize> {
    match fold {
        Some(rules) => match_caseless(subject, utf8, at, wanted, rules),
        None => subject.get(at..at + wanted.len()).filter(|found| is_same(found, wanted)).map(|_| at + wanted.len()),
    }
}

/// The end of the text at `at` whose fold is these small ASCII letters.
#[inline]
pub(crate) fn match_letters(subject: &[u8], utf8: bool, at: usize, letters: &[u8], rules: Rules) -> Option<usize> {
    if letters.len() < 16 {
        match letters.iter().zip(&subject[at..]).find(|(letter, byte)| **byte | 0x20 != **letter) {
            None => return Some(at + letters.len()).filter(|end| *end <= subject.len()),
            Some((_, ..0x80)) => return None,
            Some(_) => {}
        }
    }
    match_caseless(subject, utf8, at, letters, rules)
}

/// The end of the text at `at` that has the same fold as `wanted`, which is in the subject's encoding.
fn match_caseless(subject: &[u8], utf8: bool, mut at: usize, mut wanted: &[u8], rules: Rules) -> Option<usize> {
    loop {
        let same = same_ascii(wanted, &subject[at..]);
        (wanted, at) = (&wanted[same..], at + same);
        let Some(first) = wanted.first() else { return Some(at) };
        if (first | subject.get(at)?).is_ascii() {
            return None;
        }
        let ((code, length), (found, next)) = (text::decode(wanted, 0, utf8), text::decode(subject, at, utf8));
        if code != found {
            match (&*fold_under(code, rules), &*fold_under(found, rules)) {
                ([a], [b]) if a == b => {}
                ([a, ..], [b, ..]) if a != b => return None,
                _ => break,
            }
        }
        (wanted, at) = (&wanted[length..], next);
    }
    // A character has folded to several, so the two texts are no longer in step.
    let folds = text::characters(wanted, utf8).map(|code| fold_under(code, rules));
    match_folded(subject, utf8, at, folds.flat_map(|fold| (0..fold.len()).map(move |index| fold[index])), rules)
}

/// How many bytes at the start of both are ASCII, and the same but for case.
#[inline(always)]
fn same_ascii(a: &[u8], b: &[u8]) -> usize {
    let lower = |block: &[u8; 16]| {
        let (block, span) = (u8x16::from_array(*block), u8x16::splat(25));
        let letter = block - u8x16::splat(b'A');
        block | (letter.min(span).simd_eq(letter) & u8x16::splat(0x20))
    };
    let mut same = 0;
    for (a, b) in a.as_chunks().0.iter().zip(b.as_chunks().0) {
        let marks = lower(a).simd_eq(lower(b)).to_bitmask() & !u8x16::from_array(*a).to_bitmask();
        same += marks.trailing_ones() as usize;
        if marks != 0xFFFF {
            return same;
        }
    }
    same + a[same..].iter().zip(&b[same..]).take_while(|(a, b)| a.is_ascii() && a.eq_ignore_ascii_case(b)).count()
}

/// The first bytes of the characters past ASCII whose folds can start a row of small letters.
fn wide_openings(letters: &[u8], utf8: bool, rules: Rules) -> &'static [u8] {
    match letters {
        _ if matches!(rules, Rules::Native | Rules::StrictAscii) => b"",
        [b's', b's', ..] if !utf8 => b"\xDF",
        _ if !utf8 => b"",
        // The long s, the two sharp ones, the Kelvin sign and the ligatures.
        [b's', b's', ..] => b"\xC5\xC3\xE1",
        [b's', b't', ..] => b"\xC5\xEF",
        [b's', ..] => b"\xC5",
        [b'k', ..] => b"\xE2",
        [b'f', b'f' | b'i' | b'l', ..] => b"\xEF",
        _ => b"",
    }
}

/// What a match of small ASCII letters starts with, and how many bytes it takes.
pub(crate) fn outline(letters: &[u8], utf8: bool, rules: Rules) -> (ByteSet, Width) {
    let first = ByteSet::single(letters[0]).with_ascii_cases();
    let first = wide_openings(letters, utf8, rules).iter().copied().fold(first, ByteSet::with);
    let (length, has_wide) = (letters.len(), |at: &usize| !wide_openings(&letters[*at..], utf8, rules).is_empty());
    let wide = (0..length).filter(has_wide).count();
    (
        first,
        if utf8 { Width { min: length, max: length + 2 * wide } } else { Width { min: length - wide, max: length } },
    )
}

/// Finds the places where two letters stand in either case.
pub(crate) struct Pair {
    letters: [u8; 2],
    /// Whether a character past ASCII might stand for one of them.
    has_wide: bool,
}

impl Pair {
    /// Takes the first two of some small ASCII letters.
    pub fn new(letters: &[u8], utf8: bool, rules: Rules) -> Self {
        let has_wide = (0..2).any(|at| !wide_openings(&letters[at..], utf8, rules).is_empty());
        Self { letters: [letters[0], letters[1]], has_wide }
    }

    /// A place from `at` on, before which there is none. `first` has the bytes that a place can start with.
    pub fn find(&self, text: &[u8], mut at: usize, first: &ByteSet) -> Option<usize> {
        let [a, b] = self.letters;
        let wide = if self.has_wide { 0xFFFF } else { 0 };
        while let Some((here, next)) = text[at..].first_chunk().zip(text[at..].get(1..).and_then(<[u8]>::first_chunk)) {
            let marks = |block: &[u8; 16], letter| {
                let block = u8x16::from_array(*block);
                ((block | u8x16::splat(0x20)).simd_eq(u8x16::splat(letter)).to_bitmask(), block.to_bitmask() & wide)
            };
            let (here, next) = (marks(here, a), marks(next, b));
            let mut places = here.0 & (next.0 | next.1) | here.1;
            while places != 0 {
                let place = at + places.trailing_zeros() as usize;
                if first.contains(text[place]) {
                    return Some(place);
                }
                places &= places - 1;
            }
            at += 16;
        }
        Some(at + text[at..].iter().position(|&byte| first.contains(byte))?)
    }
}
