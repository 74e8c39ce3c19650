//! The clock, the calendar, `sleep` and `alarm`.

use keshi_ops::Builtin;
use keshi_os::{errno, time};
use keshi_runtime::Value;
use keshi_runtime::calendar::Date;
use keshi_vm::{Arguments, Category, Context, LIST, Result, Vm};
use std::time::Instant;

pub(crate) fn time(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    Ok(time::now().into())
}

pub(crate) fn times(vm: &mut Vm, _: &[Value], context: Context) -> Result<Value> {
    let all = time::processor_times();
    vm.list(all.into_iter().take(if context == Context::List { 4 } else { 1 }))
}

pub(crate) fn gmtime(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    date(vm, arguments, context, Builtin::Gmtime, |time| Some(Date::utc(time)))
}

pub(crate) fn localtime(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    date(vm, arguments, context, Builtin::Localtime, Date::local)
}

pub(crate) fn sleep(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (seconds, start) =
        (arguments.first().map_or(Ok(Some(u32::MAX)), |value| seconds(vm, value, Builtin::Sleep))?, Instant::now());
    time::sleep(seconds.unwrap_or(0));
    let slept = start.elapsed().as_secs_f64().round() as i64;
    vm.poll().map(|()| slept.into())
}

pub(crate) fn alarm(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    Ok(seconds(vm, arguments.at(0), Builtin::Alarm)?.map(time::alarm).into())
}

/// `gmtime` or `localtime`.
fn date(
    vm: &mut Vm,
    arguments: &[Value],
    context: Context,
    builtin: Builtin,
    convert: fn(i64) -> Option<Date>,
) -> Result<Value> {
    let time = arguments.first().map_or_else(|| Ok(time::now() as f64), |time| vm.to_float(time))?.floor();
    // Beyond these the year does not fit a C `int`.
    let is_in_range = (-67_768_100_567_755_200.0..=67_767_976_233_316_800.0).contains(&time);
    let Some(date) = is_in_range.then(|| convert(time as i64)).flatten() else {
        let name = builtin.name;
        let shown = if time.is_finite() { format!("{time:.0}") } else { Value::Float(time).plain_str().to_string() };
        vm.warn(Category::Overflow, format!("{name}({shown}) too {}", if time < 0.0 { "small" } else { "large" }))?;
        return vm.warn(Category::Overflow, format!("{name}({shown}) failed")).map(|()| LIST);
    };
    if context != Context::List {
        return Ok(date.text().into());
    }
    vm.list([date.second, date.minute, date.hour, date.day, date.month])?;
    vm.push(date.year);
    vm.list([date.weekday, date.day_of_year, date.daylight])
}

/// `None`, after a warning, if the number is negative.
fn seconds(vm: &mut Vm, value: &Value, builtin: Builtin) -> Result<Option<u32>> {
    let seconds = vm.to_int(value)?;
    if seconds < 0 {
        vm.warn_by_default(Category::Misc, format!("{}() with negative argument", builtin.name))?;
        vm.set_errno(errno::EINVAL);
    }
    Ok((seconds >= 0).then_some(seconds.min(u32::MAX.into()) as u32))
}
