//! `%SIG`, `sigaction` and `kill`.
//!
//! Perl's handlers run at the next poll, never inside a real one. A handler that is to run at once, as those of
//! `sigaction` are, gets the same effect: its signal always interrupts a system call, which is made again after the
//! handler if `SA_RESTART` asks for that, and its mask holds for as long as it runs.

use super::environment::Mirror;
use crate::base::{Arguments, Category, Context, Options, Result, Vm};
use keshi_os::delivery::{self, Arrival, Disposition};
use keshi_os::signal::{
    SA_NODEFER, SA_RESTART, SA_SIGINFO, SIG_BLOCK, SIG_SETMASK, SIG_UNBLOCK, SIGCHLD, SIGFPE, SIGKILL, SIGSTOP, bit,
    change_mask,
};
use keshi_runtime::{Hash, Str, Value};
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::atomic::Ordering::Relaxed;

/// What `sigaction` says about a signal, apart from its handler.
#[derive(Clone, Copy, Default)]
pub struct SignalAction {
    /// Bit N - 1 stands for signal N.
    pub mask: u64,
    pub flags: i32,
    /// The handler does not wait for the operation that is running.
    pub is_immediate: bool,
}

#[derive(Default)]
pub(crate) struct Signals {
    /// What the program has asked to happen on each signal.
    pub(super) actions: BTreeMap<i32, (Disposition, SignalAction)>,
    /// Signals that came while their handlers could not yet run.
    waiting: VecDeque<Arrival>,
    /// What the running immediate handlers have masked.
    held: u64,
    /// The signals that the program has found to be inherited with their default action, and ignored.
    asked: [u64; 2],
    /// Set once the program has threads.
    reception: Option<delivery::Reception<keshi_runtime::World>>,
}

const NAMES: [&str; 35] = [
    "ZERO", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
    "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH",
    "IO", "PWR", "SYS", "NUM32", "NUM33", "RTMIN",
];
const ALIASES: [(&str, i32); 5] = [("RTMAX", 64), ("IOT", 6), ("CLD", 17), ("POLL", 29), ("UNUSED", 31)];

pub(crate) fn signal_name(number: i32) -> String {
    let known = if number == 64 { Some("RTMAX") } else { NAMES.get(number as usize).copied() };
    known.map_or_else(|| format!("NUM{number}"), String::from)
}

pub fn signal_number(name: &str) -> Option<i32> {
    let alias = || ALIASES.iter().find(|alias| alias.0 == name).map(|alias| alias.1);
    let numbered = || name.strip_prefix("NUM")?.parse().ok().filter(|number| (35..64).contains(number));
    NAMES.iter().position(|known| *known == name).map(|at| at as i32).or_else(alias).or_else(numbered)
}

pub(super) fn register(vm: &mut Vm) {
    vm.add_tie(
        &vm.globs.signals.hash(),
        Handlers(Mirror { contents: Hash::new(), prepare: list_signals, apply: set_handler }),
    );
}

/// `%SIG`, in which the names of one signal share a handler.
struct Handlers(Mirror);

keshi_runtime::travellers! { Handlers { 0 } }

impl crate::magic::Tie for Handlers {
    fn fetch(&self, vm: &mut Vm, key: &Value) -> Result<Value> {
        match key {
            Value::Str(name) if is_hook(name) => Ok(self.0.contents.get(name).into()),
            _ => self.call(vm, "FETCH", std::slice::from_ref(key), Context::Scalar),
        }
    }

    fn call(&self, vm: &mut Vm, method: &str, arguments: &[Value], context: Context) -> Result<Value> {
        // Programs set these around every `eval`, and the system need not know.
        if let [Value::Str(name), rest @ ..] = arguments
            && is_hook(name)
        {
            let contents = &self.0.contents;
            match (method, rest) {
                ("FETCH", _) => return Ok(contents.get(name).into()),
                ("EXISTS", _) => return Ok(contents.contains(name).into()),
                ("DELETE", _) => return Ok(contents.remove(name).into()),
                ("STORE", [handler @ (Value::CodeRef(_) | Value::Undef)]) => {
                    contents.insert(name, handler.clone());
                    return Ok(Value::Undef);
                }
                _ => {}
            }
        }
        let name = arguments.at(0).as_str().filter(|_| matches!(method, "FETCH" | "STORE" | "DELETE"));
        // Until the program sets it, an entry tells what this process inherited, which a frozen program cannot have
        // kept.
        if let Some(number) = name
            .filter(|name| method == "FETCH" && !name.bytes().starts_with(b"_"))
            .and_then(|name| signal_number(&name.text()))
            && !vm.process.signals.actions.contains_key(&number)
            && !matches!(number, SIGKILL | SIGSTOP)
        {
            let entry = inherited_entry(number);
            vm.process.signals.asked[usize::from(entry.is_defined())] |= bit(number);
            return Ok(entry);
        }
        let Some((_, number)) =
            name.and_then(|name| ALIASES.into_iter().find(|alias| alias.0.as_bytes() == name.bytes()))
        else {
            return self.0.call(vm, method, arguments, context);
        };
        self.0.call(vm, method, &[&[signal_name(number).into()], &arguments[1..]].concat(), context)
    }
}

fn is_hook(name: &Str) -> bool {
    matches!(name.bytes(), b"__DIE__" | b"__WARN__")
}

/// Every signal has a key, added only when the program looks at more than the hooks.
fn list_signals(contents: &Hash, key: Option<&Str>) {
    if contents.len() > 8 || key.is_some_and(|key| key.bytes().starts_with(b"_")) {
        return;
    }
    let aliases = ALIASES.into_iter().map(|(name, number)| (name.into(), number));
    for (name, number) in (1..64).map(|number| (signal_name(number), number)).chain(aliases) {
        contents.insert(&name.into(), inherited_entry(number));
    }
}

pub(crate) fn inherited_entry(number: i32) -> Value {
    matches!(delivery::action(number), Ok((Some(Disposition::Ignore | Disposition::IgnoreHere), ..)))
        .then_some("IGNORE")
        .into()
}

fn set_handler(vm: &mut Vm, key: &Str, value: Option<Value>) -> Result<Value> {
    let mut handler = value.clone().unwrap_or_default();
    let number =
        if key.bytes().starts_with(b"_") { None } else { signal_number(&key.text()).filter(|&number| number > 0) };
    match key.bytes() {
        b"__DIE__" | b"__WARN__" => {}
        _ if number.is_some() => {}
        _ if value.is_none() => return Ok(handler),
        [b'_', ..] => return Err(vm.error(format!("No such hook: {}", key.text().replace('\0', "\\0")))),
        _ => {
            let message = format!("No such signal: SIG{}", key.text().replace('\0', "\\0"));
            return vm.warn(Category::Signal, message).map(|()| handler);
        }
    }
    let is_code = handler.is_reference() || matches!(handler, Value::Glob(_));
    let disposition = match if is_code { Str::from("&") } else { handler.plain_str() }.bytes() {
        b"IGNORE" => Disposition::Ignore,
        b"" | b"DEFAULT" => Disposition::Default,
        name => {
            if !is_code && !name.contains(&b':') && !name.contains(&b'\'') {
                handler = format!("main::{}", handler.plain_str()).into();
            }
            Disposition::Note
        }
    };
    if let Some(number) = number {
        // A signal that has come already is for the old handler.
        vm.run_signal_handlers()?;
        let is_immediate = vm.options.has_immediate_signals();
        let flags = if is_immediate { SA_RESTART } else { 0 };
        drop(vm.install_action(number, disposition, SignalAction { mask: 0, flags, is_immediate }));
    }
    Ok(handler)
}

impl Options {
    pub fn has_immediate_signals(&self) -> bool {
        !self.has_own_environment && std::env::var_os("PERL_SIGNALS").is_some_and(|kind| kind == "unsafe")
    }
}

/// Does to a new process what perl does: it ignores `SIGFPE`, and needs the statuses of its children. Returns whether
/// `SIGCHLD` was ignored.
pub fn adopt_process() -> bool {
    let is_ignored = |number| matches!(delivery::action(number), Ok((Some(Disposition::Ignore), ..)));
    if !is_ignored(SIGFPE) {
        drop(delivery::set_action(SIGFPE, Disposition::IgnoreHere, 0, SA_RESTART));
    }
    is_ignored(SIGCHLD) && delivery::set_action(SIGCHLD, Disposition::Default, 0, 0).is_ok()
}

impl Vm {
    fn install_action(&mut self, number: i32, disposition: Disposition, action: SignalAction) -> io::Result<()> {
        if !self.options.is_thread {
            super::delivery::listen(&self.world);
        }
        match disposition {
            _ if self.options.is_thread => {}
            Disposition::Note if action.is_immediate => {
                delivery::set_action(number, Disposition::Queue, action.mask, action.flags & !SA_RESTART)?
            }
            _ => delivery::set_action(number, disposition, action.mask, action.flags)?,
        }
        self.process.signals.actions.insert(number, (disposition, action));
        self.publish_handlers();
        Ok(())
    }

    /// Lets other threads send this one signals.
    pub fn open_mailbox(&mut self, mailbox: std::sync::Arc<delivery::Mailbox>) {
        self.process.signals.reception = Some(mailbox.open(&self.world, |world| &world.attention));
        self.publish_handlers();
    }

    /// The mask of the signals that have entries in `%SIG`.
    pub fn handled_signals(&self) -> u64 {
        let actions = self.process.signals.actions.iter();
        actions.filter(|(_, action)| action.0 != Disposition::Default).fold(0, |mask, (number, _)| mask | bit(*number))
    }

    fn publish_handlers(&self) {
        self.process.signals.reception.iter().for_each(|it| it.0.handled.store(self.handled_signals(), Relaxed));
    }

    /// The entry of `%SIG` for a signal, and the rest of its action. `None`, with `$!` set, if there is no such signal.
    pub fn signal_action(&mut self, number: i32) -> Result<Option<(Value, SignalAction)>> {
        let Some((disposition, mask, mut flags)) = self.outcome(delivery::action(number)) else { return Ok(None) };
        let own = SA_SIGINFO | SA_RESTART;
        flags = flags & !own | self.process.signals.actions.get(&number).map_or(0, |(_, asked)| asked.flags & own);
        let handler = self.hash_fetch(&self.globs.signals.hash(), &signal_name(number).as_str().into())?;
        Ok(Some((handler, SignalAction { mask, flags, is_immediate: disposition != Some(Disposition::Note) })))
    }

    /// `sigaction`. No signal finds the new handler with the old action.
    pub fn set_signal_action(&mut self, number: i32, handler: Value, action: SignalAction) -> Result<bool> {
        let before = change_mask(SIG_BLOCK, u64::MAX).unwrap_or(0);
        let stored = self.hash_store(&self.globs.signals.hash(), &signal_name(number).as_str().into(), handler);
        let disposition = self.process.signals.actions.get(&number).map_or(Disposition::Default, |known| known.0);
        let installed = stored.map(|()| self.install_action(number, disposition, action));
        drop(change_mask(SIG_SETMASK, before));
        Ok(self.outcome(installed?).is_some())
    }

    /// Makes a system call that a signal ends with `EINTR`, unless the signal's action has `SA_RESTART`.
    #[inline]
    pub fn interruptibly<T>(&mut self, mut attempt: impl FnMut() -> io::Result<T>) -> Result<Option<T>> {
        loop {
            match attempt() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted && self.is_restarting() => self.poll()?,
                result => return Ok(self.outcome(result)),
            }
        }
    }

    #[cold]
    fn is_restarting(&mut self) -> bool {
        let Signals { actions, waiting, .. } = &mut self.process.signals;
        let old = waiting.len();
        waiting.extend(std::iter::from_fn(delivery::next_arrival));
        let restarts =
            |arrival: &Arrival| actions.get(&arrival.signal()).is_some_and(|it| it.1.flags & SA_RESTART != 0);
        delivery::pending() == 0 && waiting.len() > old && waiting.range(old..).all(restarts)
    }

    pub(crate) fn run_signal_handlers(&mut self) -> Result<()> {
        loop {
            let Signals { waiting, held, .. } = &mut self.process.signals;
            waiting.extend(std::iter::from_fn(delivery::next_arrival));
            let next = waiting.iter().position(|arrival| bit(arrival.signal()) & *held == 0);
            let (number, arrival) = match (next.and_then(|index| waiting.remove(index)), delivery::pending() & !*held) {
                (Some(arrival), _) => (arrival.signal(), Some(arrival)),
                (None, 0) => return Ok(()),
                (None, pending) => (pending.trailing_zeros() as i32 + 1, None),
            };
            delivery::forget(if arrival.is_none() { bit(number) } else { 0 });
            let errno = self.errno();
            let result = match arrival {
                Some(arrival) => self.run_immediate_handler(arrival),
                None => self.run_deferred_handler(number),
            };
            self.set_errno(errno);
            // If this handler dies, the others must still run.
            result.inspect_err(|_| self.world.attention.store(true, Relaxed))?;
        }
    }

    fn run_deferred_handler(&mut self, number: i32) -> Result<()> {
        let before = change_mask(SIG_BLOCK, bit(number)).unwrap_or(0);
        let result = self.run_signal_handler(number, Vec::new());
        drop(change_mask(SIG_UNBLOCK, bit(number) & !before));
        result
    }

    fn run_immediate_handler(&mut self, arrival: Arrival) -> Result<()> {
        let number = arrival.signal();
        let action = self.process.signals.actions.get(&number).map(|known| known.1).unwrap_or_default();
        let mask = action.mask | if action.flags & SA_NODEFER == 0 { bit(number) } else { 0 };
        let (before, held) = (change_mask(SIG_BLOCK, mask).unwrap_or(0), self.process.signals.held);
        self.process.signals.held |= mask;
        let details = if action.flags & SA_SIGINFO != 0 { describe(arrival) } else { Vec::new() };
        let result = self.run_signal_handler(number, details);
        self.process.signals.held = held;
        // As in perl, a handler that dies leaves the rest of its mask in place.
        drop(match result {
            Ok(()) => change_mask(SIG_SETMASK, before),
            Err(_) => change_mask(SIG_UNBLOCK, bit(number)),
        });
        result
    }

    fn run_signal_handler(&mut self, number: i32, mut arguments: Vec<Value>) -> Result<()> {
        let name = signal_name(number);
        let handler = self.hash_fetch(&self.globs.signals.hash(), &name.as_str().into())?;
        if !handler.is_defined()
            || handler.as_str().is_some_and(|text| matches!(text.bytes(), b"" | b"DEFAULT" | b"IGNORE"))
        {
            return Ok(());
        }
        if matches!(handler, Value::ScalarRef(_) | Value::ArrayRef(_) | Value::HashRef(_)) && !handler.is_blessed() {
            return Err(self.error("Not a subroutine reference"));
        }
        let code = self.to_code(&handler)?;
        if !code.is_defined() {
            return self
                .warn(Category::Signal, format!("SIG{name} handler \"{}\" not defined.\n", code.description().name));
        }
        let error = self.globs.error.scalar().get();
        arguments.insert(0, name.into());
        // Perl calls a handler inside an `eval`, and dies again with what that catches.
        match self.catch(|vm| vm.call(&code, &arguments, Context::Scalar))? {
            Ok(_) => self.set_error(error),
            Err(exception) => return Err(self.throw(exception)),
        }
        Ok(())
    }

    /// Each signal whose inherited action the program knows, and whether that was to ignore it.
    pub(crate) fn asked_signals(&self) -> impl Iterator<Item = (i32, bool)> + use<> {
        let [usual, ignored] = self.process.signals.asked;
        (1..=64).filter(move |it| (usual | ignored) & bit(*it) != 0).map(move |it| (it, ignored & bit(it) != 0))
    }

    pub(crate) fn restore_signal_handlers(&mut self) {
        for (number, (disposition, action)) in self.process.signals.actions.clone() {
            drop(self.install_action(number, disposition, action));
        }
    }

    /// A forked child must not handle its parent's signals.
    pub(super) fn forget_signals(&mut self) {
        delivery::forget(u64::MAX);
        while delivery::next_arrival().is_some() {}
        self.process.signals.waiting.clear();
    }
}

/// What `SA_SIGINFO` adds to a handler's arguments: a hash of the fields, and the structure itself.
fn describe(arrival: Arrival) -> Vec<Value> {
    let (it, hash) = (arrival.details(), Hash::new());
    let fields = [
        ("signo", arrival.signal()),
        ("code", it.code),
        ("errno", it.errno),
        ("status", it.status),
        ("pid", it.process),
    ];
    fields.into_iter().for_each(|(name, number)| hash.insert(&name.into(), number.into()));
    let others = [("uid", it.user.into()), ("addr", it.address.into()), ("band", Value::Int(it.address as i64))];
    others.into_iter().for_each(|(name, value)| hash.insert(&name.into(), value));
    vec![hash.into(), arrival.bytes()[..].into()]
}
