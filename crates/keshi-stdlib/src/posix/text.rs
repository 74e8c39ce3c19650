//! Locales, and reading numbers as C does.

use keshi_runtime::{Hash, Value, flag};
use keshi_vm::{Arguments, Context, Result, Vm};
use libc::c_char;
use std::ffi::{CStr, CString};
use std::ptr;

pub(super) fn install(vm: &mut Vm) {
    vm.define_natives(
        "POSIX",
        &[
            ("strtod", |vm, arguments, context| {
                // SAFETY: in each of these, `scan` gives a string that ends in a NUL, and room for a pointer.
                scan(vm, arguments, context, |text, end, _| unsafe { libc::strtod(text, end) }.into())
            }),
            ("strtold", |vm, arguments, context| {
                // SAFETY: as above.
                scan(vm, arguments, context, |text, end, _| unsafe { libc::strtod(text, end) }.into())
            }),
            ("strtol", |vm, arguments, context| {
                // SAFETY: as above.
                scan(vm, arguments, context, |text, end, base| unsafe { libc::strtol(text, end, base) }.into())
            }),
            ("strtoul", |vm, arguments, context| {
                // SAFETY: as above.
                scan(vm, arguments, context, |text, end, base| unsafe { libc::strtoul(text, end, base) }.into())
            }),
            ("setlocale", setlocale),
            ("localeconv", localeconv),
            ("strcoll", |vm, arguments, _| {
                let (left, right) = (c_string(vm, arguments.at(0))?, c_string(vm, arguments.at(1))?);
                // SAFETY: both end in a NUL.
                Ok(unsafe { libc::strcoll(left.as_ptr(), right.as_ptr()) }.into())
            }),
            ("strxfrm", |vm, arguments, _| {
                vm.to_str(arguments.at(0)).map(|text| vm.transform_for_collation(&text).into())
            }),
            ("MB_CUR_MAX ", |_, _, _| Ok(__ctype_get_mb_cur_max().into())),
            ("mblen", |vm, arguments, _| Ok(first_character(vm, arguments)?.0.into())),
        ],
    );
    vm.define_aliasing_natives("POSIX", &[("mbtowc", mbtowc), ("wctomb", wctomb)]);
}

unsafe extern "C" {
    safe fn __ctype_get_mb_cur_max() -> usize;
    fn mbrtowc(code: &mut i32, text: *const u8, length: usize, state: &mut [u64; 4]) -> isize;
    fn wcrtomb(text: &mut [u8; 16], code: i32, state: &mut [u64; 4]) -> isize;
}

/// The length, or -1, and the code of the character that starts a string in the locale's encoding.
fn first_character(vm: &mut Vm, arguments: &[Value]) -> Result<(i64, i32)> {
    let (mut text, mut code) = (vm.fetch(arguments.at(0))?.plain_str(), 0);
    if text.is_empty() || !text.downgrade() {
        vm.fail_with(if text.is_empty() { vm.errno() } else { libc::EINVAL });
        return Ok((if text.is_empty() { 0 } else { -1 }, 0));
    }
    let length = text.len().min(arguments.get(1).map_or(Ok(-1), |length| vm.to_int(length))? as usize);
    // SAFETY: the text has `length` bytes, and all zeros is the initial state.
    let used = unsafe { mbrtowc(&mut code, text.bytes().as_ptr(), length, &mut [0; 4]) };
    Ok((used as i64, code))
}

fn mbtowc(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (length, code) = first_character(vm, arguments.rest(1))?;
    if length >= 0 && matches!(arguments.at(0), Value::Cell(cell) if !cell.has(flag::READ_ONLY)) {
        vm.assign(arguments.at(0), code.into())?;
    }
    Ok(length.into())
}

fn wctomb(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    if matches!(arguments.at(0), Value::Cell(cell) if cell.has(flag::READ_ONLY) && !cell.get().is_defined()) {
        return Ok(0.into());
    }
    let mut bytes = [0; 16];
    // SAFETY: the buffer has `MB_LEN_MAX` bytes, and all zeros is the initial state.
    let length = unsafe { wcrtomb(&mut bytes, vm.to_int(arguments.at(1))? as i32, &mut [0; 4]) };
    bytes
        .get(..length as usize)
        .map_or(Ok(()), |bytes| vm.assign(arguments.at(0), bytes.into()))
        .map(|()| (length as i64).into())
}

/// The string up to its first NUL.
pub(crate) fn c_string(vm: &mut Vm, value: &Value) -> Result<CString> {
    Ok(CString::new(vm.to_str(value)?.bytes().split(|&byte| byte == 0).next().unwrap_or_default()).unwrap_or_default())
}

/// Gives the number, and in list context how many bytes were left over.
fn scan(
    vm: &mut Vm,
    arguments: &[Value],
    context: Context,
    read: fn(*const c_char, *mut *mut c_char, i32) -> Value,
) -> Result<Value> {
    let (text, base) = (c_string(vm, arguments.at(0))?, arguments.defined(1).map_or(Ok(0), |base| vm.to_int(base))?);
    if base == 1 || !(0..=36).contains(&base) {
        vm.fail_with(libc::EINVAL);
        return vm.list([Value::Undef, Value::Undef]);
    }
    let mut end = text.as_ptr().cast_mut();
    // SAFETY: the location of this thread's `errno` is always valid.
    unsafe { *libc::__errno_location() = vm.errno() };
    let number = read(text.as_ptr(), &mut end, base as i32);
    vm.outcome::<()>(Err(std::io::Error::last_os_error()));
    let left = text.count_bytes() - (end as usize - text.as_ptr() as usize);
    if context == Context::List { vm.list([number, left.into()]) } else { Ok(number) }
}

fn setlocale(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (category, name) =
        (vm.to_int(arguments.at(0))? as i32, arguments.defined(1).map(|name| c_string(vm, name)).transpose()?);
    // SAFETY: the name and the result are each null or end in a NUL.
    let current = unsafe {
        libc::setlocale(category, name.as_deref().map_or(ptr::null(), CStr::as_ptr))
            .as_ref()
            .map(|it| CStr::from_ptr(it))
    };
    Ok(current.map(CStr::to_bytes).into())
}

fn localeconv(vm: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    // SAFETY: the result is never null.
    let (it, fields) = (unsafe { &*libc::localeconv() }, Hash::new());
    macro_rules! copy {
        ($($text:ident)*; $($number:ident)*) => {
            // SAFETY: each string ends in a NUL.
            $(fields.insert(&stringify!($text).into(), vm.locale_text(unsafe { CStr::from_ptr(it.$text) }.to_bytes()).into());)*
            $(fields.insert(&stringify!($number).into(), if it.$number == c_char::MAX { -1 } else { it.$number as i64 }.into());)*
        };
    }
    copy!(
        decimal_point thousands_sep grouping int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep mon_grouping
        positive_sign negative_sign;
        int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn
        int_p_cs_precedes int_p_sep_by_space int_n_cs_precedes int_n_sep_by_space int_p_sign_posn int_n_sign_posn
    );
    Ok(fields.into())
}
