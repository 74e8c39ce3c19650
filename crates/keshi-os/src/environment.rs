//! Changing the process's environment. `std::env` reads it.
//!
//! The C library reads the environment without a lock, so each call that may do that is made under [`reading`].
//! Once a program has threads, changes also take the lock of `std::env`, and free no entry that C may still be reading.

use crate::errno::{EINVAL, check, error};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

static USE: RwLock<()> = RwLock::new(());
static HAS_THREADS: AtomicBool = AtomicBool::new(false);

/// Called before a thread that may read the environment is started.
pub fn expect_threads() {
    HAS_THREADS.store(true, Relaxed);
}

pub fn has_threads() -> bool {
    HAS_THREADS.load(Relaxed)
}

/// Keeps the environment from changing.
pub(crate) fn reading() -> Option<RwLockReadGuard<'static, ()>> {
    HAS_THREADS.load(Relaxed).then(|| USE.read().unwrap_or_else(PoisonError::into_inner))
}

/// Also keeps every such call from running.
pub(crate) fn writing() -> Option<RwLockWriteGuard<'static, ()>> {
    HAS_THREADS.load(Relaxed).then(|| USE.write().unwrap_or_else(PoisonError::into_inner))
}

/// Runs `fork`, which gives 0 in the child, while no other thread holds a lock that the child would then never get.
pub(crate) fn across_fork(fork: impl FnOnce() -> i32) -> i32 {
    let _alone = writing();
    let child = fork();
    HAS_THREADS.fetch_and(child != 0, Relaxed);
    child
}

/// The entries that have been put in the environment, by name. `setenv` would never free an old one.
fn entries() -> MutexGuard<'static, BTreeMap<CString, CString>> {
    static ENTRIES: Mutex<BTreeMap<CString, CString>> = Mutex::new(BTreeMap::new());
    ENTRIES.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_name(name: &[u8]) -> bool {
    !name.is_empty() && !name.contains(&b'=')
}

pub fn set(name: CString, value: &CStr) -> io::Result<()> {
    if !is_name(name.as_bytes()) {
        return Err(error(EINVAL));
    }
    if let Some(_alone) = writing() {
        // SAFETY: every reader holds one of the two locks.
        unsafe { std::env::set_var(OsStr::from_bytes(name.as_bytes()), OsStr::from_bytes(value.to_bytes())) };
        return Ok(());
    }
    let (entry, mut entries) = (CString::new([name.as_bytes(), value.to_bytes()].join(&b'='))?, entries());
    // SAFETY: no other thread uses the environment, and the entry is kept for as long as it is in there.
    check(unsafe { libc::putenv(entry.as_ptr().cast_mut()) })?;
    entries.insert(name, entry);
    Ok(())
}

pub fn remove(name: &CStr) -> io::Result<()> {
    if let Some(_alone) = writing().filter(|_| is_name(name.to_bytes())) {
        // SAFETY: every reader holds one of the two locks.
        unsafe { std::env::remove_var(OsStr::from_bytes(name.to_bytes())) };
        return Ok(());
    }
    let mut entries = entries();
    // SAFETY: the name ends in a NUL, and no other thread uses the environment.
    check(unsafe { libc::unsetenv(name.as_ptr()) })?;
    entries.remove(name);
    Ok(())
}

/// Has the C library copy every variable, which frees the place where the kernel put them.
pub(crate) fn move_to_heap() {
    let _alone = writing();
    for (name, value) in std::env::vars_os().filter(|(name, _)| is_name(name.as_encoded_bytes())) {
        // SAFETY: every reader holds one of the two locks.
        unsafe { std::env::set_var(name, value) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::errno;

    #[test]
    fn a_name_is_not_empty_and_has_no_equals_sign() {
        for name in [c"", c"A=B"] {
            assert_eq!(errno::of(set(name.into(), c"x")), Some(EINVAL));
            assert_eq!(errno::of(remove(name)), Some(EINVAL));
        }
    }
}
