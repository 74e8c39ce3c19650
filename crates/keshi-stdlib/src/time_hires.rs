//! Time::HiRes.

use keshi_builtins::{Link, Precision};
use keshi_os::timer::{self, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_REALTIME, ITIMER_REAL, Timer};
use keshi_runtime::Value;
use keshi_vm::native::{Given, Rest};
use keshi_vm::{Builtin, Context, LIST, Result, Vm, native};
use std::time::{Instant, UNIX_EPOCH};

pub fn install(vm: &mut Vm) -> Result<()> {
    crate::define_constants(vm, "Time::HiRes", keshi_os::constants::CLOCKS);
    vm.define_subs(
        "Time::HiRes",
        &[
            TIME,
            GETTIMEOFDAY,
            SLEEP,
            USLEEP,
            NANOSLEEP,
            CLOCK_NANOSLEEP,
            ALARM,
            UALARM,
            SETITIMER,
            GETITIMER,
            CLOCK_GETTIME,
            CLOCK_GETRES,
            CLOCK,
            STAT,
            LSTAT,
            UTIME,
        ],
    );
    Ok(())
}

#[native(proto = "")]
fn time() -> f64 {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    now.as_secs() as f64 + now.subsec_micros() as f64 / 1e6
}

#[native(proto = "")]
fn gettimeofday(vm: &mut Vm, context: Context) -> Result<Value> {
    if context != Context::List {
        return Ok(time().into());
    }
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    vm.list([now.as_secs(), now.subsec_micros().into()])
}

fn refuse_negative(vm: &mut Vm, times: &[f64], name: &str) -> Result<()> {
    if times.iter().any(|&time| time < 0.0) {
        let show =
            |&time: &f64| Ok(vm.call_builtin(Builtin::Sprintf, &["%g".into(), time.into()])?.plain_str().to_string());
        let shown = times.iter().map(show).collect::<Result<Vec<_>>>()?;
        return Err(vm.error(format!("Time::HiRes::{name}({}): negative time not invented yet", shown.join(", "))));
    }
    Ok(())
}

/// Returns early if a signal arrives. Gives the seconds that passed, and whether they were all that were asked for.
fn pause(vm: &mut Vm, clock: i32, flags: i32, seconds: f64) -> Result<(f64, bool)> {
    let start = Instant::now();
    let is_complete = timer::sleep(clock, flags, seconds).is_ok();
    let slept = start.elapsed().as_secs_f64();
    vm.poll().map(|()| (slept, is_complete))
}

/// Gives the time that passed, to the microsecond.
fn sleep_for(vm: &mut Vm, time: f64, name: &str, units_per_second: f64) -> Result<f64> {
    refuse_negative(vm, &[time], name)?;
    let microseconds = (pause(vm, CLOCK_MONOTONIC, 0, time / units_per_second)?.0 * 1e6).round();
    Ok(microseconds / (1e6 / units_per_second))
}

/// Gives the time that was asked for, unless a signal cut it short.
fn sleep_exactly(vm: &mut Vm, clock: i32, flags: i32, nanoseconds: f64, name: &str) -> Result<f64> {
    refuse_negative(vm, &[nanoseconds], name)?;
    let (slept, is_complete) = pause(vm, clock, flags, nanoseconds / 1e9)?;
    Ok(if is_complete { nanoseconds } else { (slept * 1e9).round() })
}

#[native(proto = ";$")]
fn sleep(vm: &mut Vm, seconds: Given<f64>) -> Result<f64> {
    sleep_for(vm, seconds.or(u32::MAX.into()), "sleep", 1.0)
}

#[native(proto = "$", usage = "Time::HiRes::usleep(useconds)")]
fn usleep(vm: &mut Vm, microseconds: f64) -> Result<f64> {
    sleep_for(vm, microseconds, "usleep", 1e6)
}

#[native(proto = "$", usage = "Time::HiRes::nanosleep(nsec)")]
fn nanosleep(vm: &mut Vm, nanoseconds: f64) -> Result<f64> {
    sleep_exactly(vm, CLOCK_MONOTONIC, 0, nanoseconds, "nanosleep")
}

#[native(proto = "$$;$")]
fn clock_nanosleep(vm: &mut Vm, which: i32, nanoseconds: f64, flags: Given<i32>) -> Result<f64> {
    sleep_exactly(vm, which, flags.or(0), nanoseconds, "clock_nanosleep")
}

/// Takes the time to the next signal and the interval after it, and returns the timer that there was.
fn set_timer(vm: &mut Vm, which: i32, times: [f64; 2], name: &str, units_per_second: f64) -> Result<Timer> {
    refuse_negative(vm, &times, name)?;
    let [remaining, interval] = times.map(|time| time / units_per_second);
    Ok(vm.outcome(Timer { remaining, interval }.set(which)).unwrap_or_default())
}

#[native(proto = "$;$")]
fn alarm(vm: &mut Vm, seconds: f64, interval: Given<f64>) -> Result<f64> {
    Ok(set_timer(vm, ITIMER_REAL, [seconds, interval.or(0.0)], "alarm", 1.0)?.remaining)
}

#[native(proto = "$;$")]
fn ualarm(vm: &mut Vm, microseconds: f64, interval: Given<f64>) -> Result<i64> {
    Ok((set_timer(vm, ITIMER_REAL, [microseconds, interval.or(0.0)], "ualarm", 1e6)?.remaining * 1e6) as i64)
}

fn report(vm: &mut Vm, timer: Timer, context: Context) -> Result<Value> {
    if context == Context::List { vm.list([timer.remaining, timer.interval]) } else { Ok(timer.remaining.into()) }
}

#[native(proto = "$$;$")]
fn setitimer(vm: &mut Vm, context: Context, which: i32, seconds: f64, interval: Given<f64>) -> Result<Value> {
    let old = set_timer(vm, which, [seconds, interval.or(0.0)], "setitimer", 1.0)?;
    report(vm, old, context)
}

#[native(proto = "$")]
fn getitimer(vm: &mut Vm, context: Context, which: i32) -> Result<Value> {
    vm.outcome(Timer::get(which)).map_or(Ok(LIST), |timer| report(vm, timer, context))
}

#[native(proto = ";$")]
fn clock_gettime(vm: &mut Vm, which: Given<i32>) -> f64 {
    vm.outcome(timer::now(which.or(CLOCK_REALTIME))).unwrap_or(-1.0)
}

#[native(proto = ";$")]
fn clock_getres(vm: &mut Vm, which: Given<i32>) -> f64 {
    vm.outcome(timer::resolution(which.or(CLOCK_REALTIME))).unwrap_or(-1.0)
}

#[native(proto = "")]
fn clock(vm: &mut Vm) -> f64 {
    clock_gettime(vm, Given(Some(CLOCK_PROCESS_CPUTIME_ID)))
}

#[native(proto = ";$")]
fn stat(vm: &mut Vm, context: Context, file: Given<&Value>) -> Result<Value> {
    examine(vm, file, Link::Followed, context)
}

#[native(proto = ";$")]
fn lstat(vm: &mut Vm, context: Context, file: Given<&Value>) -> Result<Value> {
    examine(vm, file, Link::Itself, context)
}

fn examine(vm: &mut Vm, Given(file): Given<&Value>, link: Link, context: Context) -> Result<Value> {
    let file = file.cloned().unwrap_or_else(|| vm.globs.topic.scalar().get());
    keshi_builtins::stat_list(vm, &file, link, Precision::Fractions, context)
}

/// The built-in function converts the arguments, which are two times and then the files.
#[native(proto = "$$@")]
fn utime(vm: &mut Vm, arguments: Rest<'_>) -> Result<Value> {
    if let Some(times) = arguments.first_chunk::<2>() {
        refuse_negative(vm, &times.each_ref().map(|time| time.plain_number().to_float()), "utime")?;
    }
    keshi_builtins::set_file_times(vm, arguments, Precision::Fractions)
}
