//! The native half of HTML::Entities.

use keshi_runtime::{Hash, Ptr, Str, Value, flag};
use keshi_vm::native::{Bytes, Rest};
use keshi_vm::{Context, LIST, Result, Vm, native};

pub fn install(vm: &mut Vm) {
    vm.define_subs("HTML::Entities", &[DECODE_EACH, DECODE_WITH, IS_PROBABLY_UTF8, SUPPORTS_UNICODE]);
}

#[native(name = "_decode_entities", aliases)]
fn decode_with(vm: &mut Vm, string: &Value, entity2char: Value, expand_prefix: bool) -> Result<()> {
    let names = match entity2char {
        Value::HashRef(names) => names,
        Value::Undef => Hash::new(),
        _ => return Err(vm.error("2nd argument must be hash reference")),
    };
    decode_in_place(vm, string, &names, expand_prefix, "_decode_entities")
}

#[native(name = "_probably_utf8_chunk")]
fn is_probably_utf8(chunk: Bytes) -> bool {
    looks_like_utf8(&chunk)
}

#[native(name = "UNICODE_SUPPORT", proto = "")]
fn supports_unicode() -> i64 {
    1
}

pub fn standard_names(vm: &mut Vm) -> Ptr<Hash> {
    vm.glob("HTML::Entities::entity2char").hash()
}

/// Whether the bytes have a UTF-8 sequence and nothing against it, but for a last one that is cut short.
pub fn looks_like_utf8(bytes: &[u8]) -> bool {
    match str::from_utf8(bytes) {
        Ok(text) => !text.is_ascii(),
        Err(error) => error.error_len().is_none() && !bytes[..error.valid_up_to()].is_ascii(),
    }
}

fn decode_in_place(vm: &mut Vm, variable: &Value, names: &Hash, expands_prefixes: bool, function: &str) -> Result<()> {
    if matches!(variable, Value::Cell(cell) if cell.has(flag::READ_ONLY)) {
        return Err(vm.error(format!("Can't inline decode readonly string in {function}()")));
    }
    let text = vm.fetch(variable)?;
    if !text.is_defined() {
        return Ok(());
    }
    let text = vm.to_str(&text)?;
    vm.assign(variable, decode(&text, names, expands_prefixes, false).into())
}

#[native(name = "decode_entities", aliases)]
fn decode_each(vm: &mut Vm, context: Context, strings: Rest<'_>) -> Result<Value> {
    let names = standard_names(vm);
    for argument in strings.iter().take(if context == Context::Scalar { 1 } else { usize::MAX }) {
        if context == Context::Void {
            decode_in_place(vm, argument, &names, false, "decode_entities")?;
            continue;
        }
        let text = vm.fetch(argument)?;
        let decoded =
            text.is_defined().then(|| vm.to_str(&text)).transpose()?.map(|text| decode(&text, &names, false, false));
        vm.push(decoded);
    }
    Ok(LIST)
}

/// With `as_bytes`, each expansion is added as the bytes of its UTF-8 form.
pub fn decode(text: &Str, names: &Hash, expands_prefixes: bool, as_bytes: bool) -> Str {
    let (mut rest, mut output) = (text.bytes(), Str::with_capacity(text.len(), text.is_utf8()));
    while let Some(at) = memchr::memchr(b'&', rest) {
        output.push_text(&rest[..at], text.is_utf8());
        rest = &rest[at + 1..];
        let found = if rest.starts_with(b"#") { numbered(rest) } else { named(rest, names, expands_prefixes) };
        let Some((mut expansion, length)) = found else {
            output.push_bytes(b"&");
            continue;
        };
        if as_bytes {
            expansion.upgrade();
            expansion.set_utf8(false);
        } else {
            expansion.downgrade();
        }
        output.push(&expansion);
        rest = &rest[length + usize::from(rest.get(length) == Some(&b';'))..];
    }
    output.push_text(rest, text.is_utf8());
    output
}

/// The code and length of `#233` or `#xe9`.
fn number(text: &[u8]) -> Option<(u32, usize)> {
    let (radix, start) = if matches!(text.strip_prefix(b"#")?.first()?, b'x' | b'X') { (16, 2) } else { (10, 1) };
    let end = start + text[start..].iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    let code = u32::from_str_radix(str::from_utf8(&text[start..end]).ok()?, radix).ok()?;
    (1..=0x10_ffff).contains(&code).then_some((code, end))
}

fn numbered(text: &[u8]) -> Option<(Str, usize)> {
    let (mut code, mut length) = number(text)?;
    let next = length + usize::from(text.get(length) == Some(&b';'));
    if (0xd800..0xdc00).contains(&code)
        && let Some((low @ 0xdc00..0xe000, more)) = text[next..].strip_prefix(b"&").and_then(number)
    {
        (code, length) = (0x1_0000 + ((code - 0xd800) << 10) + low - 0xdc00, next + 1 + more);
    }
    let is_unfit = matches!(code, 0xd800..0xe000 | 0xfdd0..0xfdf0) || code & 0xfffe == 0xfffe;
    Some((Str::from_char(if is_unfit { 0xfffd } else { code }), length))
}

fn named(text: &[u8], names: &Hash, expands_prefixes: bool) -> Option<(Str, usize)> {
    let length = text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
    let find =
        |end: usize| Some(names.get(&Str::from_bytes(text.get(..end).filter(|name| !name.is_empty())?))?.plain_str());
    // A name that needs its semicolon is listed with it.
    let whole = find(length).or_else(|| find(length + 1).filter(|_| text[length] == b';'));
    let prefix = || (1..length.min(32)).rev().filter(|_| expands_prefixes).find_map(|end| Some((find(end)?, end)));
    whole.map(|expansion| (expansion, length)).or_else(prefix)
}
