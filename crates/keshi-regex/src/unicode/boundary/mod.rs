//! Text segmentation for `\X` and `\b{...}`.
//!
//! A pattern can ask about any place, in any order, so each kind of boundary is decided from the two characters beside
//! it. Only the few rules that need more look further, and no further than they must.

mod grapheme;
mod line;
mod sentence;
mod word;

use icu_properties::CodePointMapData;
use icu_properties::props::{EnumeratedProperty, ExtendedPictographic};

use crate::text::{self, CodePoint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Boundary {
    Grapheme,
    Line,
    Sentence,
    Word,
}

/// The rules of one kind of boundary, on the property that sorts characters for it.
trait Segmenter: Copy {
    fn of(code: CodePoint) -> Self;

    /// Whether there is a boundary at `gap`, which has characters of these classes on its two sides.
    fn breaks(before: Self, after: Self, gap: Gap<'_>) -> bool;
}

/// A place between two characters.
#[derive(Clone, Copy)]
struct Gap<'a> {
    subject: &'a [u8],
    utf8: bool,
    at: usize,
}

impl Gap<'_> {
    /// The characters before it, the nearest first.
    #[inline]
    fn behind(mut self) -> impl Iterator<Item = CodePoint> + Clone {
        std::iter::from_fn(move || {
            self.at = (self.at > 0).then(|| text::previous_boundary(self.subject, self.at, self.utf8))?;
            Some(text::decode(self.subject, self.at, self.utf8).0)
        })
    }

    #[inline]
    fn ahead(self) -> impl Iterator<Item = CodePoint> {
        text::characters(&self.subject[self.at..], self.utf8)
    }

    #[inline(always)]
    fn is_boundary<S: Segmenter>(self) -> bool {
        let sides = self.behind().next().zip(self.ahead().next());
        sides.is_some_and(|(before, after)| S::breaks(S::of(before), S::of(after), self))
    }

    /// The first boundary from here on. It must not be the start of the subject.
    #[inline(always)]
    fn next_boundary<S: Segmenter>(mut self) -> usize {
        let Some(mut before) = self.behind().next().map(S::of) else { return self.at };
        while self.at < self.subject.len() {
            let (code, next) = text::decode(self.subject, self.at, self.utf8);
            let after = S::of(code);
            if S::breaks(before, after, self) {
                break;
            }
            (before, self.at) = (after, next);
        }
        self.at
    }
}

/// A character past Unicode has the properties of an unassigned one.
#[inline(always)]
fn property<P: EnumeratedProperty>(code: CodePoint) -> P {
    CodePointMapData::<P>::new().get32(code.min(0x10_FFFF) as u32)
}

fn is_pictograph(code: CodePoint) -> bool {
    super::has::<ExtendedPictographic>(code)
}

/// Regional indicators pair off from the first of a row, so this says whether the next one starts a pair.
fn ends_pairs(behind: impl Iterator<Item = CodePoint>) -> bool {
    behind.take_while(|code| (0x1_F1E6..=0x1_F1FF).contains(code)).count() % 2 == 0
}

impl Boundary {
    pub(crate) fn is_at(self, subject: &[u8], utf8: bool, at: usize) -> bool {
        if at == 0 || at >= subject.len() {
            return !subject.is_empty() && (at > 0 || self != Self::Line);
        }
        let gap = Gap { subject, utf8, at };
        match self {
            Self::Grapheme => gap.is_boundary::<grapheme::Class>(),
            Self::Line => gap.is_boundary::<line::Class>(),
            Self::Sentence => gap.is_boundary::<sentence::Class>(),
            Self::Word => gap.is_boundary::<word::Class>(),
        }
    }

    /// The first boundary at `from` or after it, which may be inside a character.
    pub(crate) fn find(self, subject: &[u8], utf8: bool, from: usize) -> Option<usize> {
        if subject.is_empty() || from > subject.len() {
            return None;
        } else if from == 0 && self != Self::Line {
            return Some(0);
        }
        let gap = Gap { subject, utf8, at: text::next_boundary(subject, from.saturating_sub(1), utf8) };
        Some(match self {
            Self::Grapheme => gap.next_boundary::<grapheme::Class>(),
            Self::Line => gap.next_boundary::<line::Class>(),
            Self::Sentence => gap.next_boundary::<sentence::Class>(),
            Self::Word => gap.next_boundary::<word::Class>(),
        })
    }
}

/// The end of the extended grapheme cluster at `at`, which must be inside `subject`.
#[inline]
pub(crate) fn grapheme_end(subject: &[u8], utf8: bool, at: usize) -> usize {
    if subject[at..].starts_with(b"\r\n") {
        at + 2
    } else if !utf8 || subject[at] < 0x80 && subject.get(at + 1).is_none_or(|&next| next < 0x80) {
        at + 1
    } else {
        Boundary::Grapheme.find(subject, utf8, at + 1).unwrap_or(subject.len())
    }
}
