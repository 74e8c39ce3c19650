//! Time::Piece's own `strptime`, which is stricter than the C library's: a field takes all its digits and must be in range.

use super::{local, parts};
use crate::posix::date;
use crate::system::CText;
use keshi_runtime::calendar::Date;
use keshi_runtime::{Hash, Ptr, Str, Value};
use keshi_vm::{Arguments, Result, Vm, native};
use std::ops::RangeInclusive;

/// `defaults` may be an array of the fields to start from.
#[native(name = "_strptime")]
pub(super) fn strptime(
    vm: &mut Vm,
    text: CText,
    format: CText,
    is_local: bool,
    names: Ptr<Hash>,
    defaults: &Value,
) -> Result<Value> {
    let given = if let Value::ArrayRef(fields) = defaults { vm.array_values(fields)? } else { Vec::new() };
    let mut start = [0, 0, 0, 1, 0, 70];
    for (field, value) in start.iter_mut().zip(&given).filter(|(_, value)| value.is_defined()) {
        *field = vm.to_int(value)? as i32;
    }
    let date = Date { day_of_year: given.at(7).plain_number().clamped() as i32, ..date(start, -1) };
    let mut scanner = Scanner { rest: text.to_bytes(), names, date, is_utc: false };
    if let Err(reason) = scanner.scan(format.to_bytes()) {
        reason.map_or(Ok(()), |reason| warn(vm, reason))?;
        return Err(vm.error("Error parsing time"));
    }
    if !scanner.rest.is_empty() {
        warn(vm, &format!("Garbage at end of string in strptime: {}", Str::from_bytes(scanner.rest)))?;
        warn(vm, "Perhaps a format flag did not match the actual input?")?;
    }
    let mut date = scanner.date;
    if date.day <= 0 && date.month <= 0 && date.day_of_year >= 0 {
        (date.month, date.day) = (0, date.day_of_year.saturating_add(1));
    }
    parts(vm, &if scanner.is_utc && is_local { local(date.utc_time()) } else { date })
}

fn warn(vm: &mut Vm, message: &str) -> Result<()> {
    let place = if message.ends_with('\n') { String::new() } else { vm.location() };
    vm.emit_warning(format!("{message}{place}").into())
}

/// The error is what to warn of before dying, if anything.
type Scanned<T> = std::result::Result<T, Option<&'static str>>;

struct Scanner<'a> {
    rest: &'a [u8],
    names: Ptr<Hash>,
    date: Date,
    /// The text has given a zone, and the date is in UTC.
    is_utc: bool,
}

fn is_space(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == 0x0b
}

fn split_while<'a>(text: &mut &'a [u8], limit: usize, test: impl Fn(&u8) -> bool) -> &'a [u8] {
    text.split_off(..text.iter().take(limit).take_while(|byte| test(byte)).count()).unwrap_or_default()
}

impl Scanner<'_> {
    /// The text may end before the format does.
    fn scan(&mut self, mut format: &[u8]) -> Scanned<()> {
        while let Some(&byte) = format.split_off_first().filter(|_| !self.rest.is_empty()) {
            if is_space(&byte) {
                split_while(&mut self.rest, usize::MAX, is_space);
            } else if byte != b'%' {
                self.rest = self.rest.strip_prefix(&[byte]).ok_or("Time string mismatches format string")?;
            } else {
                split_while(&mut format, 1, |letter| b"EO".contains(letter));
                let (letter, length) = (format.split_off_first().copied().unwrap_or(b'%'), self.rest.len());
                self.field(letter)?;
                // A space after a number ends a group such as `%H:%M:%S` early.
                let was_number = b"MSHIklUVWuwdemYy".contains(&letter) && self.rest.len() < length;
                if was_number && self.rest.first().is_some_and(is_space) {
                    split_while(&mut format, usize::MAX, |byte| !is_space(byte));
                }
            }
        }
        Ok(())
    }

    fn skip(&mut self, byte: u8) -> bool {
        !split_while(&mut self.rest, 1, |next| *next == byte).is_empty()
    }

    fn number(&mut self, width: usize, range: RangeInclusive<i32>) -> Scanned<i32> {
        let digits = split_while(&mut self.rest, width, u8::is_ascii_digit);
        let number = digits.iter().fold(0, |number, digit| number * 10 + i32::from(digit - b'0'));
        if !digits.is_empty() && range.contains(&number) { Ok(number) } else { Err(None) }
    }

    /// The number of the longest of these names that the text starts with.
    fn name(&mut self, names: impl Iterator<Item = (i32, Value)>) -> Option<i32> {
        let fits =
            |name: &Str| self.rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name.bytes()));
        let fitting = names.map(|(number, name)| (number, name.plain_str())).filter(|(_, name)| fits(name));
        let (number, name) = fitting.min_by_key(|(number, name)| (std::cmp::Reverse(name.len()), *number))?;
        self.rest = &self.rest[name.len()..];
        Some(number)
    }

    fn listed_name(&mut self, keys: [&str; 2]) -> Option<i32> {
        let lists = keys.map(|key| match self.names.get_named(key) {
            Some(Value::ArrayRef(names)) => names.to_vec(),
            _ => Vec::new(),
        });
        self.name(lists.into_iter().flat_map(|names| (0..).zip(names)).filter(|(_, name)| !name.plain_str().is_empty()))
    }

    fn field(&mut self, letter: u8) -> Scanned<()> {
        let at_space = self.rest.first().is_some_and(is_space);
        match letter {
            b'%' if !self.skip(b'%') => return Err(None),
            b'n' | b't' if split_while(&mut self.rest, usize::MAX, is_space).is_empty() => return Err(None),
            b'D' => self.scan(b"%m/%d/%y")?,
            b'F' => self.scan(b"%Y-%m-%d")?,
            b'R' => self.scan(b"%H:%M")?,
            b'r' if self.names.get_named("AM").is_some_and(|name| name.plain_truth()) => self.scan(b"%I:%M:%S %p")?,
            b'T' | b'r' => self.scan(b"%H:%M:%S")?,
            b'a' | b'A' => _ = self.listed_name(["weekday", "wday"]).ok_or("Failed parsing weekday names")?,
            b'b' | b'B' | b'h' => {
                self.date.month = self.listed_name(["month", "mon"]).ok_or("Failed parsing month name")?
            }
            b'p' | b'P' => self.half_of_day()?,
            b'M' | b'S' | b'Y' | b'y' if at_space => {}
            b'S' => self.date.second = self.number(2, 0..=60)?,
            b'M' => self.date.minute = self.number(2, 0..=59)?,
            b'H' | b'k' => self.date.hour = self.number(2, 0..=23)?,
            b'I' | b'l' => {
                let hour = Some(self.number(2, 0..=99)?).filter(|&hour| hour <= 12);
                self.date.hour = hour.ok_or("Hour cannot be >12 with %I or %l")?;
            }
            b'd' | b'e' => self.date.day = self.number(2, 0..=31)?,
            b'j' => (self.date.day_of_year, self.date.day) = (self.number(3, 1..=366)? - 1, 0),
            b'm' => self.date.month = self.number(2, 1..=12)? - 1,
            b'y' => self.date.year = ((self.number(2, 0..=99)? + 31) % 100 + 69).into(),
            b'Y' => self.date.year = (self.number(4, 0..=9999)? - 1900).into(),
            b'C' => self.date.year = (self.number(2, 19..=99)? * 100 - 1900).into(),
            b'U' | b'V' | b'W' => _ = self.number(2, 0..=53)?,
            b'u' | b'w' => _ = self.number(1, 0..=6 + (letter == b'u') as i32)?,
            b'f' => _ = self.number(6, 0..=999_999)?,
            b's' => self.epoch()?,
            b'z' => self.offset()?,
            b'Z' => {
                self.is_utc |=
                    matches!(split_while(&mut self.rest, usize::MAX, u8::is_ascii_uppercase), b"GMT" | b"UTC")
            }
            // Any other letter, `%c` and `%x` among them, reads nothing.
            _ => {}
        }
        Ok(())
    }

    fn half_of_day(&mut self) -> Scanned<()> {
        let keys = [(0, "am"), (0, "AM"), (12, "pm"), (12, "PM")];
        let names = keys.map(|(hours, key)| Some((hours, self.names.get_named(key)?)));
        let hours = self.name(names.into_iter().flatten()).ok_or("Failed parsing %p")?;
        let hour = Some(self.date.hour).filter(|&hour| hour <= 12).ok_or("Hour cannot be >12 with %p")?;
        self.date.hour = hour % 12 + hours;
        Ok(())
    }

    /// With no digits, the time is 0.
    fn epoch(&mut self) -> Scanned<()> {
        let mut rest = self.rest.trim_ascii_start();
        let sign = if split_while(&mut rest, 1, |sign| b"+-".contains(sign)) == b"-" { -1 } else { 1 };
        let digits = split_while(&mut rest, usize::MAX, u8::is_ascii_digit);
        let append = |time: i64, digit: &u8| time.checked_mul(10)?.checked_add(sign * i64::from(digit - b'0'));
        let date = Date::utc(digits.iter().try_fold(0, append).ok_or(None)?);
        i32::try_from(date.year).map_err(|_| None)?;
        (self.date, self.is_utc, self.rest) = (date, true, if digits.is_empty() { self.rest } else { rest });
        Ok(())
    }

    fn two_digits(&mut self) -> Scanned<i32> {
        let is_there = self.rest.get(..2).is_some_and(|digits| digits.iter().all(u8::is_ascii_digit));
        if is_there { self.number(2, 0..=99) } else { Err(Some("%z format mismatch")) }
    }

    fn offset(&mut self) -> Scanned<()> {
        let is_east = self.skip(b'+');
        if !is_east && !self.skip(b'-') {
            return Err(Some("%z must contain '-' or '+'"));
        }
        let hours = self.two_digits()?;
        split_while(&mut self.rest, usize::MAX, |byte| *byte == b':');
        let minutes = if self.rest.first().is_some_and(u8::is_ascii_digit) { self.two_digits()? } else { 0 };
        let (sign, limit) = if is_east { (1, 14) } else { (-1, 12) };
        if (hours, minutes) > (limit, 0) || minutes >= 60 {
            return Err(None);
        }
        self.date.hour = self.date.hour.saturating_sub(sign * hours);
        self.date.minute = self.date.minute.saturating_sub(sign * minutes);
        self.is_utc = true;
        Ok(())
    }
}
