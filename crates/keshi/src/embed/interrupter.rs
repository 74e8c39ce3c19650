//! Stopping an interpreter from another thread.

use keshi_vm::Vm;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};

/// Stops the code that an [`Interpreter`](crate::Interpreter) is running. It can be cloned and sent to any thread.
///
/// ```
/// let mut perl = keshi::Interpreter::new();
/// let interrupter = perl.interrupter();
/// std::thread::spawn(move || interrupter.interrupt());
/// assert_eq!(perl.eval::<()>("1 while 1"), Err(keshi::Error::Interrupted));
/// ```
#[derive(Clone, Debug)]
pub struct Interrupter {
    is_wanted: Arc<AtomicBool>,
    /// The interpreter's call for attention. Invariant: it is `None` from before the interpreter is freed.
    attention: Arc<Mutex<Option<AtomicPtr<AtomicBool>>>>,
}

impl Interrupter {
    pub(super) fn new(vm: &mut Vm) -> Interrupter {
        let attention = AtomicPtr::new(std::ptr::from_ref(&vm.world.attention).cast_mut());
        Interrupter {
            is_wanted: vm.options.interruption.insert(Arc::default()).clone(),
            attention: Arc::new(Some(attention).into()),
        }
    }

    /// Makes the call that is running, or else the next one, fail with
    /// [`Error::Interrupted`](crate::Error::Interrupted). No `eval` can catch that. A system call that blocks, such as
    /// `sleep`, finishes first.
    pub fn interrupt(&self) {
        if let Some(attention) = &*self.attention.lock().unwrap_or_else(PoisonError::into_inner) {
            self.is_wanted.store(true, SeqCst);
            // SAFETY: the interpreter is alive while the lock is held, and the flag is only ever used atomically.
            unsafe { &*attention.load(SeqCst) }.store(true, SeqCst);
        }
    }

    /// Whether an interruption was asked for, which counts as done from now on.
    pub(super) fn take_request(&self) -> bool {
        self.is_wanted.swap(false, SeqCst)
    }

    pub(super) fn disconnect(&self) {
        *self.attention.lock().unwrap_or_else(PoisonError::into_inner) = None;
        self.take_request();
    }
}
