//! Changing the process's environment. `std::env` reads it.
//!
//! The C library reads the environment without a lock, so no other thread may be using it during a change.

use crate::errno::{EINVAL, check, error};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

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
    let (entry, mut entries) = (CString::new([name.as_bytes(), value.to_bytes()].join(&b'='))?, entries());
    // SAFETY: no other thread uses the environment, and the entry is kept for as long as it is in there.
    check(unsafe { libc::putenv(entry.as_ptr().cast_mut()) })?;
    entries.insert(name, entry);
    Ok(())
}

pub fn remove(name: &CStr) -> io::Result<()> {
    let mut entries = entries();
    // SAFETY: the name ends in a NUL, and no other thread uses the environment.
    check(unsafe { libc::unsetenv(name.as_ptr()) })?;
    entries.remove(name);
    Ok(())
}

/// Has the C library copy every variable, which frees the place where the kernel put them.
pub(crate) fn move_to_heap() {
    for (name, value) in std::env::vars_os().filter(|(name, _)| is_name(name.as_encoded_bytes())) {
        // SAFETY: no other thread uses the environment.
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
