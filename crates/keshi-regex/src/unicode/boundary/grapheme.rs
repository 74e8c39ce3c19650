//! Extended grapheme clusters. The numbers are those of the rules in Unicode's annex 29.

pub(super) use icu_properties::props::GraphemeClusterBreak as Class;
use icu_properties::props::IndicConjunctBreak as Conjunct;

use super::{Gap, Segmenter, ends_pairs, is_pictograph, property};
use crate::text::CodePoint;

impl Segmenter for Class {
    #[inline(always)]
    fn of(code: CodePoint) -> Self {
        property(code)
    }

    #[inline(always)]
    fn breaks(before: Self, after: Self, gap: Gap<'_>) -> bool {
        match (before, after) {
            (Self::Other, Self::Other) => true,
            (Self::CR, Self::LF) => false,
            (Self::Control | Self::CR | Self::LF, _) | (_, Self::Control | Self::CR | Self::LF) => true,
            // 6 to 8
            (Self::L, Self::L | Self::V | Self::LV | Self::LVT)
            | (Self::LV | Self::V, Self::V | Self::T)
            | (Self::LVT | Self::T, Self::T) => false,
            // 9 to 9b
            (_, Self::Extend | Self::ZWJ | Self::SpacingMark) | (Self::Prepend, _) => false,
            (Self::Extend | Self::ZWJ, Self::Other) => !continues_sequence(before, gap),
            (Self::RegionalIndicator, Self::RegionalIndicator) => ends_pairs(gap.behind()),
            _ => true,
        }
    }
}

/// 9c and 11: a consonant that is linked to another, or a pictograph that is joined to another.
fn continues_sequence(before: Class, gap: Gap<'_>) -> bool {
    let Some(next) = gap.ahead().next().filter(|code| *code >= 0x80) else { return false };
    if property::<Conjunct>(next) == Conjunct::Consonant {
        let mut is_linked = false;
        let base = gap.behind().map(property::<Conjunct>).find(|class| {
            is_linked |= *class == Conjunct::Linker;
            !matches!(*class, Conjunct::Linker | Conjunct::Extend)
        });
        return is_linked && base == Some(Conjunct::Consonant);
    }
    before == Class::ZWJ
        && is_pictograph(next)
        && gap.behind().skip(1).find(|code| Class::of(*code) != Class::Extend).is_some_and(is_pictograph)
}
