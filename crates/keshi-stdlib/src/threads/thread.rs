//! What all threads may know about one: its settings, how far it has got, and what it has left.

use keshi_os::delivery::Mailbox;
use keshi_runtime::Parcel;
use keshi_vm::Context;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};
use std::thread::JoinHandle;

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A program's threads, but for the first.
#[derive(Default)]
pub struct Family {
    last_id: AtomicI64,
    pub stack_size: AtomicUsize,
    /// Each is here while it runs, waits to be joined or has an object.
    members: Mutex<BTreeMap<i64, Weak<Thread>>>,
}

impl Family {
    pub fn members(&self) -> Vec<Arc<Thread>> {
        locked(&self.members).values().filter_map(Weak::upgrade).collect()
    }

    pub fn member(&self, id: i64) -> Option<Arc<Thread>> {
        locked(&self.members).get(&id)?.upgrade()
    }

    pub fn add(self: &Arc<Family>, settings: Settings) -> Arc<Thread> {
        let thread = Thread::new(self.last_id.fetch_add(1, Relaxed) + 1, self.clone(), settings);
        locked(&self.members).insert(thread.id, Arc::downgrade(&thread));
        thread
    }
}

pub struct Settings {
    pub context: Context,
    pub stack_size: usize,
    pub exits_alone: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    Joined,
    Detached,
}

#[derive(Default)]
pub struct State {
    /// Its sub has returned.
    pub is_finished: bool,
    pub claim: Option<Claim>,
    pub results: Option<Parcel>,
    pub exception: Option<Arc<Parcel>>,
    /// Its interpreter may be destroyed.
    pub is_released: bool,
    pub runner: Option<JoinHandle<()>>,
}

pub struct Thread {
    pub id: i64,
    pub family: Arc<Family>,
    pub context: Context,
    pub stack_size: usize,
    /// `exit` ends only this thread.
    pub exits_alone: AtomicBool,
    pub mailbox: Arc<Mailbox>,
    /// Its `pthread_t`.
    pub system_handle: AtomicUsize,
    state: Mutex<State>,
    changed: Condvar,
}

impl Thread {
    fn new(id: i64, family: Arc<Family>, Settings { context, stack_size, exits_alone }: Settings) -> Arc<Thread> {
        let (mailbox, system_handle, state, changed) = Default::default();
        let exits_alone = exits_alone.into();
        Arc::new(Thread { id, family, context, stack_size, exits_alone, mailbox, system_handle, state, changed })
    }

    /// The one that the program began on.
    pub fn first() -> Arc<Thread> {
        let thread =
            Thread::new(0, Arc::default(), Settings { context: Context::Void, stack_size: 0, exits_alone: false });
        thread.claim(Claim::Detached);
        thread.system_handle.store(keshi_os::process::thread_handle(), Relaxed);
        thread
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state());
        self.changed.notify_all();
    }

    pub fn wait_until(&self, condition: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        self.changed.wait_while(self.state(), |state| !condition(state)).unwrap_or_else(PoisonError::into_inner)
    }

    /// Only the first claim counts, and any other is given that.
    pub fn claim(&self, claim: Claim) -> Option<Claim> {
        let mut state = self.state();
        let earlier = state.claim;
        state.claim = earlier.or(Some(claim));
        earlier
    }

    pub fn release(&self) {
        self.change(|state| state.is_released = true);
    }

    pub fn wait_for_end(&self) {
        let runner = self.state().runner.take();
        drop(runner.map(JoinHandle::join));
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        locked(&self.family.members).remove(&self.id);
    }
}
