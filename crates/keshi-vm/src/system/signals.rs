//! `%SIG` and `kill`.
//!
//! The real handler only notes the signal and asks for the interpreter's attention; Perl's handler runs at the next
//! poll. Signals belong to the process, so these two statics cannot be part of an interpreter.

use super::environment::Mirror;
use crate::{Arguments, Category, Context, Result, Vm};
use keshi_runtime::io::check;
use keshi_runtime::{Hash, Str, Value};
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, Ordering::Relaxed};

/// Bit N - 1 stands for signal N.
static PENDING: AtomicU64 = AtomicU64::new(0);
/// The flag of the interpreter that last set a handler. It is never freed.
static ATTENTION: AtomicPtr<AtomicBool> = AtomicPtr::new(ptr::null_mut());

const NAMES: [&str; 35] = [
    "ZERO", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
    "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH",
    "IO", "PWR", "SYS", "NUM32", "NUM33", "RTMIN",
];
const ALIASES: [(&str, i32); 4] = [("RTMAX", 64), ("IOT", 6), ("CLD", 17), ("POLL", 29)];

pub(crate) fn signal_name(number: i32) -> String {
    let known = if number == 64 { Some("RTMAX") } else { NAMES.get(number as usize).copied() };
    known.map_or_else(|| format!("NUM{number}"), String::from)
}

fn signal_number(name: &str) -> Option<i32> {
    let alias = || ALIASES.iter().find(|alias| alias.0 == name).map(|alias| alias.1);
    let numbered = || name.strip_prefix("NUM")?.parse().ok().filter(|number| (35..64).contains(number));
    NAMES.iter().position(|known| *known == name).map(|at| at as i32).or_else(alias).or_else(numbered)
}

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[("kill", kill)]);
    vm.add_tie(
        &vm.globs.signals.hash(),
        Handlers(Mirror { contents: Hash::new(), prepare: list_signals, apply: set_handler }),
    );
}

/// `%SIG`, in which the names of one signal share a handler.
struct Handlers(Mirror);

impl crate::Tie for Handlers {
    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], context: Context) -> Result<Value> {
        let name = arguments.at(0).as_str().filter(|_| matches!(method, "FETCH" | "STORE" | "DELETE"));
        let Some((_, number)) =
            name.and_then(|name| ALIASES.into_iter().find(|alias| alias.0.as_bytes() == name.bytes()))
        else {
            return self.0.call(vm, method, arguments, context);
        };
        self.0.call(vm, method, &[&[signal_name(number).into()], &arguments[1..]].concat(), context)
    }
}

/// Every signal has a key, added only when the program looks at more than the hooks.
fn list_signals(contents: &Hash, key: Option<&Str>) {
    if contents.len() > 8 || key.is_some_and(|key| key.bytes().starts_with(b"_")) {
        return;
    }
    let aliases = ALIASES.into_iter().map(|(name, number)| (name.into(), number));
    for (name, number) in (1..64).map(|number| (signal_name(number), number)).chain(aliases) {
        // SAFETY: all zeros is a valid action, and the call only fills it in.
        let is_ignored = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(number, ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        };
        contents.insert(&name.into(), is_ignored.then_some("IGNORE").into());
    }
}

extern "C" fn note_signal(number: i32) {
    PENDING.fetch_or(1 << (number - 1), Relaxed);
    // SAFETY: the pointer is null or to a flag that is never freed.
    if let Some(attention) = unsafe { ATTENTION.load(Relaxed).as_ref() } {
        attention.store(true, Relaxed);
    }
}

fn set_handler(vm: &mut Vm, key: &Str, value: Option<Value>) -> Result<Value> {
    let mut handler = value.clone().unwrap_or_default();
    let is_code = handler.is_reference() || matches!(handler, Value::Glob(_));
    let disposition = match if is_code { Str::from("&") } else { handler.plain_str() }.bytes() {
        b"IGNORE" => libc::SIG_IGN,
        b"" | b"DEFAULT" => libc::SIG_DFL,
        name => {
            if !is_code && !name.contains(&b':') && !name.contains(&b'\'') {
                handler = format!("main::{}", handler.plain_str()).into();
            }
            note_signal as extern "C" fn(i32) as usize
        }
    };
    match key.bytes() {
        b"__DIE__" | b"__WARN__" => return Ok(handler),
        [b'_', ..] if value.is_some() => {
            return Err(vm.error(format!("No such hook: {}", key.text().replace('\0', "\\0"))));
        }
        _ => {}
    }
    let Some(number) = signal_number(&key.to_string()).filter(|&number| number > 0) else {
        if value.is_some() {
            vm.warn(Category::Signal, format!("No such signal: SIG{}", key.text().replace('\0', "\\0")))?;
        }
        return Ok(handler);
    };
    vm.dispositions.insert(number, disposition);
    set_disposition(vm, number, disposition);
    Ok(handler)
}

fn set_disposition(vm: &Vm, number: i32, disposition: usize) {
    let attention = ptr::from_ref(&vm.world.attention).cast_mut();
    if ATTENTION.swap(attention, Relaxed) != attention {
        std::mem::forget(vm.world.clone());
    }
    // SAFETY: all zeros is a valid action. Without `SA_RESTART`, a call that blocks returns so that the handler can run.
    unsafe {
        let action = libc::sigaction { sa_sigaction: disposition, ..std::mem::zeroed() };
        libc::sigaction(number, &action, ptr::null_mut());
    }
}

/// Blocks or unblocks one signal, and says whether it was blocked.
fn change_mask(how: i32, number: i32) -> bool {
    // SAFETY: all zeros is an empty set, and both sets are locals.
    unsafe {
        let (mut set, mut old) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigaddset(&mut set, number);
        libc::sigprocmask(how, &set, &mut old);
        libc::sigismember(&old, number) == 1
    }
}

impl Vm {
    pub(crate) fn run_signal_handlers(&mut self) -> Result<()> {
        while let pending @ 1.. = PENDING.load(Relaxed) {
            let number = pending.trailing_zeros() as i32 + 1;
            if PENDING.fetch_and(!(1 << (number - 1)), Relaxed).count_ones() > 1 {
                // If this handler dies, the others must still run.
                self.world.attention.store(true, Relaxed);
            }
            let (errno, was_blocked) = (self.errno(), change_mask(libc::SIG_BLOCK, number));
            let result = self.run_signal_handler(number);
            if !was_blocked {
                change_mask(libc::SIG_UNBLOCK, number);
            }
            self.files.errno = errno;
            result?;
        }
        Ok(())
    }

    fn run_signal_handler(&mut self, number: i32) -> Result<()> {
        let name = signal_name(number);
        let handler = self.hash_fetch(&self.globs.signals.hash(), &name.as_str().into())?;
        if !handler.is_defined()
            || handler.as_str().is_some_and(|text| matches!(text.bytes(), b"" | b"DEFAULT" | b"IGNORE"))
        {
            return Ok(());
        }
        let code = self.to_code(&handler)?;
        if !code.is_defined() {
            return self
                .warn(Category::Signal, format!("SIG{name} handler \"{}\" not defined.\n", code.description().name));
        }
        let error = self.globs.error.scalar().get();
        self.call(&code, &[name.into()], Context::Void)?;
        self.set_error(error);
        Ok(())
    }

    pub(crate) fn restore_signal_handlers(&self) {
        self.dispositions.iter().for_each(|(number, disposition)| set_disposition(self, *number, *disposition));
    }

    /// A forked child must not handle its parent's signals.
    pub(super) fn forget_signals(&mut self) {
        PENDING.store(0, Relaxed);
    }
}

fn kill(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let Some(signal) = arguments.first() else { return Ok(0.into()) };
    let text = vm.to_text(signal)?;
    let (to_group, name) = text.strip_prefix('-').map_or((false, &*text), |name| (true, name));
    let number = match signal_number(name.strip_prefix("SIG").unwrap_or(name)) {
        Some(number) => number,
        None if name.starts_with(char::is_alphabetic) => {
            vm.warn_by_default(Category::Signal, format!("Unrecognized signal name \"{text}\" in kill")).map(|()| -1)?
        }
        None => vm.to_int(signal)?.unsigned_abs() as i32,
    };
    let mut count = 0;
    for process in arguments.rest(1) {
        if !process.is_number() && !keshi_runtime::number::parse(vm.to_str(process)?.bytes()).1 {
            return Err(vm.error("Can't kill a non-numeric process ID"));
        }
        let process = vm.to_int(process)?;
        let Ok(process) = i32::try_from(if to_group { process.saturating_neg() } else { process }) else {
            vm.files.errno = libc::ESRCH;
            continue;
        };
        // SAFETY: no memory is passed.
        count += vm.outcome(check(unsafe { libc::kill(process, number) })).is_some() as i64;
    }
    vm.poll().map(|()| count.into())
}
