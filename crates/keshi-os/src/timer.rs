//! Clocks and interval timers, by number. Times are in seconds.

use crate::errno::{check, error};
use libc::{itimerval, timespec, timeval};
use std::{io, ptr};

pub use libc::{CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_REALTIME, ITIMER_REAL};

unsafe extern "C" {
    safe fn setitimer(which: i32, new: &itimerval, old: &mut itimerval) -> i32;
    safe fn getitimer(which: i32, current: &mut itimerval) -> i32;
}

fn ask(clock: i32, call: unsafe extern "C" fn(i32, *mut timespec) -> i32) -> io::Result<f64> {
    let mut time = timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: both callers' functions only fill in the local.
    check(unsafe { call(clock, &mut time) }).map(|_| time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}

pub fn now(clock: i32) -> io::Result<f64> {
    ask(clock, libc::clock_gettime)
}

pub fn resolution(clock: i32) -> io::Result<f64> {
    ask(clock, libc::clock_getres)
}

/// `clock_nanosleep`, which a signal ends.
pub fn sleep(clock: i32, flags: i32, seconds: f64) -> io::Result<()> {
    let time = timespec { tv_sec: seconds as i64, tv_nsec: (seconds.fract() * 1e9) as i64 };
    // SAFETY: the pointer is to a local, and null is allowed for the remainder.
    match unsafe { libc::clock_nanosleep(clock, flags, &time, ptr::null_mut()) } {
        0 => Ok(()),
        number => Err(error(number)),
    }
}

#[derive(Clone, Copy, Default)]
pub struct Timer {
    /// The time to the next signal, or zero if there is to be none.
    pub remaining: f64,
    /// The time between those after it.
    pub interval: f64,
}

impl Timer {
    fn to_c(self) -> itimerval {
        let [it_value, it_interval] = [self.remaining, self.interval]
            .map(|seconds| timeval { tv_sec: seconds as i64, tv_usec: (seconds.fract() * 1e6) as i64 });
        itimerval { it_value, it_interval }
    }

    fn from_c(timer: itimerval) -> Timer {
        let [remaining, interval] =
            [timer.it_value, timer.it_interval].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6);
        Timer { remaining, interval }
    }

    pub fn get(which: i32) -> io::Result<Timer> {
        let mut current = Timer::default().to_c();
        check(getitimer(which, &mut current)).map(|_| Timer::from_c(current))
    }

    /// Returns the timer that it replaces.
    pub fn set(self, which: i32) -> io::Result<Timer> {
        let mut old = Timer::default().to_c();
        check(setitimer(which, &self.to_c(), &mut old)).map(|_| Timer::from_c(old))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::errno::{self, EINVAL};

    #[test]
    fn an_unknown_clock_or_timer_is_an_error() {
        assert!(now(CLOCK_REALTIME).unwrap() > 1e9);
        assert_eq!(errno::of(now(9999)), Some(EINVAL));
        assert_eq!(errno::of(sleep(9999, 0, 0.0)), Some(EINVAL));
        assert_eq!(errno::of(Timer::get(9999)), Some(EINVAL));
    }
}
