//! Unicode's full case mappings. Surrogates and characters past Unicode have no case.

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use icu_casemap::{CaseMapper, ClosureSink};
use icu_locale_core::LanguageIdentifier;

use crate::{CodePoint, to_char, utf8};

/// The mark that is a letter in upper case.
pub const IOTA_SUBSCRIPT: CodePoint = 0x345;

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

/// One of the four mappings, for whole texts.
#[derive(Clone, Copy, PartialEq)]
pub enum Case {
    Lower,
    Upper,
    Title,
    Fold,
}

/// For each case, the UTF-8 that a character below U+20000 has been found to map to, if that is at most four bytes, and
/// otherwise zero. Only the pages for the scripts that a program meets ever take memory.
static FOUND: [[AtomicU32; 0x2_0000]; 4] = [const { [const { AtomicU32::new(0) }; 0x2_0000] }; 4];

impl Case {
    pub fn of(self, code: CodePoint) -> Mapped {
        match self {
            Case::Lower => lowercase(code),
            Case::Upper => uppercase(code),
            Case::Title => titlecase(code),
            Case::Fold => foldcase(code),
        }
    }

    /// Leaves other bytes alone.
    #[inline]
    pub fn map_ascii(self, bytes: &mut [u8]) {
        match self {
            Case::Lower | Case::Fold => bytes.make_ascii_lowercase(),
            Case::Upper | Case::Title => bytes.make_ascii_uppercase(),
        }
    }

    /// Fails, and changes nothing, if a character would become two or leave Latin-1.
    pub fn map_latin1(self, bytes: &mut [u8]) -> bool {
        if self != Case::Lower && bytes.iter().fold(false, |found, byte| found | matches!(byte, 0xb5 | 0xdf | 0xff)) {
            return false;
        }
        let from = if matches!(self, Case::Lower | Case::Fold) { 0 } else { 0x20 };
        for byte in bytes {
            let changes = matches!(*byte ^ from, b'A'..=b'Z' | 0xc0..=0xd6 | 0xd8..=0xde);
            *byte ^= u8::from(changes) << 5;
        }
        true
    }

    /// Maps each character onto `output`, which starts empty. Gives up at one that is malformed, is not Unicode's, or is
    /// an [`IOTA_SUBSCRIPT`] on its way to upper case. Title case is for one character past ASCII.
    pub fn map_utf8(self, mut text: &[u8], output: &mut Vec<u8>) -> Option<()> {
        let found = &FOUND[self as usize];
        output.reserve(text.len() + 8);
        // Whole words are written, and then cut to their length.
        while let Some(&first) = text.first() {
            let end = output.len();
            if !first.is_ascii() {
                let (code, length) = utf8::decode(text)?;
                match found.get(code as usize).map_or(0, |bytes| bytes.load(Relaxed)) {
                    0 => self.find(code, output)?,
                    bytes => {
                        output.extend_from_slice(&bytes.to_le_bytes());
                        output.truncate(end + 1 + bytes.ilog2() as usize / 8);
                    }
                }
                text = &text[length..];
            } else if let Some(&word) = text.first_chunk() {
                let length = (u64::from_le_bytes(word) & 0x8080_8080_8080_8080).trailing_zeros() as usize / 8;
                output.extend_from_slice(&word);
                output.truncate(end + length);
                text = &text[length..];
            } else {
                output.push(first);
                text = &text[1..];
            }
        }
        // Any ASCII that other characters have become is in its case already, but for the second letter of a title.
        if self != Case::Title {
            self.map_ascii(output);
        }
        Some(())
    }

    #[inline(never)]
    fn find(self, code: CodePoint, output: &mut Vec<u8>) -> Option<()> {
        to_char(code).filter(|_| code != IOTA_SUBSCRIPT || self != Case::Upper)?;
        let (start, mut word) = (output.len(), [0; 4]);
        self.of(code).iter().for_each(|&code| utf8::encode(code, output));
        if let Some(entry) = FOUND[self as usize].get(code as usize)
            && let Some(room) = word.get_mut(..output.len() - start)
        {
            room.copy_from_slice(&output[start..]);
            entry.store(u32::from_le_bytes(word), Relaxed);
        }
        Some(())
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
