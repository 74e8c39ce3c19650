//! The functions of C's `time.h`.

use super::integers;
use keshi_runtime::calendar::Date;
use keshi_runtime::{Str, Value};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use std::ffi::CStr;

unsafe extern "C" {
    safe fn tzset();
    safe fn clock() -> i64;
    static tzname: [*const libc::c_char; 2];
}

pub(super) fn install(vm: &mut Vm) {
    vm.define_natives(
        "POSIX",
        &[
            ("strftime", strftime),
            ("mktime", |vm, arguments, _| {
                vm.check_usage(
                    arguments,
                    6..=9,
                    "POSIX::mktime(sec, min, hour, mday, mon, year, wday = 0, yday = 0, isdst = -1)",
                )?;
                Ok(date(vm, arguments)?.local_time().map(keshi_vm::io::true_number).into())
            }),
            ("asctime", |vm, arguments, _| {
                vm.check_usage(
                    arguments,
                    6..=9,
                    "POSIX::asctime(sec, min, hour, mday, mon, year, wday = 0, yday = 0, isdst = -1)",
                )?;
                let weekday = arguments.at(6).plain_number().clamped() as i32;
                Ok(format!("{}\n", Date { weekday, ..date(vm, arguments)? }).into())
            }),
            ("ctime", |vm, arguments, _| {
                Ok(Date::local(vm.to_int(arguments.at(0))?).map(|date| format!("{date}\n")).into())
            }),
            ("difftime", |vm, arguments, _| {
                integers(vm, arguments).map(|[later, earlier]| (later as f64 - earlier as f64).into())
            }),
            ("clock", |_, _, _| Ok(clock().into())),
            ("times", |vm, _, _| {
                let mut used = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
                // SAFETY: the pointer is to a local.
                let elapsed = unsafe { libc::times(&mut used) };
                vm.list([elapsed, used.tms_utime, used.tms_stime, used.tms_cutime, used.tms_cstime])
            }),
            ("tzset", |_, _, _| {
                tzset();
                Ok(LIST)
            }),
            // SAFETY: both names always end in a NUL.
            ("tzname", |vm, _, _| vm.list(unsafe { tzname.map(|name| Value::from(CStr::from_ptr(name).to_bytes())) })),
        ],
    );
}

/// Reads the list that `localtime` gives.
pub(crate) fn date(vm: &mut Vm, fields: &[Value]) -> Result<Date> {
    let [second, minute, hour, day, month, year] = integers(vm, fields)?.map(|number| number as i32);
    let daylight = fields.get(8).map_or(Ok(-1), |daylight| vm.to_int(daylight))? as i32;
    Ok(Date { second, minute, hour, day, month, year: year.into(), daylight, ..Date::default() })
}

fn strftime(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    vm.check_usage(
        arguments,
        7..=10,
        "POSIX::strftime(fmt, sec, min, hour, mday, mon, year, wday = -1, yday = -1, isdst = -1)",
    )?;
    let (mut format, date) = (vm.to_str(&arguments[0])?, date(vm, &arguments[1..])?);
    // Only a UTF-8 locale can take wide characters.
    if format.is_utf8() && !format.bytes().is_ascii() && !has_utf8_times() && !format.downgrade() {
        vm.outcome::<()>(Err(std::io::Error::from_raw_os_error(libc::EINVAL)));
        return Ok("".into());
    }
    let text = date.settled().format(&super::text::c_string(vm, &format.into())?);
    Ok(Str::new(&text, !text.is_ascii() && str::from_utf8(&text).is_ok() && has_utf8_times()).into())
}

/// Whether the locale of `LC_TIME`, which need not be that of `LC_CTYPE`, is in UTF-8.
fn has_utf8_times() -> bool {
    /// glibc's `_NL_TIME_CODESET`.
    const TIME_CODESET: libc::nl_item = 0x2006e;
    // SAFETY: the answer is a string, even for an item that the library does not know.
    unsafe { CStr::from_ptr(libc::nl_langinfo(TIME_CODESET)) == c"UTF-8" }
}
