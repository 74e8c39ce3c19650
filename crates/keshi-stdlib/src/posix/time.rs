//! The functions of C's `time.h`.

#![expect(clippy::too_many_arguments, reason = "a date is passed as the list that `localtime` gives")]

use keshi_os::errno::EINVAL;
use keshi_os::locale::has_utf8_times;
use keshi_os::{c_string, time};
use keshi_runtime::calendar::Date;
use keshi_runtime::{Str, Value};
use keshi_vm::io::true_number;
use keshi_vm::native::{Given, List};
use keshi_vm::{Vm, native};

pub(super) fn install(vm: &mut Vm) {
    vm.define_subs("POSIX", &[STRFTIME, MKTIME, ASCTIME, CTIME, DIFFTIME, CLOCK, TIMES, TZSET, TZNAME]);
}

pub(crate) fn date([second, minute, hour, day, month, year]: [i32; 6], daylight: i32) -> Date {
    Date { second, minute, hour, day, month, year: year.into(), daylight, ..Date::default() }
}

#[native(usage = "POSIX::strftime(fmt, sec, min, hour, mday, mon, year, wday = -1, yday = -1, isdst = -1)")]
fn strftime(
    vm: &mut Vm,
    mut format: Str,
    sec: i32,
    min: i32,
    hour: i32,
    mday: i32,
    mon: i32,
    year: i32,
    _wday: Given<i32>,
    _yday: Given<i32>,
    isdst: Given<i32>,
) -> Str {
    // Only a UTF-8 locale can take wide characters.
    if format.is_utf8() && !format.bytes().is_ascii() && !has_utf8_times() && !format.downgrade() {
        vm.set_errno(EINVAL);
        return "".into();
    }
    let text = date([sec, min, hour, mday, mon, year], isdst.or(-1)).settled().format(&c_string(format.bytes()));
    Str::new(&text, !text.is_ascii() && str::from_utf8(&text).is_ok() && has_utf8_times())
}

#[native(usage = "POSIX::mktime(sec, min, hour, mday, mon, year, wday = 0, yday = 0, isdst = -1)")]
fn mktime(
    sec: i32,
    min: i32,
    hour: i32,
    mday: i32,
    mon: i32,
    year: i32,
    _wday: Given<i32>,
    _yday: Given<i32>,
    isdst: Given<i32>,
) -> Option<Value> {
    date([sec, min, hour, mday, mon, year], isdst.or(-1)).local_time().map(true_number)
}

#[native(usage = "POSIX::asctime(sec, min, hour, mday, mon, year, wday = 0, yday = 0, isdst = -1)")]
fn asctime(
    sec: i32,
    min: i32,
    hour: i32,
    mday: i32,
    mon: i32,
    year: i32,
    wday: Given<i32>,
    _yday: Given<i32>,
    isdst: Given<i32>,
) -> String {
    format!("{}\n", Date { weekday: wday.or(0), ..date([sec, min, hour, mday, mon, year], isdst.or(-1)) })
}

#[native]
fn ctime(time: i64) -> Option<String> {
    Date::local(time).map(|date| format!("{date}\n"))
}

#[native]
fn difftime(later: i64, earlier: i64) -> f64 {
    later as f64 - earlier as f64
}

#[native]
fn clock() -> i64 {
    time::processor_microseconds()
}

#[native]
fn times() -> List<impl Iterator<Item = i64>> {
    let (elapsed, used) = time::ticks();
    List(std::iter::once(elapsed).chain(used))
}

#[native]
fn tzset() {
    time::load_zone();
}

#[native]
fn tzname() -> List<[Str; 2]> {
    List(time::zone_names().map(|name| Str::from_bytes(&name)))
}
