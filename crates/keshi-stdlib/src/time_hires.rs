//! Time::HiRes.

use keshi_runtime::Value;
use keshi_runtime::io::check;
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use libc::{itimerval, timespec, timeval};
use std::time::{Instant, UNIX_EPOCH};

unsafe extern "C" {
    fn setitimer(which: i32, new: *const itimerval, old: *mut itimerval) -> i32;
    fn getitimer(which: i32, current: *mut itimerval) -> i32;
}

pub fn install(vm: &mut Vm) -> Result<()> {
    system_constants!(
        vm, "Time::HiRes", CLOCK_BOOTTIME CLOCK_MONOTONIC CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC_RAW CLOCK_PROCESS_CPUTIME_ID
        CLOCK_REALTIME CLOCK_REALTIME_COARSE CLOCK_THREAD_CPUTIME_ID ITIMER_PROF ITIMER_REAL ITIMER_VIRTUAL TIMER_ABSTIME
    );
    vm.define_constant("Time::HiRes::CLOCKS_PER_SEC", 1_000_000.into());
    vm.define_natives(
        "Time::HiRes",
        &[
            ("time ", |vm, _, _| gettimeofday(vm, &[], Context::Scalar)),
            ("gettimeofday ", gettimeofday),
            ("sleep ;$", |vm, arguments, _| sleep(vm, arguments, "sleep", 1.0)),
            ("usleep $", |vm, arguments, _| sleep(vm, arguments, "usleep", 1e6)),
            ("nanosleep $", |vm, arguments, _| sleep(vm, arguments, "nanosleep", 1e9)),
            ("clock_nanosleep $$;$", clock_nanosleep),
            ("alarm $;$", |vm, arguments, _| Ok(set_timer(vm, libc::ITIMER_REAL, arguments, "alarm", 1.0)?[0].into())),
            ("ualarm $;$", |vm, arguments, _| {
                Ok((set_timer(vm, libc::ITIMER_REAL, arguments, "ualarm", 1e6)?[0] as i64).into())
            }),
            ("setitimer $$;$", |vm, arguments, context| {
                let which = vm.to_int(arguments.at(0))? as i32;
                let old = set_timer(vm, which, arguments.rest(1), "setitimer", 1.0)?;
                if context == Context::List { vm.list(old) } else { Ok(old[0].into()) }
            }),
            ("getitimer $", |vm, arguments, context| {
                let mut current = timer([0.0; 2]);
                // SAFETY: the pointer is to a local.
                let result = check(unsafe { getitimer(vm.to_int(arguments.at(0))? as i32, &mut current) });
                if vm.outcome(result).is_none() {
                    Ok(LIST)
                } else if context == Context::List {
                    vm.list(timer_seconds(current))
                } else {
                    Ok(timer_seconds(current)[0].into())
                }
            }),
            ("clock_gettime ;$", |vm, arguments, _| ask_clock(vm, arguments, libc::clock_gettime)),
            ("clock_getres ;$", |vm, arguments, _| ask_clock(vm, arguments, libc::clock_getres)),
            ("clock ", |vm, _, _| ask_clock(vm, &[libc::CLOCK_PROCESS_CPUTIME_ID.into()], libc::clock_gettime)),
            ("stat ;$", |vm, arguments, context| stat(vm, arguments, false, context)),
            ("lstat ;$", |vm, arguments, context| stat(vm, arguments, true, context)),
            ("utime $$@", |vm, arguments, _| {
                refuse_negative(vm, arguments.get(..2).unwrap_or_default(), "utime")?;
                keshi_builtins::set_file_times(vm, arguments, true)
            }),
        ],
    );
    Ok(())
}

fn gettimeofday(vm: &mut Vm, _: &[Value], context: Context) -> Result<Value> {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    match context {
        Context::List => vm.list([now.as_secs(), now.subsec_micros().into()]),
        _ => Ok((now.as_secs() as f64 + now.subsec_micros() as f64 / 1e6).into()),
    }
}

fn refuse_negative(vm: &mut Vm, times: &[Value], name: &str) -> Result<()> {
    if times.iter().any(|time| time.plain_number().to_float() < 0.0) {
        let show = |time: &Value| {
            Ok(vm.call_builtin(keshi_vm::Builtin::Sprintf, &["%g".into(), time.clone()])?.plain_str().to_string())
        };
        let shown = times.iter().map(show).collect::<Result<Vec<_>>>()?;
        return Err(vm.error(format!("Time::HiRes::{name}({}): negative time not invented yet", shown.join(", "))));
    }
    Ok(())
}

/// Returns early if a signal arrives.
fn pause(vm: &mut Vm, clock: i32, flags: i32, seconds: f64) -> Result<f64> {
    let (time, start) = (timespec { tv_sec: seconds as i64, tv_nsec: (seconds.fract() * 1e9) as i64 }, Instant::now());
    // SAFETY: the pointer is to a local, and null is allowed for the remainder.
    unsafe { libc::clock_nanosleep(clock, flags, &time, std::ptr::null_mut()) };
    let slept = start.elapsed().as_secs_f64();
    vm.poll().map(|()| slept)
}

fn sleep(vm: &mut Vm, arguments: &[Value], name: &str, units_per_second: f64) -> Result<Value> {
    refuse_negative(vm, arguments, name)?;
    let seconds = arguments.first().map_or(Ok(u32::MAX.into()), |time| vm.to_float(time))? / units_per_second;
    Ok((pause(vm, libc::CLOCK_MONOTONIC, 0, seconds)? * units_per_second).into())
}

fn clock_nanosleep(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    refuse_negative(vm, std::slice::from_ref(arguments.at(1)), "clock_nanosleep")?;
    let (clock, seconds) = (vm.to_int(arguments.at(0))? as i32, vm.to_float(arguments.at(1))? / 1e9);
    Ok((pause(vm, clock, arguments.at(2).plain_number().clamped() as i32, seconds)? * 1e9).into())
}

fn timer(seconds: [f64; 2]) -> itimerval {
    let [it_value, it_interval] =
        seconds.map(|seconds| timeval { tv_sec: seconds as i64, tv_usec: (seconds.fract() * 1e6) as i64 });
    itimerval { it_value, it_interval }
}

fn timer_seconds(timer: itimerval) -> [f64; 2] {
    [timer.it_value, timer.it_interval].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
}

/// Takes and returns the time to the next signal and the interval after it.
fn set_timer(vm: &mut Vm, which: i32, times: &[Value], name: &str, units_per_second: f64) -> Result<[f64; 2]> {
    let times = [times.at(0).clone(), times.get(1).cloned().unwrap_or(0.into())];
    refuse_negative(vm, &times, name)?;
    let new = timer([vm.to_float(&times[0])?, vm.to_float(&times[1])?].map(|time| time / units_per_second));
    let mut old = timer([0.0; 2]);
    // SAFETY: both pointers are to locals.
    vm.outcome(check(unsafe { setitimer(which, &new, &mut old) }));
    Ok(timer_seconds(old).map(|seconds| seconds * units_per_second))
}

fn ask_clock(vm: &mut Vm, arguments: &[Value], call: unsafe extern "C" fn(i32, *mut timespec) -> i32) -> Result<Value> {
    let (clock, mut time) =
        (arguments.first().map_or(Ok(0), |clock| vm.to_int(clock))?, timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: the pointer is to a local.
    let result = vm.outcome(check(unsafe { call(clock as i32, &mut time) }));
    Ok(result.map_or(-1.0, |_| time.tv_sec as f64 + time.tv_nsec as f64 / 1e9).into())
}

fn stat(vm: &mut Vm, arguments: &[Value], is_lstat: bool, context: Context) -> Result<Value> {
    let subject = arguments.first().cloned().unwrap_or_else(|| vm.globs.topic.scalar().get());
    keshi_builtins::stat_list(vm, &subject, is_lstat, true, context)
}
