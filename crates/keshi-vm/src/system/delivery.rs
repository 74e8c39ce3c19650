//! The process's side of signals: actions, masks, and what the real handlers note.
//!
//! A real handler only notes the signal and asks for the interpreter's attention. Signals belong to the process, so
//! these statics cannot be part of an interpreter. In a mask, bit N - 1 stands for signal N.

use keshi_runtime::io::check;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::{io, mem, ptr};

/// The signals of which it is known only that they came.
static PENDING: AtomicU64 = AtomicU64::new(0);
/// A ring of the signals that are reported one by one. An entry is free while its first word is zero.
static ARRIVALS: [[AtomicU64; 6]; RING] = [const { [const { AtomicU64::new(0) }; 6] }; RING];
static WRITTEN: AtomicUsize = AtomicUsize::new(0);
static READ: AtomicUsize = AtomicUsize::new(0);
/// The flag of the interpreter that last set a handler. It is never freed.
static ATTENTION: AtomicPtr<AtomicBool> = AtomicPtr::new(ptr::null_mut());

/// Past this many unhandled arrivals, those of one signal count as one.
const RING: usize = 1024;

/// The start of a `siginfo_t`, which holds all of its fields.
#[derive(Clone, Copy)]
pub(super) struct Arrival([u64; 6]);

impl Arrival {
    pub fn details(&self) -> libc::siginfo_t {
        let mut words = [0u64; 16];
        words[..6].copy_from_slice(&self.0);
        // SAFETY: the sizes are equal, and any bits are a valid structure.
        unsafe { mem::transmute(words) }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.iter().chain(&[0; 10]).flat_map(|word| word.to_ne_bytes()).collect()
    }

    pub fn signal(&self) -> i32 {
        self.details().si_signo
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Disposition {
    Default,
    Ignore,
    /// Ignores the signal, but not in a program that this one executes.
    IgnoreHere,
    Note,
    Queue,
}

pub(super) fn bit(signal: i32) -> u64 {
    1 << (signal - 1)
}

type Handler = extern "C" fn(i32, &libc::siginfo_t, usize);

/// Returning from a real fault would only repeat it, so the next one ends the process.
extern "C" fn pass(signal: i32, details: &libc::siginfo_t, _: usize) {
    if matches!(signal, libc::SIGSEGV | libc::SIGBUS | libc::SIGILL | libc::SIGFPE) && details.si_code > 0 {
        // SAFETY: no memory is passed.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

extern "C" fn note(signal: i32, details: &libc::siginfo_t, _: usize) {
    pass(signal, details, 0);
    PENDING.fetch_or(bit(signal), Relaxed);
    call_for_attention();
}

extern "C" fn queue(signal: i32, details: &libc::siginfo_t, _: usize) {
    let claim = |written: usize| (written - READ.load(Acquire).min(written) < RING).then_some(written + 1);
    let Ok(index) = WRITTEN.fetch_update(Relaxed, Relaxed, claim) else { return note(signal, details, 0) };
    pass(signal, details, 0);
    // SAFETY: the structure is longer than this, aligned for it, and filled in by the kernel.
    let words = unsafe { ptr::from_ref(details).cast::<[u64; 6]>().read() };
    ARRIVALS[index % RING].iter().zip(words).rev().for_each(|(slot, word)| slot.store(word, Release));
    call_for_attention();
}

fn call_for_attention() {
    // SAFETY: the pointer is null or to a flag that is never freed.
    if let Some(attention) = unsafe { ATTENTION.load(Relaxed).as_ref() } {
        attention.store(true, Relaxed);
    }
}

/// Makes this interpreter the one that hears of signals.
pub(super) fn listen(world: &std::rc::Rc<keshi_runtime::World>) {
    let attention = ptr::from_ref(&world.attention).cast_mut();
    if ATTENTION.swap(attention, Relaxed) != attention {
        mem::forget(world.clone());
    }
}

pub(super) fn next_arrival() -> Option<Arrival> {
    let entry = &ARRIVALS[READ.load(Relaxed) % RING];
    // The ring's pages stay untouched in a program that has no use for them.
    if READ.load(Relaxed) == WRITTEN.load(Relaxed) || entry[0].load(Acquire) == 0 {
        return None;
    }
    let words = entry.each_ref().map(|word| word.swap(0, Relaxed));
    READ.fetch_add(1, Release);
    Some(Arrival(words))
}

pub(super) fn pending() -> u64 {
    PENDING.load(Relaxed)
}

pub(super) fn forget(mask: u64) {
    PENDING.fetch_and(!mask, Relaxed);
}

pub fn to_signal_set(mask: u64) -> libc::sigset_t {
    // SAFETY: all zeros is the empty set, and the pointer is to a local.
    unsafe {
        let mut set = mem::zeroed();
        (1..=64).filter(|&signal| mask & bit(signal) != 0).for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

pub fn to_signal_mask(set: &libc::sigset_t) -> u64 {
    // SAFETY: the pointer comes from a reference.
    (1..=64).filter(|&signal| unsafe { libc::sigismember(set, signal) } == 1).map(bit).sum()
}

/// `sigprocmask`. Returns the mask that there was.
pub fn change_signal_mask(how: i32, mask: u64) -> io::Result<u64> {
    let mut old = to_signal_set(0);
    // SAFETY: both sets are locals.
    check(unsafe { libc::sigprocmask(how, &to_signal_set(mask), &mut old) }).map(|_| to_signal_mask(&old))
}

fn address(disposition: Disposition) -> usize {
    match disposition {
        Disposition::Default => libc::SIG_DFL,
        Disposition::Ignore => libc::SIG_IGN,
        Disposition::IgnoreHere => pass as Handler as usize,
        Disposition::Note => note as Handler as usize,
        Disposition::Queue => queue as Handler as usize,
    }
}

pub(super) fn set_action(signal: i32, disposition: Disposition, mask: u64, flags: i32) -> io::Result<()> {
    // SAFETY: all zeros is a valid action, and each handler takes the arguments that `SA_SIGINFO` gives.
    check(unsafe {
        let (sa_sigaction, sa_mask, sa_flags) = (address(disposition), to_signal_set(mask), flags | libc::SA_SIGINFO);
        libc::sigaction(signal, &libc::sigaction { sa_sigaction, sa_mask, sa_flags, ..mem::zeroed() }, ptr::null_mut())
    })
    .map(drop)
}

/// The disposition, unless it is a handler of someone else's, with the mask and the flags.
pub(super) fn action(signal: i32) -> io::Result<(Option<Disposition>, u64, i32)> {
    use Disposition::*;
    // SAFETY: all zeros is a valid action, and the call only fills it in.
    let action = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        check(libc::sigaction(signal, ptr::null(), &mut action)).map(|_| action)?
    };
    let known = [Default, Ignore, IgnoreHere, Note, Queue].into_iter().find(|&it| address(it) == action.sa_sigaction);
    Ok((known, to_signal_mask(&action.sa_mask), action.sa_flags))
}
