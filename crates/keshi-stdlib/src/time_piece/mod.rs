//! Time::Piece.

mod strptime;

use crate::posix::{c_string, date};
use keshi_runtime::calendar::Date;
use keshi_runtime::{Array, Hash, Value};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use std::ffi::CStr;

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.load_locale();
    vm.define_natives(
        "Time::Piece",
        &[
            // Every conversion reads the zone afresh.
            ("_tzset", |_, _, _| Ok(LIST)),
            ("_crt_gmtime", |vm, arguments, _| {
                vm.to_int(arguments.at(0)).and_then(|time| broken_down(vm, &Date::utc(time)))
            }),
            ("_crt_localtime", |vm, arguments, _| {
                vm.to_int(arguments.at(0)).and_then(|time| broken_down(vm, &at(time, true)))
            }),
            ("_mini_mktime", |vm, arguments, _| {
                date(vm, arguments).and_then(|date| parts(vm, &Date { daylight: 0, ..date }))
            }),
            ("_strftime", strftime),
            ("_strptime", strptime::strptime),
            ("_get_localization", localization),
        ],
    );
    Ok(())
}

fn at(time: i64, is_local: bool) -> Date {
    is_local.then(|| Date::local(time)).flatten().unwrap_or_else(|| Date::utc(time))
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

fn strftime(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (format, time) = (c_string(vm, arguments.at(0))?, vm.to_int(arguments.at(1))?);
    let is_local = arguments.get(2).is_none_or(Value::plain_truth);
    let text = if is_local { at(time, true).format(&format) } else { Date::utc(time).format_as_utc(&format) };
    Ok(text[..].into())
}

fn localization(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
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
    Ok(names.into())
}
