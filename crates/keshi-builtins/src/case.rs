//! `lc`, `uc`, `fc`, `lcfirst` and `ucfirst`.

use keshi_ops::Builtin;
use keshi_regex::unicode;
use keshi_runtime::string::UTF8;
use keshi_runtime::{Str, Value, buffer};
use keshi_syntax::pragmas::hint;
use keshi_text::case::{Case, IOTA_SUBSCRIPT};
use keshi_text::{CodePoint, utf8, walk};
use keshi_vm::{Category, CharacterType, Context, Result, Vm, uses_locale};

pub(crate) fn lc(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    map_case(vm, &arguments[0], Builtin::Lc, Case::Lower)
}

pub(crate) fn uc(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    map_case(vm, &arguments[0], Builtin::Uc, Case::Upper)
}

pub(crate) fn fc(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    map_case(vm, &arguments[0], Builtin::Fc, Case::Fold)
}

pub(crate) fn lcfirst(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    map_case(vm, &arguments[0], Builtin::Lcfirst, Case::Lower)
}

pub(crate) fn ucfirst(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    map_case(vm, &arguments[0], Builtin::Ucfirst, Case::Title)
}

#[inline(always)]
fn map_case(vm: &mut Vm, value: &Value, builtin: Builtin, case: Case) -> Result<Value> {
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
            if !text.is_utf8() {
                let map = if matches!(case, Case::Upper | Case::Title) {
                    CharacterType::uppercase
                } else {
                    CharacterType::lowercase
                };
                let mut mapped = text.slice(0, text.len());
                mapped.bytes_mut()[..end].iter_mut().for_each(|byte| *byte = map(*byte));
                return Ok(mapped.into());
            }
            return map_unicode(vm, builtin, &text, end, case, Rules::NarrowLocale);
        } else if text.is_utf8() || in_locale || is_unicode {
            return match map_quietly(vm, &text, end, case) {
                Some(mapped) => Ok(mapped.into()),
                None => map_unicode(vm, builtin, &text, end, case, Rules::Unicode),
            };
        }
    }
    let mut mapped = text.slice(0, text.len());
    case.map_ascii(&mut mapped.bytes_mut()[..end]);
    Ok(mapped.into())
}

/// Maps the first `end` bytes by Unicode's rules, unless some character needs the care of [`map_unicode`].
#[inline(never)]
fn map_quietly(vm: &mut Vm, text: &Str, end: usize, case: Case) -> Option<Str> {
    let (start, rest) = text.bytes().split_at(end);
    if !text.is_utf8() {
        let mut mapped = text.slice(0, text.len());
        if case.map_latin1(&mut mapped.bytes_mut()[..end]) {
            return Some(mapped);
        }
    }
    let mut buffer = vm.take_buffer();
    if !text.is_utf8() && case != Case::Title {
        // Only three characters are unusual, and the commonest becomes two.
        let mut from = 0;
        for at in memchr::memchr_iter(0xdf, start) {
            buffer::append(&mut buffer, &start[from..at]);
            buffer::append(&mut buffer, b"ss");
            from = at + 1;
        }
        buffer::append(&mut buffer, &start[from..]);
        if case.map_latin1(&mut buffer) {
            let mapped = Str::from_bytes(&buffer);
            vm.recycle(buffer);
            return Some(mapped);
        }
        buffer.clear();
    }
    case.map_utf8(&if text.is_utf8() { start.into() } else { utf8::upgrade(start) }, &mut buffer)?;
    let mut mapped = Str::with_capacity(buffer.len() + rest.len(), UTF8);
    mapped.push_bytes(&buffer);
    vm.recycle(buffer);
    if !text.is_utf8() {
        mapped.downgrade();
    }
    mapped.push_text(rest, text.is_utf8());
    Some(mapped)
}

/// What decides the cases past ASCII.
#[derive(Clone, Copy, PartialEq)]
enum Rules {
    Unicode,
    /// The locale does below 256, and no mapping crosses that line.
    NarrowLocale,
}

/// Maps the first `end` bytes.
fn map_unicode(vm: &mut Vm, builtin: Builtin, text: &Str, end: usize, case: Case, rules: Rules) -> Result<Value> {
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
    let raises = matches!(case, Case::Upper | Case::Title);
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
        let mapped = case.of(code);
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
