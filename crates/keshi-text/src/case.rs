//! Unicode's full case mappings. Surrogates and characters past Unicode have no case.

use std::ops::Deref;

use icu_casemap::{CaseMapper, ClosureSink};
use icu_locale_core::LanguageIdentifier;

use crate::{CodePoint, to_char};

/// The one to three characters that a character maps to.
#[derive(Clone, Copy, Debug)]
pub struct Mapped {
    codes: [CodePoint; 3],
    len: usize,
}

impl Mapped {
    #[inline]
    pub fn one(code: CodePoint) -> Self {
        Self { codes: [code, 0, 0], len: 1 }
    }

    #[inline]
    pub fn two(first: CodePoint, second: CodePoint) -> Self {
        Self { codes: [first, second, 0], len: 2 }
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

    #[inline]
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

#[inline]
pub fn foldcase(code: CodePoint) -> Mapped {
    match to_char(code) {
        Some(character) if may_expand(character) => {
            Mapped::collect(CaseMapper::new().fold_string(character.encode_utf8(&mut [0; 4])).chars())
        }
        Some(character) => Mapped::one(CaseMapper::new().simple_fold(character).into()),
        None => Mapped::one(code),
    }
}

/// Whether `test` accepts another single character that has the same fold as `code`. It is shown every one.
#[inline]
pub fn any_other_case(code: CodePoint, test: impl FnMut(CodePoint) -> bool) -> bool {
    struct Sink<F>(F, bool);

    impl<F: FnMut(CodePoint) -> bool> ClosureSink for Sink<F> {
        fn add_char(&mut self, character: char) {
            self.1 |= self.0(character.into());
        }

        fn add_string(&mut self, _: &str) {}
    }

    let Some(character) = to_char(code) else { return false };
    let mut sink = Sink(test, false);
    CaseMapper::new().add_case_closure_to(character, &mut sink);
    sink.1
}
