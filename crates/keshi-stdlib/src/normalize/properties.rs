//! The functions on single characters.

use super::forms::{Composition, Decomposition, class, compose, composite, decompose};
use super::string;
use super::traits::{MAY_COMPOSE, NOT_NFC, NOT_NFD, NOT_NFKC, NOT_NFKD, Traits};
use keshi_runtime::Str;
use keshi_vm::native;
use keshi_vm::native::Native;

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

fn parts(code: u32, kind: Decomposition) -> Vec<u32> {
    decompose([code], 4, kind)
}

#[native(name = "getCombinClass", proto = "$")]
fn combining_class(code: u32) -> u32 {
    class(code).into()
}

#[native(name = "getCanon", proto = "$")]
fn canonical(code: u32) -> Option<Str> {
    is_nfd_no(code).then(|| string(&parts(code, Decomposition::Canonical)))
}

#[native(name = "getCompat", proto = "$")]
fn compatible(code: u32) -> Option<Str> {
    is_nfkd_no(code).then(|| string(&parts(code, Decomposition::Compatible)))
}

#[native(name = "getComposite", proto = "$$")]
fn get_composite(here: u32, next: u32) -> Option<u32> {
    composite(here, next)
}

#[native(name = "isNFD_NO", proto = "$")]
fn is_nfd_no(code: u32) -> bool {
    Traits::of(code).has(NOT_NFD)
}

#[native(name = "isNFKD_NO", proto = "$")]
fn is_nfkd_no(code: u32) -> bool {
    Traits::of(code).has(NOT_NFKD)
}

#[native(name = ["isNFC_NO", "isComp_Ex"], proto = "$")]
fn is_nfc_no(code: u32) -> bool {
    Traits::of(code).has(NOT_NFC)
}

#[native(name = "isNFKC_NO", proto = "$")]
fn is_nfkc_no(code: u32) -> bool {
    Traits::of(code).has(NOT_NFKC)
}

/// Whether it ends some composite. The quick check also doubts composites that start with such a character.
#[native(name = ["isComp2nd", "isNFC_MAYBE", "isNFKC_MAYBE"], proto = "$")]
fn is_second(code: u32) -> bool {
    Traits::of(code).has(MAY_COMPOSE) && !is_nfd_no(code)
}

#[native(name = "isSingleton", proto = "$")]
fn is_singleton(code: u32) -> bool {
    is_nfc_no(code) && compose(parts(code, Decomposition::Canonical), Composition::Full).len() == 1
}

#[native(name = "isNonStDecomp", proto = "$")]
fn is_non_starter(code: u32) -> bool {
    is_nfc_no(code) && matches!(parts(code, Decomposition::Canonical)[..], [first, _, ..] if class(first) != 0)
}

#[native(name = "isExclusion", proto = "$")]
fn is_exclusion(code: u32) -> bool {
    is_nfc_no(code) && !is_singleton(code) && !is_non_starter(code)
}
