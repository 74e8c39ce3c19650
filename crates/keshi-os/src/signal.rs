//! Sending and blocking signals. In a mask, bit N - 1 stands for signal N.

use crate::errno::check;
use std::{io, mem, ptr};

pub use libc::{
    SA_NODEFER, SA_RESTART, SA_SIGINFO, SIG_BLOCK, SIG_SETMASK, SIG_UNBLOCK, SIGCHLD, SIGFPE, SIGINT, SIGKILL, SIGSTOP,
};

/// The mask of one signal, which is empty if there is no such signal.
#[inline]
pub fn bit(signal: i32) -> u64 {
    1u64.checked_shl(signal.wrapping_sub(1) as u32).unwrap_or(0)
}

/// `kill`.
pub fn send(process: i32, signal: i32) -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::kill(process, signal) }).map(drop)
}

/// Leaves out the signals that the C library keeps for itself.
pub(crate) fn to_set(mask: u64) -> libc::sigset_t {
    // SAFETY: all zeros is the empty set, and the pointer is to a local.
    unsafe {
        let mut set = mem::zeroed();
        (1..=64 - mask.leading_zeros() as i32)
            .filter(|&signal| mask & bit(signal) != 0)
            .for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

pub(crate) fn to_mask(set: &libc::sigset_t) -> u64 {
    // SAFETY: a set is the kernel's array of 64-bit words, of which the first has all the signals in this order.
    unsafe { std::ptr::from_ref(set).cast::<u64>().read() }
}

/// `sigprocmask`, for this thread. Returns the mask that there was.
pub fn change_mask(how: i32, mask: u64) -> io::Result<u64> {
    let mut old = to_set(0);
    // SAFETY: both sets are locals.
    check(unsafe { libc::sigprocmask(how, &to_set(mask), &mut old) }).map(|_| to_mask(&old))
}

/// `sigpending`: the mask of the signals that wait because they are blocked.
pub fn blocked_arrivals() -> u64 {
    let mut set = to_set(0);
    // SAFETY: the pointer is to a local.
    unsafe { libc::sigpending(&mut set) };
    to_mask(&set)
}

/// `sigsuspend`. It always ends with an error.
pub fn suspend(mask: u64) -> io::Result<()> {
    // SAFETY: the set lives through the call.
    check(unsafe { libc::sigsuspend(&to_set(mask)) }).map(drop)
}

/// Waits for a signal, which is reported as an error.
pub fn pause() -> io::Result<()> {
    // SAFETY: no memory is passed.
    check(unsafe { libc::pause() }).map(drop)
}

fn with_blocked<T>(mask: u64, work: impl FnOnce() -> T) -> T {
    let mut before = to_set(0);
    // SAFETY: both sets are locals.
    unsafe { libc::pthread_sigmask(SIG_BLOCK, &to_set(mask), &mut before) };
    let result = work();
    // SAFETY: the set is a local.
    unsafe { libc::pthread_sigmask(SIG_SETMASK, &before, ptr::null_mut()) };
    result
}

/// Runs `work` with every signal blocked. A thread that it starts inherits that, and leaves signals to this one.
pub fn with_all_blocked<T>(work: impl FnOnce() -> T) -> T {
    with_blocked(u64::MAX, work)
}

/// Runs `wait` as C's `system` waits: the keyboard's signals are for the child, and no handler for `SIGCHLD` can take
/// its status.
pub fn with_child_in_foreground<T>(wait: impl FnOnce() -> T) -> T {
    with_blocked(bit(SIGCHLD), || {
        // SAFETY: all zeros is a valid action, and every pointer is to a local.
        let saved = [SIGINT, libc::SIGQUIT].map(|signal| unsafe {
            let ignore = libc::sigaction { sa_sigaction: libc::SIG_IGN, ..mem::zeroed() };
            let mut saved = ignore;
            libc::sigaction(signal, &ignore, &mut saved);
            (signal, saved)
        });
        let result = wait();
        for (signal, action) in saved {
            // SAFETY: this is the action that the signal had.
            unsafe { libc::sigaction(signal, &action, ptr::null_mut()) };
        }
        result
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_signals_have_bits() {
        assert_eq!([i32::MIN, -1, 0, 1, 64, 65].map(bit), [0, 0, 0, 1, 1 << 63, 0]);
        assert_eq!(to_mask(&to_set(bit(SIGINT) | bit(64))), bit(SIGINT) | bit(64));
    }

    #[test]
    fn the_mask_comes_back() {
        let current = || change_mask(SIG_BLOCK, 0).unwrap();
        let before = current();
        assert_ne!(with_all_blocked(current) & bit(SIGINT), 0);
        assert_eq!(current(), before);
    }
}
