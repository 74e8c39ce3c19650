//! A shared variable's `lock`, which its holder may take again, and its condition.

use crate::threads::thread::locked;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

/// Most locks are held for less time than going to sleep and waking would take.
const SPINS: usize = 200;

#[derive(Default)]
struct Holding {
    /// How often its holder has taken it.
    depth: usize,
    sleepers: usize,
}

#[derive(Default)]
pub struct Locks {
    /// Zero, or what [`own_mark`] gives the holder. It changes only under `holding`.
    holder: AtomicUsize,
    holding: Mutex<Holding>,
    freed: Condvar,
    /// How many threads wait for the condition.
    waiters: Mutex<usize>,
    condition: Condvar,
}

/// A number that no other living thread has.
fn own_mark() -> usize {
    keshi_os::process::thread_handle()
}

impl Locks {
    pub fn is_held_here(&self) -> bool {
        self.holder.load(Relaxed) == own_mark()
    }

    pub fn acquire(&self, depth: usize) {
        let is_taken = || ![0, own_mark()].contains(&self.holder.load(Relaxed));
        (0..SPINS).take_while(|_| is_taken()).for_each(|_| std::hint::spin_loop());
        let mut holding = locked(&self.holding);
        while is_taken() {
            holding.sleepers += 1;
            holding = self.freed.wait(holding).unwrap_or_else(PoisonError::into_inner);
            holding.sleepers -= 1;
        }
        self.holder.store(own_mark(), Relaxed);
        holding.depth += depth;
    }

    /// Gives up at most `depth` of the holder's takings, and returns how many it had.
    pub fn release(&self, depth: usize) -> usize {
        let mut holding = locked(&self.holding);
        let before = holding.depth;
        holding.depth = before.saturating_sub(depth);
        if holding.depth == 0 {
            self.holder.store(0, Relaxed);
            let has_sleepers = holding.sleepers > 0;
            drop(holding);
            if has_sleepers {
                self.freed.notify_one();
            }
        }
        before
    }

    /// Lets go of `lock`, which this thread holds, until the condition is signalled. False if the time ran out first.
    pub fn wait(&self, lock: &Locks, limit: Option<Duration>) -> bool {
        // The kernel would sleep for its timer's slack even so.
        if limit == Some(Duration::ZERO) {
            lock.acquire(lock.release(usize::MAX));
            return false;
        }
        // No signal can come between letting go and waiting, since each needs this mutex.
        let mut waiters = locked(&self.waiters);
        let depth = lock.release(usize::MAX);
        *waiters += 1;
        let woken = self.condition.wait_timeout(waiters, limit.unwrap_or(Duration::MAX));
        let (mut waiters, outcome) = woken.unwrap_or_else(PoisonError::into_inner);
        *waiters -= 1;
        drop(waiters);
        lock.acquire(depth);
        !outcome.timed_out()
    }

    pub fn signal(&self, wakes_all: bool) {
        match *locked(&self.waiters) {
            0 => {}
            _ if wakes_all => self.condition.notify_all(),
            _ => self.condition.notify_one(),
        }
    }
}
