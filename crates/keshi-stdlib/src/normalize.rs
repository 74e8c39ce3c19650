//! Unicode::Normalize.

use keshi_runtime::{Str, Value};
use keshi_vm::{Arguments, Result, Vm};
use std::iter::once;
use unicode_normalization::{self as unicode, IsNormalized, char as character};

type Codes = Vec<u32>;

macro_rules! transforms {
    ($vm:ident, $($name:literal |$codes:ident| $result:expr;)*) => {
        $vm.define_natives("Unicode::Normalize", &[$(($name, |vm, arguments, _| {
            let $codes: Codes = vm.to_str(arguments.at(0))?.chars().collect();
            Ok($result.into())
        })),*])
    };
}

macro_rules! properties {
    ($vm:ident, $($name:literal |$code:ident| $result:expr;)*) => {
        $vm.define_natives("Unicode::Normalize", &[$(($name, |vm, arguments, _| {
            let $code = vm.to_int(arguments.at(0))? as u32;
            Ok($result.into())
        })),*])
    };
}

pub fn install(vm: &mut Vm) -> Result<()> {
    transforms!(vm,
        "NFD $" |codes| text(reorder(decompose(codes, false)));
        "NFKD $" |codes| text(reorder(decompose(codes, true)));
        "NFC $" |codes| text(compose(reorder(decompose(codes, false)), false));
        "NFKC $" |codes| text(compose(reorder(decompose(codes, true)), false));
        "FCC $" |codes| text(compose(reorder(decompose(codes, false)), true));
        "reorder $" |codes| text(reorder(codes));
        "compose $" |codes| text(compose(codes, false));
        "composeContiguous $" |codes| text(compose(codes, true));
        "checkNFD $" |codes| verdict(unicode::is_nfd_quick(characters(&codes)));
        "checkNFKD $" |codes| verdict(unicode::is_nfkd_quick(characters(&codes)));
        "checkNFC $" |codes| verdict(unicode::is_nfc_quick(characters(&codes)));
        "checkNFKC $" |codes| verdict(unicode::is_nfkc_quick(characters(&codes)));
        "checkFCD $" |codes| is_ordered(codes);
        "checkFCC $" |codes| if is_ordered(codes.clone()) { verdict(unicode::is_nfc_quick(characters(&codes))) } else { Some(false) };
    );
    properties!(vm,
        "getCombinClass $" |code| i64::from(class(code));
        "getCanon $" |code| Some(decompose(vec![code], false)).filter(|parts| *parts != [code]).map(text);
        "getCompat $" |code| Some(decompose(vec![code], true)).filter(|parts| *parts != [code]).map(text);
        "isNFD_NO $" |code| decompose(vec![code], false) != [code];
        "isNFKD_NO $" |code| decompose(vec![code], true) != [code];
        "isComp_Ex $" |code| is_excluded(code);
        "isNFC_NO $" |code| is_excluded(code);
        "isNFKC_NO $" |code| unicode::is_nfkc_quick(characters(&[code])) == IsNormalized::No;
        "isComp2nd $" |code| is_second(code);
        "isNFC_MAYBE $" |code| is_second(code);
        "isNFKC_MAYBE $" |code| is_second(code);
        "isSingleton $" |code| is_singleton(code);
        "isNonStDecomp $" |code| is_non_starter(code);
        "isExclusion $" |code| is_excluded(code) && !is_singleton(code) && !is_non_starter(code);
    );
    vm.define_natives(
        "Unicode::Normalize",
        &[
            ("decompose $;$", |vm, arguments, _| {
                Ok(text(decompose(vm.to_str(arguments.at(0))?.chars().collect(), arguments.at(1).plain_truth())).into())
            }),
            ("getComposite $$", |vm, arguments, _| {
                Ok(composite(vm.to_int(arguments.at(0))? as u32, vm.to_int(arguments.at(1))? as u32).into())
            }),
            ("splitOnLastStarter", |vm, arguments, _| {
                let mut codes: Codes = vm.to_str(arguments.at(0))?.chars().collect();
                let last = codes.split_off(codes.iter().rposition(|&code| class(code) == 0).unwrap_or(0));
                vm.list([codes, last].map(text).map(Value::from))
            }),
        ],
    );
    Ok(())
}

fn text(codes: Codes) -> Str {
    let mut text = Str::with_capacity(codes.len(), true);
    codes.into_iter().for_each(|code| text.push_char(code));
    text
}

/// What is not a Unicode character behaves as any inert one does.
fn characters(codes: &[u32]) -> impl Iterator<Item = char> {
    codes.iter().map(|&code| char::from_u32(code).unwrap_or_default())
}

fn verdict(answer: IsNormalized) -> Option<bool> {
    (answer != IsNormalized::Maybe).then_some(answer == IsNormalized::Yes)
}

fn class(code: u32) -> u8 {
    char::from_u32(code).map_or(0, character::canonical_combining_class)
}

fn composite(first: u32, second: u32) -> Option<u32> {
    character::compose(char::from_u32(first)?, char::from_u32(second)?).map(u32::from)
}

fn is_excluded(code: u32) -> bool {
    unicode::is_nfc_quick(once(char::from_u32(code).unwrap_or_default())) == IsNormalized::No
}

/// Whether it ends some composite. The quick check also doubts composites that start with such a character.
fn is_second(code: u32) -> bool {
    unicode::is_nfc_quick(characters(&[code])) == IsNormalized::Maybe && decompose(vec![code], false) == [code]
}
fn is_singleton(code: u32) -> bool {
    is_excluded(code) && compose(decompose(vec![code], false), false).len() == 1
}

fn is_non_starter(code: u32) -> bool {
    matches!(decompose(vec![code], false)[..], [first, _, ..] if class(first) != 0)
}

fn is_ordered(codes: Codes) -> bool {
    decompose(codes, false).windows(2).all(|pair| class(pair[1]) == 0 || class(pair[0]) <= class(pair[1]))
}

fn decompose(codes: Codes, for_compatibility: bool) -> Codes {
    let mut parts = Vec::with_capacity(codes.len());
    for code in codes {
        match char::from_u32(code) {
            Some(whole) if for_compatibility => character::decompose_compatible(whole, |part| parts.push(part.into())),
            Some(whole) => character::decompose_canonical(whole, |part| parts.push(part.into())),
            None => parts.push(code),
        }
    }
    parts
}

fn reorder(mut codes: Codes) -> Codes {
    codes.split_mut(|&code| class(code) == 0).for_each(|marks| marks.sort_by_key(|&code| class(code)));
    codes
}

/// With `only_adjacent`, a mark never passes another to reach its starter.
fn compose(codes: Codes, only_adjacent: bool) -> Codes {
    let (mut output, mut starter) = (Codes::with_capacity(codes.len()), None);
    for code in codes {
        let is_free =
            |&at: &usize| at + 1 == output.len() || !only_adjacent && class(output[output.len() - 1]) < class(code);
        match starter.filter(is_free).and_then(|at| Some((at, composite(output[at], code)?))) {
            Some((at, whole)) => output[at] = whole,
            None => {
                starter = if class(code) == 0 { Some(output.len()) } else { starter };
                output.push(code);
            }
        }
    }
    output
}
