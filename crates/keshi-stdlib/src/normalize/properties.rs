//! The functions on single characters.

use super::Text;
use super::forms::{Composition, Decomposition, characters, class, compose, composite, decompose};
use keshi_vm::native;
use keshi_vm::native::Native;
use unicode_normalization::{self as unicode, IsNormalized};

pub const SUBS: &[Native] = &[
    COMBINING_CLASS,
    CANONICAL,
    COMPATIBLE,
    GET_COMPOSITE,
    IS_NFD_NO,
    IS_NFKD_NO,
    IS_NFC_NO,
    IS_NFKC_NO,
    IS_SECOND,
    IS_SINGLETON,
    IS_NON_STARTER,
    IS_EXCLUSION,
];

/// `None` for a character that is its own decomposition.
fn parts(code: u32, kind: Decomposition) -> Option<Text> {
    Some(decompose(&[code], kind)).filter(|parts| *parts != [code]).map(Text)
}

#[native(name = "getCombinClass", proto = "$")]
fn combining_class(code: u32) -> u32 {
    class(code).into()
}

#[native(name = "getCanon", proto = "$")]
fn canonical(code: u32) -> Option<Text> {
    parts(code, Decomposition::Canonical)
}

#[native(name = "getCompat", proto = "$")]
fn compatible(code: u32) -> Option<Text> {
    parts(code, Decomposition::Compatible)
}

#[native(name = "getComposite", proto = "$$")]
fn get_composite(here: u32, next: u32) -> Option<u32> {
    composite(here, next)
}

#[native(name = "isNFD_NO", proto = "$")]
fn is_nfd_no(code: u32) -> bool {
    canonical(code).is_some()
}

#[native(name = "isNFKD_NO", proto = "$")]
fn is_nfkd_no(code: u32) -> bool {
    compatible(code).is_some()
}

#[native(name = ["isNFC_NO", "isComp_Ex"], proto = "$")]
fn is_nfc_no(code: u32) -> bool {
    unicode::is_nfc_quick(characters(&[code])) == IsNormalized::No
}

#[native(name = "isNFKC_NO", proto = "$")]
fn is_nfkc_no(code: u32) -> bool {
    unicode::is_nfkc_quick(characters(&[code])) == IsNormalized::No
}

/// Whether it ends some composite. The quick check also doubts composites that start with such a character.
#[native(name = ["isComp2nd", "isNFC_MAYBE", "isNFKC_MAYBE"], proto = "$")]
fn is_second(code: u32) -> bool {
    unicode::is_nfc_quick(characters(&[code])) == IsNormalized::Maybe && !is_nfd_no(code)
}

#[native(name = "isSingleton", proto = "$")]
fn is_singleton(code: u32) -> bool {
    is_nfc_no(code) && compose(decompose(&[code], Decomposition::Canonical), Composition::Full).len() == 1
}

#[native(name = "isNonStDecomp", proto = "$")]
fn is_non_starter(code: u32) -> bool {
    matches!(decompose(&[code], Decomposition::Canonical)[..], [first, _, ..] if class(first) != 0)
}

#[native(name = "isExclusion", proto = "$")]
fn is_exclusion(code: u32) -> bool {
    is_nfc_no(code) && !is_singleton(code) && !is_non_starter(code)
}
