//! Word boundaries. The numbers are those of the rules in Unicode's annex 29.

pub(super) use icu_properties::props::WordBreak as Class;

use super::{Gap, Segmenter, ends_pairs, is_pictograph, property};
use crate::text::CodePoint;

/// Perl keeps a run of any white space whole, so the spaces that Unicode leaves out join those that it has.
const SPACE: Class = Class::WSegSpace;

impl Segmenter for Class {
    #[inline(always)]
    fn of(code: CodePoint) -> Self {
        if matches!(code, 0x09 | 0xA0 | 0x2007) { SPACE } else { property(code) }
    }

    #[inline(always)]
    fn breaks(before: Self, after: Self, gap: Gap<'_>) -> bool {
        match (before, after) {
            (Self::ALetter | Self::Numeric, Self::ALetter | Self::Numeric) => false,
            (Self::ALetter, SPACE) | (SPACE, Self::ALetter) => true,
            _ => breaks_rarely(before, after, gap),
        }
    }
}

fn is_ignored(class: Class) -> bool {
    matches!(class, Class::Extend | Class::Format | Class::ZWJ)
}

fn is_letter(class: Class) -> bool {
    matches!(class, Class::ALetter | Class::HebrewLetter)
}

fn is_newline(class: Class) -> bool {
    matches!(class, Class::CR | Class::LF | Class::Newline)
}

fn breaks_rarely(before: Class, after: Class, gap: Gap<'_>) -> bool {
    if (before == SPACE || is_newline(before)) && (after == SPACE || is_newline(after)) {
        // The last space of a run goes with a mark that follows it.
        return before == SPACE && after == SPACE && gap.ahead().nth(1).map(Class::of).is_some_and(is_ignored);
    } else if is_newline(before) || is_newline(after) {
        return true;
    } else if is_ignored(after) || before == Class::ZWJ && gap.ahead().next().is_some_and(is_pictograph) {
        return false;
    }
    // 4
    let behind = || gap.behind().filter(|code| !is_ignored(Class::of(*code)));
    let before = if is_ignored(before) { behind().next().map_or(Class::Other, Class::of) } else { before };
    let earlier = || behind().nth(1).map_or(Class::Other, Class::of);
    // Perl does not look ahead past a joiner.
    let is_seen = |class: &Class| !matches!(*class, Class::Extend | Class::Format);
    let later = || gap.ahead().skip(1).map(Class::of).find(is_seen).unwrap_or(Class::Other);
    let is_alphanumeric = |class| is_letter(class) || class == Class::Numeric;
    let is_connectable = |class| is_alphanumeric(class) || matches!(class, Class::Katakana | Class::ExtendNumLet);
    let joins = match (before, after) {
        // 5, and 8 to 10
        _ if is_alphanumeric(before) && is_alphanumeric(after) => true,
        // 7a to 7c
        (Class::HebrewLetter, Class::SingleQuote) => true,
        (Class::HebrewLetter, Class::DoubleQuote) => later() == Class::HebrewLetter,
        (Class::DoubleQuote, Class::HebrewLetter) => earlier() == Class::HebrewLetter,
        // 6 and 7
        (_, Class::MidLetter | Class::MidNumLet | Class::SingleQuote) if is_letter(before) => is_letter(later()),
        (Class::MidLetter | Class::MidNumLet | Class::SingleQuote, _) if is_letter(after) => is_letter(earlier()),
        // 11 and 12
        (Class::MidNum | Class::MidNumLet | Class::SingleQuote, Class::Numeric) => earlier() == Class::Numeric,
        (Class::Numeric, Class::MidNum | Class::MidNumLet | Class::SingleQuote) => later() == Class::Numeric,
        // 13 to 13b
        (Class::Katakana, Class::Katakana) => true,
        (other, Class::ExtendNumLet) | (Class::ExtendNumLet, other) => is_connectable(other),
        (Class::RegionalIndicator, Class::RegionalIndicator) => !ends_pairs(behind()),
        _ => false,
    };
    !joins
}
