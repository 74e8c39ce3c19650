//! Sleeping, alarms, processor time, and the C library's time zones. `std::time` has the clocks.

use std::ffi::{CStr, c_char};

unsafe extern "C" {
    fn tzset();
    safe fn clock() -> i64;
    static mut tzname: [*const c_char; 2];
}

/// The seconds since 1970, from the kernel's coarse clock, which is quicker to read.
pub fn now() -> i64 {
    // SAFETY: no memory is passed.
    unsafe { libc::time(std::ptr::null_mut()) }
}

/// Unlike the standard library's, this sleep ends at a signal.
pub fn sleep(seconds: u32) {
    // SAFETY: no memory is passed.
    unsafe { libc::sleep(seconds) };
}

/// Returns the seconds that the previous alarm had left.
pub fn alarm(seconds: u32) -> u32 {
    // SAFETY: no memory is passed.
    unsafe { libc::alarm(seconds) }
}

/// `times`: the ticks since some moment, and those that [`processor_times`] gives in seconds.
pub fn ticks() -> (i64, [i64; 4]) {
    let mut used = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
    // SAFETY: the pointer is to a local.
    let elapsed = unsafe { libc::times(&mut used) };
    (elapsed, [used.tms_utime, used.tms_stime, used.tms_cutime, used.tms_cstime])
}

/// The seconds of user and system time of this process, and then of its finished children.
pub fn processor_times() -> [f64; 4] {
    // SAFETY: no memory is passed.
    let ticks_per_second = unsafe { libc::sysconf(libc::_SC_CLK_TCK) } as f64;
    ticks().1.map(|ticks| ticks as f64 / ticks_per_second)
}

/// `clock`.
pub fn processor_microseconds() -> i64 {
    clock()
}

/// `tzset`.
pub fn load_zone() {
    let _steady = crate::environment::reading();
    // SAFETY: no memory is passed.
    unsafe { tzset() };
}

/// The short names of standard time and of daylight saving, in the zone that was last loaded.
pub fn zone_names() -> [Vec<u8>; 2] {
    let _alone = crate::environment::writing();
    // SAFETY: both names end in a NUL and are never freed. No other thread is loading a zone.
    unsafe { tzname.map(|name| crate::text::copy(name).unwrap_or_default()) }
}

pub struct Zone {
    /// In seconds east of UTC.
    pub offset: i64,
    /// Positive under daylight saving.
    pub daylight: i32,
}

/// The zone that `TZ` names now, as it was at `time`.
pub fn local_zone(time: i64) -> Option<Zone> {
    let _steady = crate::environment::reading();
    // SAFETY: all zeros is a valid `tm`, and both pointers are to locals.
    unsafe {
        tzset();
        let mut parts = std::mem::zeroed();
        libc::localtime_r(&time, &mut parts).as_ref().map(|it| Zone { offset: it.tm_gmtoff, daylight: it.tm_isdst })
    }
}

/// C's `struct tm`, without a zone.
#[derive(Clone, Copy, Default)]
pub struct Parts {
    pub second: i32,
    pub minute: i32,
    pub hour: i32,
    pub day: i32,
    /// From 0.
    pub month: i32,
    /// From 1900.
    pub year: i32,
    pub weekday: i32,
    pub day_of_year: i32,
    /// Negative when it is not known.
    pub daylight: i32,
}

impl Parts {
    fn to_c(self) -> libc::tm {
        libc::tm {
            tm_sec: self.second,
            tm_min: self.minute,
            tm_hour: self.hour,
            tm_mday: self.day,
            tm_mon: self.month,
            tm_year: self.year,
            tm_wday: self.weekday,
            tm_yday: self.day_of_year,
            tm_isdst: self.daylight,
            tm_gmtoff: 0,
            tm_zone: std::ptr::null(),
        }
    }

    /// `mktime`.
    pub fn local_time(self) -> Option<i64> {
        let _steady = crate::environment::reading();
        // SAFETY: the pointer is to a local.
        Some(unsafe { libc::mktime(&mut self.to_c()) }).filter(|&time| time != -1)
    }

    /// The fields as `mktime` leaves them: what the local clocks showed at that time.
    pub fn settled(self) -> Option<Parts> {
        let _steady = crate::environment::reading();
        let mut it = self.to_c();
        // SAFETY: the pointer is to a local.
        (unsafe { libc::mktime(&mut it) } != -1).then_some(Parts {
            second: it.tm_sec,
            minute: it.tm_min,
            hour: it.tm_hour,
            day: it.tm_mday,
            month: it.tm_mon,
            year: it.tm_year,
            weekday: it.tm_wday,
            day_of_year: it.tm_yday,
            daylight: it.tm_isdst,
        })
    }

    /// `strftime`, with `%z` and `%Z` for the local zone.
    pub fn format(self, format: &CStr) -> Vec<u8> {
        let _steady = crate::environment::reading();
        let (mut parts, mut zoned) = (self.to_c(), self.to_c());
        // Finding the zone takes a system call, and these conversions do not depend on it.
        let is_plain =
            |rest: &[u8]| rest.first().is_some_and(|letter| b"aAbBCdDeFgGhHIjklmMnpPRStTuUVwWyY".contains(letter));
        if format.to_bytes().split(|&byte| byte == b'%').skip(1).all(is_plain) {
            return formatted(&parts, format);
        }
        // SAFETY: the pointer is to a local. The zone's name lives as long as the process.
        unsafe { libc::mktime(&mut zoned) };
        (parts.tm_gmtoff, parts.tm_zone) = (zoned.tm_gmtoff, zoned.tm_zone);
        if parts.tm_isdst < 0 {
            parts.tm_isdst = zoned.tm_isdst;
        }
        formatted(&parts, format)
    }

    /// `strftime`, with `%z` and `%Z` for UTC. The library still works out `%s` in the local zone.
    pub fn format_as_utc(self, format: &CStr) -> Vec<u8> {
        let _steady = crate::environment::reading();
        formatted(&libc::tm { tm_zone: c"UTC".as_ptr(), ..self.to_c() }, format)
    }
}

fn formatted(parts: &libc::tm, format: &CStr) -> Vec<u8> {
    // With a byte in front, an empty result cannot be taken for a buffer that is too small.
    let format = [b" ", format.to_bytes_with_nul()].concat();
    for size in (0..6).map(|attempt| (64 + format.len()) << (2 * attempt)) {
        let mut buffer = vec![0; size];
        // SAFETY: the buffer has `size` bytes, the format ends in a NUL, and the zone's name is null or never freed.
        let length = unsafe { libc::strftime(buffer.as_mut_ptr().cast(), size, format.as_ptr().cast(), parts) };
        if length > 0 {
            buffer.truncate(length);
            buffer.remove(0);
            return buffer;
        }
    }
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_may_be_empty_or_long() {
        let parts = Parts { day: 29, month: 1, year: 100, ..Parts::default() };
        assert_eq!(parts.format_as_utc(c"%F %Z"), b"2000-02-29 UTC");
        assert_eq!((parts.format(c"").len(), parts.format(c"%500Y").len()), (0, 500));
        assert!(local_zone(i64::MAX).is_none());
    }
}
