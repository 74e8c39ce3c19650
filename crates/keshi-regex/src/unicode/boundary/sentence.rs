//! Sentence boundaries. The numbers are those of the rules in Unicode's annex 29.

pub(super) use icu_properties::props::SentenceBreak as Class;

use super::{Gap, Segmenter, property};
use crate::text::CodePoint;

impl Segmenter for Class {
    #[inline(always)]
    fn of(code: CodePoint) -> Self {
        property(code)
    }

    #[inline(always)]
    fn breaks(before: Self, after: Self, gap: Gap<'_>) -> bool {
        match (before, after) {
            (Self::Lower | Self::Upper | Self::OLetter | Self::Numeric | Self::Other | Self::SContinue, _) => false,
            (Self::CR, Self::LF) => false,
            (Self::Sep | Self::CR | Self::LF, _) => true,
            // 5, 8a and 10
            (_, Self::Extend | Self::Format | Self::SContinue | Self::STerm | Self::ATerm)
            | (_, Self::Sp | Self::Sep | Self::CR | Self::LF) => false,
            _ => follows_sentence(before, after, gap),
        }
    }
}

/// Whether a terminator, with any closing marks and then any spaces, comes before the gap and ends a sentence.
fn follows_sentence(before: Class, after: Class, gap: Gap<'_>) -> bool {
    if before == Class::Close && after == Class::Close {
        return false;
    }
    let mut behind = gap.behind().map(Class::of).filter(|class| !matches!(*class, Class::Extend | Class::Format));
    let nearest = behind.next();
    let mut class = nearest;
    for skipped in [Class::Sp, Class::Close] {
        while class == Some(skipped) {
            class = behind.next();
        }
    }
    match (class, nearest, after) {
        // 9
        (_, Some(Class::Close | Class::ATerm | Class::STerm), Class::Close) => false,
        (Some(Class::STerm), ..) => true,
        // 6 and 7
        (_, Some(Class::ATerm), Class::Numeric) => false,
        (_, Some(Class::ATerm), Class::Upper) => !matches!(behind.next(), Some(Class::Upper | Class::Lower)),
        // 8
        (Some(Class::ATerm), ..) => gap.ahead().map(Class::of).find(|class| decides(*class)) != Some(Class::Lower),
        _ => false,
    }
}

/// Whether the class shows if the text after a full stop goes on in lower case.
fn decides(class: Class) -> bool {
    matches!(class, Class::OLetter | Class::Upper | Class::Lower | Class::STerm | Class::ATerm)
        || matches!(class, Class::Sep | Class::CR | Class::LF)
}
