//! What follows from a code point alone, for the characters that the table leaves out.

use super::{CodePoint, Element, PACKAGE};
use keshi_vm::native::List;
use keshi_vm::{Vm, native};

const HAN: u16 = 0xfb40;
const MORE_HAN: u16 = 0xfb80;
const UNASSIGNED: u16 = 0xfbc0;

/// The scripts with implicit weights: the version of the algorithm that added a range, its ends, and its base weight.
#[rustfmt::skip]
const IMPLICIT: &[(i64, u32, u32, u16)] = &[
    (0, 0x4e00, 0x9fa5, HAN), (14, 0x4e00, 0x9fbb, HAN), (18, 0x4e00, 0x9fc3, HAN), (20, 0x4e00, 0x9fcb, HAN),
    (24, 0x4e00, 0x9fcc, HAN), (32, 0x4e00, 0x9fd5, HAN), (36, 0x4e00, 0x9fea, HAN), (38, 0x4e00, 0x9fef, HAN),
    (43, 0x4e00, 0x9ffc, HAN), (0, 0xfa0e, 0xfa0f, HAN), (0, 0xfa11, 0xfa11, HAN), (0, 0xfa13, 0xfa14, HAN),
    (0, 0xfa1f, 0xfa1f, HAN), (0, 0xfa21, 0xfa21, HAN), (0, 0xfa23, 0xfa24, HAN), (0, 0xfa27, 0xfa29, HAN),
    (0, 0x3400, 0x4db5, MORE_HAN), (43, 0x3400, 0x4dbf, MORE_HAN), (8, 0x20000, 0x2a6d6, MORE_HAN),
    (43, 0x20000, 0x2a6dd, MORE_HAN), (20, 0x2a700, 0x2b734, MORE_HAN), (22, 0x2b740, 0x2b81d, MORE_HAN),
    (32, 0x2b820, 0x2cea1, MORE_HAN), (36, 0x2ceb0, 0x2ebe0, MORE_HAN), (43, 0x30000, 0x3134a, MORE_HAN),
    (34, 0x17000, 0x187ec, 0xfb00), (38, 0x17000, 0x187f1, 0xfb00), (40, 0x17000, 0x187f7, 0xfb00),
    (34, 0x18800, 0x18af2, 0xfb00), (43, 0x18800, 0x18aff, 0xfb00), (43, 0x18d00, 0x18d08, 0xfb00),
    (36, 0x1b170, 0x1b2fb, 0xfb01), (43, 0x18b00, 0x18cd5, 0xfb02),
];

pub fn install(vm: &mut Vm) {
    let versions = [8, 9, 14, 18, 20, 22, 24, 32, 34, 36, 38, 40, 43];
    vm.define_family(PACKAGE, &IMPLICIT_ELEMENTS, versions.map(|version| (format!("_derivCE_{version}"), version)));
    vm.define_subs(PACKAGE, &[IS_ILLEGAL, IS_IDEOGRAPH, IDEOGRAPH_ELEMENT, DECOMPOSE_HANGUL, SYLLABLE_TYPE]);
}

fn implicit_base(code: u32, version: i64) -> u16 {
    IMPLICIT
        .iter()
        .find(|range| version >= range.0 && (range.1..=range.2).contains(&code))
        .map_or(UNASSIGNED, |range| range.3)
}

#[native]
fn implicit_elements(#[shared] &version: &i64, CodePoint(code): CodePoint) -> List<[Element; 2]> {
    let (base, minor) = if version == 8 { (0xff80, [2, 1]) } else { (implicit_base(code, version), [0x20, 2]) };
    let (first, second) = match base {
        0xfb00..=0xfb02 => (base, code - [0x17000, 0x1b170, 0x18b00][usize::from(base & 3)]),
        _ => (base.wrapping_add((code >> 15) as u16), code),
    };
    let weights = [[first, minor[0], minor[1], code as u16], [second as u16 | 0x8000, 0, 0, code as u16]];
    List(weights.map(|weights| Element { is_variable: false, weights }))
}

#[native(name = "_isIllegal")]
fn is_illegal(code: Option<CodePoint>) -> bool {
    code.is_none_or(|CodePoint(code)| !keshi_runtime::encoding::is_interchangeable(code.into()))
}

#[native(name = "_isUIdeo")]
fn is_ideograph(CodePoint(code): CodePoint, version: i64) -> bool {
    matches!(implicit_base(code, version), HAN | MORE_HAN)
}

#[native(name = "_uideoCE_8")]
fn ideograph_element(CodePoint(code): CodePoint) -> Element {
    Element { is_variable: false, weights: [code as u16, 0x20, 2, code as u16] }
}

#[native(name = "_decompHangul")]
fn decompose_hangul(CodePoint(code): CodePoint) -> List<Vec<u32>> {
    let (syllable, mut parts) = (char::from_u32(code).unwrap_or_default(), Vec::new());
    unicode_normalization::char::decompose_canonical(syllable, |jamo| parts.push(jamo.into()));
    List(parts)
}

/// Hangul_Syllable_Type. Version 20 added more jamo.
#[native(name = "getHST")]
fn syllable_type(CodePoint(code): CodePoint, version: Option<i64>) -> &'static str {
    match (code, version >= Some(20)) {
        (0xac00..=0xd7a3, _) if (code - 0xac00).is_multiple_of(28) => "LV",
        (0xac00..=0xd7a3, _) => "LVT",
        (0x1100..=0x1159 | 0x115f, _) | (0x115a..=0x115e | 0xa960..=0xa97c, true) => "L",
        (0x1160..=0x11a2, _) | (0x11a3..=0x11a7 | 0xd7b0..=0xd7c6, true) => "V",
        (0x11a8..=0x11f9, _) | (0x11fa..=0x11ff | 0xd7cb..=0xd7fb, true) => "T",
        _ => "",
    }
}
