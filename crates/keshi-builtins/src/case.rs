//! `lc`, `uc`, `fc`, `lcfirst` and `ucfirst`.

use keshi_ops::Builtin;
use keshi_regex::unicode::{self, Mapped};
use keshi_runtime::{Str, Value};
use keshi_syntax::pragmas::hint;
use keshi_text::{CodePoint, utf8, walk};
use keshi_vm::{Category, CharacterType, Context, Result, Vm, uses_locale};

const IOTA_SUBSCRIPT: CodePoint = 0x345;

pub(crate) fn lc(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    map_case(vm, &arguments[0], Builtin::Lc, <[u8]>::make_ascii_lowercase, unicode::lowercase)
}

pub(crate) fn uc(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    map_case(vm, &arguments[0], Builtin::Uc, <[u8]>::make_ascii_uppercase, unicode::uppercase)
}

pub(crate) fn fc(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    map_case(vm, &arguments[0], Builtin::Fc, <[u8]>::make_ascii_lowercase, unicode::foldcase)
}

pub(crate) fn lcfirst(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    map_case(vm, &arguments[0], Builtin::Lcfirst, <[u8]>::make_ascii_lowercase, unicode::lowercase)
}

pub(crate) fn ucfirst(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    map_case(vm, &arguments[0], Builtin::Ucfirst, <[u8]>::make_ascii_uppercase, unicode::titlecase)
}

#[inline]
fn map_case(
    vm: &mut Vm,
    value: &Value,
    builtin: Builtin,
    ascii: impl Fn(&mut [u8]),
    full: fn(CodePoint) -> Mapped,
) -> Result<Value> {
    let text = vm.to_characters(value)?;
    if vm.is_tainting() && vm.pragmas().is_some_and(uses_locale) {
        // The locale comes from outside the program.
        vm.note_taint();
    }
    let first_only = matches!(builtin, Builtin::Lcfirst | Builtin::Ucfirst);
    let end =
        if first_only && !text.is_empty() { walk::next_boundary(text.bytes(), 0, text.is_utf8()) } else { text.len() };
    if !text.bytes()[..end].is_ascii() {
        let in_locale = !vm.has_hint(hint::BYTES) && vm.pragmas().is_some_and(uses_locale);
        let is_unicode = vm.has_hint(hint::UNICODE_STRINGS) && !vm.has_hint(hint::BYTES);
        if in_locale && !vm.has_utf8_locale() {
            return map_unicode(vm, builtin, &text, end, full, Rules::NarrowLocale);
        } else if text.is_utf8() || in_locale || is_unicode {
            return map_unicode(vm, builtin, &text, end, full, Rules::Unicode);
        }
    }
    let mut mapped = text.slice(0, text.len());
    ascii(&mut mapped.bytes_mut()[..end]);
    Ok(mapped.into())
}

/// What decides the cases past ASCII.
#[derive(Clone, Copy, PartialEq)]
enum Rules {
    Unicode,
    /// The locale does below 256, and no mapping crosses that line.
    NarrowLocale,
}

/// Maps the first `end` bytes.
fn map_unicode(
    vm: &mut Vm,
    builtin: Builtin,
    text: &Str,
    end: usize,
    full: fn(CodePoint) -> Mapped,
    rules: Rules,
) -> Result<Value> {
    let is_narrow = rules == Rules::NarrowLocale;
    let mut bytes = Vec::with_capacity(text.len() + 8);
    let mut codes: Vec<CodePoint> = walk::characters(&text.bytes()[..end], text.is_utf8()).collect();
    if codes.contains(&IOTA_SUBSCRIPT) && builtin == Builtin::Uc {
        // It becomes a letter, and must not take the marks that follow it.
        let is_mark = |code: CodePoint| unicode::Property::named("M", false).is_some_and(|marks| marks.contains(code));
        codes
            .chunk_by_mut(|_, next| is_mark(*next))
            .for_each(|marked| marked.sort_by_key(|code| *code == IOTA_SUBSCRIPT));
    }
    let raises = full(b'a'.into())[0] == b'A'.into();
    for code in codes {
        let complaint = match code {
            0xD800..0xE000 => Some((Category::Surrogate, "UTF-16 surrogate U+")),
            0x11_0000.. => Some((Category::NonUnicode, "non-Unicode code point 0x")),
            _ => None,
        };
        if let Some((category, kind)) = complaint {
            let message = format!("Operation \"{}\" returns its argument for {kind}{code:04X}", vm.operation());
            vm.warn_by_default(category, message)?;
        }
        let mapped = full(code);
        let codes: &[CodePoint] = match code {
            ..0x100 if is_narrow && raises => &[CharacterType::uppercase(code as u8).into()],
            ..0x100 if is_narrow => &[CharacterType::lowercase(code as u8).into()],
            0x100.. if is_narrow && mapped.iter().any(|code| *code < 0x100) => {
                let operation = vm.operation();
                let resolved: &[CodePoint] = match code {
                    0x1E9E if builtin == Builtin::Fc => &[0x17F, 0x17F],
                    0xFB05 if builtin == Builtin::Fc => &[0xFB06],
                    _ => std::slice::from_ref(&code),
                };
                let shown: String = resolved.iter().map(|code| format!("\\x{{{code:X}}}")).collect();
                let message =
                    format!("Can't do {operation}(\"\\x{{{code:X}}}\") on non-UTF-8 locale; resolved to \"{shown}\".");
                vm.warn(Category::Locale, message)?;
                resolved
            }
            _ => &mapped,
        };
        codes.iter().for_each(|code| utf8::encode(*code, &mut bytes));
    }
    let mut mapped = Str::from_utf8(&bytes);
    if !text.is_utf8() {
        mapped.downgrade();
    }
    mapped.push_text(&text.bytes()[end..], text.is_utf8());
    Ok(mapped.into())
}
