//! Time::Piece.

mod strptime;

use crate::posix::date;
use crate::system::CText;
use keshi_runtime::calendar::Date;
use keshi_runtime::{Array, Hash, Ptr, Str, Value};
use keshi_vm::native::Given;
use keshi_vm::{Result, Vm, native};
use std::ffi::CStr;

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.load_locale();
    vm.define_subs("Time::Piece", &[TZSET, GMTIME, LOCALTIME, MINI_MKTIME, STRFTIME, strptime::STRPTIME, LOCALIZATION]);
    Ok(())
}

/// Every conversion reads the zone afresh.
#[native(name = "_tzset")]
fn tzset() {}

#[native(name = "_crt_gmtime")]
fn gmtime(vm: &mut Vm, time: i64) -> Result<Value> {
    broken_down(vm, &Date::utc(time))
}

#[native(name = "_crt_localtime")]
fn localtime(vm: &mut Vm, time: i64) -> Result<Value> {
    broken_down(vm, &local(time))
}

#[native(name = "_mini_mktime")]
fn mini_mktime(vm: &mut Vm, sec: i32, min: i32, hour: i32, mday: i32, mon: i32, year: i32) -> Result<Value> {
    parts(vm, &date([sec, min, hour, mday, mon, year], 0))
}

fn local(time: i64) -> Date {
    Date::local(time).unwrap_or_else(|| Date::utc(time))
}

fn fields(vm: &mut Vm, date: &Date) -> Result<Value> {
    vm.list([date.second, date.minute, date.hour, date.day, date.month])?;
    vm.push(date.year);
    vm.list([date.weekday, date.day_of_year, date.daylight])
}

fn broken_down(vm: &mut Vm, date: &Date) -> Result<Value> {
    fields(vm, date)?;
    vm.list([date.daylight])
}

/// An object's fields, with no epoch or zone yet.
fn parts(vm: &mut Vm, date: &Date) -> Result<Value> {
    fields(vm, &date.normalized())?;
    vm.list([0, 0])
}

#[native(name = "_strftime")]
fn strftime(format: CText, time: i64, is_local: Given<bool>) -> Str {
    Str::from_bytes(&if is_local.or(true) {
        local(time).format(&format)
    } else {
        Date::utc(time).format_as_utc(&format)
    })
}

#[native(name = "_get_localization")]
fn localization() -> Ptr<Hash> {
    let (names, name) = (Hash::new(), |date: Date, format: &CStr| Value::from(&date.format(format)[..]));
    for (key, format, count) in
        [("wday", c"%a", 7), ("weekday", c"%A", 7), ("mon", c"%b", 12), ("month", c"%B", 12), ("alt_month", c"%B", 12)]
    {
        let list =
            (0..count).map(|index| name(Date { weekday: index % 7, month: index, day: 1, ..Date::default() }, format));
        names.insert(&key.into(), Array::from_values(list).into());
    }
    for (key, format, hour) in [("AM", c"%p", 1), ("PM", c"%p", 13), ("am", c"%P", 1), ("pm", c"%P", 13)] {
        names.insert(&key.into(), name(Date { hour, day: 1, ..Date::default() }, format));
    }
    names
}
