//! Unicode data for the matcher and for the rest of Perl: case, classes, properties and names.
//!
//! Every table is static. Surrogates and characters past Unicode have no case and no name.

mod boundary;
mod case;
mod posix;
mod property;
mod script_run;

pub(crate) use boundary::{Boundary, grapheme_end};
pub(crate) use case::{any_other_case, fold_under, may_fold_from_one};
use icu_properties::CodePointSetData;
use icu_properties::props::{
    BinaryProperty, DefaultIgnorableCodePoint, PatternSyntax, PatternWhiteSpace, XidContinue, XidStart,
};
pub use keshi_text::case::{Mapped, foldcase, lowercase, titlecase, uppercase};
pub use posix::Posix;
pub use property::Property;
pub(crate) use script_run::is_script_run;

use crate::text::{CodePoint, to_char};

/// The version of the Unicode standard that the tables follow.
pub const VERSION: &str = "17.0.0";

fn has<P: BinaryProperty>(code: CodePoint) -> bool {
    u32::try_from(code).is_ok_and(|code| CodePointSetData::new::<P>().contains32(code))
}

/// `\w` under Unicode rules.
pub fn is_word(code: CodePoint) -> bool {
    Posix::Word.contains(code)
}

/// `\s` under Unicode rules.
pub fn is_space(code: CodePoint) -> bool {
    Posix::Space.contains(code)
}

pub(crate) fn is_identifier_start(code: CodePoint) -> bool {
    code == CodePoint::from(b'_') || has::<XidStart>(code) && is_word(code)
}

pub(crate) fn is_identifier_continue(code: CodePoint) -> bool {
    has::<XidContinue>(code) && is_word(code)
}

/// Whether `/x` ignores the character.
pub(crate) fn is_pattern_space(code: CodePoint) -> bool {
    matches!(code, 9..=13 | 0x20 | 0x85 | 0x200E | 0x200F | 0x2028 | 0x2029)
}

/// Whether `quotemeta` escapes the character under Unicode rules.
pub fn needs_quoting(code: CodePoint) -> bool {
    if code < 0x80 {
        return !is_word(code);
    }
    has::<PatternSyntax>(code)
        || has::<PatternWhiteSpace>(code)
        || has::<DefaultIgnorableCodePoint>(code)
        || is_space(code)
        || Posix::Control.contains(code)
}

/// The character with this name or alias.
pub fn character_named(name: &str) -> Option<CodePoint> {
    // The crate cannot take a hyphen at the start.
    name.starts_with(|first| first != '-').then(|| unicode_names2::character(name))?.map(CodePoint::from)
}

pub fn character_name(code: CodePoint) -> Option<String> {
    unicode_names2::name(to_char(code)?).map(|name| name.to_string())
}
