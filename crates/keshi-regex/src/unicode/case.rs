//! The folding that `/i` uses under each set of rules.

use keshi_text::CodePoint;
use keshi_text::case::{self, Mapped, foldcase};

use crate::flags::Rules;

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
        0xDF | 0x1E9E => Mapped::two(0x17F, 0x17F),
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
pub(crate) fn any_other_case(code: CodePoint, rules: Rules, mut test: impl FnMut(CodePoint) -> bool) -> bool {
    let divide = divide(rules);
    if (0x80..divide).contains(&code) {
        return false;
    }
    case::any_other_case(code, |other| {
        (other < divide) == (code < divide) && !(0x80..divide).contains(&other) && test(other)
    })
}
