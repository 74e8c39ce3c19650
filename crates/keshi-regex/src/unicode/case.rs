//! Full case mappings, and the folding that `/i` uses under each set of rules.

use std::ops::Deref;

use icu_casemap::{CaseMapper, ClosureSink};
use icu_locale_core::LanguageIdentifier;

use crate::flags::Rules;
use crate::text::{CodePoint, to_char};

/// The one to three characters that a character maps to.
#[derive(Clone, Copy, Debug)]
pub struct Mapped {
    codes: [CodePoint; 3],
    len: usize,
}

impl Mapped {
    fn one(code: CodePoint) -> Self {
        Self { codes: [code, 0, 0], len: 1 }
    }

    fn collect(characters: impl Iterator<Item = char>) -> Self {
        let mut mapped = Self { codes: [0; 3], len: 0 };
        for character in characters.take(3) {
            mapped.codes[mapped.len] = character.into();
            mapped.len += 1;
        }
        mapped
    }
}

impl Deref for Mapped {
    type Target = [CodePoint];

    fn deref(&self) -> &[CodePoint] {
        &self.codes[..self.len]
    }
}

/// Covers every character with a mapping of more than one character.
fn may_expand(character: char) -> bool {
    matches!(
        u32::from(character),
        0xDF | 0x130 | 0x149 | 0x1F0 | 0x390 | 0x3B0 | 0x587 | 0x1E96..=0x1E9E | 0x1F50..=0x1FFC | 0xFB00..=0xFB17
    )
}

pub fn uppercase(code: CodePoint) -> Mapped {
    to_char(code).map_or(Mapped::one(code), |character| Mapped::collect(character.to_uppercase()))
}

pub fn lowercase(code: CodePoint) -> Mapped {
    to_char(code).map_or(Mapped::one(code), |character| Mapped::collect(character.to_lowercase()))
}

pub fn titlecase(code: CodePoint) -> Mapped {
    match to_char(code) {
        Some(character) if may_expand(character) => Mapped::collect(
            CaseMapper::new()
                .titlecase_segment_with_only_case_data_to_string(
                    character.encode_utf8(&mut [0; 4]),
                    &LanguageIdentifier::UNKNOWN,
                    Default::default(),
                )
                .chars(),
        ),
        Some(character) => Mapped::one(CaseMapper::new().simple_titlecase(character).into()),
        None => Mapped::one(code),
    }
}

pub fn foldcase(code: CodePoint) -> Mapped {
    match to_char(code) {
        Some(character) if may_expand(character) => {
            Mapped::collect(CaseMapper::new().fold_string(character.encode_utf8(&mut [0; 4])).chars())
        }
        Some(character) => Mapped::one(CaseMapper::new().simple_fold(character).into()),
        None => Mapped::one(code),
    }
}

/// The first character past ASCII's side of the line that `rules` lets no fold cross.
fn divide(rules: Rules) -> CodePoint {
    match rules {
        Rules::Unicode | Rules::AsciiClasses => 0,
        Rules::StrictAscii => 0x80,
        Rules::Locale => 0x100,
        Rules::Native => CodePoint::MAX,
    }
}

/// Two strings are equal under `/i` when these folds of their characters spell the same.
#[inline]
pub(crate) fn fold_under(code: CodePoint, rules: Rules) -> Mapped {
    if code < 0x80 {
        return Mapped::one((code as u8).to_ascii_lowercase().into());
    }
    if code < divide(rules) {
        return Mapped::one(code);
    }
    let folded = foldcase(code);
    if folded.iter().all(|&part| part >= divide(rules)) {
        return folded;
    }
    match code {
        0xDF | 0x1E9E => Mapped { codes: [0x17F, 0x17F, 0], len: 2 },
        0xFB05 => Mapped::one(0xFB06),
        _ => Mapped::one(code),
    }
}

/// Whether some single character might fold to a sequence with these two next to each other.
pub(crate) fn may_fold_from_one(first: CodePoint, second: CodePoint) -> bool {
    match (u8::try_from(first), u8::try_from(second)) {
        (Ok(b's'), Ok(b's' | b't')) | (Ok(b'f'), Ok(b'f' | b'i' | b'l')) => true,
        _ => first == 0x2BC || matches!(second, 0x17F | 0x2BE | 0x300..=0x342 | 0x3B9 | 0x565..=0x582),
    }
}

/// Whether `test` accepts another single character that equals `code` under `/i`.
pub(crate) fn any_other_case(code: CodePoint, rules: Rules, test: impl FnMut(CodePoint) -> bool) -> bool {
    struct Sink<F>(F, bool);

    impl<F: FnMut(CodePoint) -> bool> ClosureSink for Sink<F> {
        fn add_char(&mut self, character: char) {
            self.1 |= self.0(character.into());
        }

        fn add_string(&mut self, _: &str) {}
    }

    let Some(character) = to_char(code) else { return false };
    let divide = divide(rules);
    if (0x80..divide).contains(&code) {
        return false;
    }
    let mut test = test;
    let mut sink =
        Sink(|other| (other < divide) == (code < divide) && !(0x80..divide).contains(&other) && test(other), false);
    CaseMapper::new().add_case_closure_to(character, &mut sink);
    sink.1
}
