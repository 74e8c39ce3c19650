//! Seconds to dates and back, for `gmtime`, `localtime` and POSIX.

use keshi_os::time::{self, Parts};
use std::ffi::{CStr, CString};

/// C's `struct tm`, with a year wide enough for any 64-bit time.
#[derive(Clone, Default, Debug, PartialEq)]
pub struct Date {
    pub second: i32,
    pub minute: i32,
    pub hour: i32,
    pub day: i32,
    /// From 0.
    pub month: i32,
    /// From 1900.
    pub year: i64,
    pub weekday: i32,
    pub day_of_year: i32,
    /// Negative when it is not known.
    pub daylight: i32,
}

const WEEKDAYS: &str = "Sun Mon Tue Wed Thu Fri Sat";
const MONTHS: &str = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";

fn name(names: &'static str, index: i32) -> &'static str {
    usize::try_from(index).ok().and_then(|index| names.get(4 * index..4 * index + 3)).unwrap_or("???")
}

/// Days from 1970 to the first of a month, which may lie outside 0 to 11.
fn days_before(year: i64, month: i64) -> i64 {
    // Counting from March puts the leap day last.
    let (year, month) = (year + (month - 2).div_euclid(12), (month - 2).rem_euclid(12));
    365 * year + year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400) + (153 * month + 2) / 5 - 719_468
}

impl Date {
    pub fn utc(time: i64) -> Date {
        let (days, seconds) = (time.div_euclid(86_400), time.rem_euclid(86_400) as i32);
        let guess = 1970 + (days * 400).div_euclid(146_097);
        let year = (guess - 1..=guess + 1).rfind(|&year| days_before(year, 0) <= days).unwrap_or(guess);
        let month = (0..12).rfind(|&month| days_before(year, month) <= days).unwrap_or(0);
        Date {
            second: seconds % 60,
            minute: seconds / 60 % 60,
            hour: seconds / 3600,
            day: (days - days_before(year, month)) as i32 + 1,
            month: month as i32,
            year: year - 1900,
            weekday: (days + 4).rem_euclid(7) as i32,
            day_of_year: (days - days_before(year, 0)) as i32,
            daylight: 0,
        }
    }

    /// In the zone that `TZ` names now.
    pub fn local(time: i64) -> Option<Date> {
        let zone = time::local_zone(time)?;
        Some(Date { daylight: zone.daylight, ..Date::utc(time.checked_add(zone.offset)?) })
    }

    /// What this displays as, for a date whose fields are in range.
    pub fn text(&self) -> crate::Str {
        let mut start = *b"Www Mmm 00 00:00:00 ";
        start[..3].copy_from_slice(name(WEEKDAYS, self.weekday).as_bytes());
        start[4..7].copy_from_slice(name(MONTHS, self.month).as_bytes());
        for (at, number) in [(8, self.day), (11, self.hour), (14, self.minute), (17, self.second)] {
            start[at] = if at == 8 && number < 10 { b' ' } else { b'0' + (number / 10) as u8 };
            start[at + 1] = b'0' + (number % 10) as u8;
        }
        let mut text = crate::Str::from_bytes(&start);
        text.push_bytes(itoa::Buffer::new().format(self.year + 1900).as_bytes());
        text
    }

    /// The inverse of [`Date::utc`]. Fields may be out of range.
    pub fn utc_time(&self) -> i64 {
        let days = days_before(self.year + 1900, self.month.into()) + self.day as i64 - 1;
        days * 86_400 + self.hour as i64 * 3600 + self.minute as i64 * 60 + self.second as i64
    }

    /// Brings the fields into range and works out the days of the week and year. A leap second stays.
    pub fn normalized(&self) -> Date {
        let leap = (self.second == 60) as i32;
        let date = Date::utc(self.utc_time() - leap as i64);
        Date { second: date.second + leap, daylight: self.daylight, ..date }
    }

    /// As `normalized`, but unless the date denies daylight saving, a time that the local zone skips or has with
    /// another offset moves to the one that its clocks showed.
    pub fn settled(&self) -> Date {
        let Some(local) = (self.daylight != 0).then(|| self.parts().settled()).flatten() else {
            return self.normalized();
        };
        let Parts { second, minute, hour, day, month, year, weekday, day_of_year, daylight } = local;
        Date { second, minute, hour, day, month, year: year.into(), weekday, day_of_year, daylight }
    }

    fn parts(&self) -> Parts {
        let Date { second, minute, hour, day, month, year, weekday, day_of_year, daylight } = *self;
        Parts { second, minute, hour, day, month, year: year as i32, weekday, day_of_year, daylight }
    }

    /// `mktime`: the inverse of [`Date::local`].
    pub fn local_time(&self) -> Option<i64> {
        self.parts().local_time()
    }

    /// `strftime`, with `%z` and `%Z` for the local zone.
    pub fn format(&self, format: &CStr) -> Vec<u8> {
        self.parts().format(format)
    }

    pub fn format_as_utc(&self, format: &CStr) -> Vec<u8> {
        // The library works out `%s` in the local zone.
        let text = format
            .to_string_lossy()
            .split("%%")
            .map(|part| part.replace("%s", &self.utc_time().to_string()))
            .collect::<Vec<_>>();
        let format =
            if format.to_str().is_ok() { CString::new(text.join("%%")).unwrap_or_default() } else { format.into() };
        self.parts().format_as_utc(&format)
    }
}

/// The form of `ctime`, without its newline.
impl std::fmt::Display for Date {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (weekday, month) = (name(WEEKDAYS, self.weekday), name(MONTHS, self.month));
        let Date { day, hour, minute, second, year, .. } = self;
        write!(formatter, "{weekday} {month} {day:2} {hour:02}:{minute:02}:{second:02} {}", year + 1900)
    }
}

#[cfg(test)]
mod tests {
    use super::Date;

    #[test]
    fn dates_round_trip() {
        assert_eq!(Date::utc(951_782_400).to_string(), "Tue Feb 29 00:00:00 2000");
        assert_eq!(Date::utc(-1).format(c"%F %T %j"), b"1969-12-31 23:59:59 365");
        for time in (-5000..5000).map(|step| step * 1_234_567_891) {
            let date = Date::utc(time);
            assert!(date.utc_time() == time && (1..=31).contains(&date.day));
        }
    }
}
