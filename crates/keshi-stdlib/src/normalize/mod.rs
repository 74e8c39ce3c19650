//! Unicode::Normalize: the functions on strings.

mod forms;
mod properties;
mod traits;

use forms::{Composition, Decomposition, class};
use keshi_runtime::{Str, utf8};
use keshi_vm::native::List;
use keshi_vm::{Result, Vm, native};
use traits::{MAY_COMPOSE, NOT_NFC, NOT_NFD, NOT_NFKC, NOT_NFKD};

const PACKAGE: &str = "Unicode::Normalize";

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs(PACKAGE, &[NFD, NFKD, NFC, NFKC, FCC, DECOMPOSE, REORDER, COMPOSE, COMPOSE_CONTIGUOUS, SPLIT]);
    vm.define_subs(PACKAGE, &[CHECK_NFD, CHECK_NFKD, CHECK_NFC, CHECK_NFKC, CHECK_FCD, CHECK_FCC]);
    vm.define_subs(PACKAGE, properties::SUBS);
    Ok(())
}

fn codes(text: &Str) -> Vec<u32> {
    let mut codes = Vec::with_capacity(text.len());
    codes.extend(text.chars());
    codes
}

fn string(codes: &[u32]) -> Str {
    let mut bytes = Vec::with_capacity(2 * codes.len());
    for &code in codes {
        if code < 0x80 { bytes.push(code as u8) } else { utf8::encode(code.into(), &mut bytes) }
    }
    Str::from_utf8(&bytes)
}

/// Text that is plainly in the form already, having none of the `refused` traits, is its own result.
fn normalize(mut text: Str, refused: u16, kind: Decomposition, composition: Option<Composition>) -> Str {
    if check(&text, refused) == Some(true) {
        text.upgrade();
        return text;
    }
    let parts = forms::reorder(forms::decompose(text.chars(), text.len() + 4, kind));
    string(&match composition {
        Some(kind) => forms::compose(parts, kind),
        None => parts,
    })
}

fn check(text: &Str, refused: u16) -> Option<bool> {
    if text.bytes().is_ascii() { Some(true) } else { forms::check(text.chars(), refused) }
}

#[native(name = "NFD", proto = "$")]
fn nfd(text: Str) -> Str {
    normalize(text, NOT_NFD, Decomposition::Canonical, None)
}

#[native(name = "NFKD", proto = "$")]
fn nfkd(text: Str) -> Str {
    normalize(text, NOT_NFKD, Decomposition::Compatible, None)
}

#[native(name = "NFC", proto = "$")]
fn nfc(text: Str) -> Str {
    normalize(text, NOT_NFC | MAY_COMPOSE, Decomposition::Canonical, Some(Composition::Full))
}

#[native(name = "NFKC", proto = "$")]
fn nfkc(text: Str) -> Str {
    normalize(text, NOT_NFKC | MAY_COMPOSE, Decomposition::Compatible, Some(Composition::Full))
}

#[native(name = "FCC", proto = "$")]
fn fcc(text: Str) -> Str {
    normalize(text, NOT_NFD | MAY_COMPOSE, Decomposition::Canonical, Some(Composition::Contiguous))
}

#[native(proto = "$;$")]
fn decompose(text: Str, use_compat_mapping: bool) -> Str {
    let kind = if use_compat_mapping { Decomposition::Compatible } else { Decomposition::Canonical };
    string(&forms::decompose(text.chars(), text.len() + 4, kind))
}

#[native(proto = "$")]
fn reorder(text: Str) -> Str {
    string(&forms::reorder(codes(&text)))
}

#[native(proto = "$")]
fn compose(text: Str) -> Str {
    string(&forms::compose(codes(&text), Composition::Full))
}

#[native(name = "composeContiguous", proto = "$")]
fn compose_contiguous(text: Str) -> Str {
    string(&forms::compose(codes(&text), Composition::Contiguous))
}

#[native(name = "splitOnLastStarter")]
fn split(mut text: Str) -> List<[Str; 2]> {
    text.upgrade();
    let bytes = text.bytes();
    let is_starter = |&at: &usize| {
        !utf8::is_continuation(bytes[at]) && utf8::Chars::new(&bytes[at..], true).next().map(class) == Some(0)
    };
    let start = (0..bytes.len()).rfind(is_starter).unwrap_or(0);
    List([text.slice(0, start), text.slice(start, bytes.len())])
}

#[native(name = "checkNFD", proto = "$")]
fn check_nfd(text: Str) -> Option<bool> {
    check(&text, NOT_NFD)
}

#[native(name = "checkNFKD", proto = "$")]
fn check_nfkd(text: Str) -> Option<bool> {
    check(&text, NOT_NFKD)
}

#[native(name = "checkNFC", proto = "$")]
fn check_nfc(text: Str) -> Option<bool> {
    check(&text, NOT_NFC)
}

#[native(name = "checkNFKC", proto = "$")]
fn check_nfkc(text: Str) -> Option<bool> {
    check(&text, NOT_NFKC)
}

#[native(name = "checkFCD", proto = "$")]
fn check_fcd(text: Str) -> bool {
    text.bytes().is_ascii() || forms::is_ordered(text.chars())
}

#[native(name = "checkFCC", proto = "$")]
fn check_fcc(text: Str) -> Option<bool> {
    if check_fcd(text.clone()) { check_nfc(text) } else { Some(false) }
}
