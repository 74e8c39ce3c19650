//! Signal handlers, and the record of what they have caught.
//!
//! A handler only notes the signal and raises a flag: it takes no lock, allocates nothing and leaves `errno` alone.
//! Signals belong to the process, so the record is static. But a thread with a [`Mailbox`] may keep what it catches.

use crate::errno::check;
use crate::signal::{bit, to_mask, to_set};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, mem, ptr};

/// The signals of which it is known only that they came.
static PENDING: AtomicU64 = AtomicU64::new(0);
/// A ring of the signals that are reported one by one. An entry is free while its first word is zero.
static ARRIVALS: [[AtomicU64; 6]; RING] = [const { [const { AtomicU64::new(0) }; 6] }; RING];
static WRITTEN: AtomicUsize = AtomicUsize::new(0);
static READ: AtomicUsize = AtomicUsize::new(0);
/// The flag of the latest listener. It is never freed.
static ATTENTION: AtomicPtr<AtomicBool> = AtomicPtr::new(ptr::null_mut());

/// Past this many unhandled arrivals, those of one signal count as one.
const RING: usize = 1024;

/// The start of a `siginfo_t`, which holds all of its fields.
#[derive(Clone, Copy)]
pub struct Arrival([u64; 6]);

/// The fields of a `siginfo_t`. Some overlap, and the signal decides which mean anything.
pub struct Details {
    pub code: i32,
    pub errno: i32,
    pub status: i32,
    pub process: i32,
    pub user: u32,
    pub address: u64,
}

impl Arrival {
    fn whole(&self) -> libc::siginfo_t {
        let mut words = [0u64; 16];
        words[..6].copy_from_slice(&self.0);
        // SAFETY: the sizes are equal, and any bits are a valid structure.
        unsafe { mem::transmute(words) }
    }

    pub fn details(&self) -> Details {
        let it = self.whole();
        // SAFETY: every member of the union is plain data, and all of it is initialised.
        let (status, user, process, address) =
            unsafe { (it.si_status(), it.si_uid(), it.si_pid(), it.si_addr() as u64) };
        Details { code: it.si_code, errno: it.si_errno, status, process, user, address }
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.0.iter().chain(&[0; 10]).flat_map(|word| word.to_ne_bytes()).collect()
    }

    pub fn signal(&self) -> i32 {
        self.whole().si_signo
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Disposition {
    Default,
    Ignore,
    /// Ignores the signal, but not in a program that this one executes.
    IgnoreHere,
    /// Adds it to [`pending`].
    Note,
    /// Keeps each arrival for [`next_arrival`].
    Queue,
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
    if let Some((mailbox, attention)) = OWN.get().filter(|_| IS_APART.get()) {
        // SAFETY: an open mailbox holds both.
        unsafe {
            (*mailbox).pending.fetch_or(bit(signal), Relaxed);
            return (*attention).store(true, Relaxed);
        }
    }
    PENDING.fetch_or(bit(signal), Relaxed);
    call_for_attention();
}

extern "C" fn queue(signal: i32, details: &libc::siginfo_t, _: usize) {
    if IS_APART.get() {
        return note(signal, details, 0);
    }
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

/// From now on, each signal that is caught raises this flag of `owner`, which is never freed.
pub fn listen<T: 'static>(owner: &Rc<T>, flag: fn(&T) -> &AtomicBool) {
    let attention = ptr::from_ref(flag(owner)).cast_mut();
    if ATTENTION.swap(attention, Relaxed) != attention {
        mem::forget(owner.clone());
    }
}

/// The signals that are meant for one thread.
#[derive(Default)]
pub struct Mailbox {
    pending: AtomicU64,
    /// The mask of those that it has handlers for.
    pub handled: AtomicU64,
    /// Its owner's flag, while it is open.
    attention: Mutex<Option<AtomicPtr<AtomicBool>>>,
}

thread_local! {
    static OWN: Cell<Option<(*const Mailbox, *const AtomicBool)>> = const { Cell::new(None) };
    static IS_APART: Cell<bool> = const { Cell::new(false) };
}

/// Keeps a mailbox open.
pub struct Reception<T>(pub Arc<Mailbox>, #[expect(dead_code, reason = "it keeps the flag alive")] Rc<T>);

impl Mailbox {
    /// Makes it this thread's, and has each signal raise this flag of `owner`.
    pub fn open<T>(self: Arc<Self>, owner: &Rc<T>, flag: fn(&T) -> &AtomicBool) -> Reception<T> {
        let attention = ptr::from_ref(flag(owner));
        *self.attention.lock().unwrap_or_else(PoisonError::into_inner) = Some(attention.cast_mut().into());
        flag(owner).store(true, Relaxed);
        OWN.set(Some((Arc::as_ptr(&self), attention)));
        Reception(self, owner.clone())
    }

    pub fn post(&self, signal: i32) {
        self.pending.fetch_or(bit(signal), Release);
        if let Some(attention) = &*self.attention.lock().unwrap_or_else(PoisonError::into_inner) {
            // SAFETY: the flag's owner is held until the mailbox has been closed, which takes this lock.
            unsafe { &*attention.load(Relaxed) }.store(true, Release);
        }
    }
}

impl<T> Drop for Reception<T> {
    fn drop(&mut self) {
        if OWN.get().is_some_and(|own| own.0 == Arc::as_ptr(&self.0)) {
            crate::signal::with_all_blocked(|| OWN.set(None));
        }
        *self.0.attention.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// From now on, what this thread catches goes to its mailbox, and it hears nothing of what others catch.
pub fn set_apart() {
    IS_APART.set(true);
}

/// Gives `work` each mask of noted signals that concerns this thread, and joins its answers.
fn records(work: impl Fn(&AtomicU64) -> u64) -> u64 {
    // SAFETY: an open mailbox is held.
    let own = OWN.get().map_or(0, |(mailbox, _)| work(unsafe { &(*mailbox).pending }));
    own | if IS_APART.get() { 0 } else { work(&PENDING) }
}

pub fn next_arrival() -> Option<Arrival> {
    let entry = &ARRIVALS[READ.load(Relaxed) % RING];
    // The ring's pages stay untouched in a program that has no use for them.
    if IS_APART.get() || READ.load(Relaxed) == WRITTEN.load(Relaxed) || entry[0].load(Acquire) == 0 {
        return None;
    }
    let words = entry.each_ref().map(|word| word.swap(0, Relaxed));
    READ.fetch_add(1, Release);
    Some(Arrival(words))
}

/// The mask of the signals that have been noted.
pub fn pending() -> u64 {
    records(|pending| pending.load(Acquire))
}

pub fn forget(mask: u64) {
    records(|pending| pending.fetch_and(!mask, Relaxed));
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

pub fn set_action(signal: i32, disposition: Disposition, mask: u64, flags: i32) -> io::Result<()> {
    // SAFETY: all zeros is a valid action, and each handler takes the arguments that `SA_SIGINFO` gives.
    check(unsafe {
        let (sa_sigaction, sa_mask, sa_flags) = (address(disposition), to_set(mask), flags | libc::SA_SIGINFO);
        libc::sigaction(signal, &libc::sigaction { sa_sigaction, sa_mask, sa_flags, ..mem::zeroed() }, ptr::null_mut())
    })
    .map(drop)
}

/// The disposition, unless it is a handler of someone else's, with the mask and the flags.
pub fn action(signal: i32) -> io::Result<(Option<Disposition>, u64, i32)> {
    use Disposition::*;
    // SAFETY: all zeros is a valid action, and the call only fills it in.
    let action = unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        check(libc::sigaction(signal, ptr::null(), &mut action)).map(|_| action)?
    };
    let known = [Default, Ignore, IgnoreHere, Note, Queue].into_iter().find(|&it| address(it) == action.sa_sigaction);
    Ok((known, to_mask(&action.sa_mask), action.sa_flags))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn raise(signal: i32) {
        // SAFETY: no memory is passed.
        assert_eq!(unsafe { libc::raise(signal) }, 0);
    }

    #[test]
    fn signals_are_noted_or_queued() {
        let flag = Rc::new(AtomicBool::new(false));
        listen(&flag, |flag| flag);
        set_action(libc::SIGUSR1, Disposition::Note, 0, 0).unwrap();
        set_action(libc::SIGUSR2, Disposition::Queue, 0, 0).unwrap();
        assert!(action(libc::SIGUSR2).unwrap().0 == Some(Disposition::Queue));
        [libc::SIGUSR1, libc::SIGUSR2, libc::SIGUSR2].into_iter().for_each(raise);
        assert!(flag.load(Relaxed));
        assert_eq!(pending(), bit(libc::SIGUSR1));
        let arrivals: Vec<_> = std::iter::from_fn(next_arrival).map(|it| (it.signal(), it.details().process)).collect();
        assert_eq!(arrivals, [(libc::SIGUSR2, std::process::id() as i32); 2]);
        forget(u64::MAX);
        assert_eq!(pending(), 0);
    }
}
