//! Time::Piece. The C library reads each numeric field; names come from the module's own lists.

use crate::posix::{c_string, date};
use keshi_runtime::calendar::Date;
use keshi_runtime::{Array, Hash, Ptr, Str, Value};
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use std::ffi::{CStr, CString};

pub fn install(vm: &mut Vm) -> Result<()> {
    vm.load_locale();
    vm.define_natives(
        "Time::Piece",
        &[
            // Every conversion reads the zone afresh.
            ("_tzset", |_, _, _| Ok(LIST)),
            ("_crt_gmtime", |vm, arguments, _| {
                vm.to_int(arguments.at(0)).and_then(|time| fields(vm, &Date::utc(time)))
            }),
            ("_crt_localtime", |vm, arguments, _| {
                vm.to_int(arguments.at(0)).and_then(|time| fields(vm, &at(time, true)))
            }),
            ("_mini_mktime", |vm, arguments, _| date(vm, arguments).and_then(|date| parts(vm, &date))),
            ("_strftime", strftime),
            ("_strptime", strptime),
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

/// An object's fields, with no epoch or zone yet.
fn parts(vm: &mut Vm, date: &Date) -> Result<Value> {
    fields(vm, &Date { daylight: date.daylight.max(0), ..date.normalized() })?;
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

struct Scanner<'a> {
    rest: &'a [u8],
    names: Ptr<Hash>,
    date: Date,
    is_local: bool,
    /// Seconds east of UTC, if the text gives a zone.
    offset: Option<i64>,
}

impl Scanner<'_> {
    /// The text may end before the format does.
    fn scan(&mut self, format: &[u8]) -> Option<()> {
        let mut format = format.iter();
        while let Some(&byte) = format.next().filter(|_| !self.rest.is_empty()) {
            match byte {
                b'%' => self.field(*format.find(|letter| !b"EO".contains(letter)).unwrap_or(&b'%'))?,
                _ if byte.is_ascii_whitespace() => self.rest = self.rest.trim_ascii_start(),
                _ => self.rest = self.rest.strip_prefix(&[byte])?,
            }
        }
        Some(())
    }

    fn name(&mut self, names: impl IntoIterator<Item = Value>) -> Option<i32> {
        let fits =
            |name: &Str| self.rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name.bytes()));
        let (index, name) = (0..).zip(names.into_iter().map(|name| name.plain_str())).find(|(_, name)| fits(name))?;
        self.rest = &self.rest[name.len()..];
        Some(index)
    }

    fn listed_name(&mut self, key: &str) -> Option<i32> {
        let Value::ArrayRef(names) = self.names.get_named(key)? else { return None };
        self.name(names.to_vec())
    }

    fn skip_while(&mut self, test: fn(&u8) -> bool) -> &[u8] {
        self.rest.split_off(..self.rest.iter().take_while(|byte| test(byte)).count()).unwrap_or_default()
    }

    fn by_library(&mut self, letter: u8) -> Option<libc::tm> {
        let (text, format) = (CString::new(self.rest).ok()?, [b'%', letter, 0]);
        // SAFETY: all zeros is a valid `tm`, both strings end in a NUL, and the result points into the text.
        unsafe {
            let mut parts = std::mem::zeroed();
            let end = libc::strptime(text.as_ptr(), format.as_ptr().cast(), &mut parts);
            self.rest = self.rest.get((end as usize).checked_sub(text.as_ptr() as usize)?..)?;
            Some(parts)
        }
    }

    fn field(&mut self, letter: u8) -> Option<()> {
        match letter {
            b'D' => self.scan(b"%m/%d/%y")?,
            b'F' => self.scan(b"%Y-%m-%d")?,
            b'R' => self.scan(b"%H:%M")?,
            b'T' => self.scan(b"%H:%M:%S")?,
            b'r' | b'X' => self.scan(b"%I:%M:%S %p")?,
            b'x' => self.scan(b"%a %d %b %Y")?,
            b'c' | b'+' => self.scan(b"%x %r %Z")?,
            b'a' | b'A' => drop(self.listed_name("weekday").or_else(|| self.listed_name("wday"))?),
            b'b' | b'B' | b'h' => self.date.month = self.listed_name("month").or_else(|| self.listed_name("mon"))?,
            b'p' | b'P' => {
                let half = self.name(["AM", "PM"].map(|key| self.names.get_named(key).unwrap_or_default()))?;
                self.date.hour = Some(self.date.hour).filter(|&hour| hour <= 12)? % 12 + 12 * half;
            }
            b'f' => drop(self.skip_while(u8::is_ascii_digit)),
            b'Z' if matches!(self.skip_while(u8::is_ascii_uppercase), b"GMT" | b"UTC") => {
                self.offset = self.offset.or(Some(0))
            }
            b'Z' => {}
            b's' => {
                let sign = if self.name(["-".into()]).is_some() { -1 } else { 1 };
                let time: i64 = str::from_utf8(self.skip_while(u8::is_ascii_digit)).ok()?.parse().ok()?;
                self.date = at(sign * time, self.is_local);
            }
            b'z' => self.offset = Some(self.by_library(letter)?.tm_gmtoff),
            b'S' => self.date.second = self.by_library(letter)?.tm_sec,
            b'M' => self.date.minute = self.by_library(letter)?.tm_min,
            b'H' | b'k' | b'I' | b'l' => {
                self.date.hour =
                    Some(self.by_library(b'H')?.tm_hour).filter(|&hour| hour <= 12 || b"Hk".contains(&letter))?;
            }
            b'd' | b'e' => self.date.day = self.by_library(letter)?.tm_mday,
            b'j' => (self.date.day, self.date.month) = (self.by_library(letter)?.tm_yday + 1, 0),
            b'm' => self.date.month = self.by_library(letter)?.tm_mon,
            b'Y' | b'y' | b'C' => self.date.year = self.by_library(letter)?.tm_year.into(),
            _ => drop(self.by_library(letter)?),
        }
        Some(())
    }
}

/// Takes the text, the format, whether the result is local, the names, and perhaps the fields to start from.
fn strptime(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (text, format, names) =
        (c_string(vm, arguments.at(0))?, vm.to_str(arguments.at(1))?, vm.to_hash(arguments.at(3))?);
    let given = if let Value::ArrayRef(fields) = arguments.at(4) { fields.to_vec() } else { Vec::new() };
    let start = [0, 0, 0, 1, 0, 70]
        .into_iter()
        .enumerate()
        .map(|(index, usual)| given.defined(index).cloned().unwrap_or(usual.into()));
    let (date, is_local) = (date(vm, &start.collect::<Vec<_>>())?, arguments.at(2).plain_truth());
    let mut scanner = Scanner { rest: text.to_bytes(), names, date, is_local, offset: None };
    scanner.scan(format.bytes()).ok_or_else(|| vm.error("Error parsing time"))?;
    if !scanner.rest.is_empty() {
        let garbage = format!("Garbage at end of string in strptime: {}", Str::from_bytes(scanner.rest));
        for message in [garbage, "Perhaps a format flag did not match the actual input?".into()] {
            let message = message + &vm.location();
            vm.emit_warning(message.into())?;
        }
    }
    let date = scanner.offset.map(|offset| at(scanner.date.utc_time() - offset, is_local));
    parts(vm, &date.unwrap_or(scanner.date))
}
