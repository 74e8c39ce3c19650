//! Unicode::Normalize: the functions on strings.

mod forms;
mod properties;

use forms::{Composition, Decomposition, characters, class};
use keshi_runtime::{Str, Value};
use keshi_vm::native::{FromValue, List};
use keshi_vm::{Result, Vm, native};
use unicode_normalization::{self as unicode, IsNormalized};

const PACKAGE: &str = "Unicode::Normalize";

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.define_subs(PACKAGE, &[NFD, NFKD, NFC, NFKC, FCC, DECOMPOSE, REORDER, COMPOSE, COMPOSE_CONTIGUOUS, SPLIT]);
    vm.define_subs(PACKAGE, &[CHECK_NFD, CHECK_NFKD, CHECK_NFC, CHECK_NFKC, CHECK_FCD, CHECK_FCC]);
    vm.define_subs(PACKAGE, properties::SUBS);
    Ok(())
}

/// A string as code points.
struct Text(Vec<u32>);

impl FromValue for Text {
    fn from_value(vm: &mut Vm, value: &Value) -> Result<Text> {
        Ok(Text(vm.to_str(value)?.chars().collect()))
    }
}

impl From<Text> for Value {
    fn from(Text(codes): Text) -> Value {
        let mut text = Str::with_capacity(codes.len(), true);
        codes.into_iter().for_each(|code| text.push_char(code));
        text.into()
    }
}

#[native(name = "NFD", proto = "$")]
fn nfd(Text(codes): Text) -> Text {
    Text(forms::reorder(forms::decompose(&codes, Decomposition::Canonical)))
}

#[native(name = "NFKD", proto = "$")]
fn nfkd(Text(codes): Text) -> Text {
    Text(forms::reorder(forms::decompose(&codes, Decomposition::Compatible)))
}

#[native(name = "NFC", proto = "$")]
fn nfc(string: Text) -> Text {
    compose(nfd(string))
}

#[native(name = "NFKC", proto = "$")]
fn nfkc(string: Text) -> Text {
    compose(nfkd(string))
}

#[native(name = "FCC", proto = "$")]
fn fcc(string: Text) -> Text {
    compose_contiguous(nfd(string))
}

#[native(proto = "$;$")]
fn decompose(Text(codes): Text, use_compat_mapping: bool) -> Text {
    let kind = if use_compat_mapping { Decomposition::Compatible } else { Decomposition::Canonical };
    Text(forms::decompose(&codes, kind))
}

#[native(proto = "$")]
fn reorder(Text(codes): Text) -> Text {
    Text(forms::reorder(codes))
}

#[native(proto = "$")]
fn compose(Text(codes): Text) -> Text {
    Text(forms::compose(codes, Composition::Full))
}

#[native(name = "composeContiguous", proto = "$")]
fn compose_contiguous(Text(codes): Text) -> Text {
    Text(forms::compose(codes, Composition::Contiguous))
}

#[native(name = "splitOnLastStarter")]
fn split(Text(mut codes): Text) -> List<[Text; 2]> {
    let last = codes.split_off(codes.iter().rposition(|&code| class(code) == 0).unwrap_or(0));
    List([Text(codes), Text(last)])
}

/// Undefined for "maybe".
fn verdict(answer: IsNormalized) -> Option<bool> {
    (answer != IsNormalized::Maybe).then_some(answer == IsNormalized::Yes)
}

#[native(name = "checkNFD", proto = "$")]
fn check_nfd(Text(codes): Text) -> Option<bool> {
    verdict(unicode::is_nfd_quick(characters(&codes)))
}

#[native(name = "checkNFKD", proto = "$")]
fn check_nfkd(Text(codes): Text) -> Option<bool> {
    verdict(unicode::is_nfkd_quick(characters(&codes)))
}

#[native(name = "checkNFC", proto = "$")]
fn check_nfc(Text(codes): Text) -> Option<bool> {
    verdict(unicode::is_nfc_quick(characters(&codes)))
}

#[native(name = "checkNFKC", proto = "$")]
fn check_nfkc(Text(codes): Text) -> Option<bool> {
    verdict(unicode::is_nfkc_quick(characters(&codes)))
}

#[native(name = "checkFCD", proto = "$")]
fn check_fcd(Text(codes): Text) -> bool {
    forms::is_ordered(&codes)
}

#[native(name = "checkFCC", proto = "$")]
fn check_fcc(string: Text) -> Option<bool> {
    if forms::is_ordered(&string.0) { check_nfc(string) } else { Some(false) }
}
