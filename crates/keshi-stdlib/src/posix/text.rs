//! Locales, and reading numbers as C does.

use crate::system::{CText, bytes};
use keshi_os::errno::EINVAL;
use keshi_os::locale::{self, Convention};
use keshi_os::numerals::{self, Scanned};
use keshi_runtime::{Hash, Ptr, Str, Value, flag};
use keshi_vm::native::Given;
use keshi_vm::{Context, Result, Vm, native};
use std::ffi::CStr;

pub(super) fn install(vm: &mut Vm) {
    vm.define_subs("POSIX", &[STRTOD, STRTOL, STRTOUL, SETLOCALE, LOCALECONV, STRCOLL, STRXFRM]);
    vm.define_subs("POSIX", &[MB_CUR_MAX, MBLEN, MBTOWC, WCTOMB]);
}

/// Gives the number, and in list context how many bytes were left over.
fn scan<T: Into<Value>>(
    vm: &mut Vm,
    context: Context,
    text: &Str,
    read: impl Fn(&CStr) -> Scanned<T>,
) -> Result<Value> {
    // Only the first word is copied for the library, since no number has a space in it.
    let is_space = |byte: &u8| matches!(byte, b'\t'..=b'\r' | b' ');
    let bytes = text.bytes();
    let start = bytes.iter().take_while(|byte| is_space(byte)).count();
    let end = start + bytes[start..].iter().take_while(|byte| !is_space(byte) && **byte != 0).count();
    let scanned = read(&keshi_os::c_string(&bytes[..end]));
    vm.outcome(scanned.error.map_or(Ok(()), Err));
    if context != Context::List {
        return Ok(scanned.number.into());
    }
    let later = memchr::memchr(0, &bytes[end..]).unwrap_or(bytes.len() - end);
    vm.list([scanned.number.into(), (scanned.unparsed + later).into()])
}

fn scan_integer<T: Into<Value>>(
    vm: &mut Vm,
    context: Context,
    text: &Str,
    base: Option<i64>,
    read: fn(&CStr, i32) -> Scanned<T>,
) -> Result<Value> {
    match base.unwrap_or(0) {
        base @ (0 | 2..=36) => scan(vm, context, text, |text| read(text, base as i32)),
        _ => {
            vm.set_errno(EINVAL);
            vm.list([Value::Undef, Value::Undef])
        }
    }
}

#[native(name = ["strtod", "strtold"])]
fn strtod(vm: &mut Vm, context: Context, string: Str) -> Result<Value> {
    scan(vm, context, &string, numerals::float)
}

#[native]
fn strtol(vm: &mut Vm, context: Context, string: Str, base: Option<i64>) -> Result<Value> {
    scan_integer(vm, context, &string, base, numerals::signed)
}

#[native]
fn strtoul(vm: &mut Vm, context: Context, string: Str, base: Option<i64>) -> Result<Value> {
    scan_integer(vm, context, &string, base, numerals::unsigned)
}

#[native]
fn setlocale(category: i32, name: Option<CText>) -> Value {
    bytes(locale::set_or_ask(category, name.as_deref()))
}

#[native]
fn localeconv(vm: &mut Vm) -> Ptr<Hash> {
    let fields = Hash::new();
    for (name, convention) in locale::conventions() {
        let value = match convention {
            Convention::Text(text) => vm.locale_text(&text).into(),
            Convention::Number(number) => number.unwrap_or(-1).into(),
        };
        fields.insert(&name.into(), value);
    }
    fields
}

#[native]
fn strcoll(left: Str, right: Str) -> i32 {
    const STEP: usize = 256;
    let (mut left, mut right) = (left.bytes(), right.bytes());
    // Where bytes are compared as they are, only the part with the first difference is copied for the library.
    if left.len().max(right.len()) > STEP && locale::name(locale::LC_COLLATE).is_none_or(|name| name.starts_with(b"C."))
    {
        let same = left.chunks_exact(STEP).zip(right.chunks_exact(STEP)).take_while(|(left, right)| left == right);
        let length = STEP * same.count();
        let start = memchr::memchr(0, &left[..length]).unwrap_or(length);
        (left, right) = (&left[start..], &right[start..]);
        (left, right) = (&left[..left.len().min(STEP)], &right[..right.len().min(STEP)]);
    }
    locale::collate(&keshi_os::c_string(left), &keshi_os::c_string(right))
}

#[native]
fn strxfrm(vm: &mut Vm, string: Str) -> Value {
    vm.transform_for_collation(&string).into()
}

#[native(name = "MB_CUR_MAX", proto = "")]
fn mb_cur_max() -> usize {
    locale::longest_character()
}

/// The length, or a negative number, and the code of the character that starts a string in the locale's encoding.
fn first_character(vm: &mut Vm, string: &Value, length: Given<i64>) -> (i64, i32) {
    let mut text = string.plain_str();
    if text.is_empty() {
        return (0, 0);
    } else if !text.downgrade() {
        vm.set_errno(EINVAL);
        return (-1, 0);
    }
    let (used, code) = locale::decode_character(&text.bytes()[..text.len().min(length.or(-1) as usize)]);
    (used as i64, code)
}

#[native]
fn mblen(vm: &mut Vm, string: &Value, length: Given<i64>) -> i64 {
    first_character(vm, string, length).0
}

#[native(aliases)]
fn mbtowc(vm: &mut Vm, wide: &Value, string: Value, length: Given<i64>) -> Result<i64> {
    let (used, code) = first_character(vm, &string, length);
    if used >= 0 && matches!(wide, Value::Cell(cell) if !cell.has(flag::READ_ONLY)) {
        vm.assign(wide, code.into())?;
    }
    Ok(used)
}

/// With a literal undef for the string it only resets the shift state, of which there is none.
#[native(aliases)]
fn wctomb(vm: &mut Vm, string: &Value, wide: &Value) -> Result<i64> {
    if matches!(string, Value::Cell(cell) if cell.has(flag::READ_ONLY) && !cell.get().is_defined()) {
        return Ok(0);
    }
    let Some(bytes) = locale::encode_character(vm.to_int(wide)? as i32) else { return Ok(-1) };
    vm.assign(string, bytes[..].into()).map(|()| bytes.len() as i64)
}
